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

/** How often a process looks for what other processes have done. */
export const POLL_INTERVAL = 25;
const IDLE_CHECK_INTERVAL = 500;
const IDLE_TIMEOUT = 5_000;
/** With more runs than this in memory, a server keeps none that only waits. */
const CROWDED_RUN_COUNT = 500;

interface Task {
  /** Runs inside the transaction. It may throw a `Refusal` until it has written something. */
  work(turn: CommitBatch): unknown;
  resolve(result: unknown): void;
  reject(error: unknown): void;
}

/** Moves the runs that this process owns: it gathers their news, commits it in one turn, and only then acts. */
export class Driver {
  readonly live = new Map<number, LiveRun>();
  /** Why a run that was taken up could not go on. It is kept until someone takes the run up again. */
  readonly faults = new Map<number, Error>();
  /** No more turns are taken. */
  halted = false;
  /** Told of each run that leaves memory because it has ended or waits, once that is committed. */
  onRest: ((run: LiveRun) => void) | undefined;
  readonly loader: RunLoader;
  readonly throttle: RateLimiter;
  readonly #store: Store;
  readonly #isServing: boolean;
  readonly #calls: CallQueue;
  readonly #tracer: Tracer | undefined;
  #touched = new Set<LiveRun>();
  #tasks: Task[] = [];
  #active: ActiveDeployment | undefined;
  #scheduled = false;
  #hasReplayed = false;
  #poller: NodeJS.Timeout | undefined;
  #reviewAt = 0;

  constructor(store: Store, releases: ReleaseCache, isServing: boolean, tracer?: Tracer) {
    this.#tracer = tracer;
    this.#store = store;
    this.#isServing = isServing;
    this.throttle = new RateLimiter(() => this.#schedule(), isServing);
    this.#calls = new CallQueue(store.waits, () => this.#schedule());
    this.loader = new RunLoader(store, releases, {
      loaded: (run) => {
        this.live.set(run.seq, run);
        this.#hasReplayed = true;
        this.#touch(run);
      },
      failed: (seq, error) => this.#letGo(seq, error),
    });
  }

  /** Does the work in the next turn, after the runs have had their inputs. Resolves once that turn is committed. */
  transact<T>(work: (turn: CommitBatch) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#tasks.push({ work, resolve, reject });
      this.#schedule();
    });
  }

  /** Forgets every run. Each stays as its journal has it, for whoever takes it up. */
  dropAll(error?: Error): void {
    for (const run of this.live.values()) this.#drop(run, error);
    this.#touched.clear();
    this.loader.dropAll();
    this.#pollWhileBusy();
  }

  readonly #touch = (run: LiveRun): void => {
    this.#touched.add(run);
    this.#schedule();
  };

  #schedule(): void {
    if (!this.#scheduled) setImmediate(this.#takeTurn);
    this.#scheduled = true;
  }

  readonly #takeTurn = (): void => {
    this.#scheduled = false;
    const tasks = this.#tasks.splice(0);
    if (this.halted) {
      for (const task of tasks) task.reject(new Refusal('conflict', 'The runtime is closed.'));
      return;
    }
    const turn = new CommitBatch(this.#store, this.#touched, this.#isServing && this.live.size > CROWDED_RUN_COUNT);
    try {
      const replies = this.#store.transaction(() => this.#write(turn, tasks));
      if (turn.mustSync) this.#store.sync();
      this.#touched = new Set(turn.passedOver);
      this.#act(turn);
      for (const reply of replies) reply();
    } catch (cause) {
      const error = this.#giveUp(cause);
      for (const task of tasks) task.reject(error);
    }
  };

  #write(turn: CommitBatch, tasks: Task[]): (() => void)[] {
    const { lease, waits, rates } = this.#store;
    waits.woken.clear();
    const standing = lease.confirm();
    if (standing === 'lost') this.dropAll();
    else if (standing === 'mail' || this.#hasReplayed) this.#deliver(waits.answeredFor(lease.id as string), turn);
    this.#hasReplayed = false;
    if (standing !== 'quiet') this.#obey(this.#store.deployments.active(), turn);

    turn.advanceAll();
    for (const run of this.throttle.admit(rates, turn.now)) {
      turn.runs.add(run);
      turn.advance(run);
    }
    const replies = tasks.map((task) => runTask(task, turn));
    for (const seq of waits.woken) if (!this.live.has(seq)) turn.claim(seq);
    this.#calls.admit(turn.runs);
    for (const run of turn.runs) turn.conclude(run);
    return replies;
  }

  /** A release that has just been deployed judges the calls that have not begun, wherever they wait. */
  #obey(active: ActiveDeployment | undefined, turn: CommitBatch): void {
    if (active === this.#active) return;
    this.#active = active;
    for (const run of this.live.values()) {
      for (const opened of run.work.values()) {
        const objection = isCall(opened) && opened.recall && activePolicyFailure(active, run, opened);
        if (!objection) continue;
        answerIfUnstarted(run, opened, objection);
        turn.runs.add(run);
      }
    }
  }

  #deliver(answered: WaitRow[], turn: CommitBatch): void {
    const byRun = new Map<number, WaitRow[]>();
    for (const row of answered) addToGroup(byRun, row.run, row);
    for (const [seq, rows] of byRun) {
      const run = this.live.get(seq);
      if (!run) continue;
      queueAnswers(run, rows);
      turn.runs.add(run);
    }
  }

  #act(turn: CommitBatch): void {
    for (const run of turn.runs) {
      if (turn.leaving.has(run)) {
        if (!turn.leaving.get(run)) this.onRest?.(run);
        this.#drop(run, turn.leaving.get(run));
        continue;
      }
      this.live.set(run.seq, run);
      dispatchRequests(run, this.#active, this.throttle, this.#touch);
      if (run.inputs.length > 0) this.#touch(run);
      if (run.phase === 'idle') run.notifyFollowers();
    }
    if (this.#tracer) for (const run of turn.runs) this.#tracer.committed(run);
    for (const seq of turn.claimed.keys()) this.faults.delete(seq);
    if (turn.claimed.size > 0) this.loader.load(turn.claimed);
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

  /** For a run that was claimed and cannot be replayed. */
  #letGo(seq: number, error: Error): void {
    const { lease, runs, waits } = this.#store;
    try {
      // The secret's old value may be gone for good. The first cancellation has said what the cleanup needs.
      if (error instanceof MissingSecretError && waits.of(seq).filter(isCancellation).length > 1) {
        const end = (turn: CommitBatch): unknown =>
          runs.get(seq).owner === lease.id && turn.endUnreplayed(seq, 'needed a secret that was not set');
        this.transact(end).catch((fault) => this.faults.set(seq, fault));
        return;
      }
      this.faults.set(seq, error);
      this.#store.transaction(() => lease.standing() !== 'lost' && runs.mark(seq, 'running', 'free'));
      this.#schedule();
    } catch (cause) {
      this.#giveUp(cause);
    }
  }

  #drop(run: LiveRun, error: Error | undefined): void {
    for (const opened of run.requests.values()) opened.stop?.();
    this.live.delete(run.seq);
    if (error) this.faults.set(run.seq, error);
    run.notifyFollowers(error);
  }

  /** What is in memory may be ahead of the store, so none of it can be trusted. */
  #giveUp(cause: unknown): Error {
    const error = stateFolderError(this.#store.state, cause);
    this.dropAll(error);
    this.#store.lease.abandon();
    return error;
  }

  #poll(): void {
    const now = performance.now();
    const { lease, locks } = this.#store;
    try {
      if (lease.isStale() || lease.standing() !== 'quiet') this.#schedule();
      if (now < this.#reviewAt) return;
      this.#reviewAt = now + IDLE_CHECK_INTERVAL;
      for (const run of this.live.values()) {
        if (run.phase === 'queued' && !locks.isAdvancing(run.seq)) this.#touch(run);
        if (run.phase === 'idle' && Math.abs(Date.now() - run.execution.now) > IDLE_TIMEOUT) this.#touch(run);
      }
    } catch (cause) {
      this.#giveUp(cause);
    }
  }
}

function runTask({ work, resolve, reject }: Task, turn: CommitBatch): () => void {
  try {
    const result = work(turn);
    return () => resolve(result);
  } catch (error) {
    if (error instanceof Refusal) return () => reject(error);
    throw error;
  }
}
