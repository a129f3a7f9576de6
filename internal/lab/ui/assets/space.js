// Keeps track of the parts of a picture that are taken, so that no label is put on anything else.

/**
 * A rectangle, grown on every side by a radius. With no width or height it is a circle.
 * @typedef {{ x: number, y: number, width: number, height: number, radius?: number, owner?: string }} Box its x and y are its centre
 */

const cell = 64;

export class Space {
  /** @type {Map<number, Box[]>} */
  #cells = new Map();

  /**
   * @param {number} width
   * @param {number} height
   * @param {Space} [beneath] whose boxes count as taken here too
   */
  constructor(width, height, beneath) {
    this.width = width;
    this.height = height;
    this.beneath = beneath;
  }

  /** @param {Box} box */
  take(box) {
    for (const key of cellsOf(box)) this.#cells.set(key, [...(this.#cells.get(key) ?? []), box]);
  }

  /**
   * Takes a box if it is all in view and free, and says whether it did.
   * @param {Box} box
   */
  claim(box) {
    const { x, y, width, height } = box;
    const inView = Math.min(x, this.width - x) >= width / 2 && Math.min(y, this.height - y) >= height / 2;
    const free = inView && !this.touches(box);
    if (free) this.take(box);
    return free;
  }

  /**
   * @param {Box} box
   * @param {(other: Box) => boolean} counts
   * @returns {boolean}
   */
  touches(box, counts = () => true) {
    if (this.beneath?.touches(box, counts)) return true;
    return cellsOf(box).some((key) => this.#cells.get(key)?.some((other) => counts(other) && gap(box, other) < 1));
  }
}

/** @type {(a: Box, b: Box) => number} */
function gap(a, b) {
  const across = Math.max(0, Math.abs(a.x - b.x) - (a.width + b.width) / 2);
  const down = Math.max(0, Math.abs(a.y - b.y) - (a.height + b.height) / 2);
  return Math.hypot(across, down) - (a.radius ?? 0) - (b.radius ?? 0);
}

/** @param {Box} box */
function cellsOf({ x, y, width, height, radius = 0 }) {
  const [across, down] = [width / 2 + radius + 1, height / 2 + radius + 1];
  const keys = [];
  for (let column = Math.floor((x - across) / cell); column * cell <= x + across; column++) {
    for (let row = Math.floor((y - down) / cell); row * cell <= y + down; row++) keys.push(column * 65536 + row);
  }
  return keys;
}

/** The height of a line of a caption or a weight. */
export const lineHeight = 15;

const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
ruler.font = "12px system-ui, sans-serif";

/**
 * Returns the width of a caption or a weight, with its halo.
 * @param {string} text
 */
export const widthOf = (text) => ruler.measureText(text).width + 3;
