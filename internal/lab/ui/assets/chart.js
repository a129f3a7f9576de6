// One cost against the number of nodes, for several algorithms.

import { fill, html, svg } from "#common/dom.js";
import { number } from "#common/words.js";
import { hueOf, shapeOf } from "#lab/marks.js";

/** @import { Spread } from "#lab/types.js" */

/** @typedef {{ name: string, points: { nodes: number, ids: string, cost: Spread, bound: number | null }[] }} Series */
/** @typedef {{ logX: boolean, logY: boolean, bounds: boolean }} Style */
/** @typedef {{ at: (value: number) => number, ticks: number[] }} Axis */

const compact = new Intl.NumberFormat("en", { notation: "compact" });

/**
 * @param {string} title
 * @param {string} unit
 * @param {Series[]} series
 * @param {Style} style
 * @param {HTMLElement} legend
 */
export function chart(title, unit, series, style, legend) {
  const surface = svg("svg", { role: "img", "aria-label": `${title} against nodes. The table gives the figures.` });
  new ResizeObserver(([{ contentRect }]) => fill(surface, ...draw(contentRect, unit, series, style))).observe(surface);
  return html("section", { class: "card chart" }, html("h2", {}, title), legend, surface);
}

/**
 * @param {DOMRectReadOnly} area
 * @param {string} unit
 * @param {Series[]} series
 * @param {Style} style
 */
function draw({ width, height }, unit, series, { logX, logY, bounds }) {
  const points = series.flatMap((one) => one.points);
  const room = width < 400 ? 0 : 7 * Math.max(...series.map(({ name }) => name.length));
  const [left, right, top, bottom] = [58, width - 26 - room, 14, height - 44];
  const sizes = [...new Set(points.map(({ nodes }) => nodes))].sort((a, b) => a - b);
  const costs = points.flatMap(({ cost, bound }) => [cost.least, cost.most, ...(bounds && bound ? [bound] : [])]);
  const x = logX ? sizeAxis(sizes, left + 12, right) : linearAxis(sizes, left, right);
  const y = (logY ? logAxis : linearAxis)(costs, bottom, top);
  const middle = { x: (left + right) / 2, y: (top + bottom) / 2 };
  const scale = (/** @type {boolean} */ log) => (log ? " (log scale)" : "");
  const ends = spread(
    series.map((one) => y.at(one.points[one.points.length - 1].cost.mean)),
    top,
    bottom,
  );

  /** @type {(pairs: number[][]) => string} */
  const line = (pairs) => pairs.map(([nodes, cost], i) => `${i ? "L" : "M"}${x.at(nodes)} ${y.at(cost)}`).join("");
  const curves = series.map(({ name, points }, kind) =>
    svg(
      "g",
      { class: "series hued", "--hue": hueOf(kind) },
      bounds &&
        svg("path", { class: "bound", d: line(points.flatMap(({ nodes, bound }) => (bound ? [[nodes, bound]] : []))) }),
      svg("path", {
        class: "range",
        d: points
          .map(({ nodes, cost }) =>
            line([
              [nodes, cost.least],
              [nodes, cost.most],
            ]),
          )
          .join(""),
      }),
      svg("path", { class: "mean", d: line(points.map(({ nodes, cost }) => [nodes, cost.mean])) }),
      ...points.map(({ nodes, ids, cost }) =>
        svg(
          "path",
          { class: "mark", d: line([[nodes, cost.mean]]) + shapeOf(kind, 4.5) },
          svg("title", {}, `${name}, ${nodes} nodes, ${ids} ids: ${number(cost.mean)}`),
        ),
      ),
      room > 0 &&
        svg("path", {
          class: "pointer",
          d: `${line([[points[points.length - 1].nodes, points[points.length - 1].cost.mean]])}L${right + 18} ${ends[kind]}`,
        }),
      room > 0 && svg("text", { x: right + 21, y: ends[kind] }, name),
    ),
  );
  return [
    svg("path", { class: "rule", d: y.ticks.map((tick) => `M${left} ${y.at(tick)}H${right}`).join("") }),
    svg("path", {
      class: "axis",
      d: `M${left} ${top}V${bottom}H${right}${x.ticks.map((tick) => `M${x.at(tick)} ${bottom}v5`).join("")}`,
    }),
    ...y.ticks.map((tick) =>
      svg(
        "text",
        { class: "tick", x: left - 7, y: y.at(tick), "text-anchor": "end" },
        tick < 1e15 ? compact.format(tick) : tick.toExponential(0),
      ),
    ),
    ...x.ticks.map((tick) =>
      svg("text", { class: "tick", x: x.at(tick), y: bottom + 15, "text-anchor": "middle" }, number(tick)),
    ),
    svg("text", { class: "label", x: middle.x, y: height - 9 }, `Nodes, N${scale(logX)}`),
    svg("text", { class: "label", transform: `translate(8 ${middle.y}) rotate(-90)` }, unit + scale(logY)),
    ...curves,
  ];
}

/** @type {(values: number[], from: number, to: number) => Axis} */
function linearAxis(values, from, to) {
  const most = Math.max(1, ...values);
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = power * ([1, 2, 5].find((factor) => factor * power * 6 >= most) ?? 10);
  const steps = Math.ceil(most / step);
  return {
    at: (value) => from + ((to - from) * value) / (steps * step),
    ticks: Array.from({ length: steps + 1 }, (_, i) => i * step),
  };
}

/**
 * Zero, which has no logarithm, is drawn at the bottom.
 * @type {(values: number[], from: number, to: number) => Axis}
 */
function logAxis(values, from, to) {
  const logs = values.filter((value) => value > 0).map(Math.log10);
  const low = logs.length > 0 ? Math.min(...logs) - 0.1 : 0;
  const high = Math.max(low + 1, ...logs) + 0.1;
  const factors = high - low < 3 ? [1, 2, 5] : [1];
  const ticks = [];
  for (let power = Math.floor(low); power < high; power += Math.ceil((high - low) / 10)) {
    ticks.push(
      ...factors.map((factor) => factor * 10 ** power).filter((tick) => tick >= 10 ** low && tick <= 10 ** high),
    );
  }
  return { at: (value) => from + ((to - from) * Math.max(0, Math.log10(value) - low)) / (high - low), ticks };
}

/**
 * A logarithmic axis that is marked at the sizes themselves, as far as there is room.
 * @type {(sizes: number[], from: number, to: number) => Axis}
 */
function sizeAxis(sizes, from, to) {
  const span = Math.log(sizes[sizes.length - 1] / sizes[0]);
  const at = (/** @type {number} */ size) => from + (to - from) * (span ? Math.log(size / sizes[0]) / span : 0.5);
  /** @type {number[]} */
  const ticks = [];
  for (const size of sizes) if (ticks.length === 0 || at(size) - at(ticks[ticks.length - 1]) > 32) ticks.push(size);
  return { at, ticks };
}

/**
 * Moves labels apart, so that none hides another.
 * @param {number[]} wanted
 * @param {number} top
 * @param {number} bottom
 */
function spread(wanted, top, bottom) {
  const gap = 14;
  const order = [...wanted.keys()].sort((a, b) => wanted[a] - wanted[b]);
  const placed = [...wanted];
  let free = top;
  for (const [rank, label] of order.entries()) {
    placed[label] = Math.min(Math.max(wanted[label], free), bottom - (order.length - 1 - rank) * gap);
    free = placed[label] + gap;
  }
  return placed;
}
