/** Divides the time of a run, or of an attempt with all inside it, by what is going on. */
export class TimeSplit {
  readonly spent = { working: 0, people: 0, other: 0 };
  /** How many calls to tools and models, and how many waits for a person, are open. */
  readonly #open = { working: 0, people: 0 };
  #at: number;

  constructor(start: number) {
    this.#at = start;
  }

  /** Work in one branch counts as work, whatever another branch waits for. */
  advance(now: number): void {
    const { working, people } = this.#open;
    this.spent[working > 0 ? 'working' : people > 0 ? 'people' : 'other'] += now - this.#at;
    this.#at = now;
  }

  change(now: number, what: 'working' | 'people', by: number): void {
    this.advance(now);
    this.#open[what] += by;
  }
}
