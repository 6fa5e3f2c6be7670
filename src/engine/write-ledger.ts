import { canonicalJson, type Json, type Value } from '../expr/value.ts';
import { addToGroup } from '../plan/collections.ts';
import type { Block } from '../plan/step.ts';
import type { BlockContext, StepContext, StepWork } from './context.ts';
import type { Outcome } from './outcome.ts';
import type { RunEvent, StepSite } from './run-event.ts';
import type { Task } from './scheduler.ts';

/** A call with an effect, and what became of it. Every attempt that makes the same call shares it. */
export class WriteRecord {
  /** The step and the arguments. A later attempt knows the write by these. */
  readonly key: string;
  /** Where it was first made. */
  readonly site: StepSite;
  /** What its idempotency key is made from. */
  identity: string;
  /** The result, or a failure after which the call must not be made again. */
  outcome: Outcome | undefined = undefined;
  /** The approvals that policies asked for. They cover a later attempt of the same call. */
  readonly approved: string[] = [];
  /** For an idempotent call that may have had its effect: the note to give unless a later attempt finishes the call. */
  uncertainEvent: RunEvent | undefined = undefined;
  /** A call of it failed in an uncertain way. That stays true if a repeat is then refused. */
  mayHaveApplied = false;
  /** An undo or a rollback took it back, so the same call is a new write. */
  isUndone = false;
  /** The blocks whose `finally` or rollback wrote after it, and so may have taken it back. */
  cleanedUpBy: Set<Block> | undefined = undefined;
  /** The events that came in answer to it, by wait. */
  events: Map<string, Value[]> | undefined = undefined;
  /** In the entry for a skill with a rollback: the writes that the skill made. */
  skillWrites: WriteRecord[] | undefined = undefined;
  /** It was entered under format 1, which may have missed an equal write of an earlier attempt. */
  isUnmatched = false;
  /** The ledger that offers it to a later attempt, until one takes it. */
  reusableIn: WriteLedger | undefined = undefined;

  constructor(key: string, site: StepSite, identity: string) {
    this.key = key;
    this.site = site;
    this.identity = identity;
  }

  get isUncertain(): boolean {
    return this.uncertainEvent !== undefined || this.outcome?.error !== undefined;
  }

  get mayBeInEffect(): boolean {
    return !this.isUndone && (this.outcome !== undefined || this.mayHaveApplied);
  }
}

/**
 * What a ledger is kept for. After a failure, a `retry` makes the same steps again, and a `fallback` or an `agent` may
 * reach the same call by other steps. A `cleanup` is a `finally`, an undo or a rollback, which always runs anew.
 */
export type LedgerPurpose =
  { kind: 'retry'; errors: string[] } | { kind: 'fallback' | 'agent'; step: string } | { kind: 'cleanup' };

/**
 * The writes of work that may be tried again. When an attempt fails, the ledger offers its writes to the next one,
 * where each equal call takes one of them and is not made. Equal calls are thus counted: two deliberate ones stay two.
 */
export class WriteLedger {
  /** Present inside a `retry`, where one path can make more than one write. */
  readonly generations: WriteGenerations | undefined;
  readonly #outer: WriteLedger | undefined;
  /** The outer ledger, unless this one is for a cleanup. */
  readonly #parent: WriteLedger | undefined;
  readonly #errors: string[];
  /** The step that counts as making every write here, if calls may be reached by different steps. */
  private readonly owner: string | undefined;
  /** By key. The last is taken first. */
  readonly #reusable = new Map<string, WriteRecord[]>();
  /** Those that no later attempt here may take. */
  readonly #finished: WriteRecord[] = [];
  #current: WriteRecord[] = [];

  constructor(outer: WriteLedger | undefined, purpose: LedgerPurpose) {
    const { kind } = purpose;
    this.#outer = outer;
    this.#parent = kind === 'cleanup' ? undefined : outer;
    this.#errors = kind === 'retry' ? purpose.errors : [];
    this.generations = outer?.generations ?? (kind === 'retry' ? new WriteGenerations() : undefined);
    this.owner = this.#parent?.owner ?? ('step' in purpose ? purpose.step : undefined);
  }

  /** The writes of the attempt that is under way. */
  get current(): readonly WriteRecord[] {
    return this.#current;
  }

  /** The entry for a call that is about to be made. Its `outcome` is set if an earlier attempt settles the matter. */
  enter({ site, machine }: StepContext, tool: string, input: Json): WriteRecord {
    const text = canonicalJson(input);
    const key = `${this.owner ?? site.address}\n${tool}\n${text}`;
    const make = (identity: string): WriteRecord => new WriteRecord(key, site, identity);
    const write = machine.isFormat1
      ? (this.generations?.enterByPath(site.path, text, this.#enclosingErrorCodes(), make) ?? make(site.path))
      : (this.take(key, []) ?? make(this.generations?.next(site.path) ?? site.path));
    // Format 1 could give a call the doubt of another at its path. That write stays on offer for its own call.
    if (write.key !== key) return write;
    write.isUnmatched ||= machine.isFormat1;
    return this.#add(write);
  }

  /** A call entered under format 1 is about to be made. It takes the place of an equal earlier write, and says if it did. */
  matchEarlierWrite(write: WriteRecord): boolean {
    write.isUnmatched = false;
    const earlier = write.mayBeInEffect ? undefined : this.take(write.key, []);
    if (earlier) this.#add(earlier);
    if (!earlier?.mayBeInEffect) return false;
    const { identity, outcome, uncertainEvent, mayHaveApplied, cleanedUpBy, events } = earlier;
    Object.assign(write, { identity, outcome, uncertainEvent, mayHaveApplied, cleanedUpBy, events });
    Object.assign(earlier, { isUndone: true, uncertainEvent: undefined });
    return true;
  }

  /** The entry for one execution of a skill that has a rollback. */
  enterSkill(site: StepSite, input: Value): WriteRecord {
    const key = `${this.owner ?? site.address}\nskill ${site.definition.name}\n${canonicalJson(input)}`;
    return this.#add(this.take(key, []) ?? new WriteRecord(key, site, site.path));
  }

  /** The attempt failed, so the next one may take its writes. */
  allowReuse(): void {
    const keys = new Set<string>();
    for (const write of this.#current.reverse()) {
      write.reusableIn = this;
      addToGroup(this.#reusable, write.key, write);
      keys.add(write.key);
    }
    // Of equal calls, those that may stand are taken first, since the next attempt may make fewer.
    for (const key of keys) this.#reusable.get(key)?.sort((a, b) => Number(a.mayBeInEffect) - Number(b.mayBeInEffect));
    this.#current = [];
  }

  /** One of an agent's calls succeeded. If the model asks for it again, it wants a second one, unless it is in doubt. */
  finishAgentCall(): void {
    for (const write of this.#current.splice(0)) (write.isUncertain ? this.#current : this.#finished).push(write);
    this.allowReuse();
  }

  /** Hands the writes to the ledger around. Without one, nothing can repeat them, and they are given back. */
  close(): WriteRecord[] {
    const writes = this.#finished.concat(this.#current);
    for (const reusable of this.#reusable.values()) {
      for (const write of reusable) if (write.reusableIn === this) writes.push(write);
    }
    if (!this.#parent) return writes;
    for (const write of writes) this.#parent.#add(write);
    return [];
  }

  #add(write: WriteRecord): WriteRecord {
    write.reusableIn = undefined;
    this.#current.push(write);
    return write;
  }

  /** `named` has the codes that the retries further in name. A write in doubt is made again for those. */
  private take(key: string, retryCodes: string[]): WriteRecord | undefined {
    const codes = this.#errors.length > 0 ? [...retryCodes, ...this.#errors] : retryCodes;
    const reusable = this.#reusable.get(key);
    for (let write = reusable?.pop(); write; write = reusable?.pop()) {
      if (write.reusableIn !== this) continue;
      if (write.isUndone) {
        this.#finished.push(write);
        continue;
      }
      const uncertainError = write.outcome?.error;
      if (uncertainError && codes.includes(uncertainError.code)) write.outcome = undefined;
      return write;
    }
    return this.#parent?.take(key, codes);
  }

  #enclosingErrorCodes(): string[] {
    return this.#outer ? [...this.#outer.#enclosingErrorCodes(), ...this.#errors] : this.#errors;
  }
}

/** Runs work with a ledger of its own. */
export function* withLedger<C extends BlockContext>(
  context: C,
  purpose: LedgerPurpose,
  work: StepWork<C & { ledger: WriteLedger }>,
): Task<Value> {
  const ledger = new WriteLedger(context.ledger, purpose);
  try {
    return yield* work({ ...context, ledger });
  } finally {
    for (const write of ledger.close()) {
      if (write.uncertainEvent) context.machine.host.emit(write.uncertainEvent);
      write.uncertainEvent = undefined;
    }
  }
}

/** The writes no longer stand: an equal call is made, under a new key. */
export function markUndone({ ledger }: BlockContext, writes: WriteRecord[]): void {
  for (const write of writes) {
    write.isUndone = true;
    ledger?.generations?.forget(write.site.path);
  }
}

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
  enterByPath(path: string, input: string, retryCodes: string[], make: (identity: string) => WriteRecord): WriteRecord {
    const entry = this.#entries.get(path) ?? { generation: 0, input };
    this.#entries.set(path, entry);
    const { write } = entry;
    const uncertainError = write?.outcome?.error;
    if (write && uncertainError && !retryCodes.includes(uncertainError.code)) return write;
    if (entry.input !== input) this.forget(path);
    else if (write && uncertainError) write.outcome = undefined;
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
