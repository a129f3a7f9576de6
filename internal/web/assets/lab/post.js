// The messages on their way. One that has room shows its content, and the rest only their kind.

import { hueOf, shapeOf } from "#lab/marks.js";
import { reducedMotion, say, set, svg } from "#shared/dom.js";
import { shorten } from "#shared/words.js";

/** @import { Arc } from "#lab/arc.js" */
/** @import { Replay } from "#lab/replay.js" */
/** @import { Flight } from "#lab/types.js" */

const mostLabels = 60;
const labelHeight = 21;
/** Labels are set in a monospaced font, so they need no measuring. */
const letterWidth = 7.25;

export class Post {
  /** @type {{ element: SVGElement, box: SVGElement, text: SVGElement, title: SVGElement }[]} */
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
   * @param {number} radius of a node
   */
  show(flying, moment, radius) {
    const { types, scene } = this.replay;
    const size = Math.min(Math.max(radius * 0.3, 2), 6);
    const shapes = types.map((_, kind) => shapeOf(kind, size));
    const paths = types.map(() => "");
    /** @type {{ x: number, y: number, width: number }[]} */
    const taken = [];
    /** @type {Map<Arc, Flight[]>} */
    const queues = new Map();
    for (const flight of flying) {
      const arc = this.arcOf(flight.from, flight.to);
      if (!arc) continue;
      const queue = queues.get(arc) ?? [];
      queues.set(arc, queue);
      // Those that travel together go side by side.
      const abreast = queue.filter(({ sent }) => scene.steps[sent].tick === scene.steps[flight.sent].tick).length;
      if (queue.length < 4) queue.push(flight);
      const lane = abreast + (scene.directed ? 0 : 0.55);
      const [leaves, arrives] = this.replay.span(flight);
      const progress = reducedMotion.matches ? 0.4 : (moment - leaves) / (arrives - leaves);
      const kind = types.indexOf(flight.type);
      /** @type {(clearance: number, aside: number) => ReturnType<Arc["at"]>} */
      const place = (clearance, aside) => {
        const margin = Math.min(radius + clearance, arc.length * 0.45);
        return arc.at(margin + (arc.length - 2 * margin) * progress, aside);
      };

      if (radius >= 11 && flying.length <= mostLabels) {
        const text = brief(flight.text);
        const width = text.length * letterWidth + 14;
        const { heading } = arc.at(arc.length / 2);
        const [cos, sin] = [Math.abs(Math.cos(heading)), Math.abs(Math.sin(heading))];
        const { x, y } = place(
          Math.min(width / cos, labelHeight / sin) / 2 + 2,
          lane * Math.min(labelHeight / cos, 34),
        );
        if (
          !taken.some(
            (other) => Math.abs(other.y - y) < labelHeight && Math.abs(other.x - x) < (other.width + width) / 2,
          )
        ) {
          const label = this.#label(taken.length);
          taken.push({ x, y, width });
          set(label.element, { transform: `translate(${x} ${y})`, "--hue": hueOf(kind), hidden: false });
          set(label.box, { x: -width / 2, width });
          say(label.text, text);
          say(label.title, flight.text);
          continue;
        }
      }
      const { x, y } = place(size, lane * size * 2);
      paths[kind] += `M${x.toFixed(1)} ${y.toFixed(1)}${shapes[kind]}`;
    }
    for (const [kind, d] of paths.entries()) set(this.marks[kind], { d });
    for (const { element } of this.#labels.slice(taken.length, this.#shown)) set(element, { hidden: true });
    this.#shown = taken.length;
  }

  /** @param {number} index */
  #label(index) {
    if (!this.#labels[index]) {
      const box = svg("rect", { y: -labelHeight / 2, height: labelHeight, rx: labelHeight / 2 });
      const [text, title] = [svg("text"), svg("title")];
      this.#labels[index] = { element: svg("g", { class: "letter hued" }, title, box, text), box, text, title };
      this.element.append(this.#labels[index].element);
    }
    return this.#labels[index];
  }
}

/**
 * Turns "Probe(ID=7, Hops=2)" into "Probe 7,2". The narration gives the fields' names, and those that are nested.
 * @param {string} text
 */
function brief(text) {
  const flat = text.replace(/(, )?\w+=\{[^{}]*\}/g, "");
  return shorten(
    flat
      .replace(/\w+=|\)$| /g, "")
      .replace(/\(,?/, " ")
      .trim(),
    17,
  );
}
