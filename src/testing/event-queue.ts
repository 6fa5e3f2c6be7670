export interface ScheduledEvent<T> {
  due: number;
  event: T;
}

/**
 * The pending events of a virtual clock. They are taken earliest first, and in insertion order when they are due
 * together.
 */
export class EventQueue<T> {
  readonly #entries: ScheduledEvent<T>[] = [];
  #takenCount = 0;

  /** Schedules an event. One that is due at infinity is dropped. */
  add(due: number, event: T): void {
    if (due === Number.POSITIVE_INFINITY) return;
    let [low, high] = [this.#takenCount, this.#entries.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((this.#entries[middle] as ScheduledEvent<T>).due <= due) low = middle + 1;
      else high = middle;
    }
    this.#entries.splice(low, 0, { due, event });
  }

  /** When the next event is due, which is at infinity if there is none. */
  get nextDue(): number {
    return this.#entries[this.#takenCount]?.due ?? Number.POSITIVE_INFINITY;
  }

  take(): ScheduledEvent<T> | undefined {
    if (this.#takenCount * 2 > this.#entries.length) {
      this.#entries.splice(0, this.#takenCount);
      this.#takenCount = 0;
    }
    return this.#takenCount < this.#entries.length ? this.#entries[this.#takenCount++] : undefined;
  }
}
