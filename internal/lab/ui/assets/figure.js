import { fill, say, set, svg } from "#common/dom.js";
import { crownFor, paths } from "#common/icons.js";
import { shorten } from "#common/words.js";
import { roleOf } from "#lab/replay.js";

/** @import { Phase } from "#lab/replay.js" */
/** @import { Point } from "#lab/types.js" */

/** The least radius at which a node has room for its id, and for a caption. */
export const roomForID = 8;
export const roomForCaption = 14;

/** Where a caption may go, the best first, in eighths of a turn from the right. The top is for the crown. */
const sides = [2, 1, 3, 0, 4, 7, 5].map((eighths) => (eighths * Math.PI) / 4);

/** One node. Its colour says which group it is in or what it is doing, and its caption says so in words. */
export class Figure {
  #disc = svg("circle");
  #name = svg("text", { class: "id" });
  #caption = svg("text", { class: "caption" });
  #detail = svg("text", { class: "caption detail" });
  #badge = svg("path");
  #radius = 0;
  #look = "";
  #narrow = false;

  /**
   * @param {string} id
   * @param {string} label
   */
  constructor(id, label = "") {
    this.id = id;
    this.label = label === id ? "" : label;
    this.title = svg("title", {}, `${id} ${this.label}`);
    this.element = svg("g", { "data-id": id });
  }

  /**
   * @param {Point} point
   * @param {number} radius
   * @param {number[]} headings of its links, which the caption avoids
   * @param {number} width of the view
   */
  place({ x, y }, radius, headings, width) {
    [this.#radius, this.#look] = [radius, ""];
    set(this.element, { transform: `translate(${x} ${y})` });
    set(this.#disc, { r: radius });
    const name = shorten(this.id, 6);
    say(set(this.#name, { "font-size": radius * Math.min(0.95, 2.6 / name.length) }), name);
    fill(this.element, this.title, this.#disc, radius >= roomForID && this.#name, this.#badge);
    if (radius < roomForCaption) return;

    const captionWidth = this.label ? 110 : 68;
    const lean = (/** @type {number} */ side) => Math.round(Math.cos(side));
    const fitting = sides.filter(
      (side) => !lean(side) || Math.abs(x + lean(side) * (radius + captionWidth) - width / 2) < width / 2,
    );
    const room = fitting.map(
      (side, rank) => Math.min(1.1, ...headings.map((h) => Math.acos(Math.cos(h - side)))) - rank / 9,
    );
    const side = fitting[room.indexOf(Math.max(...room))];
    this.#narrow = lean(side) !== 0;
    const anchor = { x: Math.cos(side) * (radius + 7), "text-anchor": ["end", "middle", "start"][lean(side) + 1] };
    const top =
      Math.sin(side) * (radius + 13) - (this.label || side > Math.PI ? 7 - 7 * Math.round(Math.sin(side)) : 0);
    this.element.append(set(this.#caption, { ...anchor, y: top }), set(this.#detail, { ...anchor, y: top + 14 }));
  }

  /**
   * @param {Phase} phase
   * @param {number | undefined} hue
   */
  show(phase, hue) {
    const words = [roleOf(phase, this.id), !phase.leader && phase.view.group ? `#${phase.view.group}` : ""].filter(
      Boolean,
    );
    const doing = words.join(" ");
    if (this.#look === `${doing} ${hue}`) return;
    this.#look = `${doing} ${hue}`;
    const leads = phase.leader === this.id;
    const state = phase.crashed ? "crashed" : leads ? "leads" : phase.leader ? "decided" : "undecided";
    set(this.element, { class: `node ${state} ${hue === undefined ? "" : "hued"}`, "--hue": hue });
    const arm = Math.max(4, this.#radius * 0.7);
    const cross = `M${-arm} ${-arm}L${arm} ${arm}M${arm} ${-arm}L${-arm} ${arm}`;
    if (leads) set(this.#badge, { class: "crown", d: paths.crown, transform: crownFor(this.#radius) });
    else set(this.#badge, { class: "cross", d: phase.crashed && cross, transform: false });
    const [first = "", second = ""] = this.label ? [this.label, doing] : this.#narrow ? words : [doing];
    say(this.#caption, shorten(first, 20));
    say(this.#detail, shorten(second, 20));
  }
}
