// The counters that run against the bounds, and the judgement at the end.

import { html } from "#common/dom.js";
import { count, list, number } from "#common/words.js";
import { total } from "#lab/weights.js";

/** @import { Frame, Replay } from "#lab/replay.js" */
/** @import { Scene } from "#lab/types.js" */

/**
 * @param {Replay} replay
 * @param {Frame} frame
 */
export function score({ scene, firstDecision, lastDecision }, frame) {
  const { nodes, steps, unit, result } = scene;
  // Time runs until the last process knows the leader.
  const clock = steps[Math.min(frame.done - 1, lastDecision < 0 || scene.omitted ? Infinity : lastDecision)];
  const leaders = frame.leaders.map((node) => nodes[node].id);
  const knowing = frame.phases.filter(({ leader = "" }) => leader === "another" || leaders.includes(leader)).length;
  const living = frame.phases.filter(({ crashed }) => !crashed).length;
  const terms = frame.leaders.flatMap((node) => frame.phases[node].view.group?.match(/^term .*/) ?? []);
  const apart = leaders.length > 1 && new Set(terms).size === leaders.length;
  const known = leaders.length === 1 && `known to ${number(knowing)} of ${number(living)}`;
  const elected = firstDecision >= 0 && firstDecision < frame.done;

  // Each election of a run is held to its own bounds.
  const { elections = [] } = result;
  const tick = Number(steps[frame.done - 1]?.tick ?? 0);
  const past = elections.filter((election) => election.tick <= tick).slice(0, -1);
  const now = elections[past.length];
  const before = past.reduce((sum, { messages }) => sum + messages, 0);
  return [
    html(
      "div",
      { class: "row top" },
      headline(leaders, elected ? "No leader" : "No leader yet", apart),
      html("p", { class: "soft" }, known || (apart ? `in ${list(terms)}` : `${number(frame.flying.length)} in flight`)),
    ),
    now && html("h2", { id: "election" }, `Election ${past.length + 1} of ${elections.length}`),
    now
      ? counters(scene, now, frame.counted - before, 0, Math.min(now.time, Math.max(0, tick - now.tick) / unit))
      : counters(scene, result, frame.counted, frame.sent - frame.counted, Number(clock?.tick ?? 0) / unit),
    (frame.done === steps.length || Boolean(scene.omitted)) && judgement(scene),
  ];
}

/**
 * Gives the result of a run that is not drawn.
 * @param {Scene} scene
 */
export function finalScore(scene) {
  const { messages, time = 0 } = scene.result;
  return [
    headline(scene.leaders, "No leader"),
    counters(scene, scene.result, messages.election, messages.total - messages.election, time),
    judgement(scene),
  ];
}

/**
 * @param {string[]} leaders
 * @param {string} none
 * @param {boolean} [allowed] whether several may lead, each in its own term
 */
export function headline(leaders, none, allowed) {
  const text =
    [none, `${leaders[0]} leads`][leaders.length] ?? `${list(leaders)} ${leaders.length > 2 ? "all" : "both"} lead`;
  return html("p", { id: "leader", class: leaders.length > 1 && !allowed ? "headline bad" : "headline" }, text);
}

/**
 * @param {Scene} scene
 * @param {{ bound: number | null, time_bound?: number | null }} bounds
 * @param {number} counted
 * @param {number} uncounted
 * @param {number} time
 */
function counters({ algorithm, result }, bounds, counted, uncounted, time) {
  const others = uncounted > 0 ? `${number(uncounted)} more not counted` : "";
  return html(
    "div",
    { class: "counters" },
    counter("Messages", counted, bounds.bound, algorithm.message_bound, others),
    result.time !== undefined && counter("Time", time, bounds.time_bound, algorithm.time_bound, ""),
  );
}

/**
 * @param {string} name
 * @param {number} value
 * @param {number | null | undefined} bound
 * @param {string | undefined} formula
 * @param {string} aside
 */
function counter(name, value, bound, formula, aside) {
  const figure = html(
    "span",
    { id: name.toLowerCase() },
    html("strong", {}, number(value)),
    bound ? ` of ${number(bound)}` : "",
  );
  const tone = bound && value > bound ? "var(--bad)" : "";
  const meter = bound
    ? html("div", { class: "meter", "--part": Math.min(1, value / bound), "--tone": tone })
    : undefined;
  const notes = [formula && (bound ? `bound ${formula}` : formula), aside].filter(Boolean).join("; ");
  return html("div", { class: "counter" }, html("p", {}, name, figure), meter, html("span", { class: "soft" }, notes));
}

/** @param {Scene} scene */
function judgement({ result, omitted, leaders }) {
  const bounded = (result.elections ?? [result]).every(({ bound }) => bound !== null);
  const excused = result.unjudged?.includes("message-bound");
  const bounds = excused
    ? ". A fault puts this run outside the bounds' model."
    : bounded
      ? ", within the bounds."
      : ".";
  const weight = result.tree_weight === undefined ? "" : ` The tree weighs ${total(result.tree_weight)}.`;
  const whole = omitted
    ? `In the end ${list(leaders) || "nobody"} leads, after ${count(result.messages.total, "message")} in all.`
    : "";
  const lines = result.ok
    ? [html("p", { class: "good" }, `✓ One leader, known to all${bounds}${weight}`)]
    : (result.violations ?? []).map(({ property, detail }) => html("p", { class: "bad" }, `✕ ${property}: ${detail}`));
  return html(
    "div",
    { id: "judgement" },
    whole && html("p", {}, whole),
    ...lines,
    result.note && html("p", { class: "note" }, result.note),
  );
}
