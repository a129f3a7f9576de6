// Asks the lab's server, which computes everything.

import { flagsIn, setupFlags } from "#lab/flags.js";

/** @import { Value } from "#lab/flags.js" */
/** @import { Checked, Contrast, Described, Scene, Table, Upload } from "#lab/types.js" */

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
 * @returns {Upload | undefined}
 */
export function uploadIn(address) {
  const gzip = address.get("gzip");
  return gzip ? { name: address.get("file") ?? "", gzip } : undefined;
}

/** @param {[string, Value][]} flags */
const fields = (flags) => Object.fromEntries(flags.map(([key, value]) => [key.replace("-", "_"), value]));

/**
 * @param {URLSearchParams} address
 * @param {AbortSignal} signal
 * @returns {Promise<Scene>}
 */
export function run(address, signal) {
  return post(
    "run",
    { setup: { seed: "1", ...fields([...flagsIn("sim", address)]) }, file: uploadIn(address) },
    signal,
  );
}

/**
 * @param {URLSearchParams} address
 * @param {AbortSignal} signal
 * @returns {Promise<Checked>}
 */
export function check(address, signal) {
  const flags = [...flagsIn("check", address)];
  const setup = { seed: "1", ...fields(flags.filter(([key]) => key in setupFlags)) };
  const check = fields(flags.filter(([key]) => !(key in setupFlags)));
  return post("check", { setup, check, file: uploadIn(address) }, signal);
}

/**
 * @param {URLSearchParams} address
 * @param {AbortSignal} signal
 * @returns {Promise<Table>}
 */
export function compare(address, signal) {
  const { topology, ...sweep } = fields([...flagsIn("compare", address)]);
  return post("compare", { family: topology, ...sweep }, signal);
}

/**
 * @param {{ kind: string, victims: number[], lasts: number }} fault
 * @param {AbortSignal} signal
 * @returns {Promise<Contrast>}
 */
export const contrast = (fault, signal) => post("lease", fault, signal);

/**
 * @param {Upload & { weight?: string }} upload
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
