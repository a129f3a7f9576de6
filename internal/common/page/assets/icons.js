import { html, svg } from "#common/dom.js";

/** Each is a filled path in a square of 24. */
export const paths = {
  crown: "M2 6l5.5 5L12 3l4.5 8L22 6l-2 14H4z",
  play: "M7 4l13 8-13 8z",
  pause: "M6 4h4v16H6zM14 4h4v16h-4z",
  back: "M16 4l2 2-6 6 6 6-2 2-8-8z",
  forward: "M8 4L6 6l6 6-6 6 2 2 8-8z",
  start: "M5 5h3v14H5zM19 5v14L9 12z",
  end: "M16 5h3v14h-3zM5 5v14l10-7z",
  plus: "M11 5h2v6h6v2h-6v6h-2v-6H5v-2h6z",
  minus: "M5 11h14v2H5z",
  fit: "M4 4h6v2H6v4H4zM14 4h6v6h-2V6h-4zM4 14h2v4h4v2H4zM18 14h2v6h-6v-2h4z",
  theme: "M12 2a10 10 0 100 20 10 10 0 000-20zm0 2a8 8 0 010 16z",
  panel: "M3 4h18v16H3zm7 2v12h9V6z",
};

/** @param {keyof typeof paths} name */
export function icon(name) {
  const shape = svg("path", { d: paths[name], "fill-rule": "evenodd" });
  return svg("svg", { class: `icon ${name}`, viewBox: "0 0 24 24", "aria-hidden": "true" }, shape);
}

/**
 * @param {keyof typeof paths} name
 * @param {string} label
 * @param {() => void} onclick
 */
export function iconButton(name, label, onclick) {
  return html("button", { type: "button", class: "round", title: label, "aria-label": label, onclick }, icon(name));
}

/**
 * Returns a crown to put on a circle of that radius, around the origin.
 * @param {number} radius
 */
export function crownFor(radius) {
  const size = Math.max(18, radius * 1.15);
  return `translate(${-size / 2} ${-radius - size * 0.88}) scale(${size / 24})`;
}
