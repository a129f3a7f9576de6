import { html } from "#common/dom.js";

/** @import { Cluster } from "#dashboard/types.js" */

const done = { kill: "was killed", freeze: "was frozen", cut: "was cut off", restore: "was restored" };

/**
 * Lists the changes of leader and the demo's faults, the latest first.
 * @param {Cluster} cluster
 */
export function history({ changes, faults }) {
  const entries = [
    ...changes.map(({ time, leader, token }) => ({
      time,
      text: leader ? `${leader} leads` : "nobody leads",
      detail: token ? `token ${token}` : "",
    })),
    ...faults.map(({ time, member, action }) => ({ time, text: `${member} ${done[action]}`, detail: "" })),
  ].sort((a, b) => Date.parse(b.time) - Date.parse(a.time));
  if (entries.length === 0) return html("p", { class: "soft" }, "None yet.");
  const items = entries.map(({ time, text, detail }) =>
    html(
      "li",
      {},
      html("time", { datetime: time, title: time }, clock(new Date(time))),
      html(detail ? "strong" : "span", {}, text),
      html("span", { class: "soft" }, detail),
    ),
  );
  return html("ol", {}, ...items);
}

/** @param {Date} moment */
function clock(moment) {
  const day = moment.toDateString() === new Date().toDateString() ? "" : `${moment.toLocaleDateString()} `;
  return `${day}${moment.toLocaleTimeString("en-GB")}.${String(moment.getMilliseconds()).padStart(3, "0")}`;
}
