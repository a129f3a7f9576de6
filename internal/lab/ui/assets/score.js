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
export function score({ scene, lastDecision }, frame) {
  const { nodes, steps, unit } = scene;
  // Time runs until the last process knows the leader.
  const clock = steps[Math.min(frame.done - 1, lastDecision < 0 || scene.omitted ? Infinity : lastDecision)];
  const leaders = frame.leaders.map((node) => nodes[node].id);
  const knowing = frame.phases.filter(({ leader }) => leader && leaders.includes(leader)).length;
  const living = frame.phases.filter(({ crashed }) => !crashed).length;
  return [
    html(
      "div",
      { class: "row top" },
      headline(leaders, "No leader yet"),
      html(
        "p",
        { class: "soft" },
        leaders.length === 1
          ? `known to ${number(knowing)} of ${number(living)}`
          : `${number(frame.flying.length)} in flight`,
      ),
    ),
    counters(scene, frame.counted, frame.sent, Number(clock?.tick ?? 0) / unit),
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
    counters(scene, messages.election, messages.total, time),
    judgement(scene),
  ];
}

/**
 * @param {string[]} leaders
 * @param {string} none
 */
function headline(leaders, none) {
  const text =
    [none, `${leaders[0]} leads`][leaders.length] ?? `${list(leaders)} ${leaders.length > 2 ? "all" : "both"} lead`;
  return html("p", { id: "leader", class: leaders.length > 1 ? "headline bad" : "headline" }, text);
}

/**
 * @param {Scene} scene
 * @param {number} counted
 * @param {number} sent
 * @param {number} time
 */
function counters({ algorithm, result }, counted, sent, time) {
  const others = sent > counted ? `${number(sent - counted)} more not counted` : "";
  return html(
    "div",
    { class: "counters" },
    counter("Messages", counted, result.bound, algorithm.message_bound, others),
    result.time !== undefined && counter("Time", time, result.time_bound, algorithm.time_bound, ""),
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
  const bounds = result.unjudged?.includes("message-bound")
    ? ". A fault puts this run outside the bounds' model."
    : ", within the bounds.";
  const weight = result.tree_weight === undefined ? "" : ` The tree weighs ${total(result.tree_weight)}.`;
  const whole = omitted
    ? `In the end ${list(leaders) || "nobody"} leads, after ${count(result.messages.total, "message")} in all.`
    : "";
  const lines = result.ok
    ? [html("p", { class: "good" }, `✓ One leader, known to all${bounds}${weight}`)]
    : (result.violations ?? []).map(({ property, detail }) => html("p", { class: "bad" }, `✕ ${property}: ${detail}`));
  return html("div", { id: "judgement" }, whole && html("p", {}, whole), ...lines);
}
