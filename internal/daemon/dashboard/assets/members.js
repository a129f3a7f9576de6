import { fill, html, say, set, table } from "#common/dom.js";
import { standing } from "#dashboard/feed.js";

/** @import { Action, Cluster, Process } from "#dashboard/types.js" */

/** @type {{ action: Action, label: string, applies: (process: Process) => boolean }[]} */
const buttons = [
  { action: "kill", label: "Kill", applies: ({ state }) => state !== "down" },
  { action: "freeze", label: "Freeze", applies: ({ state }) => state === "running" },
  { action: "cut", label: "Cut off", applies: ({ state, cut_off }) => state !== "down" && !cut_off },
  { action: "restore", label: "Restore", applies: ({ state, cut_off }) => state !== "running" || cut_off },
];

/**
 * Returns the table of members. Its rows are changed in place, so that no button moves under a finger.
 * @param {((name: string, action: Action) => void) | undefined} act in the demo
 */
export function memberTable(act) {
  const headings = act ? ["Standing", "Process", "Hears"] : ["Standing", "Priority", "Round trip", "Hears", "Problem"];
  const body = html("tbody");
  /** @type {ReturnType<typeof newRow>[]} */
  let rows = [];

  /** @param {string} name */
  function newRow(name) {
    const cells = headings.map(() => html("td"));
    const controls = buttons.map(({ action, label }) =>
      html("button", { type: "button", "aria-label": `${label} ${name}`, onclick: () => act?.(name, action) }, label),
    );
    const actions = act && html("td", { class: "actions" }, ...controls);
    return { name, cells, controls, element: html("tr", {}, html("th", { scope: "row" }, name), ...cells, actions) };
  }

  /** @param {Cluster} cluster */
  function show({ members, report }) {
    if (rows.length !== members.length || rows.some((row, i) => row.name !== members[i].name)) {
      rows = members.map(({ name }) => newRow(name));
      fill(body, ...rows.map((row) => row.element));
    }
    for (const [i, member] of members.entries()) {
      const { process } = member;
      const word = standing(member, report);
      const hears = member.reachable && report?.arbiter === "quorum" ? member.hears.join(", ") || "nobody" : "–";
      const trip = member.reachable && member.round_trip_ms ? `${member.round_trip_ms.toFixed(1)} ms` : "–";
      const texts = process
        ? [word, process.state === "down" ? "–" : `pid ${process.pid}`, hears]
        : [word, member.reachable ? String(member.priority) : "–", trip, hears, member.problem];
      set(rows[i].element, { "data-standing": word });
      for (const [column, text] of texts.entries()) say(rows[i].cells[column], text);
      for (const [j, button] of rows[i].controls.entries()) button.disabled = !process || !buttons[j].applies(process);
    }
  }
  return { element: table(["Member", ...headings, ...(act ? ["Try it"] : [])], body), show };
}
