// The messages on their way. Each shows as much as there is room for: its kind and content, its content, or its shape.

import { reducedMotion, say, set, svg } from "#common/dom.js";
import { shorten } from "#common/words.js";
import { round } from "#lab/arc.js";
import { hueOf, shapeOf } from "#lab/marks.js";
import { fallsShort } from "#lab/replay.js";
import { Space } from "#lab/space.js";

/** @import { Arc } from "#lab/arc.js" */
/** @import { Replay } from "#lab/replay.js" */
/** @import { Flight } from "#lab/types.js" */

/** @typedef {{ flight: Flight, arc: Arc, progress: number, lane: number, kind: number }} Journey */
/** @typedef {{ radius: number, linkLength: number, space: Space }} Room the size of a node and a typical link, and what stands still */

const mostLabels = 60;
const mostNames = 32;
const labelHeight = 20;
const padding = 7;
const shapeWidth = 11;
/** Labels are set in a monospaced font, so they need no measuring. */
const letterWidth = 7.25;

/** How far a label may step aside to find room, the nearest first. */
const nudges = Array.from({ length: 13 * 13 }, (_, i) => ({ x: 4 * ((i % 13) - 6), y: 4 * (Math.floor(i / 13) - 6) }))
  .filter(({ x, y }) => Math.hypot(x, y) <= 24)
  .sort((a, b) => Math.hypot(a.x, a.y) - Math.hypot(b.x, b.y));

export class Post {
  /** @type {ReturnType<typeof newLabel>[]} */
  #labels = [];
  #shown = 0;

  /**
   * @param {Replay} replay
   * @param {(from: number, to: number) => Arc | undefined} arcOf
   */
  constructor(replay, arcOf) {
    this.replay = replay;
    this.arcOf = arcOf;
    /** One path for each kind of message, which is what makes thousands cheap. */
    this.marks = replay.types.map((_, kind) => svg("path", { class: "mark hued", "--hue": hueOf(kind) }));
    this.element = svg("g", { class: "post" }, ...this.marks);
  }

  /**
   * @param {Flight[]} flying
   * @param {number} moment
   * @param {Room} room
   */
  show(flying, moment, room) {
    const size = Math.min(Math.max(room.radius * 0.3, 2), 6);
    // Too small for its shape to be seen, a message is a square, which is the quickest to paint.
    const shapes = this.marks.map((_, kind) => (size > 2 ? shapeOf(kind, size) : "m-2-2h4v4h-4z"));
    const paths = this.marks.map(() => "");
    const labelled = room.radius >= 10 && flying.length <= mostLabels;
    const before = this.#shown;
    const space = new Space(room.space.width, room.space.height, room.space);
    this.#shown = 0;
    for (const journey of this.#journeys(flying, moment)) {
      if (labelled && this.#label(journey, { ...room, space })) continue;
      const { x, y } = position(journey, room.radius + size, size * 2);
      paths[journey.kind] += `M${round(x)} ${round(y)}${shapes[journey.kind]}`;
    }
    for (const [kind, d] of paths.entries()) set(this.marks[kind], { d });
    for (const { element } of this.#labels.slice(this.#shown, before)) set(element, { hidden: true });
  }

  /**
   * @param {Flight[]} flying
   * @param {number} moment
   * @returns {Generator<Journey>}
   */
  *#journeys(flying, moment) {
    const { types, scene } = this.replay;
    /** @type {Map<Arc, { tick: string, abreast: number }>} */
    const latest = new Map();
    const still = reducedMotion.matches;
    for (const flight of flying) {
      const arc = this.arcOf(flight.from, flight.to);
      if (!arc) continue;
      // Those that leave together go side by side, and on a two-way link all keep to the right.
      const [{ tick }, last] = [scene.steps[flight.sent], latest.get(arc)];
      const abreast = last?.tick === tick ? (last.abreast + 1) % 3 : 0;
      latest.set(arc, { tick, abreast });
      const [leaves, arrives] = this.replay.span(flight);
      const part = still ? 0.4 : (moment - leaves) / (arrives - leaves);
      const progress = fallsShort(flight) ? part / 2 : part;
      yield {
        flight,
        arc,
        progress,
        lane: abreast + (this.arcOf(flight.to, flight.from) ? 0.55 : 0),
        kind: types.indexOf(flight.type),
      };
    }
  }

  /**
   * Labels a message, with as much as will hide nothing else.
   * @param {Journey} journey
   * @param {Room} room
   */
  #label(journey, room) {
    const content = contentOf(journey.flight);
    const whole = `${journey.flight.type} ${content}`.trim();
    const named =
      (this.replay.busiest <= mostNames || !content) &&
      whole.length * letterWidth + 2 * padding < room.linkLength - 2 * room.radius;
    return (
      (named && this.#write(journey, room, whole, true)) || (content && this.#write(journey, room, content, false))
    );
  }

  /**
   * @param {Journey} journey
   * @param {Room} room
   * @param {string} text
   * @param {boolean} named whether the text gives the kind, so that no shape need
   */
  #write(journey, room, text, named) {
    const { flight, arc, kind } = journey;
    const width = text.length * letterWidth + (named ? 0 : shapeWidth) + 2 * padding;
    const { heading } = arc.at(arc.length * (0.15 + 0.7 * journey.progress));
    const [cos, sin] = [Math.abs(Math.cos(heading)), Math.abs(Math.sin(heading))];
    const clearance = room.radius + Math.min(width / cos, labelHeight / sin) / 2 + 3;
    const at = position(journey, clearance, Math.min(labelHeight / cos, 32));
    const nudge = nudges.find(({ x, y }) => room.space.claim({ x: at.x + x, y: at.y + y, width, height: labelHeight }));
    if (!nudge) return false;
    const [x, y] = [at.x + nudge.x, at.y + nudge.y];
    if (this.#shown === this.#labels.length) this.#labels.push(newLabel(this.element));
    const label = this.#labels[this.#shown++];
    set(label.element, { transform: `translate(${x - width / 2} ${y})`, "--hue": hueOf(kind), hidden: false });
    set(label.box, { width });
    set(label.shape, { d: !named && `M${padding + 3} 0${shapeOf(kind, 3.8)}` });
    say(set(label.text, { x: padding + (named ? 0 : shapeWidth) }), text);
    say(label.title, flight.text);
    return true;
  }
}

/** @param {SVGElement} parent */
function newLabel(parent) {
  const box = svg("rect", { y: -labelHeight / 2, height: labelHeight, rx: labelHeight / 2 });
  const [shape, text, title] = [svg("path", { class: "mark" }), svg("text"), svg("title")];
  const element = parent.appendChild(svg("g", { class: "letter hued" }, title, box, shape, text));
  return { element, box, shape, text, title };
}

/**
 * @param {Journey} journey
 * @param {number} clearance how far it keeps from the centres of its nodes
 * @param {number} laneWidth
 */
function position({ arc, progress, lane }, clearance, laneWidth) {
  const margin = Math.min(clearance, arc.length * 0.45);
  return arc.at(margin + (arc.length - 2 * margin) * progress, lane * laneWidth);
}

/**
 * Turns "Probe(ID=7, Hops=2)" into "7,2". A flag that is set is named if it fits, and nested fields are left out
 * if there are others. The narration has them all.
 * @param {Flight} flight
 */
function contentOf({ text, type }) {
  /** @param {string} fields */
  const values = (fields) => (fields.replace(/\w+=(true|false)?|[{}]|\)$/g, "").match(/[^, ]+/g) ?? []).join(",");
  const fields = text.slice(type.length + 1);
  const numbers = values(fields.replace(/\{[^{}]*\}/g, "")) || values(fields);
  const flagged = [numbers, ...(fields.match(/\w+(?==true)/g) ?? [])].join(" ").trim().toLowerCase();
  return numbers && flagged.length <= 11 ? flagged : shorten(numbers, 11);
}
