// The view that compares algorithms. What the reader has ticked stays ticked, even while it cannot run.

import { html } from "#common/dom.js";
import { list } from "#common/words.js";
import { amend, current, go, note } from "#lab/address.js";
import * as api from "#lab/api.js";
import { command } from "#lab/command.js";
import { comparison } from "#lab/comparison.js";
import { choice, entry, option, orders, pair, schedules, tick } from "#lab/fields.js";
import { itemsOf } from "#lab/flags.js";

/** @import { Changes } from "#lab/address.js" */
/** @import { Catalogue } from "#lab/types.js" */
/** @import { View } from "#lab/views.js" */

/** @param {Changes} changes */
const change = (changes) => go(amend(current(), changes));

/** @param {URLSearchParams} address */
const chosenIn = (address) => itemsOf(address.get("algorithms") ?? "");

/**
 * Returns what an algorithm needs and the address does not give, or "".
 * @param {string} name
 * @param {URLSearchParams} address
 * @param {Catalogue} catalogue
 */
function lack(name, address, { algorithms, families }) {
  const algorithm = algorithms.find((algorithm) => algorithm.name === name);
  const family = families.find(({ name }) => name === address.get("topology"));
  if (algorithm && family && !family.offers[name])
    return `${/^u/.test(algorithm.network) ? "an" : "a"} ${algorithm.network}`;
  return algorithm?.lock_step && address.get("schedule") === "random" ? "lock step" : "";
}

/**
 * Returns the address without the algorithms that cannot run, and why they cannot.
 * @param {URLSearchParams} address
 * @param {Catalogue} catalogue
 */
function runnable(address, catalogue) {
  const chosen = chosenIn(address);
  /** @param {string} need */
  const lacking = (need) => chosen.filter((name) => lack(name, address, catalogue) === need);
  const needs = [...new Set(chosen.flatMap((name) => lack(name, address, catalogue) || []))];
  const reasons = needs.map((need) => `${list(lacking(need))} ${lacking(need).length > 1 ? "need" : "needs"} ${need}`);
  return { sweep: amend(address, { algorithms: lacking("").join(",") }), reason: reasons.join("; ") };
}

/** @type {View} */
export const compare = {
  title: "Compare",
  busy: "Running every election…",
  form({ address, catalogue }) {
    const chosen = chosenIn(address);
    const boxes = [...new Set([...catalogue.algorithms.map(({ name }) => name), ...chosen])].map((name) => {
      const need = lack(name, address, catalogue);
      if (need && !chosen.includes(name)) return undefined;
      const box = tick(name, name, chosen.includes(name), (on) => {
        const others = chosenIn(current()).filter((other) => other !== name);
        change({ algorithms: (on ? [...others, name] : others).join(",") });
      });
      if (need) box.append(html("span", { class: "soft" }, `needs ${need}`));
      return box;
    });
    const networks = catalogue.families.map(({ name, title }) => option(name, title));
    /** @type {(label: string, name: string, placeholder: string) => HTMLElement} */
    const text = (label, name, placeholder) =>
      entry(label, { name, placeholder, value: address.get(name) ?? "" }, (value) => change({ [name]: value }));
    /** @type {(label: string, name: string, options: HTMLOptionElement[]) => HTMLElement} */
    const menu = (label, name, options) =>
      choice(label, name, options, address.get(name) ?? options[0].value, (value) => change({ [name]: value }));
    return [
      menu("Network", "topology", [option("", "The one that suits each"), ...networks]),
      text("Sizes, in nodes", "sizes", "8,64,512"),
      pair(
        menu("Ids", "ids", [option("", "all three orders"), ...orders.map((order) => option(order))]),
        text("Seeds", "seeds", "10"),
      ),
      menu("Schedule", "schedule", schedules()),
      html("fieldset", {}, html("legend", {}, "Algorithms"), ...boxes),
      command("compare", runnable(address, catalogue).sweep),
    ];
  },
  async load({ address, catalogue }, signal) {
    const { sweep, reason } = runnable(address, catalogue);
    if (chosenIn(sweep).length === 0) {
      throw new Error(reason ? `${reason}: tick another algorithm, or change that` : "tick at least one algorithm");
    }
    const element = comparison(await api.compare(sweep, signal), address, note);
    if (reason) element.prepend(html("p", { id: "left-out", class: "notice" }, `Left out for now: ${reason}.`));
    return { element };
  },
};
