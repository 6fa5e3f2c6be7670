// Decides when an evaluation may send its next request: within a provider's rate limit, and within `--max-cost`.
import { setTimeout as sleep } from 'node:timers/promises';
import { addCost } from '../engine/agent/spending.ts';

/** A case could not be run or scored, for a reason that says nothing about the definition's behaviour. */
export class CaseError extends Error {}

/** Lets callers wait until a count that they share has changed. */
class Waiters {
  #waiting: (() => void)[] = [];

  wait(): Promise<void> {
    return new Promise((wake) => this.#waiting.push(wake));
  }

  wakeAll(): void {
    for (const wake of this.#waiting.splice(0)) wake();
  }
}

/** Paces the requests to one model. After a rate limit all of them pause, and then fewer are sent at a time. */
export class ModelPace {
  /** How many requests have been answered. */
  answered = 0;
  #inFlight = 0;
  #limit = Number.POSITIVE_INFINITY;
  #pausedUntil = 0;
  readonly #waiters = new Waiters();

  async send<T>(request: () => Promise<T>): Promise<T> {
    for (;;) {
      const pause = this.#pausedUntil - performance.now();
      if (pause > 0) await sleep(Math.ceil(pause));
      else if (this.#inFlight + 1 > this.#limit) await this.#waiters.wait();
      else break;
    }
    this.#inFlight++;
    try {
      return await request();
    } finally {
      this.#inFlight--;
      // The caller first gets to report a rate limit, so that no waiting request slips past the pause.
      setImmediate(() => this.#waiters.wakeAll());
    }
  }

  /** The limit grows back slowly, as TCP's window does. */
  onAnswer(): void {
    this.answered++;
    this.#limit += 1 / this.#limit;
  }

  onRateLimit(delay: number): void {
    const now = performance.now();
    // Requests that were refused together count as one sign.
    if (now >= this.#pausedUntil) this.#limit = Math.max(1, Math.min(this.#limit, this.#inFlight + 1) / 2);
    this.#pausedUntil = Math.max(this.#pausedUntil, now + delay);
  }
}

/** Counts what is really paid. With a limit, a request is sent only if one as dear as the dearest so far would fit. */
export class CostLimit {
  spent = 0;
  #inFlight = 0;
  #dearest: number | undefined;
  readonly #waiters = new Waiters();

  constructor(readonly max: number | undefined) {}

  /** Throws `CaseError` if the limit leaves no room. */
  async spend<T>(request: () => Promise<T>, costOf: (result: T) => number | undefined): Promise<T> {
    while (!this.#hasRoom()) {
      if (this.#inFlight === 0) throw new CaseError(`--max-cost ${this.max} leaves no room for another request.`);
      await this.#waiters.wait();
    }
    this.#inFlight++;
    try {
      const result = await request();
      const cost = costOf(result);
      if (cost !== undefined) {
        this.spent = addCost(this.spent, cost);
        this.#dearest = Math.max(this.#dearest ?? 0, cost);
      }
      return result;
    } finally {
      this.#inFlight--;
      this.#waiters.wakeAll();
    }
  }

  #hasRoom(): boolean {
    if (this.max === undefined) return true;
    // Until one reply has shown what a request costs, only one is sent.
    if (this.#dearest === undefined) return this.#inFlight === 0 && this.max > 0;
    return addCost(this.spent, (this.#inFlight + 1) * this.#dearest) <= this.max;
  }
}
