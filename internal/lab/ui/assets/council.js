// One side of the lease's view: the five processes, and who leads by one account.

import { fill, html, reducedMotion, say, set, svg } from "#common/dom.js";
import { icon } from "#common/icons.js";
import { headline } from "#lab/score.js";
import { hueOfID, seconds } from "#lab/timeline.js";

/** @import { Contrast, Point, Status } from "#lab/types.js" */

/** Where each process sits, in hundredths of the picture. The highest id is at the top. */
const places = [1, 2, 3, 4, 0].map((fifths) => ({
  x: 50 + 39 * Math.sin((fifths * 2 * Math.PI) / 5),
  y: 53 - 33 * Math.cos((fifths * 2 * Math.PI) / 5),
}));

/** @type {(a: Point, b: Point, part: number) => string} */
const between = (a, b, part) => `${a.x + (b.x - a.x) * part} ${a.y + (b.y - a.y) * part}`;

export class Council {
  #headline = html("div");
  #story = html("p");
  #links = svg("path", { class: "links" });
  #severed = svg("path", { class: "links severed" });
  #letters = places.map((_, i) => svg("path", { class: "letters hued", "--hue": hueOfID(i + 1) }));
  #seats = places.map(({ x, y }, i) => {
    const caption = html("span", { class: "says" });
    const disc = html("span", { class: "disc" }, String(i + 1));
    return { caption, element: html("div", { "data-id": i + 1, "--x": x, "--y": y }, icon("crown"), disc, caption) };
  });
  #told = "";

  /**
   * @param {Contrast} run
   * @param {"bully" | "lease"} side
   */
  constructor(run, side) {
    this.run = run;
    this.side = side;
    const opening = {
      bully: "5 has the highest id, and leads. It sends the others a heartbeat.",
      lease: `5 leads, and keeps renewing its grants. A ring is what is left of one voter's grant, out of a TTL of ${seconds(run.ttl)}.`,
    };
    this.stories = [
      { time: 0, text: opening[side] },
      ...run.events.flatMap((event) => (event[side] ? { time: event.time, text: event[side] } : [])),
    ];
    // Every story is there unseen, so that the longest has room and nothing moves as they are told.
    const room = this.stories.map((story) => html("p", { "aria-hidden": "true" }, ...narrate(story)));
    const surface = svg(
      "svg",
      { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" },
      this.#links,
      this.#severed,
      ...this.#letters,
    );
    this.element = html(
      "section",
      { id: side, class: "card council" },
      html(
        "div",
        { class: "row top" },
        html("h2", {}, side === "bully" ? "Bully alone" : "With the lease"),
        this.#headline,
      ),
      html("div", { class: "chamber" }, surface, ...this.#seats.map(({ element }) => element)),
      html("div", { class: "narration" }, this.#story, ...room),
    );
  }

  /**
   * @param {number} time
   * @param {boolean} playing
   */
  show(time, playing) {
    const { run, side } = this;
    const leaders = run[side].tenures.filter(({ from, to }) => from <= time && time < to).map(({ leader }) => leader);
    const frame = run.frames[Math.floor(time / run.step)];
    for (const [i, status] of frame.entries()) this.#seat(i + 1, status, leaders.includes(i + 1));
    this.#wire(time);
    const story = this.stories.findLast((told) => told.time <= time) ?? this.stories[0];
    set(this.#story, { "aria-live": playing ? "off" : "polite" });
    if (this.#told === `${story.time} ${leaders}`) return;
    this.#told = `${story.time} ${leaders}`;
    fill(this.#headline, set(headline(leaders.sort().map(String), "Nobody leads"), { id: false }));
    fill(this.#story, ...narrate(story));
  }

  /**
   * @param {number} id
   * @param {Status} status
   * @param {boolean} leads
   */
  #seat(id, status, leads) {
    const { element, caption } = this.#seats[id - 1];
    const backs = this.side === "bully" ? status.leader : status.grantee;
    set(element, {
      class: ["place", status.down, leads && "leads", backs && "hued"].filter(Boolean).join(" "),
      "--hue": backs && hueOfID(backs),
      "--part": this.side === "lease" ? (status.grant_left ?? 0) / this.run.ttl : undefined,
    });
    const lines = this.side === "bully" ? [stance(status, id)] : [tenure(status), !status.down && vote(status)];
    const down = status.down && { freeze: "frozen", crash: "crashed" }[status.down];
    say(caption, (status.down === "crash" ? [down] : [...lines, down]).filter(Boolean).join("\n"));
  }

  /** @param {number} time */
  #wire(time) {
    const { fault, during, delay } = this.run;
    const parted = fault.kind === "partition" && during.from <= time && time < during.to;
    const paths = { links: "", severed: "" };
    for (const [i, a] of places.entries()) {
      for (const [j, b] of places.slice(0, i).entries()) {
        const cut = parted && fault.victims.includes(i + 1) !== fault.victims.includes(j + 1);
        paths[cut ? "severed" : "links"] += `M${a.x} ${a.y}L${b.x} ${b.y}`;
      }
    }
    set(this.#links, { d: paths.links });
    set(this.#severed, { d: paths.severed });

    const dots = places.map(() => "");
    for (const { from, to, sent, type, cut } of reducedMotion.matches ? [] : this.run[this.side].flights) {
      const part = (time - sent) / delay;
      // An answer has the colour of the process that asked.
      if (part > 0 && part < (cut ? 0.5 : 1))
        dots[(type === "Answer" ? to : from) - 1] += `M${between(places[from - 1], places[to - 1], part)}h0.01`;
    }
    for (const [i, d] of dots.entries()) set(this.#letters[i], { d });
  }
}

/** @param {{ time: number, text: string }} story */
const narrate = ({ time, text }) => [html("span", { class: "when" }, `${seconds(time, 2)} `), text];

/** @type {(status: Status, id: number) => string} */
const stance = ({ leader }, id) => (leader === id ? "leads" : leader ? `follows ${leader}` : "electing");

/** @param {Status} status */
const tenure = ({ lease_left, asking }) => (lease_left ? `lease ${seconds(lease_left, 1)}` : asking ? "asking" : "");

/** @param {Status} status */
const vote = ({ grantee, waiting }) => (grantee ? `backs ${grantee}` : waiting ? "no vote" : "free");
