// The JSON of package status and internal/daemon/demo, as far as the dashboard reads it.

/**
 * @typedef {object} Report
 * @property {string} name
 * @property {string} cluster
 * @property {string} election
 * @property {boolean} is_leader
 * @property {string | null} leader
 * @property {number | null} token
 * @property {string} leader_address
 * @property {string} not_serving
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
 * @property {Terms | null} terms
 * @property {Shards[]} [shards]
 * @property {{ next_tick: string, last_tick: Tick | null }} [cron]
 */

/**
 * @typedef {object} Member
 * @property {string} name
 * @property {string} role
 * @property {boolean} voter
 * @property {number} priority
 * @property {boolean} healthy
 * @property {boolean} reachable
 * @property {string} problem
 * @property {number} round_trip_ms
 * @property {string[] | null} hears
 */

/**
 * @typedef {object} Terms
 * @property {Proposal[]} current
 * @property {Proposal[]} next
 * @property {Record<string, Proposal>} settings
 * @property {string[]} waits_for
 * @property {string} note
 */

/**
 * @typedef {object} Shards
 * @property {string} name
 * @property {number} keys
 * @property {number} free
 * @property {boolean} synced
 * @property {boolean} lists_agree
 * @property {{ name: string, owned: number, serving: boolean }[] | null} members
 */

/**
 * A page of /v1/elections.
 * @typedef {object} Listing
 * @property {Pick<Report, "election" | "leader" | "token" | "leader_address">[]} elections
 * @property {{ set: string, owners: Record<string, number> }[]} shard_sets
 * @property {boolean} [partial]
 * @property {string | null} next
 * @property {number} total_elections
 * @property {number} total_led
 * @property {number} total_shard_sets
 */

/** @typedef {{ voters: string[], ttl_ms: number }} Proposal */
/** @typedef {{ time: string, outcome: string }} Tick */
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
 * @property {number} asked when the request left, on the page's clock
 * @property {boolean} [doubted] set once the lease has run out, or the server is lost
 */

/** @typedef {{ text: string, reason: string, well: boolean }} Headline */

export {};
