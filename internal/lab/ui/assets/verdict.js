import { html } from "#common/dom.js";
import { count } from "#common/words.js";
import { present } from "#lab/player.js";

/** @import { Hooks } from "#lab/player.js" */
/** @import { Checked } from "#lab/types.js" */

const commandLimits = "The flags --timeout and --max-memory set the limits of a check.";

/**
 * Shows what the checker found, and its counterexample if there is one.
 * @param {Checked} checked
 * @param {Hooks} [hooks]
 * @param {string} [advice] on what to try next
 */
export function verdict({ report, scene }, hooks, advice = report.verdict === "unknown" ? commandLimits : "") {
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
    report.note && html("p", { class: "note" }, report.note),
    !scene && html("p", {}, report.verdict === "holds" && "There is no counterexample to play. ", advice),
  );
  const shown = scene && present(scene, hooks);
  return { element: html("div", { class: "stack checked" }, banner, shown?.element), player: shown?.player };
}
