import { fill } from "#common/dom.js";

/** @import { Child } from "#common/dom.js" */

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/**
 * Fills an element only if its content has changed, which keeps a selection and the focus.
 * @param {Element} element
 * @param {unknown} content what the drawing depends on
 * @param {() => Child[]} draw
 */
export function redraw(element, content, draw) {
  const text = JSON.stringify([content]);
  if (drawn.get(element) !== text) fill(element, ...draw());
  drawn.set(element, text);
}
