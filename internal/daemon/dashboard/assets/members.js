import { fill, html, say, set, table } from "#common/dom.js";
import { causeOf, count } from "#common/words.js";
import { act, standing } from "#dashboard/feed.js";

/** @import { Action, Cluster, Process } from "#dashboard/types.js" */

const mostRows = 100;

/** @type {{ action: Action, label: string, applies: (process: Process) => boolean }[]} */
const buttons = [
  { action: "kill", label: "Kill", applies: ({ state }) => state !== "down" },
  { action: "freeze", label: "Freeze", applies: ({ state }) => state === "running" },
  { action: "cut", label: "Cut off", applies: ({ state, cut_off }) => state !== "down" && !cut_off },
  { action: "restore", label: "Restore", applies: ({ state, cut_off }) => state !== "running" || cut_off },
];

/** @type {Record<string, (member: Cluster["members"][number], cluster: Cluster) => string>} */
const columns = {
  Standing: standing,
  Process: ({ process }) => (process?.state === "down" ? "–" : `pid ${process?.pid}`),
  Votes: ({ voter }) => (voter ? "yes" : "no"),
  Priority: ({ reachable, priority }) => (reachable ? String(priority) : "–"),
  "Round trip": ({ reachable, round_trip_ms }) => (reachable && round_trip_ms ? `${round_trip_ms.toFixed(1)} ms` : "–"),
  // Only voters are told whom a member hears.
  Hears: ({ reachable, voter, hears }) => (reachable && (hears?.join(", ") || (voter && "nobody"))) || "–",
  Problem: ({ problem }) => problem,
};

/**
 * Under an arbiter the members have no votes and no links.
 * @param {boolean} demo
 * @param {Cluster} cluster
 */
function headingsFor(demo, { report }) {
  if (demo) return ["Standing", "Process", "Hears"];
  if (report?.arbiter === "quorum") return ["Standing", "Votes", "Priority", "Round trip", "Hears", "Problem"];
  return ["Standing", "Priority", "Problem"];
}

/**
 * Returns the card of members. Its rows are changed in place, so that no button moves under a finger.
 * @param {boolean} demo
 */
export function memberCard(demo) {
  const holder = html("div");
  const rest = html("p", { class: "soft" });
  const refusal = html("p", { id: "refusal", class: "notice", role: "alert" });
  const element = html("section", { class: "card stack members" }, html("h2", {}, "Members"), holder, rest, refusal);
  /** @type {ReturnType<typeof newRow>[]} */
  let rows = [];
  let shape = "";

  /**
   * @param {string} name
   * @param {Action} action
   * @param {Event} event
   */
  function press(name, action, event) {
    if (event instanceof MouseEvent && event.detail > 1) return; // the rest of a double click
    say(refusal, "");
    act(name, action).catch((error) => say(refusal, `The demo could not ${action} ${name}: ${causeOf(error)}.`));
  }

  /**
   * @param {string} name
   * @param {string[]} headings
   */
  function newRow(name, headings) {
    const cells = headings.map((heading) => html("td", { "data-label": heading }));
    const controls = buttons.map(({ action, label }) =>
      html(
        "button",
        { type: "button", "aria-label": `${label} ${name}`, onclick: (e) => press(name, action, e) },
        label,
      ),
    );
    const actions = demo && html("td", { class: "actions" }, ...controls);
    return { cells, controls, element: html("tr", {}, html("th", { scope: "row" }, name), ...cells, actions) };
  }

  /** @param {Cluster} cluster */
  function show(cluster) {
    const headings = headingsFor(demo, cluster);
    const vital = new Set([cluster.report?.leader, cluster.report?.name]);
    const members = cluster.members.filter(({ name, voter }, i) => i < mostRows || voter || vital.has(name));
    const left = cluster.members.length - members.length;
    element.hidden = members.length === 0;
    say(set(rest, { hidden: left === 0 }), `“hustings status” also lists ${count(left, "other member")}.`);
    const wanted = JSON.stringify([headings, members.map(({ name }) => name)]);
    if (shape !== wanted) {
      shape = wanted;
      rows = members.map(({ name }) => newRow(name, headings));
      const body = html("tbody", {}, ...rows.map((row) => row.element));
      fill(holder, table(["Member", ...headings, ...(demo ? ["Try it"] : [])], body));
    }
    for (const [i, member] of members.entries()) {
      const { process } = member;
      set(rows[i].element, { "data-standing": standing(member, cluster) });
      for (const [j, heading] of headings.entries()) say(rows[i].cells[j], columns[heading](member, cluster));
      for (const [j, button] of rows[i].controls.entries()) button.disabled = !process || !buttons[j].applies(process);
    }
  }
  return { element, show };
}
