import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  authorizeDecision,
  notAWaitError,
  requireDecidable,
  validateDecision,
  waitNotOpenError,
} from '../../runtime/core/decisions.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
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
  waitId,
} from '../../runtime/core/runtime.ts';
import type { TimelineEntry } from '../../runtime/core/timeline.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { unlessMissing } from '../cluster/connection.ts';
import { requireFitsPayload } from '../payload.ts';
import { DECIDE_UPDATE, MESSAGE_SIGNAL, RUN_PREFIX, type RunMessage, STOP_DELAY } from '../protocol.ts';
import { findRun } from './descriptions.ts';
import { followClusterRun, watchTimeline } from './follow.ts';
import { sendEvent } from './send.ts';
import { startRun } from './start.ts';
import { TimelineReader } from './timeline-reader.ts';
import { listRuns, toRunView } from './views.ts';

/** Runs kept in Temporal, and worked on by its workers. */
export class TemporalRuntime implements Runtime {
  readonly #cluster: Cluster;
  readonly #intake = new RequestTracker();
  readonly #stopper = new AbortController();
  #closing: Promise<void> | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    setMaxListeners(0, this.#stopper.signal);
  }

  start(request: StartRequest): Promise<Run> {
    return this.#intake.serve(async () => toRunView(this.#cluster, await startRun(this.#cluster, request)));
  }

  run(request: StartRequest): Promise<Run> {
    return this.#intake.serve(async () => {
      const seen = await startRun(this.#cluster, request);
      return followClusterRun(
        this.#cluster,
        seen.head.id,
        this.#stopper.signal,
        seen.posted.status === 'running' ? seen : undefined,
      );
    });
  }

  /** Every run is worked on elsewhere, so only `timeout` ends the wait. */
  follow(run: string, { timeout }: FollowTimeouts = {}): Promise<Run> {
    return this.#intake.serve(() => this.#until((signal) => followClusterRun(this.#cluster, run, signal), timeout));
  }

  get(run: string): Promise<Run> {
    return this.#intake.serve(() => this.#view(run));
  }

  list(filter: RunFilter = {}): Promise<Run[]> {
    return this.#intake.serve(() => listRuns(this.#cluster, filter));
  }

  timeline(run: string): Promise<TimelineEntry[]> {
    return this.#intake.serve(() => this.#timeline(run));
  }

  subscribe(run: string, signal?: AbortSignal): AsyncIterable<TimelineEntry> {
    return watchTimeline(
      this.#cluster,
      run,
      signal ? AbortSignal.any([signal, this.#stopper.signal]) : this.#stopper.signal,
    );
  }

  approve(wait: string, decision: WaitDecision): Promise<Run> {
    return this.#intake.serve(() => this.#decide(wait, true, decision));
  }

  reject(wait: string, { actor, comment }: WaitDecision): Promise<Run> {
    return this.#intake.serve(() => this.#decide(wait, false, { actor, comment }));
  }

  send(event: SentEvent): Promise<Delivery> {
    return this.#intake.serve(() => sendEvent(this.#cluster, event));
  }

  cancel(run: string, actor: Actor): Promise<Run> {
    return this.#intake.serve(async () => {
      const { line } = this.#cluster;
      const {
        head: { id },
        posted,
      } = await findRun(line, run);
      const news: RunMessage = { kind: 'cancel', by: actor.name };
      const handle = line.client.workflow.getHandle(RUN_PREFIX + id);
      const wasOpen = await unlessMissing(handle.signal(MESSAGE_SIGNAL, news).then(() => true));
      if (wasOpen && posted.status === 'running') await sleep(STOP_DELAY);
      const after = await this.#view(id);
      if (wasOpen || after.status === 'cancelled') return after;
      throw new Refusal('conflict', `Run ${id} has already ${after.status}.`);
    });
  }

  /** Temporal takes every run up by itself. */
  resume(run: string): Promise<Run> {
    return this.get(run);
  }

  close({ grace }: { grace?: number } = {}): Promise<void> {
    if (grace !== undefined) this.#stopper.abort();
    this.#closing ??= this.#intake.close().then(() => {
      this.#stopper.abort();
      return this.#cluster.close();
    });
    return this.#closing;
  }

  /** The signal comes at the timeout, or when the runtime stops. */
  async #until<T>(work: (signal: AbortSignal) => Promise<T>, timeout: number | undefined): Promise<T> {
    if (timeout === undefined) return work(this.#stopper.signal);
    const patience = new AbortController();
    const timer = setTimeout(() => patience.abort(), timeout);
    return work(AbortSignal.any([patience.signal, this.#stopper.signal])).finally(() => clearTimeout(timer));
  }

  async #decide(given: string, approved: boolean, decision: WaitDecision): Promise<Run> {
    const { line, releases } = this.#cluster;
    const { run: prefix, ordinal } = parseWaitId(given);
    const run = await this.#view(prefix);
    const verdict = validateDecision(releases.planOf(run.release), approved, decision);
    if (ordinal === undefined) throw notAWaitError(run);
    const id = waitId(run.id, ordinal);
    const wait = hasEnded(run.status) ? undefined : run.waiting.find((each) => each.id === id);
    if (wait) {
      requireDecidable(id, wait.kind);
      const news: RunMessage = { kind: 'answer', to: ordinal, outcome: authorizeDecision(verdict, run.actor, wait) };
      requireFitsPayload('The decision', news.outcome);
      const handle = line.client.workflow.getHandle(RUN_PREFIX + run.id);
      const decide = (): Promise<boolean> =>
        handle.executeUpdate<boolean, [RunMessage]>(DECIDE_UPDATE, { args: [news] });
      if (await unlessMissing(line.fromWorker(decide))) return this.#view(run.id);
    }
    throw waitNotOpenError(await this.#view(run.id), await this.#timeline(run.id), id);
  }

  async #view(run: string): Promise<Run> {
    return toRunView(this.#cluster, await findRun(this.#cluster.line, run));
  }

  async #timeline(run: string): Promise<TimelineEntry[]> {
    return new TimelineReader(this.#cluster).catchUp(await findRun(this.#cluster.line, run));
  }
}
