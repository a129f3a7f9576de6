import { facts, fill, html, reducedMotion, say, set } from "#common/dom.js";
import { icon } from "#common/icons.js";

/** @import { Report } from "#dashboard/types.js" */

/** Who leads or why nobody does, and the lease running down. */
export class LeaderCard {
  #crown = icon("crown");
  #headline = html("span");
  #reason = html("p", { id: "reason" });
  #left = html("span");
  #meter = html("div", { class: "meter" });
  #lease = html("div", { class: "lease" }, this.#left, this.#meter);
  #details = html("div");
  #shown = "";
  #ends = 0;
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

  /** @param {Report | undefined} report */
  show(report) {
    const leader = report?.leader;
    say(this.#headline, leader ? `${leader} leads` : "Nobody leads");
    say(this.#reason, leader ? "" : (report?.reason ?? "no member is running"));
    set(this.#crown, { hidden: !leader });
    set(this.element, { "data-led": Boolean(leader) });
    // An arbiter may not tell a follower how much is left.
    const known = leader && (report.is_leader || report.arbiter === "quorum" || report.lease_left_ms > 0);
    this.#ttl = known ? report.ttl_ms : 0;
    this.#ends = performance.now() + (report?.lease_left_ms ?? 0);
    this.#drawLease();
    /** @type {[string, string | undefined][]} */
    const rows = [
      ["Fencing token", report?.token?.toString()],
      ["Next in line", report && (report.next_in_line ?? (report.arbiter === "quorum" ? "nobody" : ""))],
      ["Chosen by", report?.chosen_by],
      ["Ratified by", report?.mode === "available" ? "nobody: each partition may have a leader" : report?.arbiter],
      ["As seen by", report?.name],
    ];
    // Redrawing would undo a selection of the token.
    if (this.#shown !== String(rows)) fill(this.#details, facts(rows));
    this.#shown = String(rows);
  }

  /** Stops vouching for the leader that was last shown. */
  doubt() {
    say(this.#headline, this.#headline.textContent.replace(/ leads$/, " led when last heard"));
    this.#ttl = 0;
    this.#drawLease();
  }

  #drawLease() {
    this.#lease.hidden = this.#ttl === 0;
    if (this.#lease.hidden) return;
    const left = Math.max(0, this.#ends - performance.now());
    say(this.#left, `${(left / 1000).toFixed(1)} s left of a ${this.#ttl / 1000} s lease`);
    set(this.#meter, { "--part": Math.min(1, left / this.#ttl) });
  }
}
