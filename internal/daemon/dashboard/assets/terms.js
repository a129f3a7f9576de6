import { facts, html } from "#common/dom.js";

/** @import { Proposal, Terms } from "#dashboard/types.js" */

/** @param {Proposal} proposal */
const describe = ({ voters, ttl_ms }) => `${voters.join(", ")}, with a TTL of ${ttl_ms / 1000} s`;

/**
 * Draws a change of voters or TTL that is unfinished.
 * @param {Terms} terms
 */
export function changeOfTerms({ current, next, settings, waits_for, note }) {
  const names = Object.keys(settings);
  /** @type {[string, string][]} */
  const own = [...new Set(Object.values(settings).map(describe))].map((terms) => [
    `Settings of ${names.filter((name) => describe(settings[name]) === terms).join(", ")}`,
    terms,
  ]);
  return [
    html("h2", {}, "A change of terms is unfinished"),
    facts([
      ["In force", current.map(describe).join("; and ") || "none yet"],
      ["Coming in", next.map(describe).join("; and ")],
      ...own,
      ["Waits for", waits_for.join(", ")],
    ]),
    html("details", {}, html("summary", {}, "What would finish it"), `${note[0].toUpperCase()}${note.slice(1)}.`),
  ];
}
