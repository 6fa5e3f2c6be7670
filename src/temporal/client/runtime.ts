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
  waitId,
} from '../../runtime/core/runtime.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { unlessMissing } from '../cluster/connection.ts';
import { getFeedback, putFeedback } from '../cluster/feedback.ts';
import { requireFitsPayload } from '../payload.ts';
import { DECIDE_UPDATE, MESSAGE_SIGNAL, RUN_PREFIX, type RunMessage, STOP_DELAY } from '../protocol.ts';
import { ClusterConversations } from './conversations.ts';
import { findRun } from './descriptions.ts';
import { followClusterRun, watchTimeline } from './follow.ts';
import { sendEvent, startRun } from './submit.ts';
import { TimelineReader } from './timeline-reader.ts';
import { listRuns, toRunView } from './views.ts';

/** The Temporal host's runtime: runs are stored in Temporal and executed by its workers. */
export class TemporalRuntime implements Runtime {
  readonly conversations: ClusterConversations;
  readonly #cluster: Cluster;
  readonly #requests = new RequestTracker();
  readonly #stopController = new AbortController();
  #closing: Promise<void> | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
    this.conversations = new ClusterConversations(cluster, this.#requests, this.#stopController.signal);
    setMaxListeners(0, this.#stopController.signal);
  }

  start(request: StartRequest): Promise<Run> {
    return this.#requests.track(async () => toRunView(this.#cluster, await startRun(this.#cluster, request)));
  }

  run(request: StartRequest): Promise<Run> {
    return this.#requests.track(async () => {
      const description = await startRun(this.#cluster, request);
      return followClusterRun(this.#cluster, description.head.id, this.#stopController.signal, {
        known: description.posted.status === 'running' ? description : undefined,
      });
    });
  }

  /** Every run is executed by a worker and never by this process, so only `timeout` applies. */
  follow(run: string, { timeout }: FollowTimeouts = {}): Promise<Run> {
    return this.#requests.track(() =>
      this.#withTimeout((signal) => followClusterRun(this.#cluster, run, signal), timeout),
    );
  }

  get(run: string): Promise<Run> {
    return this.#requests.track(() => this.#view(run));
  }

  list(filter: RunFilter = {}): Promise<Run[]> {
    return this.#requests.track(() => listRuns(this.#cluster, filter));
  }

  timeline(run: string): Promise<TimelineEntry[]> {
    return this.#requests.track(() => this.#timeline(run));
  }

  subscribe(run: string, signal?: AbortSignal): AsyncIterable<TimelineEntry> {
    return watchTimeline(
      this.#cluster,
      run,
      signal ? AbortSignal.any([signal, this.#stopController.signal]) : this.#stopController.signal,
    );
  }

  approve(wait: string, decision: WaitDecision): Promise<Run> {
    return this.#requests.track(() => this.#decide(wait, true, decision));
  }

  reject(wait: string, { actor, comment }: WaitDecision): Promise<Run> {
    return this.#requests.track(() => this.#decide(wait, false, { actor, comment }));
  }

  send(event: SentEvent): Promise<Delivery> {
    return this.#requests.track(() => sendEvent(this.#cluster, event));
  }

  cancel(run: string, actor: Actor): Promise<Run> {
    return this.#requests.track(async () => {
      const { connection } = this.#cluster;
      const {
        head: { id },
        posted,
      } = await findRun(connection, run);
      const message: RunMessage = { kind: 'cancel', by: actor.name };
      const handle = connection.client.workflow.getHandle(RUN_PREFIX + id);
      const wasOpen = await unlessMissing(handle.signal(MESSAGE_SIGNAL, message).then(() => true));
      if (wasOpen && posted.status === 'running') await sleep(STOP_DELAY);
      const after = await this.#view(id);
      if (wasOpen || after.status === 'cancelled') return after;
      throw new Refusal('conflict', `Run ${id} has already ${after.status}.`);
    });
  }

  /** Temporal resumes every run by itself. */
  resume(run: string): Promise<Run> {
    return this.get(run);
  }

  giveFeedback(run: string, feedback: Feedback): Promise<void> {
    const { connection } = this.#cluster;
    return this.#requests.track(async () => putFeedback(connection, (await findRun(connection, run)).head, feedback));
  }

  feedbackOf(run: string): Promise<Feedback | null> {
    const { connection } = this.#cluster;
    return this.#requests.track(async () => getFeedback(connection, (await findRun(connection, run)).head.id));
  }

  close({ grace }: { grace?: number } = {}): Promise<void> {
    if (grace !== undefined) this.#stopController.abort();
    this.#closing ??= this.#requests.close().then(() => {
      this.#stopController.abort();
      return this.#cluster.close();
    });
    return this.#closing;
  }

  /** Calls `work` with a signal that aborts at the timeout, or when the runtime stops. */
  async #withTimeout<T>(work: (signal: AbortSignal) => Promise<T>, timeout: number | undefined): Promise<T> {
    if (timeout === undefined) return work(this.#stopController.signal);
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeout);
    return work(AbortSignal.any([deadline.signal, this.#stopController.signal])).finally(() => clearTimeout(timer));
  }

  async #decide(given: string, approved: boolean, decision: WaitDecision): Promise<Run> {
    const { connection, releases } = this.#cluster;
    const { run: prefix, ordinal } = parseWaitId(given);
    const run = await this.#view(prefix);
    const validated = validateDecision(releases.planOf(run.release), approved, decision);
    if (ordinal === undefined) throw notAWaitError(run);
    const id = waitId(run.id, ordinal);
    const wait = hasEnded(run.status) ? undefined : run.waiting.find((each) => each.id === id);
    if (wait) {
      requireDecidable(id, wait.kind);
      const message: RunMessage = {
        kind: 'answer',
        to: ordinal,
        outcome: authorizeDecision(validated, run, wait),
      };
      requireFitsPayload('The decision', message.outcome);
      const handle = connection.client.workflow.getHandle(RUN_PREFIX + run.id);
      const decide = (): Promise<boolean> =>
        handle.executeUpdate<boolean, [RunMessage]>(DECIDE_UPDATE, { args: [message] });
      if (await unlessMissing(connection.withWorkerTimeout(decide))) return this.#view(run.id);
    }
    throw waitNotOpenError(await this.#view(run.id), await this.#timeline(run.id), id);
  }

  async #view(run: string): Promise<Run> {
    return toRunView(this.#cluster, await findRun(this.#cluster.connection, run));
  }

  async #timeline(run: string): Promise<TimelineEntry[]> {
    return new TimelineReader(this.#cluster).readNew(await findRun(this.#cluster.connection, run));
  }
}
