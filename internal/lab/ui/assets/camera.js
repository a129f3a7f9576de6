// Maps a scene's points to pixels, so that text keeps its size on any screen and at any zoom.

import { html } from "#common/dom.js";
import { iconButton } from "#common/icons.js";
import { round } from "#lab/arc.js";
import { crownSize, roomForID } from "#lab/figure.js";

/** @import { Point, Scene } from "#lab/types.js" */

export class Camera {
  width = 0;
  height = 0;
  /** The radius of a node. */
  radius = 0;
  /** @type {Point[]} */
  points = [];
  /** @type {number[]} by edge */
  turns = [];
  #zoom = 1;
  #dragged = 0;
  #pan = { x: 0, y: 0 };
  buttons = html(
    "div",
    { class: "zoom" },
    iconButton("plus", "Zoom in", () => this.#zoomBy(1.6)),
    iconButton("minus", "Zoom out", () => this.#zoomBy(1 / 1.6)),
    iconButton("fit", "Show the whole network", () => this.#zoomBy(0)),
  );

  /**
   * @param {Scene} scene
   * @param {SVGSVGElement} surface
   * @param {() => void} changed
   */
  constructor(scene, surface, changed) {
    this.scene = scene;
    this.surface = surface;
    this.changed = changed;
    new ResizeObserver(([{ contentRect }]) => {
      [this.width, this.height] = [contentRect.width, contentRect.height];
      if (this.width > 0) this.#project();
    }).observe(surface);
    surface.addEventListener("pointermove", (event) => {
      if (event.buttons !== 1 || this.#zoom === 1) return;
      this.#pan = { x: this.#pan.x + event.movementX, y: this.#pan.y + event.movementY };
      this.#dragged += Math.hypot(event.movementX, event.movementY);
      this.#project();
    });
    surface.addEventListener("pointerdown", () => {
      this.#dragged = 0;
    });
  }

  /** Whether the latest press moved the picture, and so was no click. */
  get dragged() {
    return this.#dragged > 4;
  }

  /**
   * Brings a node into view.
   * @param {number} node
   */
  reveal(node) {
    const { x, y } = this.points[node] ?? { x: 0, y: 0 };
    if (x >= 0 && x <= this.width && y >= 0 && y <= this.height) return;
    this.#pan = { x: this.#pan.x + this.width / 2 - x, y: this.#pan.y + this.height / 2 - y };
    this.#project();
  }

  /** @param {number} factor */
  #zoomBy(factor) {
    const zoom = Math.min(Math.max(this.#zoom * factor, 1), 64);
    const growth = zoom === 1 ? 0 : zoom / this.#zoom;
    this.#zoom = zoom;
    this.#pan = { x: this.#pan.x * growth, y: this.#pan.y * growth };
    this.surface.classList.toggle("zoomed", zoom > 1);
    this.#project();
  }

  #project() {
    const { nodes, edges, shape, spacing } = this.scene;
    const ring = shape === "ring";
    // A ring's links bulge beyond its nodes, to the whole circle.
    const corner = { x: Math.max(...nodes.map(({ x }) => x)), y: Math.max(...nodes.map(({ y }) => y)) };
    const centre = ring ? mean(nodes) : { x: corner.x / 2, y: corner.y / 2 };
    const across = 2 * Math.hypot(nodes[0].x - centre.x, nodes[0].y - centre.y);
    const crowded = nodes.length > 60;
    const fitX =
      (this.width - (crowded ? 60 : Math.min(192, this.width / (ring ? 4 : 4.6)))) /
      Math.max(ring ? across : corner.x, 0.01);
    const fitY = (this.height - (crowded ? 44 : nodes[0].label ? 128 : 104)) / Math.max(ring ? across : corner.y, 0.01);
    // A real map keeps its proportions, and so does a ring that is large already. The rest stretch to fill the view.
    const rigid = (shape === "map" && nodes[0].label) || (ring && (nodes.length < 5 || fitY > 420));
    const most = Math.min(fitX, fitY) * (rigid ? 1 : ring ? Math.min(420 / fitY, 2) : 1.8);
    const [scaleX, scaleY] = [fitX, fitY].map((fit) => Math.min(fit, most) * this.#zoom);
    // Names and weights need the room more than a disc does.
    const wordy = nodes[0].label || edges.some(({ cost }) => cost !== undefined);
    this.radius = Math.min(
      Math.max(spacing * Math.sqrt(scaleX * scaleY) * (ring ? 0.21 : 0.25), 2),
      wordy ? Math.max(15, this.width / 40) : Math.max(22, this.height / 21),
    );
    const places = ring ? nodes.map((node) => evenOut(node, centre, scaleX / scaleY)) : nodes;
    this.points = places.map(({ x, y }) => ({
      x: round(this.width / 2 + this.#pan.x + (x - centre.x) * scaleX),
      y: round(this.height / 2 + this.#pan.y + (y - centre.y) * scaleY),
    }));
    if (this.radius >= roomForID) this.radius = fitting(this.radius, this.points);
    /** @param {Point} node */
    const normal = ({ x, y }) => Math.atan2((y - centre.y) * scaleX, (x - centre.x) * scaleY);
    // On a stretched ring a link turns as much as the ellipse does. Any other bulges no more for being stretched.
    this.turns = edges.map(({ from, to, turn }) =>
      ring
        ? Math.sign(turn) * Math.acos(Math.cos(normal(places[to]) - normal(places[from])))
        : (turn * Math.min(scaleX, scaleY) * gap(nodes, from, to)) / (gap(this.points, from, to) || 1),
    );
    this.changed();
  }
}

/**
 * Returns the largest radius, up to the one wanted, at which no node or its crown touches another.
 * @param {number} wanted
 * @param {Point[]} points
 */
function fitting(wanted, points) {
  const byX = points.toSorted((a, b) => a.x - b.x);
  let radius = wanted;
  for (const [i, a] of byX.entries()) {
    for (let j = i + 1; j < byX.length && byX[j].x - a.x < 3 * radius; j++) {
      const [across, down] = [byX[j].x - a.x, Math.abs(byX[j].y - a.y)];
      const toCrown = () =>
        Math.hypot(Math.max(0, across - crownSize(radius) / 2), Math.max(0, down - radius - crownSize(radius)));
      while (radius >= roomForID && (Math.hypot(across, down) < 2 * radius + 2 || (down > 2 && toCrown() < radius)))
        radius -= 0.5;
    }
  }
  return radius;
}

/**
 * Slides a node round its ring, so that the gaps stay nearly equal once the ring is stretched.
 * @param {Point} node
 * @param {Point} centre
 * @param {number} stretch
 */
function evenOut({ x, y }, centre, stretch) {
  const [radius, angle] = [Math.hypot(x - centre.x, y - centre.y), Math.atan2(y - centre.y, x - centre.x)];
  const slid = angle + (Math.sin(2 * angle) * (stretch ** 2 - 1)) / (stretch ** 2 + 1) / 4;
  return { x: centre.x + radius * Math.cos(slid), y: centre.y + radius * Math.sin(slid) };
}

/** @type {(points: Point[], a: number, b: number) => number} */
const gap = (points, a, b) => Math.hypot(points[a].x - points[b].x, points[a].y - points[b].y);

/** @param {Point[]} points */
function mean(points) {
  /** @param {"x" | "y"} axis */
  const along = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return { x: along("x"), y: along("y") };
}
