/** Seeded choices. The first of any options is the plainest, and `wildness` is the chance of looking past it. */
export class SeededRandom {
  #state: number;
  readonly wildness: number;

  constructor(seed: number, wildness: number) {
    this.#state = seed;
    this.wildness = wildness;
  }

  /** A whole number from 0 up to, but not including, `count`. */
  below(count: number): number {
    return this.#next() < this.wildness ? Math.floor(this.#next() * count) : 0;
  }

  pick<T>(options: readonly T[]): T | undefined {
    return options[this.below(options.length)];
  }

  /** Dice for another try, where these gave nothing that fits. */
  wilder(): SeededRandom {
    return new SeededRandom(Math.floor(this.#next() * 2 ** 32), Math.min(1, this.wildness + 0.15));
  }

  #next(): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    let bits = Math.imul(this.#state ^ (this.#state >>> 16), 0x21f0aaad);
    bits = Math.imul(bits ^ (bits >>> 15), 0x735a2d97);
    return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
  }
}
