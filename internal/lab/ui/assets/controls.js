import { fill, html, say, set } from "#common/dom.js";
import { icon, iconButton } from "#common/icons.js";
import { number } from "#common/words.js";

/** @import { Cursor } from "#lab/cursor.js" */

const speeds = [0.25, 0.5, 1, 2, 4, 16, 64];

/** The buttons, the scrubber and the keys that move a cursor. */
export class Controls {
  #count = html("span", { id: "step", class: "soft" });
  #playing = false;

  /** @param {Cursor} cursor */
  constructor(cursor) {
    const { replay } = cursor;
    this.cursor = cursor;
    this.toggle = set(
      iconButton("play", "Play (Space)", () => cursor.toggle()),
      { id: "play" },
    );
    this.scrubber = html("input", { type: "range", id: "scrubber", max: replay.moments.length, "aria-label": "Step" });
    this.scrubber.addEventListener("input", () => cursor.seek(replay.momentOf(this.scrubber.valueAsNumber)));
    const options = speeds.map((speed) =>
      html("option", { value: speed, selected: speed === cursor.speed }, `${speed}×`),
    );
    this.speed = html("select", { id: "speed", "aria-label": "Speed", title: "Speed (− and +)" }, ...options);
    this.speed.addEventListener("change", () => this.#changeSpeed(0));
    this.element = html(
      "div",
      { class: "controls" },
      iconButton("start", "To the start (Home)", () => cursor.seek(0)),
      iconButton("back", "Step back (←)", () => cursor.step(-1)),
      this.toggle,
      iconButton("forward", "Step forward (→)", () => cursor.step(1)),
      iconButton("end", "To the end (End)", () => cursor.seek(Infinity)),
      this.scrubber,
      this.#count,
      this.speed,
    );
  }

  /** @param {number} done */
  show(done) {
    const { playing, replay } = this.cursor;
    this.scrubber.valueAsNumber = done;
    say(this.#count, `${number(done)} / ${number(replay.moments.length)}`);
    if (playing === this.#playing) return;
    this.#playing = playing;
    const label = playing ? "Pause (Space)" : "Play (Space)";
    fill(set(this.toggle, { title: label, "aria-label": label }), icon(playing ? "pause" : "play"));
  }

  /**
   * @param {string} key
   * @param {boolean} shifted
   */
  press(key, shifted) {
    const { cursor } = this;
    const stride = shifted ? 10 : 1;
    const action = {
      " ": () => cursor.toggle(),
      ArrowLeft: () => cursor.step(-stride),
      ArrowRight: () => cursor.step(stride),
      Home: () => cursor.seek(0),
      End: () => cursor.seek(Infinity),
      "-": () => this.#changeSpeed(-1),
      "+": () => this.#changeSpeed(1),
      "=": () => this.#changeSpeed(1),
    }[key];
    action?.();
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.speed.value = String(speed);
    this.cursor.speed = speed;
  }

  /** @param {number} notches */
  #changeSpeed(notches) {
    this.setSpeed(speeds[this.speed.selectedIndex + notches] ?? this.cursor.speed);
  }
}
