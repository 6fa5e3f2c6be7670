import { addTo } from '../../model/groups.ts';
import { Refusal } from '../refusal.ts';
import type { Releases } from '../releases/release.ts';
import type { Active } from '../store/deployments.ts';
import { stateError } from '../store/folder.ts';
import type { Store } from '../store/store.ts';
import type { WaitRow } from '../store/waits.ts';
import type { Tracer } from '../traces/tracer.ts';
import { dispatch } from './dispatch.ts';
import type { LiveRun } from './live-run.ts';
import { receive, replay } from './replay.ts';
import { Throttle } from './throttle.ts';
import { Turn } from './turn.ts';

/** How often a process looks for what other processes have done. */
export const POLL_INTERVAL = 25;
const REVIEW_INTERVAL = 500;
const LINGER = 5_000;

interface Task {
  /** Runs inside the transaction. It may throw a `Refusal` until it has written something. */
  work(turn: Turn): unknown;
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
  readonly #store: Store;
  readonly #releases: Releases;
  readonly #tracer: Tracer | undefined;
  readonly #throttle = new Throttle(() => this.#schedule());
  #touched = new Set<LiveRun>();
  #tasks: Task[] = [];
  #active: Active | undefined;
  #scheduled = false;
  #hasReplayed = false;
  #poller: NodeJS.Timeout | undefined;
  #reviewAt = 0;

  constructor(store: Store, releases: Releases, tracer?: Tracer) {
    this.#tracer = tracer;
    this.#store = store;
    this.#releases = releases;
  }

  /** Does the work in the next turn, after the runs have had their inputs. Resolves once that turn is committed. */
  transact<T>(work: (turn: Turn) => T): Promise<T> {
    return new Promise((resolve, reject) => {
      this.#tasks.push({ work, resolve, reject });
      this.#schedule();
    });
  }

  /** Forgets every run. Each stays as its journal has it, for whoever takes it up. */
  dropAll(error?: Error): void {
    for (const run of this.live.values()) this.#drop(run, error);
    this.#touched.clear();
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
    const turn = new Turn(this.#store, this.#touched);
    try {
      const replies = this.#store.transaction(() => this.#write(turn, tasks));
      if (turn.mustSync) this.#store.sync();
      this.#touched = new Set();
      this.#act(turn);
      for (const reply of replies) reply();
    } catch (cause) {
      const error = this.#giveUp(cause);
      for (const task of tasks) task.reject(error);
    }
  };

  #write(turn: Turn, tasks: Task[]): (() => void)[] {
    const { lease, waits, rates } = this.#store;
    waits.woken.clear();
    const standing = lease.confirm();
    if (standing !== 'quiet') this.#active = this.#store.deployments.active();
    if (standing === 'lost') this.dropAll();
    else if (standing === 'mail' || this.#hasReplayed) this.#deliver(waits.answeredFor(lease.id as string), turn);
    this.#hasReplayed = false;

    for (const run of turn.runs) turn.advance(run);
    for (const run of this.#throttle.admit(rates, turn.now)) {
      turn.runs.add(run);
      turn.advance(run);
    }
    const replies = tasks.map((task) => perform(task, turn));
    for (const seq of waits.woken) if (!this.live.has(seq)) turn.claim(seq);
    for (const run of turn.runs) turn.conclude(run);
    return replies;
  }

  #deliver(answered: WaitRow[], turn: Turn): void {
    const byRun = new Map<number, WaitRow[]>();
    for (const row of answered) addTo(byRun, row.run, row);
    for (const [seq, rows] of byRun) {
      const run = this.live.get(seq);
      if (!run) continue;
      receive(run, rows);
      turn.runs.add(run);
    }
  }

  #act(turn: Turn): void {
    for (const run of turn.runs) {
      if (turn.leaving.has(run)) {
        if (!turn.leaving.get(run)) this.onRest?.(run);
        this.#drop(run, turn.leaving.get(run));
        continue;
      }
      this.live.set(run.seq, run);
      dispatch(run, this.#active, this.#throttle, this.#touch);
      if (run.phase === 'lingering') run.tell();
    }
    if (this.#tracer) for (const run of turn.runs) this.#tracer.committed(run);
    for (const seq of turn.claimed) this.#load(seq);
    if (this.#store.waits.woken.size > 0) this.#schedule();
    if (this.live.size > 0) this.#poller ??= setInterval(() => this.#poll(), POLL_INTERVAL);
  }

  /** Outside the transaction, since a replay may be long and nobody else writes to the journal of a run that we own. */
  #load(seq: number): void {
    this.faults.delete(seq);
    try {
      const run = replay(this.#store, this.#releases, seq);
      this.live.set(seq, run);
      this.#hasReplayed = true;
      this.#touch(run);
    } catch (error) {
      this.faults.set(seq, error as Error);
      const { lease, runs } = this.#store;
      this.#store.transaction(() => lease.standing() !== 'lost' && runs.mark(seq, 'running', 'free'));
    }
  }

  #drop(run: LiveRun, error: Error | undefined): void {
    for (const opened of run.requests.values()) opened.stop?.();
    this.live.delete(run.seq);
    if (error) this.faults.set(run.seq, error);
    run.tell(error);
    if (this.live.size > 0) return;
    clearInterval(this.#poller);
    this.#poller = undefined;
  }

  /** What is in memory may be ahead of the store, so none of it can be trusted. */
  #giveUp(cause: unknown): Error {
    const error = stateError(this.#store.state, cause);
    this.dropAll(error);
    this.#store.lease.abandon();
    return error;
  }

  #poll(): void {
    const now = Date.now();
    const { lease, locks } = this.#store;
    try {
      if (lease.isStale() || lease.standing() !== 'quiet') this.#schedule();
      if (now < this.#reviewAt) return;
      this.#reviewAt = now + REVIEW_INTERVAL;
      for (const run of this.live.values()) {
        if (run.phase === 'queued' && !locks.isAdvancing(run.seq)) this.#touch(run);
        if (run.phase === 'lingering' && now - run.execution.now > LINGER) this.#touch(run);
      }
    } catch (cause) {
      this.#giveUp(cause);
    }
  }
}

function perform({ work, resolve, reject }: Task, turn: Turn): () => void {
  try {
    const result = work(turn);
    return () => resolve(result);
  } catch (error) {
    if (error instanceof Refusal) return () => reject(error);
    throw error;
  }
}
