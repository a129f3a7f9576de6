import { html } from "#common/dom.js";
import { count, number } from "#common/words.js";

/** @import { Shards } from "#dashboard/types.js" */

const mostBars = 12;

/**
 * Says whether every key has an owner.
 * @param {Shards} set
 */
export function summary({ synced, keys, free }) {
  if (!synced) return { text: "The owners are not known", well: false };
  if (keys === 0) return { text: "No keys are listed", well: false };
  return { text: `${number(keys - free)} of ${count(keys, "key")} owned`, well: free === 0 };
}

/**
 * Draws how many keys each member owns. Of many members, it draws those with the most and the fewest.
 * @param {{ name: string, owned: number, serving?: boolean }[]} members
 */
export function spread(members) {
  const sorted = members.toSorted((a, b) => b.owned - a.owned);
  const bars = sorted.length > mostBars ? [...sorted.slice(0, mostBars / 2), ...sorted.slice(-mostBars / 2)] : sorted;
  const rows = bars.map(({ name, owned, serving }) => [
    html("span", {}, name, serving === false && html("span", { class: "bad" }, " (not serving)")),
    html("div", { class: "meter", "--part": owned / (sorted[0].owned || 1) }),
    html("span", {}, number(owned)),
  ]);
  if (sorted.length > mostBars) {
    rows.splice(mostBars / 2, 0, [
      html("p", { class: "soft" }, `${count(sorted.length - mostBars, "member")} between`),
    ]);
  }
  return html("div", { class: "spread" }, ...rows.flat());
}

/**
 * Draws a set that the member has joined.
 * @param {Shards} set
 */
export function shardCard(set) {
  const { text, well } = summary(set);
  return html(
    "section",
    { class: "card stack shards" },
    html("h2", {}, "Shard set"),
    html("p", {}, html("strong", {}, set.name), ": ", html("span", { class: !well && "bad" }, text)),
    set.synced && !set.lists_agree && html("p", { class: "notice" }, "The members do not all list the same keys."),
    set.synced && spread(set.members ?? []),
  );
}
