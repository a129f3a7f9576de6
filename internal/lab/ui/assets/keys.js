// Decides whether a key is for the run, or for the control that has the focus.

/** @typedef {{ press(key: string, shifted: boolean): void }} Listener */

/** @type {[string, string][]} */
export const keyHelp = [
  ["Space", "play or pause"],
  ["← →", "step"],
  ["Home End", "jump"],
  ["− +", "speed"],
];
const keys = [" ", "ArrowLeft", "ArrowRight", "Home", "End", "-", "+", "="];

/** @type {Listener | undefined} */
let listener;
/** @type {[string, boolean][] | undefined} those pressed while a run is on its way */
let held;
/** Someone who moves about with Tab needs each control's own keys. A control that was clicked has done its work. */
let tabbing = false;

/** Keeps the keys that are pressed, for the next listener. */
export function holdKeys() {
  held = [];
}

/** @param {Listener | undefined} next */
export function giveKeys(next) {
  listener = next;
  for (const [key, shifted] of held ?? []) listener?.press(key, shifted);
  held = undefined;
}

addEventListener("pointerdown", () => {
  tabbing = false;
});

addEventListener("keydown", (event) => {
  const { key, target } = event;
  tabbing ||= key === "Tab";
  if (!keys.includes(key) || event.ctrlKey || event.metaKey || event.altKey || !(listener || held)) return;
  const pressed = "button, summary, [type=checkbox], [type=radio], [type=file]";
  const own = tabbing ? `[type=text], select, [type=radio], ${key === " " ? pressed : ".listing"}` : "[type=text]";
  if (target instanceof HTMLElement && target.matches(own)) return;
  event.preventDefault();
  // Some browsers press a control as Space is released, whatever became of it going down.
  if (key === " " && target instanceof HTMLElement && target.matches(`${pressed}, select`)) target.blur();
  if (held) held.push([key, event.shiftKey]);
  else listener?.press(key, event.shiftKey);
});
