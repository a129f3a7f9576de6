import { facts, fill, html, say } from "#common/dom.js";
import { list, shorten } from "#common/words.js";
import { keyHelp } from "#lab/keys.js";
import { linkKey, roleOf } from "#lab/replay.js";

/** @import { Selection } from "#lab/network.js" */
/** @import { Frame } from "#lab/replay.js" */
/** @import { Scene } from "#lab/types.js" */

/** @typedef {(kind: "crash" | "recover" | "notice" | "cut" | "heal", target: string) => void} Harm */

/** Shows the state of the chosen node or link, and offers to harm it. */
export class Inspector {
  #details = html("div");
  #help = html("div", { class: "soft help" });
  #button = html("button", { type: "button", id: "harm", hidden: true });
  #notice = html(
    "button",
    { type: "button", id: "notice", title: "Make it suspect that its leader has died" },
    "Notice",
  );

  /**
   * @param {Scene} scene
   * @param {(selection: Selection) => void} select
   * @param {{ harm?: Harm, notices?: boolean }} hooks
   */
  constructor(scene, select, { harm, notices }) {
    this.scene = scene;
    this.harm = harm;
    this.notices = notices;
    const hint = `Click a node to see its state${harm ? " or crash it, and a link to cut it" : ""}.`;
    const keys = keyHelp.map(([key, what]) => html("span", {}, html("kbd", {}, key), ` ${what}`));
    fill(this.#help, html("p", {}, hint), html("p", { class: "keys" }, ...keys));
    // All that a click can choose, the keyboard can choose here.
    this.picker = html("select", { id: "inspect", "aria-label": "Inspect a node or a link" });
    this.picker.addEventListener("change", () => {
      const [kind, index] = this.picker.value.split(" ");
      select(kind === "node" ? { node: Number(index) } : kind === "edge" ? { edge: Number(index) } : undefined);
    });
    this.element = html(
      "section",
      { class: "card stack inspector" },
      html("div", { class: "row" }, this.picker, this.#notice, this.#button),
      this.#details,
    );
    this.choose(undefined);
  }

  /** @param {Selection} selection */
  choose(selection) {
    const { nodes, edges } = this.scene;
    const centre = selection && ("node" in selection ? selection.node : edges[selection.edge].from);
    const links = [...edges.entries()].filter(([, { from, to }]) => from === centre || to === centre);
    fill(
      this.picker,
      html("option", { value: "" }, "Inspect…"),
      ...nodes.map(({ id }, node) => html("option", { value: `node ${node}` }, `Node ${id}`)),
      ...links.map(([edge, { from, to }]) =>
        html("option", { value: `edge ${edge}` }, `Link ${nodes[from].id}–${nodes[to].id}`),
      ),
    );
    this.picker.value = selection ? Object.entries(selection)[0].join(" ") : "";
    this.selection = selection;
  }

  /** @param {Frame} frame */
  show(frame) {
    const { selection, harm } = this;
    this.#button.hidden = !selection || !harm;
    this.#notice.hidden = !this.notices || !selection || !("node" in selection);
    if (!selection) fill(this.#details, this.#help);
    else if ("node" in selection) this.#showNode(selection.node, frame);
    else this.#showLink(selection.edge, frame);
  }

  /**
   * @param {number} node
   * @param {Frame} frame
   */
  #showNode(node, { phases }) {
    const { nodes } = this.scene;
    const [{ id, label, initiator }, phase] = [nodes[node], phases[node]];
    const about = facts([
      ["Name", label],
      ["Role", [roleOf(phase, id), initiator && "initiator"].filter(Boolean).join(", ")],
      ["Group", phase.view.group],
      ["Tree links", list((phase.view.tree ?? []).map((peer) => nodes[peer].id))],
    ]);
    fill(this.#details, about, phase.state && html("div", { id: "state" }, facts(fields(phase.state))));
    this.#notice.disabled = phase.crashed === true;
    this.#notice.onclick = () => this.harm?.("notice", id);
    this.#offer(phase.crashed ? "Recover" : "Crash", phase.crashed ? "recover" : "crash", id);
  }

  /**
   * @param {number} edge
   * @param {Frame} frame
   */
  #showLink(edge, { cuts, flying }) {
    const { nodes, edges } = this.scene;
    const { from, to, cost } = edges[edge];
    const cut = cuts.has(linkKey(from, to));
    const carried = flying.filter((flight) => linkKey(flight.from, flight.to) === linkKey(from, to)).slice(0, 12);
    const rows = carried.map((flight) => /** @type {[string, string]} */ ([`To ${nodes[flight.to].id}`, flight.text]));
    fill(this.#details, facts([["State", cut ? "cut" : "working"], ["Weight", cost?.toString()], ...rows]));
    if (cut) this.#offer("Heal all", "heal", "");
    else this.#offer("Cut", "cut", `${nodes[from].id}-${nodes[to].id}`);
  }

  /**
   * @param {string} label
   * @param {Parameters<Harm>} fault
   */
  #offer(label, ...fault) {
    say(this.#button, label);
    this.#button.onclick = () => this.harm?.(...fault);
  }
}

/**
 * Lists the fields of a process's state. Numbers are quoted first, as an id may be too large for JavaScript.
 * @param {string} json
 * @returns {[string, string][]}
 */
function fields(json) {
  /** @type {unknown} */
  const state = JSON.parse(
    json.replace(/"(?:[^"\\]|\\.)*"|(-?\d[\d.e+-]*)/gi, (text, digits) => (digits ? `"${digits}"` : text)),
  );
  return rowsOf("state", state, true);
}

/**
 * A long struct, such as one that several algorithms embed, gets a row for each of its fields.
 * @param {string} name
 * @param {unknown} value
 * @param {boolean} outermost
 * @returns {[string, string][]}
 */
function rowsOf(name, value, outermost) {
  const text = JSON.stringify(value).replaceAll('"', "").replace(/[,:]/g, "$& ");
  const named = value && typeof value === "object" && Object.keys(value).every((key) => /^\p{L}/u.test(key));
  if (!named || (!outermost && text.length < 48)) return [[name, shorten(text, 300)]];
  return Object.entries(value).flatMap(([field, inner]) => rowsOf(field, inner, false));
}
