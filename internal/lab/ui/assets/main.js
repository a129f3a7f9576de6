import { html, pageData } from "#common/dom.js";
import { masthead } from "#common/masthead.js";
import { current, note, stepNoter } from "#lab/address.js";
import { comparison } from "#lab/comparison.js";
import { giveKeys } from "#lab/keys.js";
import { openLab } from "#lab/lab.js";
import { present } from "#lab/player.js";
import { verdict } from "#lab/verdict.js";

/** @import { Player } from "#lab/player.js" */
/** @import { Opening } from "#lab/types.js" */

const { catalogue, run, compare, check } = /** @type {Opening} */ (pageData());
if (catalogue) openLab(catalogue);
if (run) openExport(present(run, { rested: stepNoter() }), run.algorithm.idea);
if (check) openExport(verdict(check, { rested: stepNoter() }), check.scene?.algorithm.idea);
if (compare) openExport({ element: comparison(compare, current(), note) }, document.title);

/**
 * Shows the one thing that an exported file holds.
 * @param {{ element: HTMLElement, player?: Player }} shown
 * @param {string | undefined} caption
 */
function openExport({ element, player }, caption) {
  const main = html("main", {}, html("div", { class: "stage" }, element));
  document.body.append(masthead(html("p", { class: "soft" }, caption)), html("div", { class: "lab" }, main));
  player?.cursor.begin(current().get("step"));
  giveKeys(player?.controls);
}
