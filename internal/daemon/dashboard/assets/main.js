import { fill, html, pageData, say, set } from "#common/dom.js";
import { masthead } from "#common/masthead.js";
import { causeOf } from "#common/words.js";
import { act, follow, standing } from "#dashboard/feed.js";
import { history } from "#dashboard/history.js";
import { LeaderCard } from "#dashboard/leader.js";
import { memberTable } from "#dashboard/members.js";
import { mesh } from "#dashboard/mesh.js";

/** @import { Action, Cluster } from "#dashboard/types.js" */

const { demo } = /** @type {{ demo: boolean }} */ (pageData());

const subject = html("span");
const pulse = html("span", { id: "pulse" }, "Connecting");
const loss = html("p", { id: "lost", class: "notice", role: "alert" });
const refusal = html("p", { class: "notice", role: "alert" });
const warnings = html("p", { class: "notice" });
const leader = new LeaderCard();
const members = memberTable(demo ? press : undefined);
const picture = html("div");
const changes = html("div", { id: "changes", tabindex: 0 });
const key = html(
  "p",
  { class: "soft" },
  "A solid link works both ways, an arrow one way, and a dotted link neither, as far as is known.",
);
const meshCard = html("section", { class: "card stack reach" }, html("h2", {}, "Who hears whom"), picture, key);
const memberCard = html("section", { class: "card stack members" }, html("h2", {}, "Members"), members.element);
const changeCard = html("section", { class: "card stack" }, html("h2", {}, "Recent changes"), changes);
const column = html("div", { class: "stack" }, leader.element, changeCard);
const board = html("div", { class: "board", hidden: true }, column, meshCard, memberCard);
document.body.append(masthead(subject, pulse), html("main", { class: "stack" }, loss, refusal, warnings, board));

/** @type {Date | undefined} */
let lastHeard;
/** @type {Map<Element, string>} */
const drawn = new Map();
follow(demo, show, lose);

/** @param {Cluster} cluster */
function show(cluster) {
  const { report } = cluster;
  lastHeard = new Date();
  document.title = `${report?.leader ?? "Nobody"} leads · Hustings`;
  say(
    subject,
    demo || !report
      ? "A demo cluster of real processes"
      : `Election ${report.election}${report.cluster && `, in cluster ${report.cluster}`}`,
  );
  say(set(pulse, { class: "good" }), "● Live");
  say(loss, "");
  const unready = !demo && report?.not_ready ? [`${report.name} cannot vote: ${report.not_ready}`] : [];
  say(warnings, [...unready, ...(report?.warnings ?? [])].join("\n"));
  set(board, { hidden: false, "data-stale": false });
  leader.show(report);
  members.show(cluster);
  // Under etcd or Kubernetes the members have no links, and may not know of each other.
  memberCard.hidden = cluster.members.length === 0;
  meshCard.hidden = memberCard.hidden || (!demo && report?.arbiter !== "quorum");
  const links = cluster.members.map((member) => [member.name, standing(member, report), member.hears]);
  redraw(picture, JSON.stringify(links), () => mesh(cluster));
  redraw(changes, JSON.stringify([cluster.changes, cluster.faults, lastHeard.getDate()]), () => history(cluster));
}

/**
 * @param {Element} element
 * @param {string} content what the drawing depends on
 * @param {() => Element} draw
 */
function redraw(element, content, draw) {
  if (drawn.get(element) !== content) fill(element, draw());
  drawn.set(element, content);
}

/** @param {string} cause */
function lose(cause) {
  const since = lastHeard ? ` What is shown is from ${lastHeard.toLocaleTimeString("en-GB")}.` : "";
  document.title = "Lost · Hustings";
  say(set(pulse, { class: "bad" }), "✕ Lost");
  say(loss, `This page has lost its ${demo ? "demo" : "node"}: ${cause}.${since} It keeps trying.`);
  set(board, { "data-stale": true });
  leader.doubt();
}

/**
 * @param {string} name
 * @param {Action} action
 */
function press(name, action) {
  say(refusal, "");
  act(name, action).catch((error) => say(refusal, `The demo could not ${action} ${name}: ${causeOf(error)}`));
}
