const SPIN_MS = 0.3;
const MAX_SKIPS = 64;

/**
 * Keeps a thread's event loop running for 0.3 ms when a message is likely to arrive, because waking a sleeping thread
 * takes longer than a small handler does. Other events are handled meanwhile. Each time that no message arrives, it
 * skips twice as many of the following waits, up to 64, so that slow handlers waste little processor time.
 */
export class SpinWait {
  #until = 0;
  #isSpinning = false;
  #waitsToSkip = 0;
  #waitsSkipped = 0;

  /** Call this after sending a message that will be answered. */
  start(): void {
    if (this.#waitsSkipped++ < this.#waitsToSkip) return;
    this.#waitsSkipped = 0;
    this.#until = performance.now() + SPIN_MS;
    if (!this.#isSpinning) setImmediate(this.#spin);
    this.#isSpinning = true;
  }

  /** Call this when a message arrives. */
  stop(): void {
    if (this.#until > 0) this.#waitsToSkip = 0;
    this.#until = 0;
  }

  readonly #spin = (): void => {
    this.#isSpinning = performance.now() < this.#until;
    if (this.#isSpinning) setImmediate(this.#spin);
    else if (this.#until > 0) {
      this.#until = 0;
      this.#waitsToSkip = Math.min(2 * this.#waitsToSkip + 1, MAX_SKIPS);
    }
  };
}
