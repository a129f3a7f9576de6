// Each kind of message, and each series of a chart, has a shape as well as a colour.

import { html, svg } from "#common/dom.js";

/** @type {((r: number) => string)[]} */
const shapes = [
  (r) => `m${-r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`,
  (r) => polygon(r * 1.2, [1, 1, 1, 1], 0.5),
  (r) => polygon(r * 1.35, [1, 1, 1], 0),
  (r) => polygon(r * 1.3, [1, 1, 1, 1], 0),
  (r) => polygon(r * 1.35, [1, 1, 1], 0.5),
  (r) => polygon(r * 1.45, [1, 0.5, 1, 0.5, 1, 0.5, 1, 0.5, 1, 0.5], 0),
  (r) => polygon(r * 1.5, [1, 0.45, 1, 0.45, 1, 0.45, 1, 0.45], 1),
];
const hues = [262, 35, 155, 320, 205, 75, 0, 125];

/**
 * @param {number} radius
 * @param {number[]} reaches of each corner, as parts of the radius
 * @param {number} turn as a part of the angle between corners
 */
function polygon(radius, reaches, turn) {
  let [x, y] = [0, 0];
  const moves = reaches.map((reach, corner) => {
    const angle = (2 * Math.PI * (corner + turn)) / reaches.length;
    const [dx, dy] = [radius * reach * Math.sin(angle) - x, -radius * reach * Math.cos(angle) - y];
    [x, y] = [x + dx, y + dy];
    return `${dx.toFixed(1)} ${dy.toFixed(1)}`;
  });
  return `m${moves.join(" ")}z`;
}

/**
 * Returns a path that draws the shape around the current point.
 * @param {number} kind
 * @param {number} radius
 */
export const shapeOf = (kind, radius) => shapes[kind % shapes.length](radius);

/** @param {number} kind */
export const hueOf = (kind) => hues[kind % hues.length];

/**
 * Returns an entry of a legend.
 * @param {number} kind
 * @param {string} name
 * @param {string | false} [note]
 */
export function key(kind, name, note) {
  const mark = svg("path", { class: "mark hued", "--hue": hueOf(kind), d: `M0 0${shapeOf(kind, 5)}` });
  return html(
    "span",
    { class: "key" },
    svg("svg", { viewBox: "-8 -8 16 16", "aria-hidden": "true" }, mark),
    name,
    note && html("span", { class: "soft" }, ` ${note}`),
  );
}
