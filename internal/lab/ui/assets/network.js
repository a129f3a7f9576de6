// The picture of the network. Its elements are made once, and a frame touches only those that change.

import { fill, html, set, svg } from "#common/dom.js";
import { Arc } from "#lab/arc.js";
import { Camera } from "#lab/camera.js";
import { Figure, roomForCaption, roomForID } from "#lab/figure.js";
import { Post } from "#lab/post.js";
import { linkKey } from "#lab/replay.js";
import { Space } from "#lab/space.js";
import { placeWeight, weightLabels } from "#lab/weights.js";

/** @import { Frame, Replay } from "#lab/replay.js" */
/** @typedef {{ node: number } | { edge: number } | undefined} Selection */

const gold = 85;

export class Network {
  #wires = svg("path", { class: "wires" });
  #costs = svg("g", { class: "costs" });
  #branches = svg("g", { class: "branches" });
  #dots = svg("g", { class: "dots" });
  #nodes = svg("g");
  #cuts = svg("path", { class: "cuts" });
  #chosen = svg("path", { class: "chosen" });
  #acting = svg("circle", { class: "acting" });
  /** @type {Map<number, Arc>[]} by the nodes at its start and its end */
  #arcs;
  /** @type {Frame | undefined} */
  #frame;
  #moment = 0;
  #room = { radius: 0, linkLength: 0, space: new Space(0, 0) };
  /** @type {Selection} */
  #selection;

  /**
   * @param {Replay} replay
   * @param {(selection: Selection) => void} select
   */
  constructor(replay, select) {
    this.replay = replay;
    this.#arcs = replay.scene.nodes.map(() => new Map());
    this.figures = replay.scene.nodes.map((node, i) => new Figure(node, replay.lives[i]));
    this.weights = weightLabels(replay.scene.edges.map(({ cost }) => cost));
    this.post = new Post(replay, (from, to) => this.#arcs[from].get(to));
    // The links never change, so they have a layer of their own that the browser need not paint again.
    const backdrop = svg("svg", { class: "backdrop", "aria-hidden": "true" }, this.#chosen, this.#wires);
    const layers = [this.#branches, this.#cuts, this.#acting, this.#dots, this.post.element, this.#costs, this.#nodes];
    const surface = svg("svg", { role: "img", "aria-label": "The network" }, ...layers);
    surface.addEventListener("click", ({ clientX, clientY }) => {
      const { left, top } = surface.getBoundingClientRect();
      if (!this.camera.dragged) select(this.#nearest(clientX - left, clientY - top));
    });
    this.camera = new Camera(replay.scene, surface, () => this.#place());
    const named = this.figures.some(({ label }) => label);
    this.element = html("div", { class: "network" }, backdrop, surface);
    this.element.classList.toggle("named", named);
    this.element.classList.toggle("anonymous", replay.scene.algorithm.anonymous === true);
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
    this.post.show(frame.flying, moment, this.#room);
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
    const { from, to } = this.replay.scene.edges[edge];
    return new Arc(this.camera.points[from], this.camera.points[to], this.camera.turns[edge]);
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
    const { points, radius } = this.camera;
    const { edges, directed } = this.replay.scene;
    const arcs = edges.map((_, edge) => this.#arcOf(edge));
    for (const [edge, { from, to }] of edges.entries()) {
      this.#arcs[from].set(to, arcs[edge]);
      if (!directed) this.#arcs[to].set(from, new Arc(points[to], points[from], -arcs[edge].turn));
    }
    const head = (/** @type {Arc} */ arc) => (directed ? arc.arrow(arc.length - radius - 3, Math.min(10, radius)) : "");
    set(this.#wires, { d: arcs.map((arc) => arc.path + head(arc)).join("") });
    set(this.element, { "--radius": `${radius}px` });
    const lengths = arcs.map(({ length }) => length).sort((a, b) => a - b);
    this.#room = { radius, linkLength: lengths[lengths.length >> 1], space: this.#label(arcs) };
    this.select(this.#selection);
    if (!this.#frame) return;
    this.#paint(this.#frame);
    this.post.show(this.#frame.flying, this.#moment, this.#room);
  }

  /**
   * Places all that stands still, the most needed first: nodes and crowns, then weights, then captions.
   * @param {Arc[]} arcs by edge
   */
  #label(arcs) {
    const { points, radius, width, height } = this.camera;
    const space = new Space(width, height);
    const figures = radius < roomForID ? [] : this.figures;
    for (const [node, figure] of figures.entries()) figure.place(points[node], radius, space);
    fill(this.#nodes, ...figures.map((figure) => figure.element));
    fill(this.#costs);
    if (radius < roomForCaption) return space;

    const seen = points.map(({ x, y }) => x > 0 && x < width && y > 0 && y < height);
    /** @type {number[][]} */
    const headings = points.map(() => []);
    const { edges } = this.replay.scene;
    for (const [edge, { from, to }] of edges.entries()) {
      headings[from].push(arcs[edge].heading);
      headings[to].push(arcs[edge].heading + arcs[edge].turn + Math.PI);
    }
    const weighed = [...edges.keys()].filter(
      (edge) => this.weights[edge] && (seen[edges[edge].from] || seen[edges[edge].to]),
    );
    // A short link has the fewest places to offer.
    weighed.sort((a, b) => arcs[a].length - arcs[b].length);
    fill(this.#costs, ...weighed.map((edge) => placeWeight(this.weights[edge], arcs[edge], space)));
    for (const [node, figure] of figures.entries()) if (seen[node]) figure.caption(space, headings[node]);
    return space;
  }

  /** @param {Frame} frame */
  #paint({ phases, cuts, done }) {
    const { scene } = this.replay;
    const { points, radius } = this.camera;
    const [branches, dots] = [new Palette(), new Palette()];
    const notable = [];
    for (const [node, phase] of phases.entries()) {
      const [hue, figure] = [this.replay.hueOf(phase), this.figures[node]];
      for (const peer of phase.view.tree ?? []) {
        const arc = this.#arcs[node].get(peer);
        if (arc && !(cuts.size > 0 && cuts.has(linkKey(node, peer)))) branches.add(hue ?? 262, arc.path);
      }
      // Nodes too small to be read are mere dots, but for those that must be found.
      if (radius < roomForID) {
        if (!phase.crashed && phase.leader !== figure.id) {
          dots.add(phase.leader ? gold : hue, `M${points[node].x} ${points[node].y}h0`);
          continue;
        }
        figure.place(points[node], radius + 2);
        notable.push(figure.element);
      }
      figure.show(phase, hue);
    }
    if (radius < roomForID) fill(this.#nodes, ...notable);
    fill(this.#branches, ...branches.paths());
    fill(this.#dots, ...dots.paths());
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

/** Gathers shapes into one path for each hue that the eye can tell apart, as a browser is slow with many elements. */
class Palette {
  /** @type {Map<number | undefined, string>} */
  #shapes = new Map();

  /**
   * @param {number | undefined} hue
   * @param {string} shape
   */
  add(hue, shape) {
    const near = hue && Math.round(hue / 8) * 8;
    this.#shapes.set(near, (this.#shapes.get(near) ?? "") + shape);
  }

  paths() {
    return [...this.#shapes].map(([hue, d]) => svg("path", { class: hue !== undefined && "hued", "--hue": hue, d }));
  }
}
