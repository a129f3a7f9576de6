// The charts and the table of a comparison.

import { fill, html, table } from "#common/dom.js";
import { count, list, number } from "#common/words.js";
import { amend } from "#lab/address.js";
import { chart } from "#lab/chart.js";
import { choice, option, tick } from "#lab/fields.js";
import { key } from "#lab/marks.js";

/** @import { Changes } from "#lab/address.js" */
/** @import { Row, Spread, Table } from "#lab/types.js" */

const costs = /** @type {const} */ ([
  { title: "Messages", unit: "Election messages", cost: "messages", bound: "bound", formula: "formula" },
  { title: "Time", unit: "Time, in longest delays", cost: "time", bound: "time_bound", formula: "time_formula" },
]);

/** In place of one order of the ids: for each algorithm and size, the run that cost most. */
const worst = "worst";

/**
 * @param {Table} sweep
 * @param {URLSearchParams} address which says how to draw it
 * @param {(changes: Changes) => void} note keeps that in the page's address
 */
export function comparison(sweep, address, note) {
  const { rows } = sweep;
  const orders = [...new Set(rows.map(({ ids }) => ids))];
  const names = [...new Set(rows.map(({ algorithm }) => algorithm))];
  const caption = html("p", { id: "shown", class: "soft" });
  const charts = html("div", { class: "charts" });
  const body = html("tbody");
  let settings = address;
  const order = () => (orders.length > 1 ? (orders.find((ids) => ids === settings.get("show")) ?? worst) : orders[0]);

  function draw() {
    const style = {
      logX: !settings.has("linear-x"),
      logY: !settings.has("linear-y"),
      bounds: !settings.has("no-bounds"),
    };
    const shown = rows.filter((row) => [row.ids, worst].includes(order()));
    const groups = names.map((name) => shown.filter((row) => row.algorithm === name));
    const drawn = costs.map((what) => {
      const series = groups.map((own) => ({ name: own[0].algorithm, points: pointsOf(own, what, order() === worst) }));
      const keys = groups.map((own, kind) => {
        const formulas = [...new Set(own.flatMap((row) => (row[what.bound] === null ? [] : row[what.formula])))];
        return key(kind, names[kind], style.bounds && formulas.length > 0 && `≤ ${formulas.join(" or ")}`);
      });
      return chart(what.title, what.unit, series, style, html("div", { class: "row legend" }, ...keys));
    });
    fill(caption, describe(sweep, shown, order() === worst), style.bounds && " A dashed line is the proven bound.");
    fill(charts, ...drawn);
    fill(body, ...groups.flat().map(line));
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
  const options = [option(worst, "the worst run of each"), ...orders.map((ids) => option(ids, `${ids} ids`))];
  const picker = orders.length > 1 && choice("Show", "show", options, order(), (show) => change({ show }));
  const failed = rows.reduce((sum, row) => sum + row.failed, 0);
  draw();
  return html(
    "div",
    { class: "stack" },
    html("section", { class: "card stack" }, html("div", { class: "row switches" }, picker, ...switches), caption),
    failed > 0 && html("p", { class: "notice" }, `${number(failed)} of the runs failed. The table says why.`),
    charts,
    html(
      "section",
      { class: "card" },
      table(["Algorithm", "Network", "Ids", "Runs", "Messages", "Bound", "Time", "Bound", "Result"], body),
    ),
  );
}

/**
 * @param {Row[]} rows of one algorithm
 * @param {(typeof costs)[number]} what
 * @param {boolean} costliest
 */
function pointsOf(rows, { cost, bound }, costliest) {
  return [...new Set(rows.map(({ nodes }) => nodes))].map((nodes) => {
    const [row] = rows.filter((row) => row.nodes === nodes).sort((a, b) => b[cost].most - a[cost].most);
    const { most } = row[cost];
    return { nodes, ids: row.ids, bound: row[bound], cost: costliest ? { least: most, mean: most, most } : row[cost] };
  });
}

/**
 * Says which runs the charts show.
 * @param {Table} sweep
 * @param {Row[]} rows
 * @param {boolean} costliest
 */
function describe({ schedule, initiators }, rows, costliest) {
  const orders = list([...new Set(rows.map(({ ids }) => ids))]);
  const networks = list([...new Set(rows.map(({ topology }) => topology.replace(/:[\dx]+$/, "")))]);
  const seeds = Math.max(...rows.map(({ runs }) => runs));
  const setting = [
    `On ${networks}, with ${orders} ids`,
    schedule === "random" ? "under random delays" : "in lock step",
    `begun by ${initiators}${seeds > 1 ? `, and ${count(seeds, "seed")} for whatever is random` : ""}`,
  ];
  const spread = seeds > 1 ? "the mean, and a bar runs from the least to the most" : "the cost of each run";
  return `${setting.join(", ")}. A solid line is ${costliest ? "the costliest of these runs" : spread}.`;
}

/** @param {Row} row */
function line({ algorithm, topology, ids, runs, messages, bound, time, time_bound, failed, failure }) {
  /** @param {Spread} spread */
  const cost = ({ least, mean, most }) =>
    least === most ? number(mean) : `${number(mean)} (${number(least)}–${number(most)})`;
  const limit = (/** @type {number | null} */ value) => (value === null ? "–" : number(value));
  const result = failure ? `${failed} failed: ${failure.violation.detail}` : "ok";
  const cells = [topology, ids, number(runs), cost(messages), limit(bound), cost(time), limit(time_bound), result];
  return html("tr", {}, html("th", { scope: "row" }, algorithm), ...cells.map((text) => html("td", {}, text)));
}
