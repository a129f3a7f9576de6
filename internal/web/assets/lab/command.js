import { html } from "#shared/dom.js";

/** Keys of the address that are flags without a value, and those that are no flag at all. */
const switches = /^(undirected|largest-component|reorder|late-timeouts|all-ids|all-initiators|safety-only)$/;
const own = /^(view|algorithms?|step|gzip|linear-x|linear-y|no-bounds)$/;

/** @param {string} word */
const quote = (word) => (/^[\w@:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * Shows the command that does in a terminal what an address does here.
 * @param {"sim" | "compare" | "check"} verb
 * @param {URLSearchParams} address
 */
export function command(verb, address) {
  const algorithms = (address.get("algorithm") ?? address.get("algorithms") ?? "").split(",");
  const flags = [...address].flatMap(([key, value]) => {
    if (own.test(key)) return [];
    if (switches.test(key) || (verb === "check" && key === "loss")) return [`--${key}`];
    return [key === "file" ? "--topology" : `--${key}`, value];
  });
  const words = ["hustings", verb, ...algorithms, ...flags].flatMap((word) => [
    " ",
    html("span", { class: "word" }, quote(word)),
  ]);
  return html(
    "div",
    { class: "command" },
    html("span", { class: "soft" }, "In a terminal"),
    html("code", { id: "command" }, ...words.slice(1)),
  );
}
