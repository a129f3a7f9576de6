import { fill, say, set, svg } from "#common/dom.js";
import { crownFor, paths } from "#common/icons.js";
import { shorten } from "#common/words.js";
import { groupOf, roleOf } from "#lab/replay.js";
import { lineHeight, widthOf } from "#lab/space.js";

/** @import { Phase } from "#lab/replay.js" */
/** @import { Space } from "#lab/space.js" */
/** @import { Point } from "#lab/types.js" */

/** The least radius at which a node has room for its id, and for a caption. */
export const roomForID = 8;
export const roomForCaption = 11;

/**
 * Returns the size of the crown that crownFor draws.
 * @param {number} radius
 */
export const crownSize = (radius) => Math.max(18, radius * 1.15) * 0.85;

/** Where a caption may go, the best first, in eighths of a turn from the right. */
const sides = [2, 1, 3, 0, 4, 7, 5, 6].map((eighths) => (eighths * Math.PI) / 4);

/** @typedef {(words: { name: string, role: string, group: string }) => string[]} Form the lines of a caption */

/** @type {(role: string, group: string) => string} */
const joined = (role, group) => [role, group].filter(Boolean).join(group.startsWith("#") ? " " : ", ");

/** @type {{ plain: Form[][], named: Form[][] }} those that say all, and then those that say less and less */
const forms = {
  plain: [
    [({ role, group }) => [joined(role, group)], ({ role, group }) => [role, group]],
    [({ role, group }) => [role || group]],
    [({ role, group }) => (role || group).split(" ", 2)],
  ],
  named: [
    [({ name, role, group }) => [name, joined(role, group)]],
    [({ name, role, group }) => [name, role || group]],
    [({ name }) => [name]],
    [({ name }) => [shorten(name, 9)]],
  ],
};

/** One node. Its colour says which group it is in or what it is doing, and its caption says so in words. */
export class Figure {
  #disc = svg("circle");
  #name = svg("text", { class: "id" });
  #lines = [svg("text", { class: "caption" }), svg("text", { class: "caption detail" })];
  #badge = svg("path");
  #point = { x: 0, y: 0 };
  #radius = 0;
  #look = "";
  /** @type {Form | undefined} */
  #form;
  /** @type {Map<Form, { width: number, height: number }>} */
  #sizes = new Map();

  /**
   * @param {{ id: string, label?: string }} node
   * @param {Phase[]} life
   */
  constructor({ id, label = "" }, life) {
    this.id = id;
    this.life = life;
    this.label = label === id ? "" : label;
    this.everLeads = life.some(({ leader }) => leader === id);
    this.title = svg("title", {}, `${id} ${this.label}`);
    this.element = svg("g", { "data-id": id });
  }

  /**
   * Puts it in the picture, with no caption.
   * @param {Point} point
   * @param {number} radius
   * @param {Space} [space] in which it takes room for itself, and for a crown if it will need one
   */
  place(point, radius, space) {
    [this.#point, this.#radius, this.#look, this.#form] = [point, radius, "", undefined];
    set(this.element, { transform: `translate(${point.x} ${point.y})` });
    set(this.#disc, { r: radius });
    const name = shorten(this.id, 6);
    say(set(this.#name, { "font-size": radius * Math.min(0.95, 2.6 / name.length) }), name);
    fill(this.element, this.title, this.#disc, radius >= roomForID && this.#name, this.#badge);
    space?.take({ ...point, width: 0, height: 0, radius: radius + 1, owner: this.id });
    const size = crownSize(radius);
    if (this.everLeads) space?.take({ x: point.x, y: point.y - radius - size / 2, width: size, height: size });
  }

  /**
   * Finds a place for the longest that its caption will ever be, so that it need never move. Without one it has none.
   * @param {Space} space
   * @param {number[]} headings of its links, which the caption avoids if it can
   */
  caption(space, headings) {
    const clear = (/** @type {number} */ side) =>
      Math.min(1.1, ...headings.map((heading) => Math.acos(Math.cos(heading - side)))) - sides.indexOf(side) / 9;
    const ranked = sides.toSorted((a, b) => clear(b) - clear(a));
    const offLinks = ranked.filter((side) => headings.every((heading) => Math.cos(heading - side) < 0.85));
    const all = this.label ? forms.named : forms.plain;
    const tries = [
      ...all.slice(0, 2).map((alike) => ({ alike, places: offLinks, berth: 12 })),
      ...all.map((alike) => ({ alike, places: ranked, berth: 0 })),
    ];
    for (const { alike, places, berth } of tries) {
      for (const side of places) {
        // Beside a node, the narrowest form strays least.
        const tried = Math.round(Math.cos(side)) ? alike.slice(-1) : alike;
        this.#form = tried.find((form) => this.#tryCaption(space, form, side, berth));
        if (this.#form) return;
      }
    }
  }

  /**
   * @param {Space} space
   * @param {Form} form
   * @param {number} side
   * @param {number} berth how far to keep from other nodes, so as not to seem theirs
   */
  #tryCaption(space, form, side, berth) {
    const { width, height } = this.#sizeOf(form);
    const [lean, drop, reach] = [Math.round(Math.cos(side)), Math.round(Math.sin(side)), this.#radius + 5];
    const { x: left, y: top } = this.#point;
    const inView = Math.min(Math.max(0, width / 2 + 1 - left), space.width - width / 2 - 1 - left);
    const x = lean ? Math.cos(side) * reach + (lean * width) / 2 : inView;
    const y = Math.sin(side) * reach + (drop * height) / 2;
    const box = { x: left + x, y: top + y, width, height };
    const strays = space.touches(
      { ...box, radius: berth },
      (other) => other.owner !== undefined && other.owner !== this.id,
    );
    if (strays || (!lean && Math.abs(x) > width / 2) || !space.claim(box)) return false;
    const anchor = { x: x - lean * (width / 2 - 1.5), "text-anchor": ["end", "middle", "start"][lean + 1] };
    for (const [i, line] of this.#lines.entries()) {
      this.element.append(set(line, { ...anchor, y: y - height / 2 + (i + 0.5) * lineHeight }));
    }
    return true;
  }

  /** @param {Form} form */
  #sizeOf(form) {
    let size = this.#sizes.get(form);
    if (!size) {
      const captions = this.life.map((phase) => this.#linesOf(form, phase));
      size = {
        width: Math.max(0, ...[...new Set(captions.flat())].map(widthOf)),
        height: (captions.some((lines) => lines.length > 1) ? 2 : 1) * lineHeight,
      };
      this.#sizes.set(form, size);
    }
    return size;
  }

  /**
   * @param {Form} form
   * @param {Phase} phase
   */
  #linesOf(form, phase) {
    const lines = form({ name: this.label, role: roleOf(phase, this.id), group: groupOf(phase) });
    return lines.flatMap((line) => shorten(line.trim(), 22) || []);
  }

  /**
   * @param {Phase} phase
   * @param {number | undefined} hue
   */
  show(phase, hue) {
    const look = [phase.crashed, phase.leader, phase.halted, phase.view.role, phase.view.group, hue].join("\n");
    if (this.#look === look) return;
    this.#look = look;
    const leads = phase.leader === this.id;
    const state = phase.crashed ? "crashed" : leads ? "leads" : phase.leader ? "decided" : "undecided";
    set(this.element, { class: `node ${state} ${hue === undefined ? "" : "hued"}`, "--hue": hue });
    const arm = Math.max(4, this.#radius * 0.7);
    const cross = `M${-arm} ${-arm}L${arm} ${arm}M${arm} ${-arm}L${-arm} ${arm}`;
    if (leads) set(this.#badge, { class: "crown", d: paths.crown, transform: crownFor(this.#radius) });
    else set(this.#badge, { class: "cross", d: phase.crashed && cross, transform: false });
    const lines = this.#form ? this.#linesOf(this.#form, phase) : [];
    for (const [i, line] of this.#lines.entries()) say(line, lines[i] ?? "");
  }
}
