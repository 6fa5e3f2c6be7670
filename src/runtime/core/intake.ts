import { Refusal } from './refusal.ts';

/** The requests that a runtime is serving. What they need stays open for each one that has begun. */
export class RequestTracker {
  readonly #pending = new Set<Promise<unknown>>();
  #isClosed = false;

  async serve<T>(request: () => Promise<T>): Promise<T> {
    if (this.#isClosed) throw new Refusal('conflict', 'The runtime is closed.');
    const pending = request();
    this.#pending.add(pending);
    try {
      return await pending;
    } finally {
      this.#pending.delete(pending);
    }
  }

  /** Refuses further requests, and resolves when the others are done. */
  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#pending);
  }
}
