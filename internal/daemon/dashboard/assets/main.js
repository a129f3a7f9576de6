import { html, pageData, say, set } from "#common/dom.js";
import { masthead } from "#common/masthead.js";
import { follow, standing } from "#dashboard/feed.js";
import { headline } from "#dashboard/headline.js";
import { history } from "#dashboard/history.js";
import { LeaderCard, leaseEnd } from "#dashboard/leader.js";
import { ListingCard } from "#dashboard/listing.js";
import { memberCard } from "#dashboard/members.js";
import { mesh } from "#dashboard/mesh.js";
import { redraw } from "#dashboard/redraw.js";
import { shardCard } from "#dashboard/shards.js";
import { changeOfTerms } from "#dashboard/terms.js";

/** @import { Cluster, Report } from "#dashboard/types.js" */

const { demo } = /** @type {{ demo: boolean }} */ (pageData());

const subject = html("span");
const pulse = html("span", { id: "pulse" }, "Connecting");
const loss = html("p", { id: "lost", class: "notice", role: "alert" });
const warnings = html("p", { id: "warnings", class: "notice" });
const leader = new LeaderCard();
const members = memberCard(demo);
const listing = new ListingCard(draw);
const picture = html("div", { class: "stack" });
const changes = html("div", { id: "changes", tabindex: 0 });
const sets = html("div", { class: "stack sets" });
const terms = html("section", { class: "card stack terms" });
const meshCard = html("section", { class: "card stack reach" }, html("h2", {}, "Who hears whom"), picture);
const changeCard = html("section", { class: "card stack" }, html("h2", {}, "Recent changes"), changes);
const column = html("div", { class: "stack" }, leader.element, changeCard);
const board = html("div", { class: "board", hidden: true }, column, meshCard, sets, members.element, listing.element);
// In the demo, nothing that comes and goes may push the buttons down.
if (demo) board.append(terms);
else meshCard.after(terms);
const parts = demo ? [loss, board, warnings] : [loss, warnings, board];
document.body.append(masthead(subject, pulse), html("main", { class: "stack" }, ...parts));

/** @type {Cluster | undefined} */
let latest;
let lastHeard = "";
let expiry = 0;
follow(demo, hear, lose);
if (!demo) listing.start();

/** @param {Cluster} cluster */
function hear(cluster) {
  latest = cluster;
  lastHeard = new Date().toLocaleTimeString("en-GB");
  say(loss, "");
  clearTimeout(expiry);
  const left = (leaseEnd(cluster) ?? Infinity) - performance.now();
  if (left <= 0) cluster.doubted = true;
  else if (left < Infinity) expiry = setTimeout(doubt, left);
  draw();
}

/** Stops vouching for what was last heard. */
function doubt() {
  if (latest) latest.doubted = true;
  draw();
}

/** @param {string} cause */
function lose(cause) {
  const since = lastHeard && ` What is shown is from ${lastHeard}.`;
  say(loss, `This page has lost its ${demo ? "demo" : "node"}: ${cause}.${since} It keeps trying.`);
  doubt();
}

function draw() {
  const lost = loss.textContent !== "";
  if (lost) {
    document.title = "Lost · Hustings";
    say(set(pulse, { class: "bad" }), "✕ Lost");
  }
  if (!latest) return;
  const cluster = latest;
  const { report, doubted } = cluster;
  const news = headline(cluster, listing.whole);
  if (!lost) {
    document.title = `${news.text} · Hustings`;
    say(set(pulse, { class: !doubted && "good" }), doubted ? "○ Waiting" : "● Live");
  }
  say(subject, demo || !report ? "A demo cluster of real processes" : subjectOf(report));
  set(board, { hidden: false, "data-stale": lost });
  leader.show(cluster, news);
  members.show(cluster);
  listing.reveal(report?.election ?? "");
  drawNotices(report);
  redraw(sets, report?.shards, () => (report?.shards ?? []).map(shardCard));
  changeCard.hidden = !demo && !report?.leader && cluster.changes.length === 0;
  redraw(changes, [cluster.changes, cluster.faults, new Date().getDate()], () => [history(cluster)]);

  const seats = cluster.members
    .filter((member) => member.voter)
    .map((member) => ({
      name: member.name,
      word: standing(member, cluster),
      hears: (member.reachable && member.hears) || [],
    }));
  meshCard.hidden = seats.length === 0;
  redraw(picture, seats, () => mesh(seats));
}

/** @param {Report} report */
function subjectOf({ election, cluster, name, shards }) {
  const kind = shards?.some((set) => set.name === election) ? "Shard set" : "Election";
  return `${election ? `${kind} ${election}` : `Member ${name}`}${cluster && `, in cluster ${cluster}`}`;
}

/** @param {Report | undefined} report */
function drawNotices(report) {
  const change = report?.terms?.note ? report.terms : undefined;
  const unready = !demo && report?.not_ready ? [`${report.name} is not ready: ${report.not_ready}`] : [];
  say(warnings, [...unready, ...(report?.warnings ?? []).filter((warning) => warning !== change?.note)].join("\n"));
  redraw(terms, change, () => (change ? changeOfTerms(change) : []));
}
