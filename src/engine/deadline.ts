import type { RequestOf } from './host.ts';
import type { Machine } from './machine.ts';
import type { StepSite } from './run-event.ts';

/** The timer behind a step's `timeout`. It is paused while a step inside waits for a person. */
export class Deadline {
  hasExpired = false;
  readonly #machine: Machine;
  readonly #expire: () => void;
  #timer: RequestOf<'timer'>;
  #pauses = 0;
  #remaining = 0;
  #setAt: number;

  constructor(machine: Machine, timer: RequestOf<'timer'>, expire: () => void) {
    this.#machine = machine;
    this.#timer = timer;
    this.#expire = expire;
    this.#setAt = machine.now;
    this.#set();
  }

  get site(): StepSite {
    return this.#timer.site;
  }

  /** The time at which the deadline expires, unless it is paused before then. */
  get due(): number {
    return this.#timer.due;
  }

  /** Stops the timer as of the time `since`. Pauses nest: the timer restarts when each of them has been resumed. */
  pause(since: number): void {
    if (this.#pauses++ > 0) return;
    this.#remaining = this.#timer.due - Math.max(since, this.#setAt);
    this.clear();
  }

  resume(): void {
    if (--this.#pauses > 0 || this.hasExpired) return;
    this.#setAt = this.#machine.now;
    this.#timer = { ...this.#timer, due: this.#setAt + this.#remaining };
    this.#set();
  }

  clear(): void {
    this.#machine.withdraw(this.#timer);
  }

  #set(): void {
    this.#machine.open(this.#timer, () => {
      this.hasExpired = true;
      this.#expire();
    });
  }
}
