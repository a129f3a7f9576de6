// Asks the server that gave this page, and tells its answers from those of a proxy in between.

const patience = 2000;
/** The page is the root of its routes, under any prefix and with or without a final slash. */
const root = location.origin + location.pathname.replace(/\/?$/, "/");

/**
 * Returns the JSON at a path, or throws an error whose message can end a sentence.
 * @template T
 * @param {string} path
 * @param {(value: Partial<T>) => boolean} fits whether it is what Hustings sends
 * @param {number} wait in milliseconds
 * @returns {Promise<T>}
 */
export async function get(path, fits, wait = patience) {
  const text = await request(path, "GET", wait);
  try {
    const value = JSON.parse(text);
    if (fits(value)) return value;
  } catch {
    // It is not even an object.
  }
  throw new Error("something else answers in its place, perhaps a proxy or a login page");
}

/** @param {string} path */
export const post = (path) => request(path, "POST", patience);

/**
 * @param {string} path
 * @param {string} method
 * @param {number} wait
 */
async function request(path, method, wait) {
  const signal = AbortSignal.timeout(wait);
  const unheard = () => {
    throw new Error(signal.aborted ? "it does not answer" : "it cannot be reached");
  };
  const response = await fetch(root + path, { method, signal, redirect: "manual" }).catch(unheard);
  if (response.type === "opaqueredirect") throw new Error("a proxy redirects, perhaps to a login: reload the page");
  const text = (await response.text().catch(unheard)).trim();
  if (response.ok) return text;
  // Hustings explains itself in one line of plain text.
  if (response.headers.get("Content-Type")?.startsWith("text/plain") && /^[^<\n].{0,400}$/.test(text)) {
    throw new Error(text.replace(/\.$/, ""));
  }
  throw new Error(`a proxy answers ${response.status} ${response.statusText}`.trim());
}
