// The lab with its server: whenever the address changes, it shows what the address describes.

import { fill, html, say, set } from "#common/dom.js";
import { icon } from "#common/icons.js";
import { masthead } from "#common/masthead.js";
import { causeOf } from "#common/words.js";
import { amend, current, link } from "#lab/address.js";
import { describe, uploadIn } from "#lab/api.js";
import { giveKeys, holdKeys } from "#lab/keys.js";
import { morph } from "#lab/morph.js";
import { Setup } from "#lab/setup.js";
import { views } from "#lab/views.js";

/** @import { Playing } from "#lab/views.js" */
/** @import { Catalogue } from "#lab/types.js" */

/** @param {Catalogue} catalogue */
export function openLab(catalogue) {
  /** Each tab leads back to where its view was left. */
  const starts = {
    watch: catalogue.first_run,
    compare: catalogue.first_comparison,
    check: catalogue.examples[0].link,
    lease: "view=lease&fault=partition",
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

  let speed = 1;
  let loading = new AbortController();
  /** @type {Playing | undefined} */
  let player;
  /** @type {Setup} */
  let setup;

  /** @param {unknown} error */
  function complain(error) {
    say(problem, causeOf(error));
    // On a phone it is below the form. Scrolling would spoil a click that is under way.
    if (!form.matches(":active")) problem.scrollIntoView({ block: "nearest" });
  }

  /** @param {File} file */
  async function open(file) {
    const before = location.hash;
    try {
      await setup.open(file);
      if (location.hash === before) show();
    } catch (error) {
      complain(error);
    }
  }

  /** @param {URLSearchParams} address */
  const viewOf = (address) => names.find((name) => name === address.get("view")) ?? "watch";

  /** @param {HashChangeEvent} event */
  function follow({ oldURL }) {
    const left = new URLSearchParams(new URL(oldURL).hash.slice(1));
    const step = String(player?.frame.done ?? left.get("step") ?? "");
    set(tabs[names.indexOf(viewOf(left))], { href: link(amend(left, { step })) });
    show();
  }

  async function show() {
    loading.abort();
    loading = new AbortController();
    const { signal } = loading;
    const name = viewOf(current());
    if ([...current().keys()].every((key) => key === "view")) history.replaceState(null, "", `#${starts[name]}`);
    const address = current();
    for (const [i, tab] of tabs.entries()) set(tab, { "aria-current": names[i] === name && "page" });
    set(tabs[names.indexOf(name)], { href: link(address) });
    const focused = stage.contains(document.activeElement) && document.activeElement?.id;
    speed = player?.cursor.speed ?? speed;
    player?.close();
    player = undefined;
    holdKeys();
    say(problem, "");
    say(busy, views[name].busy);
    set(stage, { inert: true });

    // A file that cannot be read is reported by the run, and the form is there to put it right.
    const upload = uploadIn(address);
    const weight = address.get("weight") ?? "";
    const file = upload && (await describe({ ...upload, weight }, signal).catch(() => undefined));
    if (signal.aborted) return;
    setup = new Setup(catalogue, address, file);
    morph(form, views[name].form(setup, open));
    try {
      const shown = await views[name].load(setup, signal);
      player = shown.player;
      fill(set(stage, { inert: false }), shown.element);
      player?.controls.setSpeed(speed);
      player?.cursor.begin(address.get("step"));
      if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
    } catch (error) {
      if (signal.aborted) return;
      fill(stage);
      complain(error);
    }
    giveKeys(player?.controls);
    say(busy, "");
  }

  addEventListener("hashchange", follow);
  // The open view's own tab would only undo what has been noted in the address since.
  for (const tab of tabs)
    tab.addEventListener("click", (event) => tab.matches("[aria-current]") && event.preventDefault());
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    const file = event.dataTransfer?.files[0];
    if (!file) return;
    event.preventDefault();
    if (["watch", "check"].includes(viewOf(current()))) open(file);
    else complain("a file is one network: drop it on Watch or Check");
  });
  show();
}
