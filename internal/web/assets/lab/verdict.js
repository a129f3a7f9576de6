import { present } from "#lab/player.js";
import { html } from "#shared/dom.js";
import { count } from "#shared/words.js";

/** @import { Hooks } from "#lab/player.js" */
/** @import { Checked } from "#lab/types.js" */

const properties = [
  "There are never two leaders.",
  "Unless only safety was checked, every run ends, with one leader that all know and that the algorithm promises.",
];

/**
 * Shows what the checker found, and its counterexample if there is one.
 * @param {Checked} checked
 * @param {Hooks} [hooks]
 */
export function verdict({ report, scene }, hooks) {
  const headline = {
    holds: "✓ Holds in every schedule",
    violated: `✕ Violated: ${report.detail}`,
    unknown: `? Unknown: ${report.reason}`,
  }[report.verdict];
  const search = `${report.algorithm} on ${report.topology}; ${report.model}. ${count(report.states, "state")} explored.`;
  const banner = html(
    "section",
    { id: "verdict", class: `card verdict ${report.verdict}` },
    html("p", { class: "headline" }, headline),
    html("p", { class: "soft" }, search, scene && " This is a run that gets there."),
    report.verdict === "holds" && html("ul", {}, ...properties.map((property) => html("li", {}, property))),
  );
  const shown = scene && present(scene, hooks);
  return { element: html("div", { class: "stack checked" }, banner, shown?.element), player: shown?.player };
}
