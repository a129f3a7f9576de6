import { html } from "#common/dom.js";
import { faultKinds } from "#lab/address.js";
import { uploadIn } from "#lab/api.js";
import { flagsIn } from "#lab/flags.js";

/** @import { Verb } from "#lab/flags.js" */

/** @param {string} word */
const quote = (word) => (/^[\w@:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * @param {Verb} verb
 * @param {URLSearchParams} address
 */
function wordsOf(verb, address) {
  const flags = flagsIn(verb, address);
  const upload = verb !== "compare" && uploadIn(address);
  if (upload) flags.set("topology", upload.name);
  const names = [flags.get("algorithm") ?? flags.get("algorithms") ?? []].flat().map(String);
  const options = [...flags].flatMap(([key, value]) => {
    if (key.startsWith("algorithm")) return [];
    if (value === true) return [`--${key}`];
    return (faultKinds.includes(key) ? [value].flat() : [value]).flatMap((one) => [`--${key}`, String(one)]);
  });
  return names.length > 0 && names.every((name) => /^\w/.test(name)) ? ["hustings", verb, ...names, ...options] : [];
}

/**
 * Shows the command that does in a terminal what an address does here, if there is one.
 * @param {Verb} verb
 * @param {URLSearchParams} address
 */
export function command(verb, address) {
  let words;
  try {
    words = wordsOf(verb, address).flatMap((word) => [" ", html("span", { class: "word" }, quote(word))]);
  } catch {
    return undefined; // the run reports what is wrong with the address
  }
  return html(
    "div",
    { class: "command", hidden: words.length === 0 },
    html("span", { class: "soft" }, "In a terminal"),
    html("code", { id: "command" }, ...words.slice(1)),
  );
}
