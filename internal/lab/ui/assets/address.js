// The page's address is its whole state. Its keys are the command line's flags.

/** @typedef {Record<string, string | string[] | undefined>} Changes */

export const faultKinds = ["crash", "recover", "notice", "cut", "heal"];

/** @returns {URLSearchParams} */
export const current = () => new URLSearchParams(location.hash.slice(1));

/**
 * Returns a copy with some keys changed, and those that are empty left out.
 * @param {URLSearchParams} address
 * @param {Changes} changes
 */
export function amend(address, changes) {
  const next = new URLSearchParams(address);
  for (const [key, value] of Object.entries(changes)) {
    if (typeof value === "string" && value) next.set(key, value);
    else next.delete(key);
    if (Array.isArray(value)) for (const item of value) next.append(key, item);
  }
  return next;
}

/**
 * Writes an address as a link, leaving readable what a fragment may hold.
 * @param {URLSearchParams} address
 */
export const link = (address) => `#${String(address).replace(/%(3A|2C|40|2F)/g, decodeURIComponent)}`;

/**
 * Goes to an address, which the browser's Back then undoes.
 * @param {URLSearchParams} address
 */
export function go(address) {
  location.hash = link(address);
}

/**
 * Notes something in the address that needs no new run.
 * @param {Changes} changes
 */
export function note(changes) {
  history.replaceState(null, "", link(amend(current(), changes)));
}

/** Returns a function that keeps the step in the address while the cursor rests. It waits, as browsers ration changes of address. */
export function stepNoter() {
  let timer = 0;
  /** @type {number | undefined} */
  let noted;
  return (/** @type {number | undefined} */ done) => {
    if (done === noted) return;
    noted = done;
    const address = location.hash;
    clearTimeout(timer);
    timer = setTimeout(() => location.hash === address && note({ step: String(done ?? "") }), 100);
  };
}

/**
 * Adds a fault. The run takes a new course from there, so later faults are forgotten.
 * @param {URLSearchParams} address
 * @param {string} kind
 * @param {string} target a node, a link or nothing
 * @param {bigint} tick
 */
export function withFault(address, kind, target, tick) {
  const past = (/** @type {string} */ fault) => BigInt(fault.slice(fault.indexOf("@") + 1)) <= tick;
  const faults = Object.fromEntries(faultKinds.map((key) => [key, address.getAll(key).filter(past)]));
  faults[kind] = [...new Set([...faults[kind], target ? `${target}@${tick}` : `${tick}`])];
  return amend(address, { ...faults, step: "" });
}
