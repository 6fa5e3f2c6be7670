// Keeps a retry, a fallback or an agent from repeating a write (a tool call with a side effect) that an earlier attempt
// already made. The later attempt gets the recorded outcome instead. "Format 1" is explained at `Machine.isFormat1`.
import { canonicalJson, type Json, type Value } from '../expr/value.ts';
import { addToGroup } from '../plan/collections.ts';
import type { Block } from '../plan/step.ts';
import type { BlockContext, StepContext, StepWork } from './context.ts';
import type { Outcome } from './outcome.ts';
import type { RunEvent, StepSite } from './run-event.ts';
import type { Coroutine } from './scheduler.ts';

/** A tool call with a side effect, and its outcome. All the attempts that make the same call share one record. */
export class WriteRecord {
  /** The step, the tool and the arguments. A later attempt finds the write by this key. */
  readonly key: string;
  /** The step that first made the call. */
  readonly site: StepSite;
  /** The string that the call's idempotency key is made from. */
  identity: string;
  /** The result, or a failure after which the call must not be made again. */
  outcome: Outcome | undefined = undefined;
  /** The keys of the approvals that policies asked for and got. They also cover a later attempt of the same call. */
  readonly approved: string[] = [];
  /**
   * For an idempotent call that may have had its effect: the event to emit unless a later attempt completes the call.
   */
  uncertainEvent: RunEvent | undefined = undefined;
  /** Some attempt of the call failed with an unknown effect. This stays true even if a repeat is cleanly refused. */
  mayHaveApplied = false;
  /** An undo or a rollback reversed the write, so the same call now counts as a new write. */
  isUndone = false;
  /** The blocks whose `finally` or rollback made a write after this one, and so may have reversed it. */
  cleanedUpBy: Set<Block> | undefined = undefined;
  /** The external events that `wait` steps received after this write, keyed by what each step waited for. */
  events: Map<string, Value[]> | undefined = undefined;
  /** If this record stands for a skill that has a rollback: the writes that the skill made. */
  skillWrites: WriteRecord[] | undefined = undefined;
  /** The record was made under format 1, whose rules may have missed an equal write of an earlier attempt. */
  isUnmatched = false;
  /** The ledger in which a later attempt can find this write. It is cleared when an attempt reuses the write. */
  reusableIn: WriteLedger | undefined = undefined;

  constructor(key: string, site: StepSite, identity: string) {
    this.key = key;
    this.site = site;
    this.identity = identity;
  }

  /** Whether it is unknown if the call had its effect. */
  get isUncertain(): boolean {
    return this.uncertainEvent !== undefined || this.outcome?.error !== undefined;
  }

  /** Whether the write had its effect, or may have had it, and has not been reversed. */
  get mayBeInEffect(): boolean {
    return !this.isUndone && (this.outcome !== undefined || this.mayHaveApplied);
  }
}

/**
 * Why a ledger is kept. After a failure, a `retry` runs the same steps again, while a `fallback` or an `agent` may
 * reach the same call through other steps. A `cleanup` (a `finally`, an undo or a rollback) never reuses a write.
 */
export type LedgerPurpose =
  { kind: 'retry'; errors: string[] } | { kind: 'fallback' | 'agent'; step: string } | { kind: 'cleanup' };

/**
 * The writes of work that may be attempted again. When an attempt fails, its writes become reusable. Each equal call in
 * the next attempt then uses up one of them and is not sent. Equal calls are therefore counted: if an attempt sends the
 * same email twice on purpose, two emails are sent in all, however often it is retried.
 */
export class WriteLedger {
  /** It is set inside a `retry`, where the step at one path can make more than one write. */
  readonly generations: WriteGenerations | undefined;
  readonly #outer: WriteLedger | undefined;
  /** The outer ledger, unless this one is for a cleanup. */
  readonly #parent: WriteLedger | undefined;
  readonly #errors: string[];
  /** If different steps may reach the same call, this one address is used in the keys of all the writes. */
  private readonly sharedAddress: string | undefined;
  /** The writes of earlier attempts, by key. The last of a list is reused first. */
  readonly #reusable = new Map<string, WriteRecord[]>();
  /** The writes that no later attempt in this ledger may reuse. */
  readonly #finished: WriteRecord[] = [];
  #current: WriteRecord[] = [];

  constructor(outer: WriteLedger | undefined, purpose: LedgerPurpose) {
    const { kind } = purpose;
    this.#outer = outer;
    this.#parent = kind === 'cleanup' ? undefined : outer;
    this.#errors = kind === 'retry' ? purpose.errors : [];
    this.generations = outer?.generations ?? (kind === 'retry' ? new WriteGenerations() : undefined);
    this.sharedAddress = this.#parent?.sharedAddress ?? ('step' in purpose ? purpose.step : undefined);
  }

  /** The writes of the current attempt. */
  get current(): readonly WriteRecord[] {
    return this.#current;
  }

  /** Returns the record for a call that is about to be made. If its `outcome` is set, the call must not be sent. */
  enter({ site, machine }: StepContext, tool: string, input: Json): WriteRecord {
    const text = canonicalJson(input);
    const key = `${this.sharedAddress ?? site.address}\n${tool}\n${text}`;
    const make = (identity: string): WriteRecord => new WriteRecord(key, site, identity);
    const write = machine.isFormat1
      ? (this.generations?.enterByPath(site.path, text, this.#enclosingErrorCodes(), make) ?? make(site.path))
      : (this.take(key, []) ?? make(this.generations?.next(site.path) ?? site.path));
    // Format 1 could give a call the uncertain outcome of a different call at the same path. That write stays reusable
    // by the call that it belongs to.
    if (write.key !== key) return write;
    write.isUnmatched ||= machine.isFormat1;
    return this.#add(write);
  }

  /**
   * For a call that was recorded under format 1 and is about to be sent after the upgrade: takes over the state of an
   * equal earlier write that may be in effect, and returns whether there was one.
   */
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

  /** Returns the record for one execution of a skill that has a rollback. */
  enterSkill(site: StepSite, input: Value): WriteRecord {
    const key = `${this.sharedAddress ?? site.address}\nskill ${site.definition.name}\n${canonicalJson(input)}`;
    return this.#add(this.take(key, []) ?? new WriteRecord(key, site, site.path));
  }

  /** Called when an attempt has failed, so that the next attempt can reuse its writes. */
  allowReuse(): void {
    const keys = new Set<string>();
    for (const write of this.#current.reverse()) {
      write.reusableIn = this;
      addToGroup(this.#reusable, write.key, write);
      keys.add(write.key);
    }
    // Among equal calls, those that may be in effect are reused first, because the next attempt may make fewer calls.
    for (const key of keys) this.#reusable.get(key)?.sort((a, b) => Number(a.mayBeInEffect) - Number(b.mayBeInEffect));
    this.#current = [];
  }

  /**
   * Called when one of an agent's calls has succeeded. If the model asks for the same call again, it wants a second
   * one, so only the uncertain writes stay reusable.
   */
  finishAgentCall(): void {
    for (const write of this.#current.splice(0)) (write.isUncertain ? this.#current : this.#finished).push(write);
    this.allowReuse();
  }

  /** Passes the writes to the enclosing ledger. If there is none, nothing can repeat them, and they are returned. */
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

  /**
   * Finds a reusable write, here or in an enclosing ledger. `retryCodes` holds the `errors` of the inner retries. An
   * uncertain write is sent again if its error has one of those codes, since the author asked for that.
   */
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
): Coroutine<Value> {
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

/** Marks the writes as reversed. An equal call will be sent again, with a new idempotency key. */
export function markUndone({ ledger }: BlockContext, writes: WriteRecord[]): void {
  for (const write of writes) {
    write.isUndone = true;
    ledger?.generations?.forget(write.site.path);
  }
}

interface GenerationEntry {
  generation: number;
  /** Only format 1 uses these: the arguments of the latest call, and its write unless that was undone. */
  input?: string;
  write?: WriteRecord;
}

/**
 * Counts the distinct writes at each path inside a `retry`, so that each gets its own idempotency key. The identities
 * of the writes at `pay` are `pay`, `pay~1`, `pay~2` and so on.
 */
export class WriteGenerations {
  readonly #entries = new Map<string, GenerationEntry>();

  /** The identity of a new write at this path. */
  next(path: string): string {
    const generation = (this.#entries.get(path)?.generation ?? -1) + 1;
    this.#entries.set(path, { generation });
    return identityOf(path, generation);
  }

  /**
   * Finds a write by its path alone, as format 1 did. A replay of such a journal must make the same calls with the same
   * keys, so this logic must never change.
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
