// The view that shows why the lease exists: one fault, and who leads through it by bully's word and by the lease's.

import { html } from "#common/dom.js";
import { list } from "#common/words.js";
import { amend, current, link, stepNoter } from "#lab/address.js";
import * as api from "#lab/api.js";
import { Controls } from "#lab/controls.js";
import { Council } from "#lab/council.js";
import { Cursor } from "#lab/cursor.js";
import { choice, option, pair, tick } from "#lab/fields.js";
import { itemsOf } from "#lab/flags.js";
import { seconds, Timeline } from "#lab/timeline.js";

/** @import { Contrast, Fault } from "#lab/types.js" */
/** @import { View } from "#lab/views.js" */

/** Each kind of fault, and whom it strikes at first. */
const faults = {
  partition: { title: "Partition", victims: "4,5", verb: "cut off from the rest" },
  freeze: { title: "Freeze", victims: "5", verb: "frozen" },
  crash: { title: "Crash", victims: "5", verb: "down" },
};
const kinds = /** @type {Fault["kind"][]} */ (Object.keys(faults));

/**
 * Reads an address. The server says what is wrong with it, if anything.
 * @param {URLSearchParams} address
 */
function faultIn(address) {
  const kind = address.get("fault") ?? kinds[0];
  const usual = faults[kinds.find((known) => known === kind) ?? kinds[0]].victims;
  const victims = itemsOf(address.get("victims") ?? usual).flatMap((id) => (/^\d{1,9}$/.test(id) ? Number(id) : []));
  const length = address.get("seconds") ?? "4";
  return { kind, victims, lasts: /^\d{1,6}(\.\d+)?$/.test(length) ? Math.round(1000 * Number(length)) : 0 };
}

/** @type {View} */
export const lease = {
  title: "Why a lease?",
  busy: "Running both…",
  form(setup) {
    const { kind, victims, lasts } = faultIn(setup.address);
    const lengths = [...new Set([500, 1000, 1500, 2000, 3000, 4000, 6000, 10000, lasts])].sort((a, b) => a - b);
    const boxes = [1, 2, 3, 4, 5].map((id) =>
      tick(String(id), `victim-${id}`, victims.includes(id), (on) => {
        const others = faultIn(current()).victims.filter((other) => other !== id);
        setup.change({ victims: (on ? [...others, id].sort() : others).join(",") || "none" });
      }),
    );
    return [
      html(
        "p",
        { class: "idea" },
        "Bully cannot tell a dead leader from one that is slow or cut off, so it may elect a second.",
      ),
      html(
        "p",
        { class: "idea" },
        "With the lease, bully only nominates. Each process also votes, and grants to one nominee at a time. A nominee leads while a majority of the grants last, and stops by its own clock before they run out.",
      ),
      html("hr"),
      pair(
        choice(
          "Fault",
          "fault",
          kinds.map((name) => option(name, faults[name].title)),
          kind,
          (fault) => setup.change({ fault }),
        ),
        choice(
          "Lasting",
          "seconds",
          lengths.map((length) => option(String(length / 1000), seconds(length))),
          String(lasts / 1000),
          (length) => setup.change({ seconds: length }),
        ),
      ),
      html("fieldset", {}, html("legend", {}, "Strikes"), html("div", { class: "row victims" }, ...boxes)),
      html("hr"),
      html(
        "p",
        { class: "soft" },
        "Both sides run the code that ships, over one simulated network. A process counts as leading if it would say so when asked, even while it is frozen.",
      ),
      html(
        "div",
        { class: "command" },
        html("span", { class: "soft" }, "To break a real cluster"),
        html("code", {}, "hustings demo --ui"),
      ),
    ];
  },
  async load({ address }, signal) {
    const player = new LeasePlayer(await api.contrast(faultIn(address), signal), address);
    return { element: player.element, player };
  },
};

/** Milliseconds of the run in one moment of the cursor, so that there is time to read. */
const perMoment = 500;

class LeasePlayer {
  /** @type {((done: number | undefined) => void) | undefined} */
  #rested = stepNoter();
  frame = { done: 0 };

  /**
   * @param {Contrast} run
   * @param {URLSearchParams} address
   */
  constructor(run, address) {
    this.run = run;
    // A step is an event, and the last is the end.
    const moments = [...run.events.map(({ time }) => time), (run.frames.length - 1) * run.step].map(
      (ms) => ms / perMoment,
    );
    this.pace = {
      moments,
      length: moments[moments.length - 1],
      doneBy: (/** @type {number} */ moment) => moments.findLastIndex((other) => other <= moment) + 1,
      momentOf: (/** @type {number} */ done) => moments[Math.min(done, moments.length) - 1] ?? 0,
    };
    this.cursor = new Cursor(this.pace, () => this.#follow());
    this.controls = new Controls(this.cursor);
    this.councils = [new Council(run, "bully"), new Council(run, "lease")];
    this.timeline = new Timeline(run, (time) => this.cursor.seek(time / perMoment));

    const { kind, victims, lasts } = run.fault;
    const links = kinds.map((fault) => {
      const href = link(amend(address, { fault, step: "" }));
      return html("a", { id: fault, href, "aria-current": fault === kind && "true" }, faults[fault].title);
    });
    const who = `${list(victims.map(String))} ${victims.length > 1 ? "are" : "is"}`;
    this.element = html(
      "div",
      { class: "contrast" },
      html(
        "section",
        { class: "card row top" },
        html("h1", {}, `${who} ${faults[kind].verb}`, html("span", {}, ` for ${seconds(lasts)}`)),
        html("div", { class: "kinds" }, ...links),
      ),
      ...this.councils.map(({ element }) => element),
      html("section", { class: "card stack" }, this.controls.element, this.timeline.element),
    );
  }

  close() {
    this.#rested = undefined;
    this.cursor.pause();
  }

  #follow() {
    const { moment, playing, resting } = this.cursor;
    const time = Math.round(moment * perMoment);
    this.frame = { done: this.pace.doneBy(moment) };
    for (const council of this.councils) council.show(time, playing);
    this.timeline.show(time);
    this.controls.show(this.frame.done);
    this.#rested?.(resting ? this.frame.done : undefined);
  }
}
