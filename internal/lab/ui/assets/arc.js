/** @import { Point } from "#lab/types.js" */

/**
 * Keeps paths short: a quarter of a pixel is enough, and has few digits.
 * @param {number} pixels
 */
export const round = (pixels) => Math.round(pixels * 4) / 4;

/** A link on the screen: part of a circle, or a straight line. */
export class Arc {
  /**
   * @param {Point} from
   * @param {Point} to
   * @param {number} turn the angle through which it curves, clockwise
   */
  constructor(from, to, turn) {
    const chord = Math.hypot(to.x - from.x, to.y - from.y);
    this.from = from;
    this.turn = turn;
    this.heading = Math.atan2(to.y - from.y, to.x - from.x) - turn / 2;
    this.length = turn ? (chord * turn) / (2 * Math.sin(turn / 2)) : chord;
    const way = turn ? `A${`${round(Math.abs(this.length / turn))} `.repeat(2)}0 0 ${Number(turn > 0)} ` : "L";
    this.path = `M${from.x} ${from.y}${way}${to.x} ${to.y}`;
  }

  /**
   * Returns a point on the way, and the direction of travel there.
   * @param {number} distance from the start
   * @param {number} aside how far to the right of the way
   */
  at(distance, aside = 0) {
    const turned = (this.turn * distance) / (this.length || 1);
    const chord = turned ? (2 * distance * Math.sin(turned / 2)) / turned : distance;
    const heading = this.heading + turned;
    return {
      x: this.from.x + chord * Math.cos(heading - turned / 2) - aside * Math.sin(heading),
      y: this.from.y + chord * Math.sin(heading - turned / 2) + aside * Math.cos(heading),
      heading,
    };
  }

  /**
   * Returns the path of an arrowhead whose tip is at a distance from the start.
   * @param {number} distance
   * @param {number} size
   */
  arrow(distance, size) {
    const corners = [this.at(distance - size, size / 2), this.at(distance), this.at(distance - size, -size / 2)];
    return `M${corners.map(({ x, y }) => `${x} ${y}`).join("L")}`;
  }
}
