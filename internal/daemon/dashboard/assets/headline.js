import { count, number } from "#common/words.js";
import { named } from "#dashboard/feed.js";
import { summary } from "#dashboard/shards.js";

/** @import { Cluster, Headline, Listing, Report } from "#dashboard/types.js" */

/**
 * Says what matters most: who leads, whether every shard has an owner, or how the cluster's elections stand.
 * @param {Cluster} cluster
 * @param {Listing | undefined} listing of all names
 * @returns {Headline}
 */
export function headline({ report, doubted }, listing) {
  const { text, reason = "", well = false } = claim(report, listing);
  if (!doubted) return { text, reason, well };
  return { text: `${report?.leader ? `${report.leader} led` : `${text},`} when last heard`, reason: "", well: false };
}

/**
 * @param {Report | undefined} report
 * @param {Listing | undefined} listing
 * @returns {Pick<Headline, "text"> & Partial<Headline>}
 */
function claim(report, listing) {
  if (!report) return { text: "Nobody leads", reason: "no member is running" };
  const { leader, election, reason, not_serving } = report;
  if (leader) {
    return {
      text: `${leader} leads`,
      reason: not_serving && `It takes no requests, as it is ${not_serving}.`,
      well: true,
    };
  }
  const set = report.shards?.find(({ name }) => name === election);
  if (set) return { ...summary(set), reason: set.synced ? "" : report.not_ready || reason };

  // A voter's own election may be one that nobody uses.
  const unused = !named && !report.members?.some(({ role }) => role === "candidate");
  const { total_elections: all = 0, total_led: led = 0, total_shard_sets: sets = 0, partial } = listing ?? {};
  if (unused && !partial && (all > 1 || led > 0 || sets > 0 || (!election && all > 0))) {
    return {
      text: all ? `${number(led)} of ${count(all, "election")} led` : count(sets, "shard set"),
      reason: election && `Nobody leads “${election}”: ${reason}`,
      well: led === all,
    };
  }
  return { text: election ? "Nobody leads" : "No election is chosen", reason };
}
