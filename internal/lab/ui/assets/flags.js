// Reads an address as a command's flags. The request to the server and the command that the page
// shows are both made from these, so they cannot differ, and a stranger's link can suggest no other flag.

import { faultKinds } from "#lab/address.js";

/** @typedef {"sim" | "compare" | "check"} Verb */
/** @typedef {string | number | true | string[] | number[]} Value */
/** @typedef {(given: string[], key: string) => Value | undefined} Reader which is given the values that are not blank */

/** The checker's switches, and what each is called in the form. */
export const checkSwitches = {
  reorder: "Messages may overtake",
  loss: "Messages may be lost",
  "late-timeouts": "Timeouts may lie",
  "all-ids": "Every order of the ids",
  "all-initiators": "Every set of initiators",
  "safety-only": "Only safety matters",
};

/** @param {string} text */
export const itemsOf = (text) => text.split(/[\s,]+/).filter(Boolean);

/** @type {Reader} */
const text = ([value]) => value;
/** @type {Reader} */
const on = () => true;
/** @type {Reader} */
const repeated = (values) => values;
/** @type {Reader} */
const items = ([value]) => (itemsOf(value).length > 0 ? itemsOf(value) : undefined);

/**
 * Zero asks for the default.
 * @type {Reader}
 */
function whole([value], key) {
  if (/^\d{1,9}$/.test(value)) return Number(value) || undefined;
  throw new Error(`${key} must be a whole number below a billion, not "${value}"`);
}

/** @type {Reader} */
function seed([value]) {
  if (/^\d+$/.test(value) && BigInt(value) < 2n ** 64n) return String(BigInt(value));
  throw new Error(`the seed must be a whole number below 2^64, not "${value}"`);
}

/** @type {Reader} */
function chance([value], key) {
  if (Number.isFinite(Number(value))) return Number(value) || undefined;
  throw new Error(`${key} must be a number, such as 0.1, not "${value}"`);
}

/** @type {Reader} */
function sizes([value]) {
  const bad = itemsOf(value).find((size) => !/^\d{1,9}$/.test(size));
  if (bad) throw new Error(`"${bad}" is not a size: give numbers of nodes, such as 8,16,32`);
  return itemsOf(value).length > 0 ? itemsOf(value).map(Number) : undefined;
}

/** @type {(keys: string[], reader: Reader) => Record<string, Reader>} */
const each = (keys, reader) => Object.fromEntries(keys.map((key) => [key, reader]));

/** The flags that describe an election, whether it is simulated or checked. */
export const setupFlags = {
  ...each(
    ["algorithm", "topology", "weight", "ids", "initiators", "wave", "traversal", "succession", "candidates"],
    text,
  ),
  ...each(["undirected", "largest-component"], on),
  diameter: whole,
  seed,
};

/** @type {Record<Verb, Record<string, Reader>>} */
const readers = {
  sim: { ...setupFlags, ...each(faultKinds, repeated), schedule: text, loss: chance, reorder: on },
  check: {
    ...setupFlags,
    ...each(Object.keys(checkSwitches), on),
    ...each(["crashes", "recoveries", "terms"], whole),
  },
  compare: { algorithms: items, topology: text, sizes, ids: items, seeds: whole, schedule: text },
};

/**
 * Returns the flags of a command that an address gives, or throws what is wrong with one.
 * @param {Verb} verb
 * @param {URLSearchParams} address
 */
export function flagsIn(verb, address) {
  /** @type {Map<string, Value>} */
  const flags = new Map();
  for (const key of new Set(address.keys())) {
    const read = Object.hasOwn(readers[verb], key) && readers[verb][key];
    const given = address.getAll(key).flatMap((value) => value.trim() || []);
    const value = read && (given.length > 0 || read === on) && read(given, key);
    if (value) flags.set(key, value);
  }
  if (flags.has("all-initiators")) flags.delete("initiators");
  return flags;
}
