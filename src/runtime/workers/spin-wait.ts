const PATIENCE_MS = 0.3;
/** The most chances that it lets pass after waiting in vain. */
const LONGEST_REST = 64;

/**
 * Keeps a thread's event loop turning for a moment when a message is likely, since waking a thread takes longer than
 * a small handler does. Other work goes on meanwhile. Where messages come later than that, it is tried ever more rarely.
 */
export class SpinWait {
  #until = 0;
  #isTurning = false;
  #rest = 0;
  #passed = 0;

  start(): void {
    if (this.#passed++ < this.#rest) return;
    this.#passed = 0;
    this.#until = performance.now() + PATIENCE_MS;
    if (!this.#isTurning) setImmediate(this.#turn);
    this.#isTurning = true;
  }

  stop(): void {
    if (this.#until > 0) this.#rest = 0;
    this.#until = 0;
  }

  readonly #turn = (): void => {
    this.#isTurning = performance.now() < this.#until;
    if (this.#isTurning) setImmediate(this.#turn);
    else if (this.#until > 0) {
      this.#until = 0;
      this.#rest = Math.min(2 * this.#rest + 1, LONGEST_REST);
    }
  };
}
