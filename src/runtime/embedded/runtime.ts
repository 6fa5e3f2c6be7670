import { setTimeout as sleep } from 'node:timers/promises';
import type { Plan } from '../../plan/plan.ts';
import { validateDecision } from '../core/decisions.ts';
import { findPlanAwaiting, validateEventData } from '../core/events.ts';
import { Refusal } from '../core/refusal.ts';
import { RELEASES_FOLDER } from '../core/releases/install.ts';
import type { ReleaseCache } from '../core/releases/release.ts';
import { runningCandidate } from '../core/rollout/decision.ts';
import { routeStart } from '../core/rollout/routing.ts';
import {
  type Actor,
  type Delivery,
  type Feedback,
  type FollowTimeouts,
  hasEnded,
  parseWaitId,
  RequestTracker,
  type Run,
  type RunFilter,
  type Runtime,
  type SentEvent,
  type StartRequest,
  type TimelineEntry,
  type WaitDecision,
} from '../core/runtime.ts';
import { validateEventNames, validateFilter } from '../core/validation.ts';
import { decodeTimeline } from '../observe/timeline-encoding.ts';
import { decideWait, deliverEvent, prepareStart } from './actions.ts';
import { loadActiveRelease, loadCandidate } from './activation.ts';
import { EmbeddedConversations } from './conversations.ts';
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
  /** The release that new runs start on, which is locked so that no process removes it. */
  hold?: ReleaseHold;
  /**
   * Set for a server, which starts runs on the active release and claims due runs by itself. The function receives its
   * log lines.
   */
  serverLog?(alert: string): void;
  tracer?: Tracer;
}

/** The embedded host's runtime: runs are stored in a state folder and executed in this process. */
export class EmbeddedRuntime implements Runtime {
  readonly conversations: EmbeddedConversations;
  readonly #store: Store;
  readonly #releases: ReleaseCache;
  readonly #hold: ReleaseHold | undefined;
  readonly #recoveryLoop: RecoveryLoop | undefined;
  readonly #driver: Driver;
  readonly #tracer: Tracer | undefined;
  readonly #requests = new RequestTracker();
  #halting: Promise<void> | undefined;
  #closing: Promise<void> | undefined;

  constructor(store: Store, releases: ReleaseCache, { hold, serverLog, tracer }: EmbeddedMode) {
    this.#store = store;
    this.#releases = releases;
    this.#hold = hold;
    this.#tracer = tracer;
    this.#driver = new Driver(store, releases, serverLog !== undefined, tracer);
    this.conversations = new EmbeddedConversations(store, this.#driver, this.#requests);
    this.#recoveryLoop = serverLog && new RecoveryLoop(store, releases, this.#driver, serverLog);
  }

  start(request: StartRequest): Promise<Run> {
    return this.#requests.track(async () =>
      this.#view(await this.#begin(request, (work) => this.#transactDurably(work))),
    );
  }

  run(request: StartRequest): Promise<Run> {
    // The start needs no sync of its own, since the caller hears nothing until the run ends or waits, which is synced.
    return this.#requests.track(async () =>
      this.#follow(await this.#begin(request, (work) => this.#driver.transact(work)), {}),
    );
  }

  follow(run: string, timeouts: FollowTimeouts = {}): Promise<Run> {
    return this.#requests.track(() => this.#follow(this.#seqOf(run), timeouts));
  }

  get(run: string): Promise<Run> {
    return this.#requests.track(async () => this.#view(this.#seqOf(run)));
  }

  list(filter: RunFilter = {}): Promise<Run[]> {
    return this.#requests.track(async () => {
      const validated = validateFilter(filter);
      const store = this.#store;
      return store.snapshot(() => store.runs.list(validated).map((row) => readRun(store, row)));
    });
  }

  timeline(run: string): Promise<TimelineEntry[]> {
    return this.#requests.track(async () => readTimeline(this.#store, this.#seqOf(run)));
  }

  async *subscribe(run: string, signal?: AbortSignal): AsyncIterable<TimelineEntry> {
    const seq = await this.#requests.track(async () => this.#seqOf(run));
    const isWanted = (): boolean => !signal?.aborted && !this.#driver.isHalted;
    for (let position = 0, pause = 0; isWanted(); await sleep(pause)) {
      const { status } = this.#store.runs.get(seq);
      // Poll a waiting run less often, since it may wait for days with many subscribers.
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
    return this.#requests.track(() => this.#decide(wait, true, decision));
  }

  reject(wait: string, { actor, comment }: WaitDecision): Promise<Run> {
    return this.#requests.track(() => this.#decide(wait, false, { actor, comment }));
  }

  send(sent: SentEvent): Promise<Delivery> {
    return this.#requests.track(async () => {
      validateEventNames(sent);
      const { events, runs } = this.#store;
      const listener = events.listenerOf(sent);
      const plan = listener
        ? this.#releases.planOf(runs.get(listener.run).release)
        : findPlanAwaiting(this.#plansInUse(), sent);
      const data = validateEventData(plan, sent);
      if (listener) await this.#catchUp(listener.run);
      return this.#transactDurably(() => deliverEvent(this.#store, plan, sent, data));
    });
  }

  cancel(run: string, actor: Actor): Promise<Run> {
    return this.#requests.track(async () => {
      const seq = this.#seqOf(run);
      await this.#transactDurably(() => {
        const { id, status } = this.#store.runs.get(seq);
        if (status === 'cancelled') return;
        if (hasEnded(status)) throw new Refusal('conflict', `Run ${id} has already ${status}.`);
        this.#store.waits.cancel(seq, actor.name);
      });
      await this.#store.lease.untilOwnersNotified(this.#store.runs.get(seq).owner);
      return this.#view(seq);
    });
  }

  resume(run: string): Promise<Run> {
    return this.#requests.track(async () => {
      const { seq, crashes } = this.#store.runs.find(String(run));
      if (crashes >= MAX_CRASHES) await this.#transactDurably(() => this.#store.crashes.allowOneMore(seq));
      await this.#catchUp(seq);
      return this.#view(seq);
    });
  }

  giveFeedback(run: string, feedback: Feedback): Promise<void> {
    const { runs } = this.#store;
    return this.#requests.track(() =>
      this.#transactDurably(() => {
        const { seq, id, pruned_at } = runs.find(String(run));
        if (pruned_at !== null) throw new Refusal('conflict', `Run ${id} has been pruned.`);
        runs.setFeedback(seq, feedback);
      }),
    );
  }

  feedbackOf(run: string): Promise<Feedback | null> {
    return this.#requests.track(async () => {
      const { score, comment } = this.#store.runs.find(String(run));
      return score === null ? null : { score, comment: JSON.parse(comment ?? 'null') };
    });
  }

  close({ grace }: { grace?: number } = {}): Promise<void> {
    this.#recoveryLoop?.stop();
    // A second call with a grace period cuts short the first call's wait.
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
      await this.#requests.close();
      await drainRuns(this.#store, this.#driver);
    } finally {
      await this.#halt(0).finally(() => {
        tryCollectReleases(this.#store, this.#hold?.build.release);
        this.#hold?.unlock();
        this.#store.close();
        return Promise.all([this.#releases.close(), this.#tracer?.close()]);
      });
    }
  }

  #transactDurably<T>(work: (batch: CommitBatch) => T): Promise<T> {
    return this.#driver.transact((batch) => {
      batch.mustSync = true;
      return work(batch);
    });
  }

  /** Starts a run, and returns its row number. `transact` does the work in a commit batch. */
  async #begin(request: StartRequest, transact: <T>(work: (batch: CommitBatch) => T) => Promise<T>): Promise<number> {
    const store = this.#store;
    const build = this.#hold?.build;
    if (build) return transact(prepareStart(store, build, this.#releases.get(build.release), request));
    if (!this.#recoveryLoop) throw new Refusal('conflict', 'There is no release to start a run on.');
    for (;;) {
      // A worse candidate must not get more runs while the background loop has yet to look.
      this.#recoveryLoop.rollout.review();
      const { active, release } = loadActiveRelease(store, this.#releases);
      const chosen = routeStart({ ...active, plan: release.plan }, loadCandidate(active, this.#releases), request);
      const start = prepareStart(store, chosen, this.#releases.get(chosen.release), request);
      // If another release was deployed meanwhile, the old one may be gone, so the request is checked against the new
      // one.
      const seq = await transact((batch) => store.deployments.active() === active && start(batch));
      if (seq !== false) return seq;
    }
  }

  async #decide(wait: string, approved: boolean, decision: WaitDecision): Promise<Run> {
    const { run, ordinal } = parseWaitId(wait);
    const { seq, release } = this.#store.runs.find(run);
    const validated = validateDecision(this.#releases.planOf(release), approved, decision);
    await this.#catchUp(seq);
    await this.#transactDurably(() => decideWait(this.#store, this.#store.runs.get(seq), ordinal, validated));
    return this.#view(seq);
  }

  /**
   * Brings a run up to date, so that a deadline that passed while no process ran takes effect before the caller's
   * request.
   */
  async #catchUp(seq: number): Promise<void> {
    if (isRunnable(this.#store, this.#store.runs.get(seq))) await claimRun(this.#driver, seq);
  }

  async #follow(seq: number, timeouts: FollowTimeouts): Promise<Run> {
    await followRun(this.#store, this.#driver, seq, timeouts);
    return this.#view(seq);
  }

  *#plansInUse(): Iterable<Plan> {
    const { deployments, runs, state } = this.#store;
    const unfinished = releasesIn(state, RELEASES_FOLDER).filter((id) => runs.hasUnfinished(id));
    const active = deployments.active();
    const ids = [this.#hold?.build.release, active?.release, runningCandidate(active)?.release, ...unfinished];
    for (const id of ids) if (id) yield this.#releases.planOf(id);
    const latest = runs.latest();
    if (latest?.pruned_at === null && !active) yield this.#releases.planOf(latest.release);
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
