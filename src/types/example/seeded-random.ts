// Makes the random choices for example values, repeatably.

/**
 * A repeatable source of random choices for example values. The first option is always the simplest one. `variety` is
 * the probability of choosing at random instead of taking the first.
 */
export class SeededRandom {
  #state: number;
  readonly variety: number;

  constructor(seed: number, variety: number) {
    this.#state = seed;
    this.variety = variety;
  }

  /** Returns a whole number from 0 up to, but not including, `count`. */
  below(count: number): number {
    return this.#next() < this.variety ? Math.floor(this.#next() * count) : 0;
  }

  pick<T>(options: readonly T[]): T | undefined {
    return options[this.below(options.length)];
  }

  /** Returns a generator with more variety, for another try after this one gave nothing valid. */
  moreVaried(): SeededRandom {
    return new SeededRandom(Math.floor(this.#next() * 2 ** 32), Math.min(1, this.variety + 0.15));
  }

  #next(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }
}
