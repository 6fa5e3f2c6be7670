import type { Outcome } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import { UserError } from '../../model/user-error.ts';
import type { Release } from '../releases/release.ts';
import type { RunHead } from '../store/runs.ts';
import type { Store } from '../store/store.ts';
import { CANCELLATION } from '../store/waits.ts';
import { hasUnsentEffect, hasWork } from './dispatch.ts';
import { type FormatMark, type Input, LiveRun, type Reaction } from './live-run.ts';
import { record, storeTimers } from './record.ts';

/** A run whose journal is this long is worth keeping in memory for a moment, in case its wait is a short one. */
const COSTLY_REPLAY = 64;

/**
 * One transaction, shared by every run that has news. The interpreter runs inside it, so that no other process can
 * answer a wait between our look at it and our withdrawing it.
 */
export class Turn {
  readonly now = Date.now();
  /** The runs that it concerns. */
  readonly runs: Set<LiveRun>;
  /** Runs taken up in it, to be replayed after it. */
  readonly claimed = new Set<number>();
  /** Runs that leave memory after it, each with its error if it cannot go on. */
  readonly leaving = new Map<LiveRun, Error | undefined>();
  mustSync = false;
  readonly #store: Store;
  #mayClaim: boolean | undefined;

  constructor(store: Store, runs: Set<LiveRun>) {
    this.#store = store;
    this.runs = runs;
  }

  start(head: RunHead, release: Release, input: Json): number {
    const run = new LiveRun(this.#store.runs.add(head), head, release, input);
    this.runs.add(run);
    this.#feed(run, { to: undefined, outcome: { value: input }, due: 0 });
    return run.seq;
  }

  claim(seq: number): void {
    this.#mayClaim ??= this.#store.servers.mayTakeUp();
    if (this.#mayClaim && this.#store.runs.claim(seq)) this.claimed.add(seq);
  }

  advance(run: LiveRun): void {
    for (const input of run.inputs.splice(0).sort((a, b) => a.due - b.due)) {
      if (run.execution.ending || this.leaving.has(run)) return;
      if (!input.to || run.isOpen(input.to)) this.#feed(run, input);
    }
  }

  /** Decides whether the run has ended, is at work or waits. */
  conclude(run: LiveRun): void {
    if (this.leaving.has(run)) return;
    const { runs, waits } = this.#store;
    const { ending, now } = run.execution;
    if (ending) {
      runs.end(run.seq, ending, now);
      waits.remove({ run: run.seq, ordinal: CANCELLATION });
      this.leaving.set(run, undefined);
      this.mustSync = true;
    } else if (waits.woken.has(run.seq) || hasWork(run, this.now)) {
      if (run.phase !== 'working') runs.mark(run.seq, 'running', 'owned');
      run.phase = 'working';
      this.mustSync ||= hasUnsentEffect(run);
    } else this.#rest(run);
  }

  #rest(run: LiveRun): void {
    storeTimers(this.#store, run);
    const isQueued = this.#store.locks.isAdvancing(run.seq);
    const stays = isQueued || (run.phase === 'working' && run.position >= COSTLY_REPLAY);
    run.phase = isQueued ? 'queued' : 'lingering';
    this.#store.runs.mark(run.seq, 'waiting', stays ? 'owned' : 'free');
    if (!stays) this.leaving.set(run, undefined);
    this.mustSync ||= !isQueued;
  }

  #feed(run: LiveRun, input: Input): void {
    const outcome: Outcome & FormatMark = run.execution.isFormat1 ? { ...input.outcome, format: 2 } : input.outcome;
    let reaction: Reaction;
    try {
      reaction = run.feed(input.to?.request.key ?? null, outcome, Date.now());
    } catch (cause) {
      // The other runs of this turn are not to blame. This one stays as its journal has it.
      const error = new UserError(`Run ${run.facts.id} cannot go on: ${(cause as Error).message}`);
      this.leaving.set(run, Object.assign(error, { cause }));
      this.#store.runs.mark(run.seq, 'running', 'free');
      return;
    }
    record(this.#store, run, { ...input, outcome }, reaction);
  }
}
