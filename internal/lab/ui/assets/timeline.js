// The timeline of the lease's view: who leads by each account, and each voter's grant running down.

import { html, set, svg } from "#common/dom.js";
import { list } from "#common/words.js";

/** @import { Child } from "#common/dom.js" */
/** @import { Account, Contrast, Span } from "#lab/types.js" */

/** @param {number} id */
export const hueOfID = (id) => [60, 195, 320, 155, 262][id - 1];

/**
 * @param {number} milliseconds
 * @param {number} [digits] after the point, or as many as it takes
 */
export const seconds = (milliseconds, digits) =>
  `${digits === undefined ? milliseconds / 1000 : (milliseconds / 1000).toFixed(digits)}\u00a0s`;

export class Timeline {
  /**
   * @param {Contrast} run
   * @param {(time: number) => void} seek
   */
  constructor(run, seek) {
    this.run = run;
    this.length = run.frames.length * run.step;
    const stride = this.length > 10000 ? 2000 : 1000;
    const marks = Array.from({ length: Math.ceil(this.length / stride - 0.3) }, (_, i) =>
      this.#over({ from: i * stride, to: i * stride }, "second", seconds(i * stride)),
    );
    this.now = html("div", { class: "ahead" });
    const glass = html("div", { class: "glass" }, this.#over(run.during, "during"), this.now);
    glass.addEventListener("click", ({ clientX }) => {
      const { left, width } = glass.getBoundingClientRect();
      seek(((clientX - left) / width) * this.length);
    });
    const voters = run.frames[0].map((_, i) => lane(String(i + 1), this.#grants(i))).reverse();
    this.element = html(
      "div",
      { class: "timeline" },
      glass,
      lane("", ...marks),
      lane("", this.#over(run.during, "outage", run.fault.kind)),
      this.#account("bully", "Bully alone"),
      this.#account("lease", "With the lease"),
      html("div", { class: "lanes grants" }, heading("Grants", "the time left at each voter"), ...voters),
    );
  }

  /** @param {number} time */
  show(time) {
    set(this.now, { "--from": time / this.length });
  }

  /**
   * @param {Span} span
   * @param {string} kind
   * @param {Child[]} children
   */
  #over({ from, to }, kind, ...children) {
    return html("div", { class: `span ${kind}`, "--from": from / this.length, "--to": to / this.length }, ...children);
  }

  /**
   * @param {"bully" | "lease"} side
   * @param {string} title
   */
  #account(side, title) {
    const { tenures, overlaps } = this.run[side];
    // Both accounts have the same lanes, so that they can be compared.
    const ids = [...new Set(this.run.bully.tenures.map(({ leader }) => leader))].sort((a, b) => b - a);
    const lanes = ids.map((id) => {
      const bars = tenures.flatMap((tenure) => {
        if (tenure.leader !== id) return [];
        const words = tenure.token ? html("span", {}, `token ${tenure.token}`) : undefined;
        const title = `${id} leads from ${seconds(tenure.from)} to ${seconds(tenure.to)}`;
        return set(this.#over(tenure, "tenure hued", words), { "--hue": hueOfID(id), title });
      });
      return lane(String(id), ...bars);
    });
    const clashes = html("div", { class: "glass" }, ...overlaps.map((span) => this.#over(span, "overlap")));
    return html(
      "div",
      { id: `${side}-lanes` },
      heading(title, outcome(this.run[side])),
      html("div", { class: "lanes" }, ...lanes, clashes),
    );
  }

  /** @param {number} voter */
  #grants(voter) {
    const { frames, ttl } = this.run;
    /** @type {Map<number, string>} by grantee */
    const shapes = new Map();
    for (const [x, frame] of frames.entries()) {
      const { grantee, grant_left = 0 } = frame[voter];
      if (!grantee) continue;
      const opens = frames[x - 1]?.[voter].grantee !== grantee ? `M${x} ${ttl}` : "";
      const closes = frames[x + 1]?.[voter].grantee !== grantee ? `h1V${ttl}z` : "";
      shapes.set(grantee, `${shapes.get(grantee) ?? ""}${opens}L${x} ${ttl - grant_left}${closes}`);
    }
    const paths = [...shapes].map(([id, d]) => svg("path", { class: "hued", "--hue": hueOfID(id), d }));
    const about = { role: "img", "aria-label": `${voter + 1} grants to ${list([...shapes.keys()].map(String))}` };
    return svg("svg", { viewBox: `0 0 ${frames.length} ${ttl}`, preserveAspectRatio: "none", ...about }, ...paths);
  }
}

/** @type {(name: string, ...children: Child[]) => HTMLElement} */
const lane = (name, ...children) => html("div", { class: "lane" }, html("b", {}, name), html("div", {}, ...children));

/** @type {(title: string, note: Child) => HTMLElement} */
const heading = (title, note) =>
  html("div", { class: "row about" }, html("h2", {}, title), html("p", { class: "soft" }, note));

/** @param {Account} account */
function outcome({ overlaps, gaps }) {
  const sum = (/** @type {Span[]} */ spans) => seconds(spans.reduce((total, { from, to }) => total + to - from, 0));
  const verdict =
    overlaps.length > 0
      ? html("strong", { class: "bad" }, `✕ Leaders overlap for ${sum(overlaps)}.`)
      : html("strong", { class: "good" }, "✓ Leaders never overlap.");
  return html("span", {}, verdict, gaps.length > 0 && ` Nobody leads for ${sum(gaps)}.`);
}
