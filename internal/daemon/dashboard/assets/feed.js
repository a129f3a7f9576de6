// Polls, as /v1/watch does not send renewals and the lease could not be seen running down.

import { causeOf } from "#common/words.js";

/** @import { Action, Cluster, Member, Process, Report, Snapshot } from "#dashboard/types.js" */

const patience = 2000;
const retryInterval = 1000;

/**
 * Follows the cluster for as long as the page is open.
 * @param {boolean} demo
 * @param {(cluster: Cluster) => void} heard
 * @param {(cause: string) => void} lost
 */
export async function follow(demo, heard, lost) {
  for (;;) {
    let pause = retryInterval;
    const cluster = await look(demo).catch((error) => lost(causeOf(error)));
    if (cluster) {
      heard(cluster);
      pause = Math.min(Math.max((cluster.report?.ttl_ms ?? Infinity) / 8, 100), 500);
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
  await request(`api/members/${encodeURIComponent(name)}/${action}`, "POST");
}

/**
 * @param {string} path relative, so that a proxy may serve the page under any prefix
 * @param {string} method
 */
async function request(path, method = "GET") {
  const response = await fetch(path, { method, signal: AbortSignal.timeout(patience) }).catch((error) => {
    throw new Error(error.name === "TimeoutError" ? "it does not answer" : "it cannot be reached");
  });
  if (!response.ok) throw new Error((await response.text()).trim() || `it answers ${response.status}`);
  return response;
}

/**
 * @param {boolean} demo
 * @returns {Promise<Cluster>}
 */
async function look(demo) {
  if (demo) return fromSnapshot(await (await request("api/cluster")).json());
  /** @type {Report} */
  const report = await (await request("v1/status")).json();
  return { report, members: report.members ?? [], changes: report.changes ?? [], faults: [] };
}

/**
 * Takes the leader's view, or else the best connected member's. Each member speaks for itself.
 * @param {Snapshot} snapshot
 * @returns {Cluster}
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
  return report?.members?.find((member) => member.name === name) ?? { ...silent, name, hears: [] };
}

/**
 * Says in a word or two how a member is.
 * @param {Cluster["members"][number]} member
 * @param {Report | undefined} report
 */
export function standing({ name, role, healthy, reachable, process }, report) {
  if (process?.state === "down") return "killed";
  if (process?.state === "frozen") return "frozen";
  if (!reachable) return process ? "starting" : "unreachable";
  if (role === "leader") return "leader";
  if (process?.cut_off) return "cut off";
  if (!healthy) return "unhealthy";
  return name === report?.next_in_line ? "next in line" : role;
}
