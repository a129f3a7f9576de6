// The JSON of internal/lab/ui and the packages below it, as far as the page reads it.

/**
 * @typedef {object} Scene
 * @property {string} source
 * @property {{ name: string, idea?: string, message_bound?: string, time_bound?: string, anonymous?: boolean }} algorithm
 * @property {number} unit
 * @property {boolean} directed
 * @property {string} shape
 * @property {number} spacing
 * @property {{ id: string, label?: string, initiator: boolean, x: number, y: number }[]} nodes
 * @property {{ from: number, to: number, cost?: number, turn: number }[]} edges
 * @property {Step[]} steps
 * @property {Flight[]} flights
 * @property {Result} result
 * @property {string[]} leaders
 * @property {string} [omitted]
 * @property {Listing} [code]
 */

/** @typedef {{ file: number, first: number, last: number, own: boolean }} Mark */
/** @typedef {{ files: { path: string, text: string }[], handlers: Record<string, Mark[] | undefined> }} Listing */

/**
 * @typedef {object} Step
 * @property {string} kind
 * @property {string} tick
 * @property {number} node
 * @property {number} [peer]
 * @property {string} text
 * @property {string[]} [effects]
 * @property {number} [more]
 * @property {string} [leader] if it decided: an id, "another", or "" for nobody
 * @property {boolean} [halts]
 * @property {string} [state]
 * @property {View} [view]
 */

/** @typedef {{ role?: string, group?: string, tree?: number[] }} View */
/** @typedef {{ from: number, to: number, type: string, class: string, text: string, sent: number, ended: number, lost?: string }} Flight */
/** @typedef {{ property: string, detail: string }} Violation */

/**
 * @typedef {object} Result
 * @property {boolean} ok
 * @property {string} topology
 * @property {number} nodes
 * @property {{ election: number, total: number }} messages
 * @property {number | null} bound
 * @property {Violation[] | null} violations
 * @property {string[]} [unjudged]
 * @property {number} [time]
 * @property {number | null} [time_bound]
 * @property {number} [tree_weight]
 * @property {string} [note]
 * @property {Election[]} [elections] if the run held several
 */

/** @typedef {{ tick: number, leader: number | null, messages: number, time: number, bound: number | null, time_bound: number | null }} Election */

/**
 * @typedef {object} Report
 * @property {"holds" | "violated" | "unknown"} verdict
 * @property {string} algorithm
 * @property {string} topology
 * @property {string} model
 * @property {number} states
 * @property {string} [reason]
 * @property {string} [property]
 * @property {string} [detail]
 * @property {string} [note]
 */

/** @typedef {{ report: Report, scene?: Scene }} Checked */
/** @typedef {{ least: number, mean: number, most: number }} Spread */

/**
 * @typedef {object} Row
 * @property {string} algorithm
 * @property {string} topology
 * @property {number} nodes
 * @property {string} ids
 * @property {number} runs
 * @property {Spread} messages
 * @property {number | null} bound
 * @property {Spread} time
 * @property {number | null} time_bound
 * @property {string} formula
 * @property {string} time_formula
 * @property {number} failed
 * @property {{ violation: Violation }} [failure]
 */

/** @typedef {{ rows: Row[], schedule: string, initiators: string }} Table */

/**
 * @typedef {object} Algorithm
 * @property {string} name
 * @property {string} idea
 * @property {string} origin
 * @property {string} network
 * @property {string} timing
 * @property {string} winner
 * @property {string} message_bound
 * @property {string} time_bound
 * @property {string[]} needs
 * @property {string[]} takes
 * @property {string} family
 * @property {boolean} all_initiate
 * @property {boolean} lock_step
 * @property {boolean} anonymous
 * @property {boolean} notices
 * @property {boolean} termed
 */

/** @typedef {Record<string, { undirected?: boolean, largest_component?: boolean, traversals?: string[] } | undefined>} Offers */
/** @typedef {{ name: string, title: string, unit: string, size: string, small: string, offers: Offers }} Family */
/** @typedef {{ title: string, link: string }} Example */
/** @typedef {{ name: string, gzip: string }} Upload */
/** @typedef {{ nodes: number, edges: number, notes?: string[], weights?: string[], offers: Offers }} Described */

/**
 * @typedef {object} Catalogue
 * @property {Algorithm[]} algorithms
 * @property {Family[]} families
 * @property {Example[]} examples
 * @property {Example[]} proofs
 * @property {string} first_run
 * @property {string} first_comparison
 * @property {string} legend
 * @property {number} max_upload
 * @property {string} check_limits
 */

/** @typedef {{ kind: "partition" | "freeze" | "crash", victims: number[], lasts: number }} Fault */
/** @typedef {{ from: number, to: number }} Span in milliseconds, like every time in a contrast */

/**
 * @typedef {object} Contrast
 * @property {Fault} fault
 * @property {Span} during
 * @property {number} ttl
 * @property {number} delay
 * @property {number} step
 * @property {Status[][]} frames
 * @property {{ time: number, bully?: string, lease?: string }[]} events
 * @property {Account} bully
 * @property {Account} lease
 */

/**
 * @typedef {object} Status
 * @property {"freeze" | "crash"} [down]
 * @property {number} [leader]
 * @property {boolean} [waiting]
 * @property {number} [grantee]
 * @property {number} [grant_left]
 * @property {boolean} [asking]
 * @property {number} [lease_left]
 */

/**
 * @typedef {object} Account
 * @property {(Span & { leader: number, token?: number })[]} tenures
 * @property {Span[]} overlaps
 * @property {Span[]} gaps
 * @property {{ from: number, to: number, type: string, sent: number, cut?: boolean }[]} flights
 */

/** @typedef {{ catalogue?: Catalogue, run?: Scene, compare?: Table, check?: Checked }} Opening */
/** @typedef {{ x: number, y: number }} Point */

export {};
