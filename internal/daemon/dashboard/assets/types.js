// The JSON of package status and internal/daemon/demo, as far as the dashboard reads it.

/**
 * @typedef {object} Report
 * @property {string} name
 * @property {string} cluster
 * @property {string} election
 * @property {boolean} is_leader
 * @property {string | null} leader
 * @property {number | null} token
 * @property {string} reason
 * @property {string} chosen_by
 * @property {string | null} next_in_line
 * @property {number} ttl_ms
 * @property {number} lease_left_ms
 * @property {string} arbiter
 * @property {string} mode
 * @property {string} not_ready
 * @property {string[] | null} warnings
 * @property {Member[] | null} members
 * @property {Change[] | null} changes
 */

/**
 * @typedef {object} Member
 * @property {string} name
 * @property {string} role
 * @property {number} priority
 * @property {boolean} healthy
 * @property {boolean} reachable
 * @property {string} problem
 * @property {number} round_trip_ms
 * @property {string[]} hears
 */

/** @typedef {{ time: string, leader: string | null, token: number | null }} Change */
/** @typedef {"kill" | "freeze" | "cut" | "restore"} Action */
/** @typedef {{ time: string, member: string, action: Action }} Fault */
/** @typedef {{ name: string, pid: number, state: string, cut_off: boolean, report: Report | null }} Process */
/** @typedef {{ processes: Process[], changes: Change[], faults: Fault[] }} Snapshot */

/**
 * What the dashboard draws, from one node or from the whole demo.
 * @typedef {object} Cluster
 * @property {Report | undefined} report none, if no member of the demo answers
 * @property {(Member & { process?: Process })[]} members
 * @property {Change[]} changes
 * @property {Fault[]} faults
 */

export {};
