import { html } from "#common/dom.js";
import { icon, iconButton } from "#common/icons.js";

/** @import { Child } from "#common/dom.js" */

/**
 * Returns the bar at the top of every page.
 * @param {Child[]} children
 */
export function masthead(...children) {
  return html(
    "header",
    { class: "masthead" },
    html("span", { class: "brand" }, icon("crown"), "Hustings"),
    html("div", { class: "middle" }, ...children),
    iconButton("theme", "Switch between light and dark", switchTheme),
  );
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}
