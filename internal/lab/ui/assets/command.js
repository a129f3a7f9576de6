import { html } from "#common/dom.js";

// Only these keys become flags, so that a link from a stranger cannot suggest any other.
const switches = /^(undirected|largest-component|reorder|late-timeouts|all-ids|all-initiators|safety-only)$/;
const valued =
  /^(topology|ids|initiators|traversal|diameter|succession|candidates|seed|schedule|loss|crash|recover|cut|heal|crashes|sizes|seeds)$/;

/** @param {string} word */
const quote = (word) => (/^[\w@:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

/**
 * Shows the command that does in a terminal what an address does here.
 * @param {"sim" | "compare" | "check"} verb
 * @param {URLSearchParams} address
 */
export function command(verb, address) {
  const algorithms = (address.get("algorithm") ?? address.get("algorithms") ?? "")
    .split(",")
    .filter((name) => /^\w/.test(name));
  const flags = [...address].flatMap(([key, value]) => {
    if (switches.test(key) || (verb === "check" && key === "loss")) return [`--${key}`];
    if (key === "file") return ["--topology", value];
    return valued.test(key) ? [`--${key}`, value] : [];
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
