// Indexes a scene, so that the picture at any moment costs the same to find.

/** @import { Flight, Scene, Step, View } from "#lab/types.js" */

/**
 * A node between two of its steps.
 * @typedef {{ step: number, view: View, state?: string, leader?: string, halted?: boolean, crashed?: boolean }} Phase
 */

/**
 * The run after some number of steps.
 * @typedef {object} Frame
 * @property {number} done
 * @property {Phase[]} phases by node
 * @property {number[]} leaders the nodes that claim to lead
 * @property {Flight[]} flying
 * @property {Set<string>} cuts by {@link linkKey}
 * @property {number} sent
 * @property {number} counted those of the sent that count against the bound
 */

/** @type {Phase} */
const unborn = { step: -1, view: {} };

/**
 * @param {number} a
 * @param {number} b
 */
export const linkKey = (a, b) => (a < b ? `${a}-${b}` : `${b}-${a}`);

/**
 * Whether a message is lost on the link, and not by its receiver.
 * @param {Flight} flight
 */
export const fallsShort = ({ lost }) => lost === "lost" || lost === "cut";

/** Roles that get no colour, so that the busy nodes stand out. */
const atRest = new Set(["asleep", "idle", "relay"]);

export class Replay {
  /** @param {Scene} scene */
  constructor(scene) {
    this.scene = scene;
    /** When each step happens, in seconds of playing at normal speed. */
    this.moments = pace(scene);
    this.length = this.moments.at(-1) ?? 0;
    this.lives = scene.nodes.map(() => [unborn]);
    /** The kinds of message, in the order of their first use. */
    this.types = [...new Set(scene.flights.map((flight) => flight.type))];
    /** @type {number[]} */
    this.linkSteps = [];
    this.firstDecision = scene.steps.findIndex((step) => step.leader);
    this.lastDecision = -1;
    this.grouped = scene.steps.some((step) => step.view?.group);
    // The golden angle keeps neighbours in this list apart. Groups go by how long they last, as the survivors matter most.
    const looks = scene.steps.map((step) => this.#likeness(step.view ?? {})).filter(Boolean);
    const ranked = new Set(this.grouped ? looks.reverse() : looks);
    this.hues = new Map([...ranked].map((look, rank) => [look, (255 + rank * 222.5) % 360]));
    this.busiest = mostInFlight(scene);
    for (const [index, step] of scene.steps.entries()) {
      if (step.leader) this.lastDecision = index;
      if (step.kind === "cut" || step.kind === "heal") this.linkSteps.push(index);
      const life = this.lives[step.node];
      life?.push(after(life[life.length - 1], step, index));
    }
  }

  /**
   * Nodes are coloured by group, or by role if the algorithm has no groups.
   * @param {View} view
   */
  #likeness(view) {
    return (this.grouped ? view.group : atRest.has(view.role ?? "") ? "" : view.role) ?? "";
  }

  /** @param {Phase} phase */
  hueOf({ view, leader }) {
    return leader && !this.grouped ? undefined : this.hues.get(this.#likeness(view));
  }

  /**
   * Returns how many steps have happened by a moment.
   * @param {number} moment
   */
  doneBy(moment) {
    return prefix(this.moments, (other) => other <= moment);
  }

  /**
   * Returns the first moment by which so many steps have happened.
   * @param {number} done
   */
  momentOf(done) {
    return this.moments[Math.min(done, this.moments.length) - 1] ?? 0;
  }

  /**
   * Returns when a message leaves and arrives. One that never does is halfway as the run ends.
   * @param {Flight} flight
   */
  span({ sent, ended }) {
    const leaves = this.moments[sent];
    return [leaves, ended < 0 ? 2 * this.length - leaves + 0.5 : this.moments[ended]];
  }

  /**
   * @param {number} done
   * @returns {Frame}
   */
  frame(done) {
    const { nodes, steps, flights } = this.scene;
    const phases = this.lives.map((life) => life[prefix(life, (phase) => phase.step < done) - 1]);
    const leaders = [...nodes.keys()].filter((node) => phases[node].leader === nodes[node].id);
    /** @type {Frame} */
    const frame = { done, phases, leaders, flying: [], cuts: new Set(), sent: 0, counted: 0 };
    for (const flight of flights) {
      if (flight.sent >= done) break;
      frame.sent++;
      if (flight.class === "election") frame.counted++;
      if (flight.ended < 0 || flight.ended >= done) frame.flying.push(flight);
    }
    for (const index of this.linkSteps.filter((index) => index < done)) {
      const { node, peer } = steps[index];
      if (peer === undefined) frame.cuts.clear();
      else frame.cuts.add(linkKey(node, peer));
    }
    return frame;
  }
}

/**
 * @param {Phase} before
 * @param {Step} step
 * @param {number} index
 * @returns {Phase}
 */
function after(before, step, index) {
  if (step.kind === "crash") return { ...unborn, step: index, crashed: true };
  const kept = step.kind === "recover" ? unborn : before;
  return {
    step: index,
    view: step.view ?? kept.view,
    state: step.state ?? kept.state,
    leader: step.leader ?? kept.leader,
    halted: step.halts ?? kept.halted,
    crashed: kept.crashed,
  };
}

/** @param {Scene} scene */
function mostInFlight({ steps, flights }) {
  const changes = new Int32Array(steps.length);
  for (const { sent, ended } of flights) {
    changes[sent]++;
    if (ended >= 0) changes[ended]--;
  }
  let [now, most] = [0, 0];
  for (const change of changes) {
    now += change;
    most = Math.max(most, now);
  }
  return most;
}

/**
 * Gives each step a moment. The steps of a tick follow each other closely, and a long wait is cut short.
 * A counterexample is about order alone, so there each step takes its time.
 * @param {Scene} scene
 */
function pace({ steps, unit, source }) {
  if (source === "check") return steps.map((_, index) => 0.4 + index);
  const tick = Math.max(0.25, 1 / (unit || 2));
  /** @type {number[]} */
  const moments = [];
  for (let first = 0, start = 0.2; first < steps.length; ) {
    let next = first;
    while (steps[next]?.tick === steps[first].tick) next++;
    for (let index = first; index < next; index++)
      moments.push(start + (0.25 * tick * (index - first)) / (next - first));
    if (next < steps.length) start += Math.min(3, tick * Number(BigInt(steps[next].tick) - BigInt(steps[first].tick)));
    first = next;
  }
  return moments;
}

/**
 * Returns how many items pass a test that, once failed, fails for the rest.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => boolean} passes
 */
function prefix(items, passes) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (passes(items[middle])) low = middle + 1;
    else high = middle;
  }
  return low;
}

/**
 * Says what a node is doing, in a word or two.
 * @param {Phase} phase
 * @param {string} id
 */
export function roleOf({ crashed, leader, halted, view }, id) {
  if (crashed) return "crashed";
  if (leader === id) return "leader";
  if (leader) return leader === "another" ? "follower" : `follows ${leader}`;
  return halted ? "halted" : (view.role ?? "");
}

/**
 * Names a node's group. One that is only a number, such as a fragment, matters no more once the node has a leader.
 * @param {Phase} phase
 */
export function groupOf({ leader, view: { group = "" } }) {
  if (/^\p{L}/u.test(group)) return group;
  return group && !leader ? `#${group}` : "";
}
