// The space-time diagram: a line for each process, and a slant for each message. It draws only what is near the cursor.

import { fill, html, reducedMotion, say, set, svg } from "#common/dom.js";
import { number, shorten } from "#common/words.js";
import { hueOf, shapeOf } from "#lab/marks.js";
import { fallsShort } from "#lab/replay.js";

/** @import { Replay } from "#lab/replay.js" */

const mostLanes = 16;
const mostFlights = 4000;
const gutter = 44;
const axis = 20;
/** Moments drawn after the last step, so that its outcome can be seen. */
const tail = 0.5;

export class SpaceTime {
  #sheet = svg("g");
  #names = svg("g", { class: "names" });
  #future = svg("rect", { class: "future", y: axis - 5, width: "100%", height: "100%" });
  #now = svg("line", { class: "now", y1: axis - 5, y2: "100%" });
  #note = html("span", { class: "soft" });
  /** @type {Map<number, number>} the lane of each node that has one */
  #lanes = new Map();
  #width = 0;
  #height = 0;
  #moment = 0;
  /** The moment at the left edge, and the range of moments that the sheet holds. */
  #left = 0;
  #drawn = [0, -1];

  /**
   * @param {Replay} replay
   * @param {(moment: number) => void} seek
   */
  constructor(replay, seek) {
    this.replay = replay;
    const layers = [this.#sheet, this.#future, this.#now, this.#names];
    const surface = svg("svg", { role: "img", "aria-label": "The space-time diagram" }, ...layers);
    surface.addEventListener("click", ({ clientX }) =>
      seek(this.#left + (clientX - surface.getBoundingClientRect().left - gutter) / this.#scale),
    );
    const heading = html("div", { class: "row" }, html("h2", {}, "Space and time"), this.#note);
    this.element = html("section", { class: "card spacetime" }, heading, surface);
    const { nodes, leaders } = replay.scene;
    set(this.element, { "--lanes": Math.min(nodes.length, mostLanes) });
    this.focus(
      Math.max(
        0,
        nodes.findIndex(({ id }) => id === leaders[0]),
      ),
    );
    new ResizeObserver(([{ contentRect }]) => {
      [this.#width, this.#height, this.#drawn] = [contentRect.width - gutter - 12, contentRect.height, [0, -1]];
      this.show(this.#moment);
    }).observe(surface);
  }

  /** Pixels to a moment. */
  get #scale() {
    return Math.max(this.#width / (this.replay.length + tail), 56);
  }

  /**
   * Gives the lanes to a node and those nearest to it, if there are not enough for all. It takes effect when next shown.
   * @param {number} centre
   */
  focus(centre) {
    const { nodes, edges } = this.replay.scene;
    const near = new Set(nodes.length > mostLanes ? [centre] : nodes.keys());
    for (const node of near) {
      for (const { from, to } of edges) {
        if (near.size < mostLanes && (from === node || to === node)) near.add(from).add(to);
      }
    }
    this.#lanes = new Map([...near].sort((a, b) => a - b).map((node, lane) => [node, lane]));
    const some = `${nodes[centre].id} and its ${near.size - 1} nearest, of ${number(nodes.length)} nodes. Click another node to see it here.`;
    say(this.#note, near.size < nodes.length ? some : "");
    this.#drawn = [0, -1];
  }

  /** @param {number} node which is given a lane, unless it is -1 */
  include(node) {
    if (node >= 0 && !this.#lanes.has(node)) this.focus(node);
  }

  /** @param {number} moment */
  show(moment) {
    this.#moment = moment;
    if (this.#width <= 0) return;
    const visible = this.#width / this.#scale;
    // With reduced motion it turns a page at a time, and does not scroll.
    const wanted = reducedMotion.matches ? moment - (moment % visible) : moment - visible * 0.7;
    this.#left = Math.max(0, Math.min(wanted, this.replay.length + tail - visible));
    if (this.#left < this.#drawn[0] || this.#left + visible > this.#drawn[1]) {
      this.#drawn = [this.#left - visible / 4, this.#left + visible * 1.5];
      this.#draw();
    }
    const x = gutter + (moment - this.#left) * this.#scale;
    set(this.#sheet, { transform: `translate(${gutter + (this.#drawn[0] - this.#left) * this.#scale})` });
    set(this.#future, { x });
    set(this.#now, { x1: x, x2: x });
  }

  /** @param {number} moment */
  #x(moment) {
    return (moment - this.#drawn[0]) * this.#scale;
  }

  /** @param {number} lane */
  #y(lane) {
    return axis + ((lane + 0.5) * (this.#height - axis)) / this.#lanes.size;
  }

  #draw() {
    const { nodes, unit } = this.replay.scene;
    const size = Math.min(13, (this.#height - axis) / this.#lanes.size);
    const names = [...this.#lanes].map(([node, lane]) =>
      svg("text", { x: gutter - 12, y: this.#y(lane), "font-size": size }, shorten(nodes[node].id, 4)),
    );
    const corner = svg("text", { class: "tick", x: gutter - 12, y: 8 }, unit ? "tick" : "");
    fill(this.#names, svg("rect", { width: gutter - 6, height: "100%" }), corner, ...names);
    fill(this.#sheet, ...this.#ticks(), ...this.#lives(), ...this.#flights());
  }

  #ticks() {
    const { moments, scene } = this.replay;
    const marks = [];
    let free = -Infinity;
    for (let index = this.replay.doneBy(this.#drawn[0]); moments[index] <= this.#drawn[1]; index++) {
      const { tick } = scene.steps[index];
      const x = this.#x(moments[index]);
      if (x < free || tick === scene.steps[index - 1]?.tick) continue;
      free = x + 28 + 7 * tick.length;
      marks.push(
        svg("path", { class: "rule", d: `M${x} ${axis - 4}V${this.#height}` }),
        svg("text", { class: "tick", x, y: 8 }, tick),
      );
    }
    return marks;
  }

  #lives() {
    const { moments, lives, scene } = this.replay;
    const [from, to] = this.#drawn;
    const paths = { alive: "", decided: "", leads: "", crashed: "", timeouts: "", notices: "", crashes: "" };
    for (const [node, lane] of this.#lanes) {
      const y = this.#y(lane);
      for (const [i, { step, crashed, leader }] of lives[node].entries()) {
        const [since, until] = [moments[step] ?? 0, moments[lives[node][i + 1]?.step] ?? Infinity];
        if (until < from || since > to) continue;
        const state = crashed ? "crashed" : leader === scene.nodes[node].id ? "leads" : leader ? "decided" : "alive";
        paths[state] += `M${this.#x(Math.max(since, from))} ${y}H${this.#x(Math.min(until, to))}`;
        if (scene.steps[step]?.kind === "timeout")
          paths.timeouts += `M${this.#x(since)} ${y}${shapeOf(0, 4.5)}m4.5-3v3h2.5`;
        if (scene.steps[step]?.kind === "notice") paths.notices += `M${this.#x(since)} ${y}${shapeOf(3, 4)}`;
        if (scene.steps[step]?.kind === "crash") paths.crashes += `M${this.#x(since) - 5} ${y - 5}l10 10m0-10l-10 10`;
      }
    }
    return Object.entries(paths).map(([name, d]) => svg("path", { class: `life ${name}`, d }));
  }

  #flights() {
    const { types, scene } = this.replay;
    const [lines, heads] = [types.map(() => ""), types.map(() => "")];
    const shapes = types.map((_, kind) => shapeOf(kind, 2.8));
    let [lost, room] = ["", mostFlights];
    for (const flight of scene.flights) {
      const from = this.#lanes.get(flight.from);
      if (from === undefined) continue;
      const to = this.#lanes.get(flight.to);
      if (to === undefined) continue;
      const [leaves, arrives] = this.replay.span(flight);
      if (arrives < this.#drawn[0]) continue;
      if (leaves > this.#drawn[1] || room-- === 0) break;
      const kind = types.indexOf(flight.type);
      const end = `${this.#x(arrives)} ${this.#y(fallsShort(flight) ? to - Math.sign(to - from) / 2 : to)}`;
      lines[kind] += `M${this.#x(leaves)} ${this.#y(from)}L${end}`;
      if (flight.lost) lost += `M${end}m-3-3l6 6m0-6l-6 6`;
      else heads[kind] += `M${end}${shapes[kind]}`;
    }
    const drawn = types.map((_, kind) =>
      svg(
        "g",
        { class: "hued", "--hue": hueOf(kind) },
        svg("path", { class: "slant", d: lines[kind] }),
        svg("path", { class: "mark", d: heads[kind] }),
      ),
    );
    return [...drawn, svg("path", { class: "life crashes", d: lost })];
  }
}
