// Writes weights as their file gave them, and finds each a free place on its link.

import { svg } from "#common/dom.js";
import { lineHeight, widthOf } from "#lab/space.js";

/** @import { Arc } from "#lab/arc.js" */
/** @import { Space } from "#lab/space.js" */

/**
 * Writes a sum of weights, without the error that adding fractions leaves in the last digits.
 * @param {number} sum
 */
export const total = (sum) => String(Number.isInteger(sum) ? sum : Number(sum.toPrecision(13)));

/**
 * Returns a label for each weight. One that is very long is rounded, and says so, but never to equal another.
 * @param {(number | undefined)[]} costs
 */
export function weightLabels(costs) {
  const distinct = [...new Set(costs.flatMap((cost) => cost ?? []))];
  /** @type {(cost: number, digits: number) => number} */
  const rounded = (cost, digits) =>
    String(cost).length <= 9 || Number.isInteger(cost) ? cost : Number(cost.toPrecision(digits));
  let digits = 5;
  while (digits < 17 && new Set(distinct.map((cost) => rounded(cost, digits))).size < distinct.length) digits++;
  return costs.map((cost) => {
    if (cost === undefined) return "";
    return rounded(cost, digits) === cost ? String(cost) : `≈${rounded(cost, digits)}`;
  });
}

/** Where along its link a weight may go, the best first. */
const places = [0.5, 0.44, 0.56, 0.38, 0.62, 0.32, 0.68, 0.26, 0.74];

/**
 * @param {string} label
 * @param {Arc} arc
 * @param {Space} space
 */
export function placeWeight(label, arc, space) {
  const size = { width: widthOf(label), height: lineHeight };
  for (const aside of [0, 8, -8, 16, -16]) {
    for (const part of places) {
      const { x, y } = arc.at(arc.length * part, aside);
      if (!space.claim({ x, y, ...size })) continue;
      const plate = svg("rect", { x: x - size.width / 2, y: y - size.height / 2, rx: 4, ...size });
      return svg("g", {}, plate, svg("text", { x, y }, label));
    }
  }
  return undefined;
}
