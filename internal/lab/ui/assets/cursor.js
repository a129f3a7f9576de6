import { reducedMotion } from "#common/dom.js";

/** @import { Replay } from "#lab/replay.js" */
/** @typedef {Pick<Replay, "moments" | "length" | "doneBy" | "momentOf">} Pace when the steps of a run happen */

/** Seconds for one moment at normal speed, and for the glide to the next step. */
const beat = 1.3;
const glide = 0.25;

/** The place in a run that every view follows. */
export class Cursor {
  moment = 0;
  speed = 1;
  playing = false;
  /** @type {{ to: number, rate: number } | undefined} */
  #gliding;
  #request = 0;

  /**
   * @param {Pace} replay
   * @param {() => void} moved
   */
  constructor(replay, moved) {
    this.replay = replay;
    this.moved = moved;
  }

  get ended() {
    return this.moment >= this.replay.length;
  }

  /** Whether it is standing still. */
  get resting() {
    return !this.playing && !this.#gliding;
  }

  /**
   * Plays from where it is, unless the reader would rather that nothing moved unbidden.
   * @param {string | null} step at which to wait instead
   */
  begin(step) {
    if (step !== null) this.seek(this.replay.momentOf(Number(step)));
    else if (reducedMotion.matches || this.ended) this.pause();
    else this.play();
  }

  play() {
    this.#rest();
    if (this.ended) this.moment = 0;
    this.playing = true;
    this.#animate(performance.now());
    this.moved();
  }

  pause() {
    this.seek(this.moment);
  }

  toggle() {
    if (this.playing) this.pause();
    else this.play();
  }

  /** @param {number} moment */
  seek(moment) {
    this.#rest();
    this.moment = Math.min(Math.max(moment, 0), this.replay.length);
    this.moved();
  }

  /** @param {number} steps forwards, or backwards if negative */
  step(steps) {
    const to = this.replay.momentOf(this.replay.doneBy(this.#gliding?.to ?? this.moment) + steps);
    if (reducedMotion.matches || to === this.moment) return this.seek(to);
    this.#rest();
    this.#gliding = { to, rate: (to - this.moment) / glide };
    this.#animate(performance.now());
  }

  #rest() {
    cancelAnimationFrame(this.#request);
    this.playing = false;
    this.#gliding = undefined;
  }

  /** @param {number} last the time of the last frame */
  #animate(last) {
    this.#request = requestAnimationFrame((now) => {
      const { to, rate } = this.#gliding ?? { to: this.replay.length, rate: this.speed / beat };
      // A tab that was hidden goes on from where it was.
      const next = this.moment + rate * Math.min(Math.max(now - last, 0) / 1000, 0.25);
      if (rate > 0 ? next >= to : next <= to) return this.seek(to);
      this.moment = next;
      this.#animate(now);
      this.moved();
    });
  }
}
