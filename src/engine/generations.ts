import type { WriteRecord } from './write-ledger.ts';

interface GenerationEntry {
  generation: number;
  /** Only format 1 needs these: the arguments of the latest call, and its write unless that was undone. */
  input?: string;
  write?: WriteRecord;
}

/** Counts the different writes at each path inside a `retry`, so that each has an idempotency key of its own. */
export class WriteGenerations {
  readonly #entries = new Map<string, GenerationEntry>();

  /** The identity of a new write at this path. */
  next(path: string): string {
    const generation = (this.#entries.get(path)?.generation ?? -1) + 1;
    this.#entries.set(path, { generation });
    return identityOf(path, generation);
  }

  /**
   * A journal of format 1 knew a write by its path alone. Replaying one must make the same calls under the same keys,
   * so this may never change.
   */
  enterByPath(path: string, input: string, named: string[], make: (identity: string) => WriteRecord): WriteRecord {
    const entry = this.#entries.get(path) ?? { generation: 0, input };
    this.#entries.set(path, entry);
    const { write } = entry;
    const doubt = write?.outcome?.error;
    if (write && doubt && !named.includes(doubt.code)) return write;
    if (entry.input !== input) this.forget(path);
    else if (write && doubt) write.outcome = undefined;
    entry.input = input;
    entry.write ??= make(identityOf(path, entry.generation));
    return entry.write;
  }

  /** For format 1: the next call at this path is a new write. */
  forget(path: string): void {
    const entry = this.#entries.get(path);
    if (entry?.input === undefined) return;
    entry.generation++;
    entry.write = undefined;
  }
}

function identityOf(path: string, generation: number): string {
  return generation > 0 ? `${path}~${generation}` : path;
}
