import { addToGroup } from '../../../plan/collections.ts';
import { Refusal } from '../../core/refusal.ts';
import type { ReleaseCache } from '../../core/releases/release.ts';
import type {} from '../../core/run-instance.ts';
import { MissingSecretError } from '../../secrets/run-secrets.ts';
import type { ActiveDeployment } from '../store/deployments.ts';
import { stateFolderError } from '../store/folder.ts';
import type { Store } from '../store/store.ts';
import { isCancellation, type WaitRow } from '../store/waits.ts';
import type { Tracer } from '../tracer.ts';
import { answerIfUnstarted, CallQueue, isCall } from './call-queue.ts';
import { CommitBatch } from './commit-batch.ts';
import { activePolicyFailure, dispatchRequests } from './dispatch.ts';
import type { LiveRun } from './live-run.ts';
import { RunLoader } from './loader.ts';
import { RateLimiter } from './rate-limiter.ts';
import { queueAnswers } from './replay.ts';
import { RunWatchers } from './watchers.ts';

/** How often, in milliseconds, a process checks the store for what other processes have done. */
export const POLL_INTERVAL = 25;
const IDLE_CHECK_INTERVAL = 500;
const IDLE_TIMEOUT = 5_000;
/** With more runs than this in memory, a server unloads every run that only waits. */
const MAX_RUNS_IN_MEMORY = 500;

interface Task {
  /** Runs inside the transaction. It may throw a `Refusal`, but only before it has written anything. */
  action(batch: CommitBatch): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Advances the runs that this process owns. It gathers their new inputs, commits them in one batch, and only then
 * starts the calls and timers that they ask for.
 */
export class Driver {
  /** The runs in memory, by row number. */
  readonly live = new Map<number, LiveRun>();
  /** Why each claimed run could not continue. An error is kept until the run is claimed again. */
  readonly errors = new Map<number, Error>();
  /** Once this is set, no more batches are committed. */
  isHalted = false;
  /** Called after the commit for each run that is unloaded because it has ended or waits. */
  onUnload: ((run: LiveRun) => void) | undefined;
  readonly loader: RunLoader;
  readonly rateLimiter: RateLimiter;
  readonly watchers: RunWatchers;
  readonly #store: Store;
  readonly #isServing: boolean;
  readonly #calls: CallQueue;
  readonly #tracer: Tracer | undefined;
  #changed = new Set<LiveRun>();
  #tasks: Task[] = [];
  #active: ActiveDeployment | undefined;
  #isScheduled = false;
  #hasReplayed = false;
  #poller: NodeJS.Timeout | undefined;
  #nextIdleCheckAt = 0;

  constructor(store: Store, releases: ReleaseCache, isServing: boolean, tracer?: Tracer) {
    this.#tracer = tracer;
    this.#store = store;
    this.#isServing = isServing;
    this.rateLimiter = new RateLimiter(() => this.#schedule(), isServing);
    this.watchers = new RunWatchers(store.journal);
    this.#calls = new CallQueue(store.waits, () => this.#schedule());
    this.loader = new RunLoader(store, releases, {
      loaded: (run) => {
        this.live.set(run.seq, run);
        this.#hasReplayed = true;
        this.#markChanged(run);
      },
      failed: (seq, error) => this.#onLoadFailed(seq, error),
    });
  }

  /**
   * Calls `action` in the next batch's transaction, after the pending inputs have been given to the runs. Resolves once
   * that batch is committed.
   */
  transact<T>(action: (batch: CommitBatch) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#tasks.push({ action, resolve, reject });
      this.#schedule();
    });
  }

  /**
   * Drops every run from memory. What they have committed stays in the store, and the next process that claims a run
   * continues it from there.
   */
  dropAll(error?: Error): void {
    for (const run of this.live.values()) this.#drop(run, error);
    this.#changed.clear();
    this.loader.dropAll();
    this.#pollWhileBusy();
  }

  readonly #markChanged = (run: LiveRun): void => {
    this.#changed.add(run);
    this.#schedule();
  };

  #schedule(): void {
    if (!this.#isScheduled) setImmediate(this.#commitBatch);
    this.#isScheduled = true;
  }

  readonly #commitBatch = (): void => {
    this.#isScheduled = false;
    const tasks = this.#tasks.splice(0);
    if (this.isHalted) {
      for (const task of tasks) task.reject(new Refusal('conflict', 'The runtime is closed.'));
      return;
    }
    const batch = new CommitBatch(this.#store, this.#changed, this.#isServing && this.live.size > MAX_RUNS_IN_MEMORY);
    try {
      const replies = this.#store.transaction(() => this.#inTransaction(batch, tasks));
      if (batch.mustSync) this.#store.sync();
      this.#changed = new Set(batch.deferred);
      this.#afterCommit(batch);
      for (const reply of replies) reply();
    } catch (cause) {
      const error = this.#abandonAll(cause);
      for (const task of tasks) task.reject(error);
    }
  };

  /**
   * The part of a batch that runs inside the transaction. Returns the callbacks that settle the tasks after the commit.
   */
  #inTransaction(batch: CommitBatch, tasks: Task[]): (() => void)[] {
    const { lease, waits, rates } = this.#store;
    waits.answeredRuns.clear();
    const status = lease.confirm();
    if (status === 'lost') this.dropAll();
    else if (status === 'held with changes' || this.#hasReplayed)
      this.#deliverAnswers(waits.answeredFor(lease.id as string), batch);
    this.#hasReplayed = false;
    if (status !== 'held') this.#applyDeployment(this.#store.deployments.active(), batch);

    batch.advanceAll();
    for (const run of this.rateLimiter.grant(rates, batch.now)) {
      batch.runs.add(run);
      batch.advance(run);
    }
    const replies = tasks.map((task) => runTask(task, batch));
    for (const seq of waits.answeredRuns) if (!this.live.has(seq)) batch.claim(seq);
    this.#calls.assignSlots(batch.runs);
    for (const run of batch.runs) batch.updateStatus(run);
    return replies;
  }

  /** Checks every call that has not started against the policies of a release that has just been deployed. */
  #applyDeployment(active: ActiveDeployment | undefined, batch: CommitBatch): void {
    if (active === this.#active) return;
    this.#active = active;
    for (const run of this.live.values()) {
      for (const openRequest of run.workRequests.values()) {
        const policyFailure =
          isCall(openRequest) && openRequest.dequeue && activePolicyFailure(active, run, openRequest);
        if (!policyFailure) continue;
        answerIfUnstarted(run, openRequest, policyFailure);
        batch.runs.add(run);
      }
    }
  }

  #deliverAnswers(answered: WaitRow[], batch: CommitBatch): void {
    const byRun = new Map<number, WaitRow[]>();
    for (const row of answered) addToGroup(byRun, row.run, row);
    for (const [seq, rows] of byRun) {
      const run = this.live.get(seq);
      if (!run) continue;
      queueAnswers(run, rows);
      batch.runs.add(run);
    }
  }

  /** The part of a batch that runs after the commit: starts calls and timers, and loads and unloads runs. */
  #afterCommit(batch: CommitBatch): void {
    for (const run of batch.runs) {
      this.watchers.sendNewEntries(run.seq);
      if (batch.unloading.has(run)) {
        if (!batch.unloading.get(run)) this.onUnload?.(run);
        this.#drop(run, batch.unloading.get(run));
        continue;
      }
      this.live.set(run.seq, run);
      dispatchRequests(run, this.#active, this.rateLimiter, this.#store.dailyCosts, this.#markChanged, this.watchers);
      if (run.inputs.length > 0) this.#markChanged(run);
      if (run.phase === 'idle') run.notifyWaiters();
    }
    if (this.#tracer) for (const run of batch.runs) this.#tracer.committed(run);
    for (const seq of batch.claimed.keys()) this.errors.delete(seq);
    if (batch.claimed.size > 0) this.loader.load(batch.claimed);
    if (this.#store.waits.answeredRuns.size > 0) this.#schedule();
    this.#pollWhileBusy();
  }

  #pollWhileBusy(): void {
    if (this.live.size > 0 || this.loader.runs.length > 0)
      this.#poller ??= setInterval(() => this.#poll(), POLL_INTERVAL);
    else {
      clearInterval(this.#poller);
      this.#poller = undefined;
    }
  }

  /** Handles a run that was claimed but cannot be replayed. */
  #onLoadFailed(seq: number, error: Error): void {
    const { lease, runs, waits } = this.#store;
    try {
      // The secret's old value may be gone for good. The first attempt to cancel the run failed with an error that
      // named the secret. If the user cancels again, the run ends without its `undo` and `finally` steps.
      if (error instanceof MissingSecretError && waits.of(seq).filter(isCancellation).length > 1) {
        const end = (batch: CommitBatch): unknown =>
          runs.get(seq).owner === lease.id && batch.cancelWithoutReplay(seq, 'needed a secret that was not set');
        this.transact(end).catch((error) => this.errors.set(seq, error));
        return;
      }
      this.errors.set(seq, error);
      this.#store.transaction(() => lease.status() !== 'lost' && runs.setStatus(seq, 'running', 'free'));
      this.#schedule();
    } catch (cause) {
      this.#abandonAll(cause);
    }
  }

  #drop(run: LiveRun, error: Error | undefined): void {
    for (const openRequest of run.requests.values()) openRequest.stop?.();
    this.live.delete(run.seq);
    if (error) this.errors.set(run.seq, error);
    run.notifyWaiters(error);
  }

  /**
   * Gives up every run after an error in the store. Memory may now be ahead of the store, so none of it can be trusted.
   */
  #abandonAll(cause: unknown): Error {
    const error = stateFolderError(this.#store.state, cause);
    this.dropAll(error);
    this.#store.lease.abandon();
    return error;
  }

  #poll(): void {
    const now = performance.now();
    const { lease, locks } = this.#store;
    try {
      if (lease.needsRenewal() || lease.status() !== 'held') this.#schedule();
      if (now < this.#nextIdleCheckAt) return;
      this.#nextIdleCheckAt = now + IDLE_CHECK_INTERVAL;
      for (const run of this.live.values()) {
        if (run.phase === 'queued' && !locks.isBehindActiveRun(run.seq)) this.#markChanged(run);
        if (run.phase === 'idle' && Math.abs(Date.now() - run.execution.now) > IDLE_TIMEOUT) this.#markChanged(run);
      }
    } catch (cause) {
      this.#abandonAll(cause);
    }
  }
}

function runTask({ action, resolve, reject }: Task, batch: CommitBatch): () => void {
  try {
    const result = action(batch);
    return () => resolve(result);
  } catch (error) {
    if (error instanceof Refusal) return () => reject(error);
    throw error;
  }
}
