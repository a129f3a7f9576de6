// The lab's views. Each turns an address into a form, and into something to look at.

import { html } from "#common/dom.js";
import { list } from "#common/words.js";
import { amend, current, faultKinds, go, link, stepNoter, withFault } from "#lab/address.js";
import * as api from "#lab/api.js";
import { command } from "#lab/command.js";
import { choice, option, pair, schedules, tick } from "#lab/fields.js";
import { checkSwitches } from "#lab/flags.js";
import { lease } from "#lab/lease.js";
import { present } from "#lab/player.js";
import { compare } from "#lab/sweep.js";
import { verdict } from "#lab/verdict.js";

/** @import { Player } from "#lab/player.js" */
/** @import { Setup } from "#lab/setup.js" */
/** @import { Example, Scene } from "#lab/types.js" */
/** @import { Child } from "#common/dom.js" */

/** @typedef {Pick<Player, "cursor" | "controls" | "close"> & { frame: { done: number } }} Playing */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {string} busy
 * @property {(setup: Setup, open: (file: File) => void) => Child[]} form
 * @property {(setup: Setup, signal: AbortSignal) => Promise<{ element: HTMLElement, player?: Playing }>} load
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
      address.getAll(kind).map((fault) => {
        const text = `${kind} ${fault}`;
        const button = html(
          "button",
          { type: "button", class: "fault", name: text, title: "Remove this fault" },
          `${text} ✕`,
        );
        button.onclick = () =>
          setup.change({
            [kind]: current()
              .getAll(kind)
              .filter((other) => other !== fault),
          });
        return button;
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
      address.has("notice") && html("p", { class: "soft" }, "You now choose who notices: nobody else does."),
      command("sim", address),
    ];
  },
  async load({ address, algorithm }, signal) {
    const resume = interrupted?.link === link(address) && interrupted;
    interrupted = undefined;
    const scene = await api.run(address, signal);
    const shown = present(scene, {
      rested: stepNoter(),
      notices: algorithm.notices,
      harm(kind, target) {
        const { cursor, selection, nextTick, replay } = /** @type {Player} */ (shown.player);
        const next = withFault(
          kind === "notice" ? withNotices(address, scene, nextTick) : address,
          kind,
          target,
          nextTick,
        );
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

/**
 * Lists those who have noticed by themselves so far. Once one is listed no other notices, which would change the past.
 * @param {URLSearchParams} address
 * @param {Scene} scene
 * @param {bigint} before
 */
function withNotices(address, { steps, nodes }, before) {
  if (address.has("notice")) return address;
  const past = steps.filter(({ kind, tick }) => kind === "notice" && BigInt(tick) < before);
  return amend(address, { notice: past.map(({ node, tick }) => `${nodes[node].id}@${tick}`) });
}

/** @type {View} */
const check = {
  title: "Check",
  busy: "Exploring every schedule…",
  form(setup, open) {
    const { address, algorithm, catalogue } = setup;
    const switches = Object.entries(checkSwitches)
      .filter(([name]) => name !== "all-initiators" || !algorithm.all_initiate)
      .map(([name, label]) =>
        tick(label, name, address.has(name), (on) =>
          setup.change({ [name]: on ? "1" : "", ...(name === "all-initiators" && { initiators: "" }) }),
        ),
      );
    /** @param {Example} example */
    const item = ({ link, title }) => html("li", {}, html("a", { href: `#${link}` }, title));
    /** @type {(label: string, name: string, other: string, fit: typeof Math.min) => HTMLElement} */
    const limit = (label, name, other, fit) => {
      const options = ["0", "1", "2"].map((number) => option(number));
      // Only what has crashed can recover, so one limit pushes the other.
      return choice(label, name, options, address.get(name) ?? "0", (value) =>
        setup.change({ [name]: value, [other]: String(fit(Number(value), Number(current().get(other))) || "") }),
      );
    };
    return [
      html(
        "details",
        { class: "worth" },
        html("summary", {}, `${catalogue.examples.length + catalogue.proofs.length} checks worth seeing`),
        html("h2", {}, "Known to go wrong"),
        html("ul", { class: "examples" }, ...catalogue.examples.map(item)),
        html("h2", {}, "Known to hold"),
        html("ul", { class: "proofs" }, ...catalogue.proofs.map(item)),
      ),
      rule(),
      ...setup.algorithmFields(),
      rule(),
      html("div", {}, ...switches),
      pair(
        limit("Crashes, at most", "crashes", "recoveries", Math.min),
        limit("Recoveries", "recoveries", "crashes", Math.max),
      ),
      algorithm.termed && setup.text("Terms, at most", "terms", "default"),
      ...setup.networkFields(open),
      command("check", address),
    ];
  },
  async load(setup, signal) {
    const checked = await api.check(setup.address, signal);
    const unknown = `The lab gives a check ${setup.catalogue.check_limits}. Choose a smaller network or fewer faults, or run the command under “In a terminal”, which has no limit of time.`;
    const promise = setup.algorithm.termed
      ? " Its promise is one leader in each term: two may still lead in different terms."
      : "";
    const advice = { holds: harsher(setup) + promise, unknown, violated: "" }[checked.report.verdict];
    return verdict(checked, { rested: stepNoter() }, advice);
  },
};

/**
 * Suggests what has not been tried on an algorithm that holds.
 * @param {Setup} setup
 */
function harsher({ address, algorithm }) {
  const untried = [
    !address.has("reorder") && "messages overtake",
    !address.has("loss") && "messages be lost",
    !address.has("late-timeouts") && algorithm.timing !== "asynchronous" && "timeouts lie",
    !Number(address.get("crashes")) && "a process crash",
    Number(address.get("crashes")) > 0 && !Number(address.get("recoveries")) && "a process recover",
  ].flatMap((fault) => fault || []);
  if (untried.length > 0) return `To look for one, let ${list(untried, "disjunction")}.`;
  return `It survives every kind of fault on this network. Try a larger one${address.has("safety-only") ? ", or ask for more than safety" : ""}.`;
}

export const views = { watch, compare, check, lease };
