// The lab with its server: whenever the address changes, it shows what the address describes.

import { fill, html, say, set } from "#common/dom.js";
import { icon } from "#common/icons.js";
import { masthead } from "#common/masthead.js";
import { causeOf } from "#common/words.js";
import { amend, current, link } from "#lab/address.js";
import { describe, uploadIn } from "#lab/api.js";
import { command } from "#lab/command.js";
import { Setup } from "#lab/setup.js";
import { views } from "#lab/views.js";

/** @import { Player } from "#lab/player.js" */
/** @import { Catalogue } from "#lab/types.js" */

/** @param {Catalogue} catalogue */
export function openLab(catalogue) {
  /** Each tab leads back to where its view was left. */
  const starts = {
    watch: catalogue.first_run,
    compare: catalogue.first_comparison,
    check: catalogue.examples[0].link,
  };
  const names = /** @type {(keyof typeof views)[]} */ (Object.keys(views));
  const tabs = names.map((name) => html("a", { id: `${name}-tab`, href: `#${starts[name]}` }, views[name].title));
  const form = html("aside", { class: "card stack setup", "aria-label": "Setup" });
  const problem = html("p", { id: "problem", class: "notice", role: "alert" });
  const busy = html("p", { class: "busy", role: "status" });
  const stage = html("div", { class: "stage" });
  const fold = html(
    "button",
    { type: "button", id: "fold", onclick: () => unfold(form.hidden) },
    icon("panel"),
    "Setup",
  );
  /** @param {boolean} open */
  function unfold(open) {
    form.hidden = !open;
    set(fold, { "aria-expanded": String(open) });
  }
  unfold(matchMedia("(width >= 900px)").matches);
  document.body.append(
    masthead(html("nav", {}, ...tabs), fold),
    html("div", { class: "lab" }, form, html("main", {}, problem, busy, stage)),
  );

  let loading = new AbortController();
  /** @type {Player | undefined} */
  let player;
  /** @type {Setup} */
  let setup;

  /** @param {unknown} error */
  const complain = (error) => say(problem, causeOf(error));
  /** @param {File} file */
  const open = (file) => setup.open(file).catch(complain);

  async function show() {
    loading.abort();
    loading = new AbortController();
    const { signal } = loading;
    const name = names.find((name) => name === current().get("view")) ?? "watch";
    if ([...current().keys()].every((key) => key === "view")) history.replaceState(null, "", `#${starts[name]}`);
    const address = current();
    for (const [i, tab] of tabs.entries()) set(tab, { "aria-current": names[i] === name && "page" });
    set(tabs[names.indexOf(name)], { href: link(amend(address, { step: "" })) });
    const speed = player?.cursor.speed ?? 1;
    player?.close();
    say(problem, "");
    say(busy, views[name].busy);
    set(stage, { inert: true });

    // A file that cannot be read is reported by the run, and the form is there to put it right.
    const upload = uploadIn(address);
    const file = upload && (await describe(upload, signal).catch(() => undefined));
    if (signal.aborted) return;
    setup = new Setup(catalogue, address, file);
    const focused = form.contains(document.activeElement) && document.activeElement?.getAttribute("name");
    fill(form, ...views[name].form(setup, open), command(name === "watch" ? "sim" : name, address));
    if (focused) /** @type {HTMLElement | null} */ (form.querySelector(`[name="${focused}"]`))?.focus();
    try {
      const shown = await views[name].load(address, signal);
      player = shown.player;
      fill(set(stage, { inert: false }), shown.element);
      player?.controls.setSpeed(speed);
      if (address.has("step")) player?.cursor.seek(player.replay.momentOf(Number(address.get("step"))));
      else player?.begin();
    } catch (error) {
      if (signal.aborted) return;
      complain(error);
      fill(stage);
    }
    say(busy, "");
  }

  addEventListener("hashchange", show);
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    if (current().get("view") === "compare") complain("a file is one network: drop it on Watch or Check");
    else open(file);
  });
  show();
}
