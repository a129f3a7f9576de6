// Asks the lab's server, which computes everything.

import { faultKinds } from "#lab/address.js";

/** @import { Checked, Described, Scene, Table, Upload } from "#lab/types.js" */

/** The checker's switches, and what each is called in the form. */
export const checkSwitches = {
  reorder: "Messages may overtake",
  loss: "Messages may be lost",
  "late-timeouts": "Timeouts may lie",
  "all-ids": "Every order of the ids",
  "all-initiators": "Every set of initiators",
  "safety-only": "Only safety matters",
};

/**
 * @param {string} route
 * @param {object} request
 * @param {AbortSignal} [signal] which stops the server's work too
 */
async function post(route, request, signal) {
  const response = await fetch(`api/${route}`, { method: "POST", body: JSON.stringify(request), signal }).catch(
    (error) => {
      throw signal?.aborted ? error : new Error("the lab's server cannot be reached: is hustings ui still running?");
    },
  );
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * @param {URLSearchParams} address
 * @param {string} key
 */
function numeric(address, key) {
  const value = Number(address.get(key));
  if (!Number.isFinite(value)) throw new Error(`${key} must be a number, not "${address.get(key)}"`);
  return value;
}

/**
 * @param {URLSearchParams} address
 * @returns {Upload | undefined}
 */
export function uploadIn(address) {
  const gzip = address.get("gzip");
  return gzip ? { name: address.get("file") ?? "", gzip } : undefined;
}

/** @param {URLSearchParams} address */
function setupIn(address) {
  const words = ["algorithm", "topology", "ids", "initiators", "traversal", "succession", "candidates"];
  const seed = address.get("seed") ?? "1";
  if (!/^\d+$/.test(seed) || BigInt(seed) >= 2n ** 64n)
    throw new Error(`the seed must be a whole number below 2^64, not "${seed}"`);
  return {
    ...Object.fromEntries(words.map((key) => [key, address.get(key)])),
    seed,
    diameter: numeric(address, "diameter"),
    undirected: address.has("undirected"),
    largest_component: address.has("largest-component"),
  };
}

/**
 * @param {URLSearchParams} address
 * @param {AbortSignal} signal
 * @returns {Promise<Scene>}
 */
export function run(address, signal) {
  const setup = {
    ...setupIn(address),
    ...Object.fromEntries(faultKinds.map((kind) => [kind, address.getAll(kind)])),
    schedule: address.get("schedule"),
    loss: numeric(address, "loss"),
    reorder: address.has("reorder"),
  };
  return post("run", { setup, file: uploadIn(address) }, signal);
}

/**
 * @param {URLSearchParams} address
 * @param {AbortSignal} signal
 * @returns {Promise<Checked>}
 */
export function check(address, signal) {
  const switches = Object.keys(checkSwitches).map((key) => [key.replace("-", "_"), address.has(key)]);
  const options = { ...Object.fromEntries(switches), crashes: numeric(address, "crashes") };
  return post("check", { setup: setupIn(address), file: uploadIn(address), check: options }, signal);
}

/**
 * @param {URLSearchParams} address
 * @param {AbortSignal} signal
 * @returns {Promise<Table>}
 */
export function compare(address, signal) {
  /** @param {string} key */
  const items = (key) => (address.get(key) ?? "").split(/[\s,]+/).filter(Boolean);
  const bad = items("sizes").find((size) => !/^\d{1,9}$/.test(size));
  if (bad) throw new Error(`"${bad}" is not a size: give numbers of nodes, such as 8,16,32`);
  if (items("algorithms").length === 0) throw new Error("tick at least one algorithm");
  const sweep = {
    algorithms: items("algorithms"),
    family: address.get("topology"),
    sizes: items("sizes").map(Number),
    ids: items("ids"),
    seeds: numeric(address, "seeds"),
    schedule: address.get("schedule"),
  };
  return post("compare", sweep, signal);
}

/**
 * @param {Upload} upload
 * @param {AbortSignal} [signal]
 * @returns {Promise<Described>}
 */
export const describe = (upload, signal) => post("network", upload, signal);

/**
 * Compresses a file, so that it fits in the page's address.
 * @param {File} file
 * @param {number} limit in bytes
 * @returns {Promise<Upload>}
 */
export async function pack(file, limit) {
  if (file.size > limit)
    throw new Error(`${file.name} is past the lab's limit of ${limit >> 20} MiB: use hustings sim --html`);
  const packed = await new Response(file.stream().pipeThrough(new CompressionStream("gzip"))).arrayBuffer();
  return {
    name: file.name,
    gzip: btoa(Array.from(new Uint8Array(packed), (byte) => String.fromCharCode(byte)).join("")),
  };
}
