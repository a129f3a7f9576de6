// Maps a scene's points to pixels, so that text keeps its size on any screen and at any zoom.

import { html } from "#shared/dom.js";
import { iconButton } from "#shared/icons.js";

/** @import { Point, Scene } from "#lab/types.js" */

export class Camera {
  width = 0;
  height = 0;
  /** The radius of a node. */
  radius = 0;
  /** @type {Point[]} */
  points = [];
  #zoom = 1;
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
      this.#project();
    });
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
    const { nodes, shape, spacing } = this.scene;
    const round = shape === "ring" || shape === "circle";
    const [wide, tall] = [Math.max(...nodes.map(({ x }) => x)), Math.max(...nodes.map(({ y }) => y))];
    const margin = nodes.length > 60 ? 24 : Math.min(58, this.width / 8);
    // A ring's links bulge beyond its nodes, to the whole circle.
    const centre = round ? mean(nodes) : { x: wide / 2, y: tall / 2 };
    const across = 2 * Math.hypot(nodes[0].x - centre.x, nodes[0].y - centre.y);
    const fitX = (this.width - 2 * margin) / Math.max(round ? across : wide, 0.01);
    const fitY = (this.height - 2 * margin) / Math.max(round ? across : tall, 0.01);
    const scale = Math.min(fitX, fitY) * this.#zoom;
    // Where distance means nothing, the picture may stretch to fill the view.
    const stretch = shape === "ring" || (shape === "map" && nodes[0].label) ? 1 : 1.7;
    const [scaleX, scaleY] = [fitX, fitY].map((fit) => Math.min(fit * this.#zoom, scale * stretch));
    this.radius = Math.min(Math.max(spacing * Math.sqrt(scaleX * scaleY) * 0.25, 2), 25);
    this.points = nodes.map(({ x, y }) => ({
      x: this.width / 2 + this.#pan.x + (x - centre.x) * scaleX,
      y: this.height / 2 + this.#pan.y + (y - centre.y) * scaleY,
    }));
    this.changed();
  }
}

/** @param {Point[]} points */
function mean(points) {
  /** @param {"x" | "y"} axis */
  const along = (axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length;
  return { x: along("x"), y: along("y") };
}
