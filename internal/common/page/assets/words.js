const figures = new Intl.NumberFormat("en-GB", { maximumFractionDigits: 1 });

/** @param {number} value */
export const number = (value) => figures.format(value);

/**
 * @param {number} value
 * @param {string} noun
 */
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;

/**
 * Writes a few items as "1, 2 and 3", and counts the rest.
 * @param {string[]} items
 * @param {Intl.ListFormatType} type
 */
export function list(items, type = "conjunction") {
  const shown = items.length > 6 ? [...items.slice(0, 5), `${number(items.length - 5)} more`] : items;
  return new Intl.ListFormat("en-GB", { type }).format(shown);
}

/**
 * @param {string} text
 * @param {number} longest
 */
export function shorten(text, longest) {
  const letters = [...text];
  return letters.length > longest ? `${letters.slice(0, longest - 1).join("")}…` : text;
}

/** @param {unknown} error */
export const causeOf = (error) => (error instanceof Error ? error.message : String(error));
