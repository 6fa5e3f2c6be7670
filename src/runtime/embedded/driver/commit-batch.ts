import type { Outcome } from '../../../engine/outcome.ts';
import type { Json } from '../../../expr/value.ts';
import { UserError } from '../../../plan/user-error.ts';
import type { LoadedRelease } from '../../core/releases/release.ts';
import { type FormatField, type InputEffects, TIME_SLICE } from '../../core/run-instance.ts';
import type { RunHeader } from '../../core/run-record.ts';
import { MAX_CRASHES } from '../store/crashes.ts';
import type { Store } from '../store/store.ts';
import { answerStoppedCalls } from './call-queue.ts';
import { hasUnsentWrite } from './dispatch.ts';
import { type LiveRequest, LiveRun, type PendingInput } from './live-run.ts';
import { recordInput, storeTimers } from './record.ts';

/** A run with a journal this long is costly to replay, so it stays in memory for a moment in case its wait is short. */
const LONG_JOURNAL = 64;

/**
 * One transaction, shared by every run that has new inputs. The interpreter runs inside it, so that no other process
 * can answer a wait between this process reading it and withdrawing it.
 */
export class CommitBatch {
  readonly now = Date.now();
  /** The runs that this batch changes. */
  readonly runs: Set<LiveRun>;
  /** The runs claimed in this batch, to be replayed after it. Each maps to whether its last owner died. */
  readonly claimed = new Map<number, boolean>();
  /** The runs to unload after this batch, each with its error if it cannot continue. */
  readonly unloading = new Map<LiveRun, Error | undefined>();
  /** The runs that this batch had no time for. They come first in the next one. */
  readonly deferred = new Set<LiveRun>();
  /** Whether the commit must be flushed to disk before anything acts on it. */
  mustSync = false;
  readonly #store: Store;
  readonly #hasTooManyRuns: boolean;
  #mayClaim: boolean | undefined;

  /** `hasTooManyRuns` means that the process has so many runs in memory that those that only wait should be unloaded. */
  constructor(store: Store, runs: Set<LiveRun>, hasTooManyRuns: boolean) {
    this.#hasTooManyRuns = hasTooManyRuns;
    this.#store = store;
    this.runs = runs;
  }

  start(header: RunHeader, release: LoadedRelease, input: Json): number {
    const run = new LiveRun(this.#store, this.#store.runs.add(header), header, release, input);
    this.runs.add(run);
    this.#feed(run, { to: undefined, outcome: { value: input }, due: 0 });
    return run.seq;
  }

  claim(seq: number): void {
    const { servers, runs, crashes, waits } = this.#store;
    this.#mayClaim ??= servers.mayClaimRuns();
    const rowBeforeClaim = this.#mayClaim && runs.claim(seq);
    if (!rowBeforeClaim) return;
    const ownerDied = rowBeforeClaim.owner !== null;
    if (ownerDied) crashes.count(seq);
    const isCancelled = waits.hasCancellation(seq);
    if (isCancelled && runs.get(seq).crashes >= MAX_CRASHES) this.cancelWithoutReplay(seq, 'kept ending its process');
    else this.claimed.set(seq, ownerDied);
  }

  /**
   * Advances the runs for one time slice. The runs that paused in a long computation get a second slice after the
   * others.
   */
  advanceAll(): void {
    const hasPaused = ({ to }: PendingInput): boolean => to?.request.kind === 'timer' && to.request.purpose === 'pause';
    const paused: LiveRun[] = [];
    let until = performance.now() + TIME_SLICE;
    for (const run of this.runs) {
      // A cancellation, and everything that happened while a run had no owner, must take effect before any call starts.
      if (run.position === run.replayedEntries || run.inputs.some(({ to }) => !to)) this.advance(run);
      else if (run.inputs.some(hasPaused)) paused.push(run);
      else this.advance(run, until);
    }
    if (paused.length > 0) until = performance.now() + TIME_SLICE;
    for (const run of paused) this.advance(run, until);
  }

  /**
   * Feeds the run its inputs. Those that remain when `performance.now()` reaches `until` are left for a later batch.
   */
  advance(run: LiveRun, until = Number.POSITIVE_INFINITY): void {
    answerStoppedCalls(run);
    while (run.inputs.length > 0) {
      const inputs = run.inputs.splice(0).sort((a, b) => a.due - b.due);
      for (const [index, input] of inputs.entries()) {
        if (run.execution.ending || this.unloading.has(run)) return;
        if (performance.now() >= until) {
          run.inputs = inputs.slice(index).concat(run.inputs);
          if (index === 0) this.deferred.add(run);
          return;
        }
        if (!input.to || run.isOpen(input.to)) this.#feed(run, input);
        answerStoppedCalls(run);
      }
    }
  }

  /** Stores whether the run has ended, is running or waits. */
  updateStatus(run: LiveRun): void {
    if (this.unloading.has(run)) return;
    const { runs, waits } = this.#store;
    const { ending } = run;
    const { now } = run.execution;
    if (run.isCrashSuspect && run.position > run.replayedEntries) {
      run.isCrashSuspect = false;
      this.#store.crashes.clear(run.seq);
    }
    if (ending) {
      runs.end(run.seq, ending, now);
      waits.removeCancellations(run.seq);
      this.unloading.set(run, undefined);
      this.mustSync = true;
    } else if (waits.answeredRuns.has(run.seq) || run.hasWork(this.now)) {
      if (run.phase !== 'working') runs.setStatus(run.seq, 'running', 'owned');
      run.phase = 'working';
      this.mustSync ||= hasUnsentWrite(run);
    } else this.#markWaiting(run);
  }

  #markWaiting(run: LiveRun): void {
    storeTimers(this.#store, run);
    const isQueued = this.#store.locks.isBehindActiveRun(run.seq);
    const isWorthKeeping = isQueued || (run.phase === 'working' && run.position >= LONG_JOURNAL);
    const staysLoaded = isWorthKeeping && (!this.#hasTooManyRuns || run.waiters.length > 0);
    run.phase = isQueued ? 'queued' : 'idle';
    this.#store.runs.setStatus(run.seq, 'waiting', staysLoaded ? 'owned' : 'free');
    if (!staysLoaded) this.unloading.set(run, undefined);
    this.mustSync ||= !isQueued;
  }

  /**
   * Ends a cancelled run that cannot be replayed. Without a replay its undo steps are unknown, so none of them runs.
   */
  cancelWithoutReplay(seq: number, reason: string): void {
    const { runs, waits, events, locks } = this.#store;
    for (const wait of waits.of(seq)) {
      waits.remove(wait);
      if (wait.kind === 'event') events.withdraw(wait);
    }
    locks.leaveAll(seq);
    const message = `The run ${reason}, so it was cancelled without its \`undo\` and \`finally\` steps.`;
    runs.end(seq, { status: 'cancelled', error: { code: 'cancelled', message } }, this.now);
    this.mustSync = true;
  }

  #feed(run: LiveRun, input: PendingInput): void {
    const { conversation } = run;
    // The update is made in the same transaction as its journal entry, so a crash cannot make it twice.
    const isUpdate = conversation && input.to?.request.kind === 'conversation';
    const given = isUpdate ? { value: this.#store.conversations.head(conversation) } : input.outcome;
    const outcome: Outcome & FormatField = run.execution.isFormat1 ? { ...given, format: 2 } : given;
    const feed = (): InputEffects<LiveRequest> => run.feed(input.to?.request.key ?? null, outcome, Date.now());
    let effects: InputEffects<LiveRequest>;
    try {
      effects = run.isCrashSuspect ? this.#store.crashes.watch(run.seq, feed) : feed();
    } catch (cause) {
      // The error must not fail the other runs in this batch. Nothing of this input is stored, so the run's journal is
      // unchanged.
      const error = new UserError(`Run ${run.metadata.id} cannot go on: ${(cause as Error).message}`);
      this.unloading.set(run, Object.assign(error, { cause }));
      this.#store.runs.setStatus(run.seq, 'running', 'free');
      return;
    }
    recordInput(this.#store, run, { ...input, outcome }, effects);
  }
}
