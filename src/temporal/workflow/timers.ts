import { sleep } from '@temporalio/workflow';

const MAX_SLEEP = 365 * 86_400_000;

/** A run's timers. Only the earliest gets a timer in Temporal, so most timeouts add nothing to the history. */
export class RunTimers {
  readonly #dues = new Map<number, number>();
  readonly #alarms = new Set<number>();
  readonly #fire: (ordinal: number, due: number) => void;
  #soonest = Number.POSITIVE_INFINITY;

  constructor(fire: (ordinal: number, due: number) => void) {
    this.#fire = fire;
  }

  set(ordinal: number, due: number): void {
    this.#dues.set(ordinal, due);
    this.#soonest = Math.min(this.#soonest, due);
  }

  clear(ordinal: number): void {
    this.#dues.delete(ordinal);
  }

  fireUntil(time: number): void {
    if (this.#soonest > time) return;
    this.#soonest = Number.POSITIVE_INFINITY;
    for (const [ordinal, due] of [...this.#dues].sort(([, a], [, b]) => a - b)) {
      if (due > time) {
        this.#soonest = due;
        return;
      }
      this.#dues.delete(ordinal);
      this.#fire(ordinal, due);
    }
  }

  arm(): void {
    if (this.#dues.size === 0 || Math.min(...this.#alarms) <= this.#soonest) return;
    const alarm = Math.min(this.#soonest, Date.now() + MAX_SLEEP);
    this.#alarms.add(alarm);
    void sleep(Math.max(1, alarm - Date.now())).then(() => {
      this.#alarms.delete(alarm);
      this.fireUntil(Math.max(alarm, Date.now()));
      this.arm();
    });
  }
}
