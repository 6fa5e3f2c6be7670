import type { Outcome } from '../../../engine/outcome.ts';
import type { Json } from '../../../expr/value.ts';
import { UserError } from '../../../plan/user-error.ts';
import type { Release } from '../../core/releases/release.ts';
import { type FormatMark, type InputEffects, TIME_SLICE } from '../../core/run-instance.ts';
import type { RunHead } from '../../core/run-record.ts';
import { MAX_CRASHES } from '../store/crashes.ts';
import type { Store } from '../store/store.ts';
import { CANCELLATION } from '../store/waits.ts';
import { answerStoppedCalls } from './call-queue.ts';
import { hasUnsentEffect } from './dispatch.ts';
import { type LiveRequest, LiveRun, type PendingInput } from './live-run.ts';
import { recordInput, storeTimers } from './record.ts';

/** A run whose journal is this long is worth keeping in memory for a moment, in case its wait is a short one. */
const LONG_JOURNAL = 64;

/**
 * One transaction, shared by every run that has news. The interpreter runs inside it, so that no other process can
 * answer a wait between our look at it and our withdrawing it.
 */
export class CommitBatch {
  readonly now = Date.now();
  /** The runs that it concerns. */
  readonly runs: Set<LiveRun>;
  /** Runs taken up in it, to be replayed after it. Each says whether its last owner died. */
  readonly claimed = new Map<number, boolean>();
  /** Runs that leave memory after it, each with its error if it cannot go on. */
  readonly leaving = new Map<LiveRun, Error | undefined>();
  /** Runs that there was no time for. They come first in the next turn. */
  readonly passedOver = new Set<LiveRun>();
  mustSync = false;
  readonly #store: Store;
  readonly #isCrowded: boolean;
  #mayClaim: boolean | undefined;

  /** `isCrowded`: the process has so many runs in memory that those which only wait for a lock should leave. */
  constructor(store: Store, runs: Set<LiveRun>, isCrowded: boolean) {
    this.#isCrowded = isCrowded;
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
    const { servers, runs, crashes, waits } = this.#store;
    this.#mayClaim ??= servers.mayTakeUp();
    const taken = this.#mayClaim && runs.claim(seq);
    if (!taken) return;
    const ownerDied = taken.owner !== null;
    if (ownerDied) crashes.count(seq);
    const isCancelled = waits.get({ run: seq, ordinal: CANCELLATION }) !== undefined;
    if (isCancelled && runs.get(seq).crashes >= MAX_CRASHES) this.endUnreplayed(seq, 'kept ending its process');
    else this.claimed.set(seq, ownerDied);
  }

  /** Advances the runs for a slice of time. Those that have paused in a long computation get a slice after the others. */
  advanceAll(): void {
    const hasPaused = ({ to }: PendingInput): boolean => to?.request.kind === 'timer' && to.request.purpose === 'pause';
    const paused: LiveRun[] = [];
    let until = performance.now() + TIME_SLICE;
    for (const run of this.runs) {
      // A cancellation, and all that happened while a run had no owner, must take effect before any call begins.
      if (run.position === run.replayed || run.inputs.some(({ to }) => !to)) this.advance(run);
      else if (run.inputs.some(hasPaused)) paused.push(run);
      else this.advance(run, until);
    }
    if (paused.length > 0) until = performance.now() + TIME_SLICE;
    for (const run of paused) this.advance(run, until);
  }

  /** Gives the run its inputs. Those that it has not had at `until`, by `performance.now`, are left to a later turn. */
  advance(run: LiveRun, until = Number.POSITIVE_INFINITY): void {
    answerStoppedCalls(run);
    while (run.inputs.length > 0) {
      const inputs = run.inputs.splice(0).sort((a, b) => a.due - b.due);
      for (const [place, input] of inputs.entries()) {
        if (run.execution.ending || this.leaving.has(run)) return;
        if (performance.now() >= until) {
          run.inputs = inputs.slice(place).concat(run.inputs);
          if (place === 0) this.passedOver.add(run);
          return;
        }
        if (!input.to || run.isOpen(input.to)) this.#feed(run, input);
        answerStoppedCalls(run);
      }
    }
  }

  /** Decides whether the run has ended, is at work or waits. */
  conclude(run: LiveRun): void {
    if (this.leaving.has(run)) return;
    const { runs, waits } = this.#store;
    const { ending } = run;
    const { now } = run.execution;
    if (run.isSuspect && run.position > run.replayed) {
      run.isSuspect = false;
      this.#store.crashes.clear(run.seq);
    }
    if (ending) {
      runs.end(run.seq, ending, now);
      waits.removeCancellations(run.seq);
      this.leaving.set(run, undefined);
      this.mustSync = true;
    } else if (waits.woken.has(run.seq) || run.hasWork(this.now)) {
      if (run.phase !== 'working') runs.mark(run.seq, 'running', 'owned');
      run.phase = 'working';
      this.mustSync ||= hasUnsentEffect(run);
    } else this.#rest(run);
  }

  #rest(run: LiveRun): void {
    storeTimers(this.#store, run);
    const isQueued = this.#store.locks.isAdvancing(run.seq);
    const isWorthKeeping = isQueued || (run.phase === 'working' && run.position >= LONG_JOURNAL);
    const stays = isWorthKeeping && (!this.#isCrowded || run.followers.length > 0);
    run.phase = isQueued ? 'queued' : 'idle';
    this.#store.runs.mark(run.seq, 'waiting', stays ? 'owned' : 'free');
    if (!stays) this.leaving.set(run, undefined);
    this.mustSync ||= !isQueued;
  }

  /** Ends a cancelled run that cannot be replayed. Without a replay, nothing is known of its undos. */
  endUnreplayed(seq: number, cause: string): void {
    const { runs, waits, events, locks } = this.#store;
    for (const wait of waits.of(seq)) {
      waits.remove(wait);
      if (wait.kind === 'event') events.withdraw(wait);
    }
    locks.leaveAll(seq);
    const message = `The run ${cause}, so it was cancelled without its \`undo\` and \`finally\` steps.`;
    runs.end(seq, { status: 'cancelled', error: { code: 'cancelled', message } }, this.now);
    this.mustSync = true;
  }

  #feed(run: LiveRun, input: PendingInput): void {
    const outcome: Outcome & FormatMark = run.execution.isFormat1 ? { ...input.outcome, format: 2 } : input.outcome;
    const feed = (): InputEffects<LiveRequest> => run.feed(input.to?.request.key ?? null, outcome, Date.now());
    let reaction: InputEffects<LiveRequest>;
    try {
      reaction = run.isSuspect ? this.#store.crashes.watch(run.seq, feed) : feed();
    } catch (cause) {
      // The other runs of this turn are not to blame. This one stays as its journal has it.
      const error = new UserError(`Run ${run.facts.id} cannot go on: ${(cause as Error).message}`);
      this.leaving.set(run, Object.assign(error, { cause }));
      this.#store.runs.mark(run.seq, 'running', 'free');
      return;
    }
    recordInput(this.#store, run, { ...input, outcome }, reaction);
  }
}
