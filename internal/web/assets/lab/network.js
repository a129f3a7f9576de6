// The picture of the network. Its elements are made once, and a frame touches only those that change.

import { Arc } from "#lab/arc.js";
import { Camera } from "#lab/camera.js";
import { Post } from "#lab/post.js";
import { linkKey, roleOf } from "#lab/replay.js";
import { fill, html, say, set, svg } from "#shared/dom.js";
import { crownFor, paths } from "#shared/icons.js";
import { shorten } from "#shared/words.js";

/** @import { Frame, Phase, Replay } from "#lab/replay.js" */
/** @typedef {{ node: number } | { edge: number } | undefined} Selection */

/** The least radius at which a node has room for its id, and for a caption. */
const roomForID = 8;
const roomForCaption = 13;

export class Network {
  #wires = svg("path", { class: "wires" });
  #costs = svg("g", { class: "costs" });
  #branches = svg("g", { class: "branches" });
  #cuts = svg("path", { class: "cuts" });
  #chosen = svg("path", { class: "chosen" });
  #acting = svg("circle", { class: "acting" });
  /** @type {Map<string, Arc>} by "from>to" */
  #arcs = new Map();
  /** @type {Frame | undefined} */
  #frame;
  #moment = 0;
  /** @type {Selection} */
  #selection;

  /**
   * @param {Replay} replay
   * @param {(selection: Selection) => void} select
   */
  constructor(replay, select) {
    this.replay = replay;
    this.figures = replay.scene.nodes.map(({ id, label }) => new Figure(id, label));
    this.post = new Post(replay, (from, to) => this.#arcs.get(`${from}>${to}`));
    const layers = [this.#chosen, this.#wires, this.#branches, this.#costs, this.#cuts, this.#acting];
    const nodes = svg("g", {}, ...this.figures.map((figure) => figure.element));
    const surface = svg("svg", { role: "img", "aria-label": "The network" }, ...layers, nodes, this.post.element);
    surface.addEventListener("click", ({ clientX, clientY }) => {
      const { left, top } = surface.getBoundingClientRect();
      select(this.#nearest(clientX - left, clientY - top));
    });
    this.camera = new Camera(replay.scene, surface, () => this.#place());
    this.element = html("div", { class: "network" }, surface, this.camera.buttons);
  }

  /**
   * @param {Frame} frame
   * @param {number} moment
   */
  show(frame, moment) {
    const changed = frame !== this.#frame;
    [this.#frame, this.#moment] = [frame, moment];
    if (this.camera.points.length === 0) return;
    if (changed) this.#paint(frame);
    this.post.show(frame.flying, moment, this.camera.radius);
  }

  /** @param {Selection} selection */
  select(selection) {
    this.#selection = selection;
    const { points, radius } = this.camera;
    if (!selection || points.length === 0) set(this.#chosen, { d: "" });
    else if ("edge" in selection) set(this.#chosen, { d: this.#arcOf(selection.edge).path, "stroke-width": 16 });
    else {
      const { x, y } = points[selection.node];
      set(this.#chosen, { d: `M${x} ${y}h0`, "stroke-width": 2 * radius + 22 });
    }
  }

  /** @param {number} edge */
  #arcOf(edge) {
    const { from, to, turn } = this.replay.scene.edges[edge];
    return new Arc(this.camera.points[from], this.camera.points[to], turn);
  }

  /**
   * Finds what a click meant, generously, as a finger is wider than a link.
   * @param {number} x
   * @param {number} y
   * @returns {Selection}
   */
  #nearest(x, y) {
    const { points, radius } = this.camera;
    /** @param {{ x: number, y: number }} point */
    const distance = (point) => Math.hypot(point.x - x, point.y - y);
    const toNodes = points.map(distance);
    if (Math.min(...toNodes) < radius + 6) return { node: toNodes.indexOf(Math.min(...toNodes)) };
    const toEdges = this.replay.scene.edges.map((_, edge) => {
      const arc = this.#arcOf(edge);
      let least = Infinity;
      for (let along = 0; along < arc.length; along += 6) least = Math.min(least, distance(arc.at(along)));
      return least;
    });
    return Math.min(...toEdges) < 14 ? { edge: toEdges.indexOf(Math.min(...toEdges)) } : undefined;
  }

  #place() {
    const { points, radius, width, height } = this.camera;
    const { edges, directed, shape } = this.replay.scene;
    const arcs = edges.map((_, edge) => this.#arcOf(edge));
    for (const [edge, { from, to, turn }] of edges.entries()) {
      this.#arcs.set(`${from}>${to}`, arcs[edge]);
      if (!directed) this.#arcs.set(`${to}>${from}`, new Arc(points[to], points[from], -turn));
    }
    const head = (/** @type {Arc} */ arc) => (directed ? arc.arrow(arc.length - radius - 3, Math.min(10, radius)) : "");
    set(this.#wires, { d: arcs.map((arc) => arc.path + head(arc)).join("") });
    set(this.element, { "--radius": `${radius}px` });
    const priced = radius < roomForCaption ? [] : [...edges.entries()].filter(([, { cost }]) => cost !== undefined);
    const costs = priced.map(([edge, { cost = 0 }]) => {
      const { x, y } = arcs[edge].at(arcs[edge].length / 2);
      return svg("text", { x, y }, String(Number(cost.toPrecision(4))));
    });
    fill(this.#costs, ...costs);
    for (const [node, figure] of this.figures.entries()) {
      const { x, y } = points[node];
      // Around a circle, the captions go outside if there is room for them.
      const outside = (shape === "ring" || shape === "circle") && width > height + 120;
      figure.place(x, y, radius, outside ? Math.atan2(y - height / 2, x - width / 2) : Math.PI / 2);
    }
    this.select(this.#selection);
    if (!this.#frame) return;
    this.#paint(this.#frame);
    this.post.show(this.#frame.flying, this.#moment, radius);
  }

  /** @param {Frame} frame */
  #paint({ phases, cuts, done }) {
    const { hues, scene } = this.replay;
    /** @type {Map<number | undefined, string>} the tree's links, by hue */
    const branches = new Map();
    for (const [node, phase] of phases.entries()) {
      const hue = hues.get(phase.view.group ?? "");
      this.figures[node].show(phase, hue);
      for (const peer of phase.view.tree ?? []) {
        const arc = this.#arcs.get(`${node}>${peer}`);
        if (arc && !cuts.has(linkKey(node, peer))) branches.set(hue, (branches.get(hue) ?? "") + arc.path);
      }
    }
    fill(this.#branches, ...[...branches].map(([hue, d]) => svg("path", { class: "hued", "--hue": hue ?? 262, d })));
    const severed = cuts.size
      ? [...scene.edges.entries()].filter(([, { from, to }]) => cuts.has(linkKey(from, to)))
      : [];
    const crosses = severed.map(([edge]) => {
      const arc = this.#arcOf(edge);
      const { x, y } = arc.at(arc.length / 2);
      return `M${x - 8} ${y - 8}l16 16m0-16l-16 16`;
    });
    set(this.#cuts, { d: crosses.join("") });
    const actor = this.camera.points[scene.steps[done - 1]?.node];
    set(this.#acting, { cx: actor?.x, cy: actor?.y, r: actor ? this.camera.radius + 5 : 0 });
  }
}

/** One node. Its look says who it is, what it is doing and which group it is in, each in words as well. */
class Figure {
  #disc = svg("circle");
  #name = svg("text", { class: "id" });
  #role = svg("text", { class: "caption" });
  #detail = svg("text", { class: "caption detail" });
  #badge = svg("path");
  #radius = 0;
  #look = "";

  /**
   * @param {string} id
   * @param {string} label
   */
  constructor(id, label = "") {
    this.id = id;
    this.label = label === id ? "" : label;
    this.element = svg("g", { "data-id": id });
  }

  /**
   * @param {number} x
   * @param {number} y
   * @param {number} radius
   * @param {number} side the direction of the caption
   */
  place(x, y, radius, side) {
    [this.#radius, this.#look] = [radius, ""];
    const lean = Math.abs(Math.cos(side)) > 0.3 ? Math.sign(Math.cos(side)) : Math.sin(side) < 0 ? 1 : 0;
    const caption = { x: lean * (radius + 9), "text-anchor": ["end", "middle", "start"][lean + 1] };
    const top = lean ? Math.sin(side) * radius * 0.75 - 3 : radius + 13;
    set(this.element, { transform: `translate(${x} ${y})` });
    set(this.#disc, { r: radius });
    say(
      set(this.#name, { "font-size": radius * Math.min(0.9, 2.6 / Math.min(this.id.length, 6)) }),
      shorten(this.id, 6),
    );
    const captions = [set(this.#role, { ...caption, y: top }), set(this.#detail, { ...caption, y: top + 14 })];
    const title = svg("title", {}, `${this.id} ${this.label}`);
    fill(this.element, title, this.#disc, radius >= roomForID && this.#name, this.#badge);
    if (radius >= roomForCaption) this.element.append(...captions);
  }

  /**
   * @param {Phase} phase
   * @param {number | undefined} hue
   */
  show(phase, hue) {
    const role = roleOf(phase, this.id);
    const group = phase.leader ? undefined : phase.view.group;
    const look = `${role} ${hue} ${group} ${phase.step < 0}`;
    if (look === this.#look) return;
    this.#look = look;
    const leads = phase.leader === this.id;
    const state = phase.crashed ? "crashed" : leads ? "leads" : phase.leader ? "decided" : "undecided";
    set(this.element, { class: `node ${state} ${hue === undefined ? "" : "hued"}`, "--hue": hue });
    const arm = Math.max(4, this.#radius * 0.7);
    const cross = `M${-arm} ${-arm}L${arm} ${arm}M${arm} ${-arm}L${-arm} ${arm}`;
    if (leads) set(this.#badge, { class: "crown", d: paths.crown, transform: crownFor(this.#radius) });
    else set(this.#badge, { class: "cross", d: phase.crashed && cross, transform: false });
    const doing = shorten([role, group && `#${group}`].filter(Boolean).join(" "), 22);
    say(this.#role, this.label ? shorten(this.label, 18) : doing);
    say(this.#detail, this.label ? doing : "");
  }
}
