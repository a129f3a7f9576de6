// The algorithm's own Go source, with the handler of the current step marked.

import { fill, html, say, set } from "#common/dom.js";

/** @import { Listing, Mark, Scene } from "#lab/types.js" */

/** @type {Record<string, string | undefined>} the method that each kind of step calls */
const methods = { start: "Start", deliver: "Receive", timeout: "Timeout", notice: "Notice" };

const tokens =
  /(\/\/.*)|("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`[^`]*`)|\b(break|case|const|continue|default|else|for|func|if|import|interface|map|package|range|return|struct|switch|type|var)\b/;
const classes = ["", "comment", "string", "keyword"];

/** Whether the reader wants it, which outlasts a run. */
let wanted = true;

export class Code {
  #handler = html("span", { id: "handler", class: "soft" });
  #tabs = html("div", { class: "files" });
  #text = html("pre", { class: "listing", tabindex: 0, "aria-label": "The algorithm's source" });
  /** @type {Mark[]} */
  #marks = [];
  #file = -1;
  /** @type {Map<number, string>} the type of the message that each step receives */
  #received = new Map();

  /**
   * @param {Scene} scene
   * @param {Listing} listing
   */
  constructor(scene, listing) {
    this.scene = scene;
    this.listing = listing;
    for (const { ended, lost, type } of scene.flights) if (!lost) this.#received.set(ended, type);
    const tabs = listing.files.map(({ path }, file) =>
      html("button", { type: "button", title: path, onclick: () => this.#open(file) }, path.split("/").pop()),
    );
    fill(this.#tabs, ...tabs);
    const heading = html("summary", {}, html("h2", {}, "Code"), this.#handler);
    this.element = html("details", { class: "card code", open: wanted }, heading, this.#tabs, this.#text);
    this.element.addEventListener("toggle", () => {
      wanted = this.element.open;
    });
    this.#open(0);
    new ResizeObserver(() => this.#scroll()).observe(this.#text);
  }

  /** @param {number} done */
  show(done) {
    const { handlers } = this.listing;
    const step = this.scene.steps[done - 1];
    const [method, type] = [methods[step?.kind] ?? "", this.#received.get(done - 1)];
    const marks = handlers[`${method} ${type}`] ?? handlers[method];
    const who = marks && `${this.scene.nodes[step.node].id} runs ${method}${type ? ` on ${type}` : ""}`;
    say(this.#handler, who || (step ? "none runs in this step" : "the file that is running"));
    if (marks === this.#marks) return;
    this.#marks = marks ?? [];
    this.#open(this.#marks[0]?.file ?? this.#file);
  }

  /** @param {number} file */
  #open(file) {
    if (file !== this.#file) {
      fill(this.#text, ...this.listing.files[file].text.trimEnd().split("\n").map(line));
      this.#text.scrollTop = 0;
    }
    this.#file = file;
    for (const [i, tab] of [...this.#tabs.querySelectorAll("button")].entries()) {
      set(tab, { "aria-pressed": String(i === file), class: this.#marks.some((mark) => mark.file === i) && "runs" });
    }
    const here = this.#marks.filter((mark) => mark.file === file);
    for (const [i, element] of [...this.#text.children].entries()) {
      const covering = here.filter(({ first, last }) => first <= i + 1 && i + 1 <= last);
      element.classList.toggle("runs", covering.length > 0);
      element.classList.toggle(
        "own",
        covering.some(({ own }) => own),
      );
    }
    this.#scroll();
  }

  /** A file that has not been scrolled is shown from its first comment. */
  #skipImports() {
    this.#text.scrollTop ||= (this.#text.querySelector(".comment")?.parentElement?.offsetTop ?? 0) - 4;
  }

  /** Brings the first mark into view, moving nothing but the listing. */
  #scroll() {
    const mark = this.#marks.find(({ file }) => file === this.#file);
    if (!mark) return this.#skipImports();
    const [first, last] = [mark.first, mark.last].map((n) => /** @type {HTMLElement} */ (this.#text.children[n - 1]));
    const [top, bottom] = [first.offsetTop, last.offsetTop + last.offsetHeight];
    const { scrollTop, clientHeight } = this.#text;
    if (top >= scrollTop && bottom <= scrollTop + clientHeight) return;
    this.#text.scrollTop = top - Math.max(4, (clientHeight - (bottom - top)) / 2);
  }
}

/**
 * @param {string} text
 * @param {number} index
 */
function line(text, index) {
  const parts = text
    .split(tokens)
    .map((part, i) => part && (i % 4 ? html("span", { class: classes[i % 4] }, part) : part));
  return html("div", { "data-line": index + 1, "--depth": text.search(/[^\t]|$/) }, ...parts, "\n");
}
