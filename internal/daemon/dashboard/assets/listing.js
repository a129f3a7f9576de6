import { html, say, set, table } from "#common/dom.js";
import { causeOf, count, number } from "#common/words.js";
import { redraw } from "#dashboard/redraw.js";
import { get } from "#dashboard/server.js";
import { spread } from "#dashboard/shards.js";

/** @import { Listing } from "#dashboard/types.js" */

const pageLength = 20;
const refreshInterval = 2000;
const typingPause = 150;
const patience = 6000; // the member gives its arbiter five seconds

/** @param {Partial<Listing>} value */
const isListing = (value) => Array.isArray(value.elections) && Array.isArray(value.shard_sets);

/** @param {Record<string, string>} query */
const ask = (query) => get(`v1/elections?${new URLSearchParams(query)}`, isListing, patience);

/** The cluster's elections and shard sets. The server searches and pages, so their number costs the page nothing. */
export class ListingCard {
  /** @type {Listing | undefined} the latest page that no filter has narrowed, for its totals */
  whole;
  /** @type {string[]} the last name on each page before this one */
  #trail = [];
  /** @type {string | null} */
  #last = null;
  #turn = 0;
  #timer = 0;
  #changed;
  #search = html("input", {
    type: "text",
    name: "search",
    placeholder: "Search by name",
    "aria-label": "Search elections and shard sets by name",
    oninput: () => this.#go([], typingPause),
  });
  #back = html("button", { type: "button", id: "back", onclick: () => this.#go(this.#trail.slice(0, -1)) }, "Previous");
  #on = html(
    "button",
    { type: "button", id: "on", onclick: () => this.#go([...this.#trail, this.#last ?? ""]) },
    "Next",
  );
  #totals = html("p", { id: "totals", class: "soft", role: "status" });
  #lines = html("div", { class: "stack" });
  element = html(
    "section",
    { class: "card stack listing", hidden: true },
    html("h2", {}, "Elections and shard sets"),
    html("div", { class: "row" }, this.#search, this.#back, this.#on),
    this.#totals,
    this.#lines,
  );

  /** @param {() => void} changed */
  constructor(changed) {
    this.#changed = changed;
  }

  start() {
    this.#go([]);
  }

  /**
   * Shows the card, unless it could only repeat the election that the page is about.
   * @param {string} election
   */
  reveal(election) {
    if (!this.whole) return;
    const { elections, total_elections, total_shard_sets } = this.whole;
    const others = total_elections + total_shard_sets - Number(elections.some((line) => line.election === election));
    if (others > 0) this.element.hidden = false;
  }

  /**
   * @param {string[]} trail
   * @param {number} delay
   */
  #go(trail, delay = 0) {
    this.#trail = trail;
    this.#on.disabled = true;
    this.#back.disabled = trail.length === 0;
    this.#schedule(delay);
  }

  /** @param {number} delay */
  #schedule(delay) {
    const turn = ++this.#turn;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#refresh(turn), delay);
  }

  /** @param {number} turn an answer is dropped if the user has moved on */
  async #refresh(turn) {
    const filter = this.#search.value.trim();
    try {
      const page = await ask({ filter, after: this.#trail.at(-1) ?? "", limit: String(pageLength) });
      const whole = filter ? await ask({ limit: "1" }) : page;
      if (turn !== this.#turn) return;
      this.whole = whole;
      this.#show(page, filter);
    } catch (error) {
      if (turn !== this.#turn) return;
      this.whole = undefined;
      this.element.hidden = false;
      this.#on.disabled = true;
      say(set(this.#totals, { class: "bad" }), `There is no list: ${causeOf(error)}.`);
      redraw(this.#lines, null, () => []);
    }
    this.#schedule(refreshInterval);
    this.#changed();
  }

  /**
   * @param {Listing} page
   * @param {string} filter
   */
  #show({ elections, shard_sets, next, partial, total_elections, total_led, total_shard_sets }, filter) {
    this.#last = next;
    this.#on.disabled = next === null;
    const found = `${count(total_elections, "election")}, ${number(total_led)} with a leader, and ${count(total_shard_sets, "shard set")}`;
    const caveat = partial ? " There may be more, which this member cannot see." : "";
    say(set(this.#totals, { class: "soft" }), `${found}${filter && ` match “${filter}”`}.${caveat}`);
    redraw(this.#lines, [elections, shard_sets], () => [
      elections.length > 0 &&
        table(["Election", "Leader", "Token", "Serves at"], html("tbody", {}, ...elections.map(electionRow))),
      ...shard_sets.map(shardSet),
    ]);
  }
}

/** @param {Listing["elections"][number]} line */
function electionRow({ election, leader, token, leader_address }) {
  return html(
    "tr",
    {},
    html("th", { scope: "row" }, html("a", { href: `?${new URLSearchParams({ election })}` }, election)),
    html("td", { "data-label": "Leader", class: !leader && "bad" }, leader ?? "nobody"),
    html("td", { "data-label": "Token" }, token?.toString()),
    html("td", { "data-label": "Serves at" }, leader_address),
  );
}

/** @param {Listing["shard_sets"][number]} line */
function shardSet({ set: name, owners }) {
  const members = Object.entries(owners).map(([name, owned]) => ({ name, owned }));
  const keys = members.reduce((sum, { owned }) => sum + owned, 0);
  const words = `: a shard set, with ${count(keys, "key")} owned by ${count(members.length, "member")}`;
  return html("div", { class: "stack set" }, html("p", {}, html("strong", {}, name), words), spread(members));
}
