// Puts the views of one run around one cursor.

import { fill, html, set } from "#common/dom.js";
import { count } from "#common/words.js";
import { Code } from "#lab/code.js";
import { Controls } from "#lab/controls.js";
import { Cursor } from "#lab/cursor.js";
import { Inspector } from "#lab/inspector.js";
import { key } from "#lab/marks.js";
import { Network } from "#lab/network.js";
import { Replay } from "#lab/replay.js";
import { finalScore, score } from "#lab/score.js";
import { SpaceTime } from "#lab/spacetime.js";

/** @import { Harm } from "#lab/inspector.js" */
/** @import { Selection } from "#lab/network.js" */
/** @import { Scene, Step } from "#lab/types.js" */

/**
 * @typedef {object} Hooks
 * @property {Harm} [harm] runs the election again with a fault
 * @property {boolean} [notices] whether a process can be made to suspect its leader
 * @property {(done: number | undefined) => void} [rested] is told the step at which the cursor stops, or that it plays
 */

export class Player {
  #narration = html("p", { id: "narration" });
  #score = html("section", { class: "card stack score" });
  /** @type {Selection} */
  selection;

  /**
   * @param {Scene} scene which must have nodes
   * @param {Hooks} hooks
   */
  constructor(scene, hooks = {}) {
    this.hooks = hooks;
    this.replay = new Replay(scene);
    this.frame = this.replay.frame(0);
    this.cursor = new Cursor(this.replay, () => this.#follow());
    this.controls = new Controls(this.cursor);
    this.network = new Network(this.replay, (selection) => this.select(selection));
    this.spaceTime = new SpaceTime(this.replay, (moment) => this.cursor.seek(moment));
    this.inspector = new Inspector(scene, (selection) => this.select(selection), hooks);
    this.code = scene.code && new Code(scene, scene.code);
    const legend = html(
      "div",
      { class: "row legend" },
      ...this.replay.types.slice(0, 16).map((type, kind) => key(kind, type)),
      scene.algorithm.anonymous &&
        html("span", { id: "anonymous", class: "soft" }, "No process has an id: the numbers are only for you."),
    );
    const top = html("div", { class: "row top" }, title(scene), this.network.camera.buttons);
    // The longest stories are there unseen, so that every step has room and nothing moves as they are told.
    const room = longest(scene.steps).map((step) => html("p", { "aria-hidden": "true" }, ...narrate(step, scene.unit)));
    this.element = html(
      "div",
      { class: "player" },
      html(
        "section",
        { class: "card theatre" },
        top,
        legend,
        omission(scene),
        this.network.element,
        html("div", { class: "narration" }, this.#narration, ...room),
        this.controls.element,
      ),
      html("div", { class: "stack side" }, this.#score, this.inspector.element, this.code?.element),
      this.spaceTime.element,
    );
    this.#tell();
  }

  close() {
    this.hooks = {};
    this.cursor.pause();
  }

  /** The first tick at which a fault leaves all that has been seen as it was. */
  get nextTick() {
    const last = this.replay.scene.steps[this.frame.done - 1];
    return last ? BigInt(last.tick) + 1n : 0n;
  }

  /** @param {Selection} selection */
  select(selection) {
    this.selection = selection;
    this.network.select(selection);
    this.inspector.choose(selection);
    this.inspector.show(this.frame);
    if (!selection || !("node" in selection)) return;
    this.network.camera.reveal(selection.node);
    this.spaceTime.focus(selection.node);
    this.spaceTime.show(this.cursor.moment);
  }

  #follow() {
    const { moment, playing, resting } = this.cursor;
    const done = this.replay.doneBy(moment);
    // A screen reader hears each step that is taken by hand, and is spared the rest.
    set(this.#narration, { "aria-live": playing ? "off" : "polite" });
    if (done !== this.frame.done) {
      this.frame = this.replay.frame(done);
      this.#tell();
    }
    this.network.show(this.frame, moment);
    if (resting && !this.selection) this.spaceTime.include(this.replay.scene.steps[done - 1]?.node ?? -1);
    this.spaceTime.show(moment);
    this.controls.show(done);
    this.hooks.rested?.(resting ? done : undefined);
  }

  #tell() {
    const { steps, unit } = this.replay.scene;
    fill(this.#narration, ...narrate(steps[this.frame.done - 1], unit));
    this.code?.show(this.frame.done);
    fill(this.#score, ...score(this.replay, this.frame));
    this.inspector.show(this.frame);
  }
}

/**
 * @param {Step | undefined} step
 * @param {number} unit
 */
function narrate(step, unit) {
  const effects = [...(step?.effects ?? []), ...(step?.more ? [`sends ${count(step.more, "other message")}`] : [])];
  return [
    step && unit > 0 && html("span", { class: "when" }, `tick ${step.tick} `),
    html("strong", {}, step?.text ?? "Nothing has happened yet"),
    ...effects.map((effect) => html("span", { class: "effect" }, `; ${effect}`)),
  ];
}

/** @param {Step[]} steps */
function longest(steps) {
  const lengths = steps.map(
    ({ text, effects = [], more }) => text.length + effects.join("; ").length + (more ? 24 : 0),
  );
  const order = [...steps.keys()].sort((a, b) => lengths[b] - lengths[a]);
  return order.slice(0, 8).map((index) => steps[index]);
}

/** @param {Scene} scene */
function title({ algorithm, result, source }) {
  const setting = ` on ${result.topology}, ${count(result.nodes, source === "elect" ? "real node" : "node")}`;
  return html("h1", {}, algorithm.name, html("span", {}, setting));
}

/** @param {Scene} scene */
function omission({ omitted }) {
  return omitted && html("p", { id: "omitted", class: "notice" }, omitted);
}

/**
 * Shows a run, or only its result if it is too large to draw.
 * @param {Scene} scene
 * @param {Hooks} [hooks]
 * @returns {{ element: HTMLElement, player?: Player }}
 */
export function present(scene, hooks) {
  if (scene.nodes.length === 0) {
    return {
      element: html("section", { class: "card stack summary" }, title(scene), omission(scene), ...finalScore(scene)),
    };
  }
  const player = new Player(scene, hooks);
  return { element: player.element, player };
}
