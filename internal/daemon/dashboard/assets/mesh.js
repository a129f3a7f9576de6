import { svg } from "#common/dom.js";
import { crownFor, paths } from "#common/icons.js";
import { shorten } from "#common/words.js";
import { standing } from "#dashboard/feed.js";

/** @import { Cluster, Member } from "#dashboard/types.js" */
/** @typedef {{ x: number, y: number, member: Member }} Seat */

/**
 * Draws who hears whom.
 * @param {Cluster} cluster
 */
export function mesh({ members, report }) {
  const radius = Math.min(28, 260 / members.length);
  const seats = members.map((member, i) => {
    const angle = (2 * Math.PI * i) / members.length;
    return { member, x: 145 * Math.sin(angle), y: members.length > 1 ? -135 * Math.cos(angle) : 0 };
  });
  const links = seats.flatMap((a, i) => seats.slice(0, i).map((b) => link(a, b)));
  const tags = tagsOf(members.map(({ name }) => name));
  const nodes = seats.map(({ member, x, y }, i) => {
    const word = standing(member, report);
    const fits = tags[i] === member.name;
    // Captions go on the outside, clear of the links and the crown.
    const beyond = y < 0 ? -radius - (word === "leader" ? 40 : 12) : radius + 14;
    return svg(
      "g",
      { class: "seat", "data-standing": word, transform: `translate(${x} ${y})` },
      svg("title", {}, member.name),
      svg("circle", { r: radius }),
      word === "leader" && svg("path", { class: "crown", d: paths.crown, transform: crownFor(radius) }),
      svg("text", { class: "name", "font-size": radius * 0.7 }, tags[i]),
      svg("text", { class: "caption", y: beyond }, word),
      !fits && svg("text", { class: "caption", y: beyond + Math.sign(beyond) * 15 }, shorten(member.name, 18)),
    );
  });
  const label = "Which members hear which. The table of members says the same in words.";
  return svg(
    "svg",
    { class: "mesh", viewBox: "-215 -226 430 412", role: "img", "aria-label": label },
    ...links,
    ...nodes,
  );
}

/**
 * Returns what fits in each member's circle: its name, or the first of its parts that not all have, as 2 in db-2.prod.
 * @param {string[]} names
 */
function tagsOf(names) {
  const parts = names.map((name) => name.split(/[-_.]/));
  return names.map((name, i) => {
    const own = parts[i].find((part, place) => parts.some((other) => other[place] !== part)) ?? name;
    return [...(name.length <= 3 ? name : own)].slice(-3).join("");
  });
}

/**
 * @param {Seat} a
 * @param {Seat} b
 * @returns {SVGElement}
 */
function link(a, b) {
  const [there, back] = [hears(b, a), hears(a, b)];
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

/**
 * What an unreachable member last said it heard is no longer evidence.
 * @param {Seat} listener
 * @param {Seat} speaker
 */
function hears(listener, speaker) {
  return listener.member.reachable && listener.member.hears.includes(speaker.member.name);
}
