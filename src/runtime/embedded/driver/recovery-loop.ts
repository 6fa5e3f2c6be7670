import { CLOCK_TOLERANCE } from '../../../engine/execution.ts';
import { failedStepOf } from '../../../engine/outcome.ts';
import { shortenAddress } from '../../../plan/wording.ts';
import type { ReleaseCache } from '../../core/releases/release.ts';
import { runningCandidate } from '../../core/rollout/decision.ts';
import { tryCollectReleases } from '../release-cleanup.ts';
import { FolderRollout } from '../rollout.ts';
import type { Store } from '../store/store.ts';
import { RATE_QUEUE_PREFIX } from '../store/waits.ts';
import type { Driver } from './driver.ts';
import type { LiveRun } from './live-run.ts';

const SCAN_INTERVAL = 50;
const CLEANUP_INTERVAL = 1_000;
/** The most runs that are claimed in one batch. Requests are served between batches. */
const CLAIM_BATCH_SIZE = 50;
/**
 * Limits how many claimed runs are in memory, however many fall due together. Once the `shared` capacity is used up,
 * each queue may still load its `perQueue` number, so that a backlog at one step does not hold up the runs that wait at
 * another.
 */
const MAX_LOADED_RUNS = { shared: 500, perQueue: 50 };
const RETRY_DELAY = 30_000;

/**
 * A server's background loop. It claims the runs that are due or have lost their owner, ends rollouts, and unloads and
 * removes old releases.
 */
export class RecoveryLoop {
  readonly rollout: FolderRollout;
  readonly #store: Store;
  readonly #releases: ReleaseCache;
  readonly #driver: Driver;
  readonly #report: (text: string) => void;
  /**
   * The queue that each claimed run came from. A queue groups the runs that wait at one step, or for one tool's rate
   * limit.
   */
  readonly #claimed = new Map<number, string>();
  /** The runs that could not continue, and when each will be tried again. */
  readonly #retryAt = new Map<number, number>();
  #timer: NodeJS.Timeout | undefined;
  #nextCleanupAt = 0;
  /** How far the wall clock was ahead of the monotonic clock at the last cleanup. A drop means that it was set back. */
  #clockOffset = Number.POSITIVE_INFINITY;
  #lastError: string | undefined;

  constructor(store: Store, releases: ReleaseCache, driver: Driver, report: (text: string) => void) {
    this.rollout = new FolderRollout(store);
    this.#store = store;
    this.#releases = releases;
    this.#driver = driver;
    this.#report = report;
    driver.onUnload = (run) => {
      const alert = alertFor(run);
      if (alert) report(alert);
    };
    store.transaction(() => store.servers.register());
    this.#timer = setTimeout(this.#scan, 0);
  }

  stop(): void {
    this.#store.servers.unregister();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  readonly #scan = async (): Promise<void> => {
    let pause = SCAN_INTERVAL;
    try {
      if (performance.now() >= this.#nextCleanupAt) this.#cleanUp();
      this.rollout.review();
      this.#postponeFailedRuns();
      if ((await this.#claimDueRuns()) >= CLAIM_BATCH_SIZE / 2) pause = 0;
      this.#lastError = undefined;
    } catch (error) {
      this.#reportError(error as Error);
      pause = CLEANUP_INTERVAL;
    }
    this.#timer &&= setTimeout(this.#scan, pause);
  };

  async #claimDueRuns(): Promise<number> {
    const due = this.#choose();
    if (due.size === 0) return 0;
    const takenOver = await this.#driver.transact((batch) => {
      for (const seq of due.keys()) batch.claim(seq);
      return [...due.keys()].filter((seq) => batch.claimed.get(seq)).map((seq) => this.#store.runs.get(seq));
    });
    for (const { id, name } of takenOver)
      this.#report(`Run ${id} of ${name} is taken over from a process that stopped.`);
    for (const [seq, queue] of due) this.#claimed.set(seq, queue);
    return due.size;
  }

  /** Chooses the runs to claim next, each with its queue. Every queue with spare capacity gets an equal share. */
  #choose(): Map<number, string> {
    const { live, loader, rateLimiter } = this.#driver;
    const now = Date.now();
    const counts = new Map<string, number>();
    for (const [seq, queue] of this.#claimed) {
      if (live.has(seq) || loader.has(seq)) counts.set(queue, (counts.get(queue) ?? 0) + 1);
      else this.#claimed.delete(seq);
    }
    const chosen = new Map<number, string>();
    const capacityOf = (queue: string): number => {
      const capacity = Math.max(
        MAX_LOADED_RUNS.shared - this.#claimed.size - chosen.size,
        MAX_LOADED_RUNS.perQueue - (counts.get(queue) ?? 0),
      );
      return queue.startsWith(RATE_QUEUE_PREFIX)
        ? Math.min(capacity, rateLimiter.capacityFor(queue.slice(RATE_QUEUE_PREFIX.length), now))
        : capacity;
    };
    const choose = (seq: number, queue: string): void => {
      if (chosen.has(seq) || capacityOf(queue) <= 0) return;
      chosen.set(seq, queue);
      counts.set(queue, (counts.get(queue) ?? 0) + 1);
    };

    const unowned = this.#store.runs.unowned([...this.#retryAt.keys()]);
    const queues = this.#store.waits.dueQueues(now).filter((queue) => capacityOf(queue) > 0);
    const share = Math.ceil(CLAIM_BATCH_SIZE / Math.max(1, queues.length));
    for (const queue of queues) {
      for (const seq of unowned.dueIn(queue, now, Math.min(share, capacityOf(queue)))) choose(seq, queue);
    }
    // Runs that were interrupted while running have one queue for each workflow.
    const full = [...counts.keys()].filter((queue) => capacityOf(queue) <= 0);
    for (const { seq, name } of unowned.interrupted(full, share)) choose(seq, name);
    return chosen;
  }

  #postponeFailedRuns(): void {
    const { errors } = this.#driver;
    for (const seq of errors.keys()) this.#retryAt.set(seq, performance.now() + RETRY_DELAY);
    for (const message of new Set([...errors.values()].map((error) => error.message))) this.#report(message);
    errors.clear();
  }

  #cleanUp(): void {
    const now = performance.now();
    this.#nextCleanupAt = now + CLEANUP_INTERVAL;
    for (const [seq, retryAt] of this.#retryAt) if (retryAt <= now) this.#retryAt.delete(seq);
    const offset = Date.now() - now;
    if (offset < this.#clockOffset - CLOCK_TOLERANCE) {
      this.#store.transaction(() => this.#store.rates.rewind(Date.now()));
      this.#driver.rateLimiter.resetDueTimes();
    }
    this.#clockOffset = offset;
    const busy = [...this.#driver.live.values()].map((run) => run.release.id);
    const active = this.#store.deployments.active();
    this.#releases
      .unload(new Set([...busy, ...this.#driver.loader.releases, active?.release, runningCandidate(active)?.release]))
      .catch(this.#reportError);
    tryCollectReleases(this.#store);
  }

  readonly #reportError = ({ message }: Error): void => {
    if (this.#timer && message !== this.#lastError) this.#report(message);
    this.#lastError = message;
  };
}

/**
 * Returns a log line for a run that needs attention. It quotes no message and no value, since those may be sensitive.
 */
export function alertFor({ metadata, target, ending, waits }: LiveRun): string | undefined {
  const title = `Run ${metadata.id} of ${target.name}`;
  if (ending?.status === 'failed') {
    const { code } = ending.error;
    const step = failedStepOf(ending.error);
    // A handler chooses its error code, so a line break in the code must not forge another log line.
    return `${title} failed${step ? ` at step ${shortenAddress(step)}` : ''} (${code.replace(/\s+/g, ' ')}).`;
  }
  for (const { request } of waits.values()) {
    if (request.kind === 'interrupted')
      return `${title} waits for a decision on an interrupted call to ${request.target.name}.`;
  }
  return undefined;
}
