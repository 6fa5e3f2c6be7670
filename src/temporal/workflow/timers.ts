import { sleep } from '@temporalio/workflow';

const MAX_SLEEP = 365 * 86_400_000;

/** A run's timers. Only the earliest gets a timer in Temporal, so most timeouts add nothing to the history. */
export class RunTimers {
  readonly #dueTimes = new Map<number, number>();
  readonly #temporalTimers = new Set<number>();
  readonly #fire: (ordinal: number, due: number) => void;
  #soonest = Number.POSITIVE_INFINITY;

  constructor(fire: (ordinal: number, due: number) => void) {
    this.#fire = fire;
  }

  set(ordinal: number, due: number): void {
    this.#dueTimes.set(ordinal, due);
    this.#soonest = Math.min(this.#soonest, due);
  }

  clear(ordinal: number): void {
    this.#dueTimes.delete(ordinal);
  }

  fireUntil(time: number): void {
    if (this.#soonest > time) return;
    this.#soonest = Number.POSITIVE_INFINITY;
    for (const [ordinal, due] of [...this.#dueTimes].sort(([, a], [, b]) => a - b)) {
      if (due > time) {
        this.#soonest = due;
        return;
      }
      this.#dueTimes.delete(ordinal);
      this.#fire(ordinal, due);
    }
  }

  /** Starts a timer in Temporal for the earliest due time, unless one that fires no later is already running. */
  arm(): void {
    if (this.#dueTimes.size === 0 || Math.min(...this.#temporalTimers) <= this.#soonest) return;
    const wakeAt = Math.min(this.#soonest, Date.now() + MAX_SLEEP);
    this.#temporalTimers.add(wakeAt);
    void sleep(Math.max(1, wakeAt - Date.now())).then(() => {
      this.#temporalTimers.delete(wakeAt);
      this.fireUntil(Math.max(wakeAt, Date.now()));
      this.arm();
    });
  }
}
