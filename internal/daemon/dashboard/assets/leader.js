import { facts, html, reducedMotion, say, set } from "#common/dom.js";
import { icon } from "#common/icons.js";
import { redraw } from "#dashboard/redraw.js";

/** @import { Cluster, Headline, Tick } from "#dashboard/types.js" */

/**
 * Returns when the lease ends at the earliest, on the page's clock. A follower may not know.
 * @param {Cluster} cluster
 */
export function leaseEnd({ report, asked }) {
  return report?.leader && report.lease_left_ms > 0 ? asked + report.lease_left_ms : undefined;
}

/** @param {string} time */
const moment = (time) => new Date(time).toLocaleString("en-GB");
/** @param {Tick} tick */
const outcome = (tick) => `${moment(tick.time)}, ${tick.outcome}`;

/** Who leads or why nobody does, and the lease running down. */
export class LeaderCard {
  #crown = icon("crown");
  #headline = html("span");
  #reason = html("p", { id: "reason" });
  #left = html("span");
  #meter = html("div", { class: "meter" });
  #lease = html("div", { class: "lease" }, this.#left, this.#meter);
  #details = html("div");
  /** @type {number | undefined} */
  #ends;
  #ttl = 0;
  element = html(
    "section",
    { class: "card stack leader" },
    html("h1", { id: "leader", "aria-live": "polite" }, this.#crown, this.#headline),
    this.#reason,
    this.#lease,
    this.#details,
  );

  constructor() {
    const frame = () => {
      if (!reducedMotion.matches) this.#drawLease();
      requestAnimationFrame(frame);
    };
    frame();
  }

  /**
   * @param {Cluster} cluster
   * @param {Headline} headline
   */
  show(cluster, { text, reason, well }) {
    const { report, doubted } = cluster;
    say(this.#headline, text);
    say(this.#reason, reason);
    set(this.#crown, { hidden: !report?.leader || doubted });
    set(this.element, { "data-led": well });
    this.#ttl = report?.ttl_ms ?? 0;
    this.#ends = doubted ? undefined : leaseEnd(cluster);
    this.#drawLease();
    const cron = report?.cron;
    /** @type {[string, string | null | undefined][]} */
    const rows = [
      ["Fencing token", report?.token?.toString()],
      ["Serves at", report?.leader_address],
      ["Next in line", report?.next_in_line ?? (report?.leader && report.arbiter === "quorum" ? "nobody" : "")],
      ["Last tick here", cron?.last_tick && outcome(cron.last_tick)],
      ["Next tick", cron && moment(cron.next_tick)],
      ["Chosen by", report?.chosen_by],
      ["Ratified by", report?.mode === "available" ? "nobody: each partition may have a leader" : report?.arbiter],
      ["As seen by", report?.name],
    ];
    redraw(this.#details, rows, () => [facts(rows)]);
  }

  #drawLease() {
    this.#lease.hidden = this.#ends === undefined || this.#ttl === 0;
    if (this.#lease.hidden) return;
    const left = Math.max(0, (this.#ends ?? 0) - performance.now());
    say(this.#left, `${(left / 1000).toFixed(1)} s left of a ${this.#ttl / 1000} s lease`);
    set(this.#meter, { "--part": Math.min(1, left / this.#ttl) });
  }
}
