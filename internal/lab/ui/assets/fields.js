// The parts of a form. Each shows a value and reports a new one; the address holds the truth.
// A listener may be moved to an older control (see morph.js), so it finds its control in the event.

import { html } from "#common/dom.js";

/** @import { Attributes } from "#common/dom.js" */

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
const field = (label, control) => html("label", { class: "field" }, html("span", {}, label), control);

/**
 * @param {string} label
 * @param {string} name
 * @param {HTMLElement[]} options
 * @param {string} value
 * @param {(value: string) => void} changed
 */
export function choice(label, name, options, value, changed) {
  const select = html("select", { name }, ...options);
  select.onchange = ({ target }) => changed(/** @type {HTMLSelectElement} */ (target).value);
  select.value = value;
  return field(label, select);
}

/**
 * @param {string} value
 * @param {string} label
 */
export const option = (value, label = value) => html("option", { value }, label);

/**
 * @param {string} label
 * @param {Attributes} attributes
 * @param {(value: string) => void} changed
 */
export function entry(label, attributes, changed) {
  const input = html("input", {
    type: "text",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    ...attributes,
  });
  input.onchange = (event) => changed(inputOf(event).value.trim());
  return field(label, input);
}

/**
 * @param {string} label
 * @param {string} name
 * @param {boolean} checked
 * @param {(checked: boolean) => void} changed
 */
export function tick(label, name, checked, changed) {
  const box = html("input", { type: "checkbox", name, checked });
  box.onchange = (event) => changed(inputOf(event).checked);
  return html("label", { class: "tickbox" }, box, label);
}

/**
 * @param {string} label
 * @param {(file: File) => void} chosen
 */
export function filePicker(label, chosen) {
  const input = html("input", { type: "file", name: "file" });
  input.onchange = (event) => {
    const [file] = inputOf(event).files ?? [];
    inputOf(event).value = ""; // or choosing it again, once it is mended, would be no change
    if (file) chosen(file);
  };
  return html("label", { class: "drop soft" }, input, label);
}

/** @param {Event} event */
const inputOf = ({ target }) => /** @type {HTMLInputElement} */ (target);

/** @param {(HTMLElement | false | undefined)[]} fields */
export const pair = (...fields) => fields.some(Boolean) && html("div", { class: "pair" }, ...fields);

export const schedules = () => [option("lockstep", "Lock step"), option("random", "Random delays")];
export const orders = ["random", "ascending", "descending"];
