import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../../plan/plan.ts';
import { validateDecision } from '../core/decisions.ts';
import { findPlanAwaiting, validateEventData } from '../core/events.ts';
import { Refusal } from '../core/refusal.ts';
import { RELEASES_FOLDER } from '../core/releases/install.ts';
import type { ReleaseCache } from '../core/releases/release.ts';
import {
  type Actor,
  type Delivery,
  type FollowTimeouts,
  hasEnded,
  parseWaitId,
  RequestTracker,
  type Run,
  type RunFilter,
  type Runtime,
  type SentEvent,
  type StartRequest,
  type WaitDecision,
} from '../core/runtime.ts';
import type { TimelineEntry } from '../core/timeline.ts';
import { validateEventNames, validateFilter } from '../core/validation.ts';
import { decodeTimeline } from '../observe/timeline-encoding.ts';
import { decideWait, deliverEvent, prepareStart } from './actions.ts';
import { loadActiveRelease } from './activation.ts';
import type { CommitBatch } from './driver/commit-batch.ts';
import { Driver, POLL_INTERVAL } from './driver/driver.ts';
import { claimRun, followRun, isRunnable } from './driver/follow.ts';
import { RecoveryLoop } from './driver/recovery-loop.ts';
import { drainRuns, haltDriver } from './driver/shutdown.ts';
import { type ReleaseHold, releasesIn, tryCollectReleases } from './release-cleanup.ts';
import { MAX_CRASHES } from './store/crashes.ts';
import type { Store } from './store/store.ts';
import type { Tracer } from './tracer.ts';
import { readRun, readTimeline } from './views.ts';

export interface EmbeddedMode {
  /** The release that new runs begin on. */
  hold?: ReleaseHold;
  /** New runs begin on the active release, and due runs are taken up unasked. This is told why one cannot go on. */
  serving?(trouble: string): void;
  tracer?: Tracer;
}

/** Runs kept in a state folder, and worked on in this process. */
export class EmbeddedRuntime implements Runtime {
  readonly #store: Store;
  readonly #releases: ReleaseCache;
  readonly #hold: ReleaseHold | undefined;
  readonly #attendant: RecoveryLoop | undefined;
  readonly #driver: Driver;
  readonly #tracer: Tracer | undefined;
  readonly #intake = new RequestTracker();
  #halting: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(store: Store, releases: ReleaseCache, { hold, serving, tracer }: EmbeddedMode) {
    this.#store = store;
    this.#releases = releases;
    this.#hold = hold;
    this.#tracer = tracer;
    this.#driver = new Driver(store, releases, serving !== undefined, tracer);
    this.#attendant = serving && new RecoveryLoop(store, releases, this.#driver, serving);
  }

  start(request: StartRequest): Promise<Run> {
    return this.#intake.serve(async () => this.#view(await this.#begin(request, (work) => this.#acknowledge(work))));
  }

  run(request: StartRequest): Promise<Run> {
    // Nothing is acknowledged until the run ends or waits, and that is synced.
    return this.#intake.serve(async () =>
      this.#follow(await this.#begin(request, (work) => this.#driver.transact(work)), {}),
    );
  }

  follow(run: string, patience: FollowTimeouts = {}): Promise<Run> {
    return this.#intake.serve(() => this.#follow(this.#seqOf(run), patience));
  }

  get(run: string): Promise<Run> {
    return this.#intake.serve(async () => this.#view(this.#seqOf(run)));
  }

  list(filter: RunFilter = {}): Promise<Run[]> {
    return this.#intake.serve(async () => {
      const admitted = validateFilter(filter);
      const store = this.#store;
      return store.snapshot(() => store.runs.list(admitted).map((row) => readRun(store, row)));
    });
  }

  timeline(run: string): Promise<TimelineEntry[]> {
    return this.#intake.serve(async () => readTimeline(this.#store, this.#seqOf(run)));
  }

  async *subscribe(run: string, signal?: AbortSignal): AsyncIterable<TimelineEntry> {
    const seq = await this.#intake.serve(async () => this.#seqOf(run));
    const isWanted = (): boolean => !signal?.aborted && !this.#driver.halted;
    for (let position = 0, pause = 0; isWanted(); await sleep(pause)) {
      const { status } = this.#store.runs.get(seq);
      // A run may wait for days, with many watching it.
      pause = status === 'waiting' ? 10 * POLL_INTERVAL : POLL_INTERVAL;
      for (const row of this.#store.journal.read(seq, position)) {
        position++;
        yield* decodeTimeline(row);
        if (!isWanted()) return;
      }
      if (hasEnded(status)) return;
    }
  }

  approve(wait: string, decision: WaitDecision): Promise<Run> {
    return this.#intake.serve(() => this.#decide(wait, true, decision));
  }

  reject(wait: string, { actor, comment }: WaitDecision): Promise<Run> {
    return this.#intake.serve(() => this.#decide(wait, false, { actor, comment }));
  }

  send(sent: SentEvent): Promise<Delivery> {
    return this.#intake.serve(async () => {
      validateEventNames(sent);
      const { events, runs } = this.#store;
      const listener = events.listenerOf(sent);
      const plan = listener
        ? this.#releases.planOf(runs.get(listener.run).release)
        : findPlanAwaiting(this.#plansInUse(), sent);
      const data = validateEventData(plan, sent);
      if (listener) await this.#catchUp(listener.run);
      return this.#acknowledge(() => deliverEvent(this.#store, plan, sent, data));
    });
  }

  cancel(run: string, actor: Actor): Promise<Run> {
    return this.#intake.serve(async () => {
      const seq = this.#seqOf(run);
      await this.#acknowledge(() => {
        const { id, status } = this.#store.runs.get(seq);
        if (status === 'cancelled') return;
        if (hasEnded(status)) throw new Refusal('conflict', `Run ${id} has already ${status}.`);
        this.#store.waits.cancel(seq, actor.name);
      });
      await this.#store.lease.mailRead(this.#store.runs.get(seq).owner);
      return this.#view(seq);
    });
  }

  resume(run: string): Promise<Run> {
    return this.#intake.serve(async () => {
      const { seq, crashes } = this.#store.runs.find(String(run));
      if (crashes >= MAX_CRASHES) await this.#acknowledge(() => this.#store.crashes.allowOneMore(seq));
      await this.#catchUp(seq);
      return this.#view(seq);
    });
  }

  close({ grace }: { grace?: number } = {}): Promise<void> {
    this.#attendant?.stop();
    // A second call may lose patience with the first.
    if (grace !== undefined) this.#halt(grace).catch(() => {});
    this.#closing ??= this.#close();
    return this.#closing;
  }

  #halt(grace: number): Promise<void> {
    this.#halting ??= haltDriver(this.#store, this.#driver, grace);
    return this.#halting;
  }

  async #close(): Promise<void> {
    try {
      await this.#intake.close();
      await drainRuns(this.#store, this.#driver);
    } finally {
      await this.#halt(0).finally(() => {
        tryCollectReleases(this.#store, this.#hold?.build.release);
        this.#hold?.letGo();
        this.#store.close();
        return Promise.all([this.#releases.close(), this.#tracer?.close()]);
      });
    }
  }

  #acknowledge<T>(work: (turn: CommitBatch) => T): Promise<T> {
    return this.#driver.transact((turn) => {
      turn.mustSync = true;
      return work(turn);
    });
  }

  /** `transact` does the work in a turn. */
  async #begin(request: StartRequest, transact: <T>(work: (turn: CommitBatch) => T) => Promise<T>): Promise<number> {
    const store = this.#store;
    const build = this.#hold?.build;
    if (build) return transact(prepareStart(store, build, this.#releases.get(build.release), request));
    if (!this.#attendant) throw new Refusal('conflict', 'There is no release to start a run on.');
    for (;;) {
      const { active, release } = loadActiveRelease(store, this.#releases);
      const start = prepareStart(store, active, release, request);
      // A release that was replaced since may be gone already. Then the request is judged by the new one.
      const seq = await transact((turn) => store.deployments.active() === active && start(turn));
      if (seq !== false) return seq;
    }
  }

  async #decide(wait: string, approved: boolean, decision: WaitDecision): Promise<Run> {
    const { run, ordinal } = parseWaitId(wait);
    const { seq, release } = this.#store.runs.find(run);
    const verdict = validateDecision(this.#releases.planOf(release), approved, decision);
    await this.#catchUp(seq);
    await this.#acknowledge(() => decideWait(this.#store, this.#store.runs.get(seq), ordinal, verdict));
    return this.#view(seq);
  }

  /** A deadline that passed while no process was running takes effect before whatever comes after it. */
  async #catchUp(seq: number): Promise<void> {
    if (isRunnable(this.#store, this.#store.runs.get(seq))) await claimRun(this.#driver, seq);
  }

  async #follow(seq: number, patience: FollowTimeouts): Promise<Run> {
    await followRun(this.#store, this.#driver, seq, patience);
    return this.#view(seq);
  }

  *#plansInUse(): Iterable<Plan> {
    const { deployments, runs, state } = this.#store;
    const unfinished = releasesIn(state, RELEASES_FOLDER).filter((id) => runs.hasUnfinished(id));
    const ids = [this.#hold?.build.release, deployments.active()?.release, ...unfinished];
    for (const id of ids) if (id) yield this.#releases.planOf(id);
    const latest = runs.latest();
    if (latest?.pruned_at === null && !deployments.active()) yield this.#releases.planOf(latest.release);
  }

  #seqOf(run: string): number {
    return this.#store.runs.find(String(run)).seq;
  }

  #view(seq: number): Run {
    const store = this.#store;
    const row = store.runs.get(seq);
    return hasEnded(row.status) ? readRun(store, row) : store.snapshot(() => readRun(store, store.runs.get(seq)));
  }
}
