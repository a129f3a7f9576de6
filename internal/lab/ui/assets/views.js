// The lab's three views. Each turns an address into a form, and into something to look at.

import { html } from "#common/dom.js";
import { amend, current, faultKinds, go, link, note, withFault } from "#lab/address.js";
import * as api from "#lab/api.js";
import { comparison } from "#lab/comparison.js";
import { choice, entry, option, orders, pair, schedules, tick } from "#lab/fields.js";
import { present } from "#lab/player.js";
import { verdict } from "#lab/verdict.js";

/** @import { Player } from "#lab/player.js" */
/** @import { Setup } from "#lab/setup.js" */
/** @import { Child } from "#common/dom.js" */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {string} busy
 * @property {(setup: Setup, open: (file: File) => void) => Child[]} form
 * @property {(address: URLSearchParams, signal: AbortSignal) => Promise<{ element: HTMLElement, player?: Player }>} load
 */

const rule = () => html("hr");

/**
 * Where the last run stood when a fault was added, so that the next goes on from there.
 * @type {Pick<Player, "selection"> & { moment: number, hues: Map<string, number>, link: string } | undefined}
 */
let interrupted;

/** @type {View} */
const watch = {
  title: "Watch",
  busy: "Running the election…",
  form(setup, open) {
    const { address, algorithm } = setup;
    const random = address.get("schedule") === "random";
    const offered = schedules().slice(0, algorithm.lock_step ? 1 : 2);
    const faults = faultKinds.flatMap((kind) =>
      address.getAll(kind).map((fault, index, all) => {
        const onclick = () => setup.change({ [kind]: all.toSpliced(index, 1) });
        return html(
          "button",
          { type: "button", class: "fault", title: "Remove this fault", onclick },
          `${kind} ${fault} ✕`,
        );
      }),
    );
    return [
      ...setup.algorithmFields(),
      rule(),
      ...setup.networkFields(open),
      pair(
        choice("Schedule", "schedule", offered, random ? "random" : "lockstep", (schedule) =>
          setup.change({ schedule, reorder: "" }),
        ),
        setup.text("Seed", "seed", "1"),
      ),
      pair(
        setup.text("Chance of loss", "loss", "0"),
        random && tick("Reorder", "reorder", address.has("reorder"), (on) => setup.change({ reorder: on ? "1" : "" })),
      ),
      faults.length > 0 && html("div", { class: "row" }, ...faults),
    ];
  },
  async load(address, signal) {
    const resume = interrupted?.link === link(address) && interrupted;
    interrupted = undefined;
    const scene = await api.run(address, signal);
    const shown = present(scene, {
      rested: stepNoter(),
      harm(kind, target) {
        const { cursor, selection, nextTick, replay } = /** @type {Player} */ (shown.player);
        const next = withFault(address, kind, target, nextTick);
        interrupted = { moment: cursor.moment, selection, hues: replay.hues, link: link(next) };
        go(next);
      },
    });
    if (resume) {
      for (const [look, hue] of resume.hues) shown.player?.replay.hues.set(look, hue);
      shown.player?.cursor.seek(resume.moment);
      shown.player?.select(resume.selection);
    }
    return shown;
  },
};

/** @type {View} */
const check = {
  title: "Check",
  busy: "Exploring every schedule…",
  form(setup, open) {
    const { address, algorithm, catalogue } = setup;
    const switches = Object.entries(api.checkSwitches)
      .filter(([name]) => name !== "all-initiators" || !algorithm.all_initiate)
      .map(([name, label]) =>
        tick(label, name, address.has(name), (on) =>
          setup.change({ [name]: on ? "1" : "", ...(name === "all-initiators" && { initiators: "" }) }),
        ),
      );
    const examples = catalogue.examples.map((example) =>
      html("li", {}, html("a", { href: `#${example.link}` }, example.title)),
    );
    const crashes = ["0", "1", "2"].map((number) => option(number));
    return [
      html("h2", {}, "Known to go wrong"),
      html("ul", { class: "examples" }, ...examples),
      rule(),
      ...setup.algorithmFields(),
      rule(),
      html("div", {}, ...switches),
      choice("Crashes, at most", "crashes", crashes, address.get("crashes") ?? "0", (value) =>
        setup.change({ crashes: value }),
      ),
      ...setup.networkFields(open),
    ];
  },
  load: async (address, signal) => verdict(await api.check(address, signal), { rested: stepNoter() }),
};

/** @type {View} */
const compare = {
  title: "Compare",
  busy: "Running every election…",
  form(setup) {
    const { address, catalogue } = setup;
    const topology = address.get("topology") ?? "";
    /** @param {import("#lab/address.js").Changes} changes */
    const change = (changes) => go(amend(current(), changes));
    const chosen = (address.get("algorithms") ?? "").split(",");
    const schedule = address.get("schedule") ?? "lockstep";
    /** @type {(topology: string, schedule: string) => string[]} */
    const fitting = (topology, schedule) => {
      const offers = catalogue.families.find(({ name }) => name === topology)?.offers;
      return catalogue.algorithms
        .filter((a) => (!offers || offers[a.name]) && !(a.lock_step && schedule === "random"))
        .map((a) => a.name);
    };
    /** @type {(topology: string, schedule: string) => void} */
    const refit = (topology, schedule) => {
      const names = fitting(topology, schedule);
      const kept = names.filter((name) => chosen.includes(name));
      change({ topology, schedule, algorithms: (kept.length > 0 ? kept : names.slice(-4)).join(",") });
    };
    const names = fitting(topology, schedule);
    const boxes = names.map((name) =>
      tick(name, name, chosen.includes(name), (on) =>
        change({ algorithms: names.filter((other) => (other === name ? on : chosen.includes(other))).join(",") }),
      ),
    );
    return [
      choice(
        "Network",
        "topology",
        [option("", "The one that suits each"), ...catalogue.families.map(({ name, title }) => option(name, title))],
        topology,
        (name) => refit(name, schedule),
      ),
      html("fieldset", {}, html("legend", {}, "Algorithms"), ...boxes),
      entry("Sizes, in nodes", { name: "sizes", value: address.get("sizes") ?? "" }, (sizes) => change({ sizes })),
      pair(
        choice(
          "Ids",
          "ids",
          orders.map((order) => option(order)),
          address.get("ids") ?? "",
          (ids) => change({ ids }),
        ),
        entry("Seeds", { name: "seeds", value: address.get("seeds") ?? "" }, (seeds) => change({ seeds })),
      ),
      choice("Schedule", "schedule", schedules(), schedule, (value) => refit(topology, value)),
    ];
  },
  load: async (address, signal) => ({ element: comparison(await api.compare(address, signal), address, note) }),
};

export const views = { watch, compare, check };

/** Keeps the step in the address while the cursor rests, once it has settled: browsers ration changes of address. */
function stepNoter() {
  let timer = 0;
  /** @type {number | undefined} */
  let noted;
  return (/** @type {number | undefined} */ done) => {
    if (done === noted) return;
    noted = done;
    const address = location.hash;
    clearTimeout(timer);
    timer = setTimeout(() => location.hash === address && note({ step: done ? String(done) : "" }), 200);
  };
}
