import { html, svg } from "#common/dom.js";
import { crownFor, paths } from "#common/icons.js";

/** @typedef {{ name: string, word: string, hears: string[] }} Voter */
/** @typedef {Voter & { x: number, y: number, tag: string }} Seat */

const mostCaptions = 6;
const key = "A solid link works both ways, an arrow one way, and a dotted link neither, as far as is known.";

/**
 * Draws which voters hear which. What does not fit in the picture goes in a legend.
 * @param {Voter[]} voters
 */
export function mesh(voters) {
  const radius = Math.min(28, 260 / voters.length);
  const namesFit = voters.every(({ name }) => name.length <= 3);
  const captionsFit = voters.length <= mostCaptions;
  const seats = voters.map((voter, i) => {
    const angle = (2 * Math.PI * i) / voters.length;
    const tag = namesFit ? voter.name : (i + 10).toString(36).toUpperCase();
    return { ...voter, tag, x: 145 * Math.sin(angle), y: voters.length > 1 ? -135 * Math.cos(angle) : 0 };
  });
  const links = seats.flatMap((a, i) => seats.slice(0, i).map((b) => link(a, b)));
  const nodes = seats.map(({ name, word, tag, x, y }) => {
    // Captions go on the outside, clear of the links and the crown.
    const beyond = y < 0 ? -radius - (word === "leader" ? 40 : 12) : radius + 14;
    return svg(
      "g",
      { class: "seat", "data-standing": word, transform: `translate(${x} ${y})` },
      svg("title", {}, name),
      svg("circle", { r: radius }),
      word === "leader" && svg("path", { class: "crown", d: paths.crown, transform: crownFor(radius) }),
      svg("text", { class: "name", "font-size": radius * (tag.length > 1 ? 0.7 : 0.85) }, tag),
      captionsFit && svg("text", { class: "caption", y: beyond }, word),
    );
  });
  const legend = seats.map(({ name, word, tag }) =>
    html(
      "li",
      { "data-standing": word },
      html("strong", {}, tag),
      !namesFit && ` ${name}`,
      !captionsFit && html("span", {}, ` ${word}`),
    ),
  );
  const label = "Which voters hear which. The table of members says the same in words.";
  return [
    svg("svg", { class: "mesh", viewBox: "-215 -226 430 412", role: "img", "aria-label": label }, ...links, ...nodes),
    !(namesFit && captionsFit) && html("ol", { class: "legend" }, ...legend),
    html("p", { class: "soft" }, key),
  ];
}

/**
 * @param {Seat} a
 * @param {Seat} b
 * @returns {SVGElement}
 */
function link(a, b) {
  const [there, back] = [b.hears.includes(a.name), a.hears.includes(b.name)];
  if (back && !there) return link(b, a);
  const line = `M${a.x} ${a.y}L${b.x} ${b.y}`;
  if (there === back) return svg("path", { class: there ? "link" : "link silent", d: line });
  const degrees = (Math.atan2(b.y - a.y, b.x - a.x) * 180) / Math.PI;
  const middle = `translate(${(a.x + b.x) / 2} ${(a.y + b.y) / 2}) rotate(${degrees})`;
  return svg(
    "g",
    { class: "link one-way" },
    svg("path", { d: line }),
    svg("path", { d: "M-7-7l9 7-9 7", transform: middle }),
  );
}
