// The charts and the table of a comparison.

import { fill, html, table } from "#common/dom.js";
import { number } from "#common/words.js";
import { amend } from "#lab/address.js";
import { chart } from "#lab/chart.js";
import { choice, option, tick } from "#lab/fields.js";
import { key } from "#lab/marks.js";

/** @import { Changes } from "#lab/address.js" */
/** @import { Row, Spread, Table } from "#lab/types.js" */

/**
 * @param {Table} sweep
 * @param {URLSearchParams} address which says how to draw it
 * @param {(changes: Changes) => void} note keeps that in the page's address
 */
export function comparison({ rows }, address, note) {
  const orders = [...new Set(rows.map(({ ids }) => ids))];
  const names = [...new Set(rows.map(({ algorithm }) => algorithm))];
  const charts = html("div", { class: "charts" });
  const body = html("tbody");
  let settings = address;
  const order = () => orders.find((ids) => ids === settings.get("ids")) ?? orders[orders.length - 1];

  function draw() {
    const style = {
      logX: !settings.has("linear-x"),
      logY: !settings.has("linear-y"),
      bounds: !settings.has("no-bounds"),
    };
    const groups = names.map((name) => ({
      name,
      own: rows.filter((row) => row.algorithm === name && row.ids === order()),
    }));
    /** @type {(cost: "messages" | "time", bound: "bound" | "time_bound") => import("#lab/chart.js").Series[]} */
    const series = (cost, bound) =>
      groups.map(({ name, own }) => ({
        name,
        points: own.map((row) => ({ nodes: row.nodes, cost: row[cost], bound: row[bound] })),
      }));
    fill(
      charts,
      chart("Messages", "Election messages", series("messages", "bound"), style),
      chart("Time", "Time, in longest delays", series("time", "time_bound"), style),
    );
    fill(body, ...groups.flatMap(({ own }) => own.map(line)));
  }

  /** @param {Changes} changes */
  function change(changes) {
    settings = amend(settings, changes);
    note(changes);
    draw();
  }

  const switches = Object.entries({
    "linear-x": "Logarithmic N",
    "linear-y": "Logarithmic cost",
    "no-bounds": "Bounds",
  }).map(([name, label]) => tick(label, name, !settings.has(name), (on) => change({ [name]: on ? "" : "1" })));
  const picker =
    orders.length > 1 &&
    choice(
      "Ids",
      "order",
      orders.map((ids) => option(ids)),
      order(),
      (ids) => change({ ids }),
    );
  const failed = rows.reduce((sum, row) => sum + row.failed, 0);
  draw();
  return html(
    "div",
    { class: "stack" },
    html(
      "section",
      { class: "card stack" },
      html(
        "div",
        { class: "row top" },
        html("div", { class: "row legend" }, ...names.map((name, kind) => key(kind, name))),
        html("div", { class: "row switches" }, picker, ...switches),
      ),
      html(
        "p",
        { class: "soft" },
        "A solid line is the mean, a bar runs from the least to the most, and a dashed line is the algorithm's bound.",
      ),
    ),
    failed > 0 && html("p", { class: "notice" }, `${number(failed)} of the runs failed. The table says why.`),
    charts,
    html(
      "section",
      { class: "card" },
      table(["Algorithm", "Network", "Runs", "Messages", "Bound", "Time", "Bound", "Result"], body),
    ),
  );
}

/** @param {Row} row */
function line({ algorithm, topology, runs, messages, bound, time, time_bound, failed, failure }) {
  /** @param {Spread} spread */
  const cost = ({ least, mean, most }) =>
    least === most ? number(mean) : `${number(mean)} (${number(least)}–${number(most)})`;
  const limit = (/** @type {number | null} */ value) => (value === null ? "–" : number(value));
  const result = failure ? `${failed} failed: ${failure.violation.detail}` : "ok";
  const cells = [topology, number(runs), cost(messages), limit(bound), cost(time), limit(time_bound), result];
  return html("tr", {}, html("th", { scope: "row" }, algorithm), ...cells.map((text) => html("td", {}, text)));
}
