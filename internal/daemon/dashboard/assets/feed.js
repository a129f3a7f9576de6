// Polls, as /v1/watch does not send renewals and the lease could not be seen running down.

import { causeOf } from "#common/words.js";
import { get, post } from "#dashboard/server.js";

/** @import { Action, Cluster, Member, Process, Report, Snapshot } from "#dashboard/types.js" */

const retryInterval = 1000;

/** The election that the page's address names, if any. */
export const named = new URLSearchParams(location.search).get("election");

/**
 * Follows the cluster for as long as the page is open.
 * @param {boolean} demo
 * @param {(cluster: Cluster) => void} heard
 * @param {(cause: string) => void} lost
 */
export async function follow(demo, heard, lost) {
  for (;;) {
    let pause = retryInterval;
    try {
      const cluster = await look(demo);
      heard(cluster);
      pause = Math.min(Math.max((cluster.report?.ttl_ms || Infinity) / 8, 20), 500);
    } catch (error) {
      lost(causeOf(error));
    }
    await new Promise((resolve) => setTimeout(resolve, pause));
  }
}

/**
 * Does something to a member of the demo.
 * @param {string} name
 * @param {Action} action
 */
export async function act(name, action) {
  await post(`api/members/${encodeURIComponent(name)}/${action}`);
}

/** @param {Partial<Report>} value */
const isReport = (value) => typeof value.is_leader === "boolean" && typeof value.arbiter === "string";
/** @param {Partial<Snapshot>} value */
const isSnapshot = (value) => Array.isArray(value.processes) && Array.isArray(value.faults);

/**
 * @param {boolean} demo
 * @returns {Promise<Cluster>}
 */
async function look(demo) {
  const asked = performance.now();
  if (demo) return { ...fromSnapshot(await get("api/cluster", isSnapshot)), asked };
  const report = await get(`v1/status${named ? `?${new URLSearchParams({ election: named })}` : ""}`, isReport);
  return { report, members: report.members ?? [], changes: report.changes ?? [], faults: [], asked };
}

/**
 * Takes the leader's view, or else the best connected member's. Each member speaks for itself.
 * @param {Snapshot} snapshot
 * @returns {Omit<Cluster, "asked">}
 */
function fromSnapshot({ processes, changes, faults }) {
  /** @param {Report} report */
  const reach = (report) => report.members?.filter((member) => member.reachable).length ?? 0;
  const reports = processes.flatMap((process) => process.report ?? []);
  const [report] = reports.sort((a, b) => Number(b.is_leader) - Number(a.is_leader) || reach(b) - reach(a));
  return { report, changes, faults, members: processes.map((process) => ({ ...ownAccount(process), process })) };
}

/**
 * @param {Process} process
 * @returns {Member}
 */
function ownAccount({ name, report }) {
  const silent = { role: "unknown", priority: 0, healthy: true, reachable: false, problem: "", round_trip_ms: 0 };
  return report?.members?.find((member) => member.name === name) ?? { ...silent, name, voter: true, hears: [] };
}

/**
 * Says in a word or two how a member is.
 * @param {Cluster["members"][number]} member
 * @param {Cluster} cluster
 */
export function standing({ name, role, healthy, reachable, process }, { report, doubted }) {
  if (process?.state === "down") return "killed";
  if (process?.state === "frozen") return "frozen";
  if (!reachable) return process ? "starting" : "unreachable";
  if (role === "leader") return name === report?.leader && !doubted ? "leader" : "last leader";
  if (process?.cut_off) return "cut off";
  if (!healthy) return "unhealthy";
  return name === report?.next_in_line ? "next in line" : role;
}
