import { CLEAN, computedFrom, isUnchanged, joinTaints, type Taint } from './taint.ts';

/** A value that still grows after so many rounds counts as one piece, which ends its growth. */
const MAX_GROWING_PASSES = 6;

interface StoredTaint {
  taint: Taint;
  growth: number;
  /** The last pass that read it. */
  readIn: number;
  grewIn: number;
}

/** Values that a loop may feed back. Work that has no loop is done once. */
export class FixpointStore {
  readonly #cells = new Map<unknown, StoredTaint>();
  #pass = 0;
  #isStale = false;

  read(key: unknown): Taint {
    const cell = this.#cell(key);
    cell.readIn = this.#pass;
    return cell.taint;
  }

  add(key: unknown, taint: Taint): void {
    const cell = this.#cell(key);
    const joined = cell.growth < MAX_GROWING_PASSES ? joinTaints(cell.taint, taint) : computedFrom(cell.taint, taint);
    if (isUnchanged(cell.taint, joined)) return;
    cell.taint = joined;
    if (cell.grewIn !== this.#pass) cell.growth++;
    cell.grewIn = this.#pass;
    this.#isStale ||= cell.readIn === this.#pass;
  }

  /** Repeats the work until nothing that it read has grown since. */
  settle<T>(work: () => T): T {
    for (;;) {
      this.#pass++;
      this.#isStale = false;
      const result = work();
      if (!this.#isStale) return result;
    }
  }

  #cell(key: unknown): StoredTaint {
    const cell = this.#cells.get(key) ?? { taint: CLEAN, growth: 0, readIn: 0, grewIn: 0 };
    this.#cells.set(key, cell);
    return cell;
  }
}
