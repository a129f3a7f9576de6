// Brings a form up to date without replacing its controls, one of which may be under a finger or half typed in.

/** @import { Child } from "#common/dom.js" */

/**
 * Gives an element new children, keeping each old one that stands for the same thing.
 * Listeners must be set as onclick and onchange, so that they can be carried over.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function morph(parent, children) {
  const spare = [...parent.childNodes];
  const wanted = children.flatMap((child) => {
    if (!child) return [];
    const fresh = typeof child === "string" ? new Text(child) : child;
    const key = keyOf(fresh);
    const index = spare.findIndex((old) => keyOf(old) === key);
    return index < 0 ? fresh : update(spare.splice(index, 1)[0], fresh);
  });
  for (const old of spare) old.remove();
  for (const [i, node] of wanted.entries()) {
    if (parent.childNodes[i] !== node) parent.insertBefore(node, parent.childNodes[i] ?? null);
  }
}

/** @param {Node} node */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const control = node.matches("[name]") ? node : node.querySelector("[name]");
  return [node.nodeName, node.className, control?.getAttribute("name")].join(" ");
}

/**
 * @param {Node} old
 * @param {Node} fresh
 */
function update(old, fresh) {
  if (!(old instanceof HTMLElement && fresh instanceof HTMLElement)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return old;
  }
  const typing = old === document.activeElement && old.getAttribute("value") === fresh.getAttribute("value");
  const chosen = fresh instanceof HTMLSelectElement ? fresh.value : "";
  for (const name of old.getAttributeNames())
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  [old.onclick, old.onchange] = [fresh.onclick, fresh.onchange];
  morph(old, [...fresh.childNodes]);
  if (old instanceof HTMLSelectElement) old.value = chosen;
  if (old instanceof HTMLInputElement) {
    old.checked = old.defaultChecked;
    if (old.type === "text" && !typing) old.value = old.defaultValue;
  }
  return old;
}
