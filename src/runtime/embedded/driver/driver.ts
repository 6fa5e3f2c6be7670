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

/** How often, in milliseconds, a process checks the store for what other processes have done. */
export const POLL_INTERVAL = 25;
const IDLE_CHECK_INTERVAL = 500;
const IDLE_TIMEOUT = 5_000;
/** With more runs than this in memory, a server unloads every run that only waits. */
const CROWDED_RUN_COUNT = 500;

interface Task {
  /** Runs inside the transaction. It may throw a `Refusal`, but only before it has written anything. */
  work(batch: CommitBatch): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/**
 * Advances the runs that this process owns. It gathers their new inputs, commits them in one batch, and only then acts.
 */
export class Driver {
  readonly live = new Map<number, LiveRun>();
  /** Why each claimed run could not continue. An error is kept until the run is claimed again. */
  readonly errors = new Map<number, Error>();
  /** Once this is set, no more batches are committed. */
  halted = false;
  /** Called after the commit for each run that is unloaded because it has ended or waits. */
  onUnload: ((run: LiveRun) => void) | undefined;
  readonly loader: RunLoader;
  readonly rateLimiter: RateLimiter;
  readonly #store: Store;
  readonly #isServing: boolean;
  readonly #calls: CallQueue;
  readonly #tracer: Tracer | undefined;
  #changed = new Set<LiveRun>();
  #tasks: Task[] = [];
  #active: ActiveDeployment | undefined;
  #scheduled = false;
  #hasReplayed = false;
  #poller: NodeJS.Timeout | undefined;
  #nextIdleCheckAt = 0;

  constructor(store: Store, releases: ReleaseCache, isServing: boolean, tracer?: Tracer) {
    this.#tracer = tracer;
    this.#store = store;
    this.#isServing = isServing;
    this.rateLimiter = new RateLimiter(() => this.#schedule(), isServing);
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

  /** Does the work in the next batch, after the runs have had their inputs. Resolves once that batch is committed. */
  transact<T>(work: (batch: CommitBatch) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#tasks.push({ work, resolve, reject });
      this.#schedule();
    });
  }

  /** Drops every run from memory. Each stays as its journal has it, for the next process that claims it. */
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
    if (!this.#scheduled) setImmediate(this.#commitBatch);
    this.#scheduled = true;
  }

  readonly #commitBatch = (): void => {
    this.#scheduled = false;
    const tasks = this.#tasks.splice(0);
    if (this.halted) {
      for (const task of tasks) task.reject(new Refusal('conflict', 'The runtime is closed.'));
      return;
    }
    const batch = new CommitBatch(this.#store, this.#changed, this.#isServing && this.live.size > CROWDED_RUN_COUNT);
    try {
      const replies = this.#store.transaction(() => this.#write(batch, tasks));
      if (batch.mustSync) this.#store.sync();
      this.#changed = new Set(batch.deferred);
      this.#act(batch);
      for (const reply of replies) reply();
    } catch (cause) {
      const error = this.#abandonAll(cause);
      for (const task of tasks) task.reject(error);
    }
  };

  /**
   * The part of a batch that runs inside the transaction. Returns the callbacks that settle the tasks after the commit.
   */
  #write(batch: CommitBatch, tasks: Task[]): (() => void)[] {
    const { lease, waits, rates } = this.#store;
    waits.woken.clear();
    const status = lease.confirm();
    if (status === 'lost') this.dropAll();
    else if (status === 'notified' || this.#hasReplayed)
      this.#deliverAnswers(waits.answeredFor(lease.id as string), batch);
    this.#hasReplayed = false;
    if (status !== 'held') this.#applyDeployment(this.#store.deployments.active(), batch);

    batch.advanceAll();
    for (const run of this.rateLimiter.grant(rates, batch.now)) {
      batch.runs.add(run);
      batch.advance(run);
    }
    const replies = tasks.map((task) => runTask(task, batch));
    for (const seq of waits.woken) if (!this.live.has(seq)) batch.claim(seq);
    this.#calls.assignSlots(batch.runs);
    for (const run of batch.runs) batch.updateStatus(run);
    return replies;
  }

  /** Checks every call that has not started against the policies of a release that has just been deployed. */
  #applyDeployment(active: ActiveDeployment | undefined, batch: CommitBatch): void {
    if (active === this.#active) return;
    this.#active = active;
    for (const run of this.live.values()) {
      for (const opened of run.work.values()) {
        const policyFailure = isCall(opened) && opened.dequeue && activePolicyFailure(active, run, opened);
        if (!policyFailure) continue;
        answerIfUnstarted(run, opened, policyFailure);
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
  #act(batch: CommitBatch): void {
    for (const run of batch.runs) {
      if (batch.unloading.has(run)) {
        if (!batch.unloading.get(run)) this.onUnload?.(run);
        this.#drop(run, batch.unloading.get(run));
        continue;
      }
      this.live.set(run.seq, run);
      dispatchRequests(run, this.#active, this.rateLimiter, this.#markChanged);
      if (run.inputs.length > 0) this.#markChanged(run);
      if (run.phase === 'idle') run.notifyFollowers();
    }
    if (this.#tracer) for (const run of batch.runs) this.#tracer.committed(run);
    for (const seq of batch.claimed.keys()) this.errors.delete(seq);
    if (batch.claimed.size > 0) this.loader.load(batch.claimed);
    if (this.#store.waits.woken.size > 0) this.#schedule();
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
      // The secret's old value may be gone for good. The first cancellation has reported what the cleanup needs, so a
      // second one ends the run without it.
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
    for (const opened of run.requests.values()) opened.stop?.();
    this.live.delete(run.seq);
    if (error) this.errors.set(run.seq, error);
    run.notifyFollowers(error);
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
      if (lease.isStale() || lease.status() !== 'held') this.#schedule();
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

function runTask({ work, resolve, reject }: Task, batch: CommitBatch): () => void {
  try {
    const result = work(batch);
    return () => resolve(result);
  } catch (error) {
    if (error instanceof Refusal) return () => reject(error);
    throw error;
  }
}
