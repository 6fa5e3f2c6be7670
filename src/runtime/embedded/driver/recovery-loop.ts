import { CLOCK_TOLERANCE } from '../../../engine/execution.ts';
import { failedStepOf } from '../../../engine/outcome.ts';
import { shortenAddress } from '../../../plan/wording.ts';
import type { ReleaseCache } from '../../core/releases/release.ts';
import type {} from '../../core/run-instance.ts';
import { tryCollectReleases } from '../release-cleanup.ts';
import type { Store } from '../store/store.ts';
import { RATE_QUEUE_PREFIX } from '../store/waits.ts';
import type { Driver } from './driver.ts';
import type { LiveRun } from './live-run.ts';

const SCAN_INTERVAL = 50;
const CLEANUP_INTERVAL = 1_000;
/** Runs taken up in one turn. Requests are answered between turns. */
const CLAIM_BATCH_SIZE = 50;
/**
 * However many runs fall due together, only so many of them are in memory. Once those places are taken, each queue may
 * still fill a few of its own, so that no backlog holds up the runs that wait at another step.
 */
const MAX_LOADED_RUNS = { shared: 500, own: 50 };
const RETRY_DELAY = 30_000;

/** What a serving process does unasked: it takes up the runs that are due or lost their owner, and lets old releases go. */
export class RecoveryLoop {
  readonly #store: Store;
  readonly #releases: ReleaseCache;
  readonly #driver: Driver;
  readonly #report: (text: string) => void;
  /** The queue that each run was taken from. */
  readonly #taken = new Map<number, string>();
  /** The runs that could not go on, and when each is tried again. */
  readonly #shelved = new Map<number, number>();
  #timer: NodeJS.Timeout | undefined;
  #tidyAt = 0;
  /** How far the clock was ahead of the monotonic one, at the last tidying. */
  #clockOffset = Number.POSITIVE_INFINITY;
  #trouble: string | undefined;

  constructor(store: Store, releases: ReleaseCache, driver: Driver, report: (text: string) => void) {
    this.#store = store;
    this.#releases = releases;
    this.#driver = driver;
    this.#report = report;
    driver.onRest = (run) => {
      const trouble = alertFor(run);
      if (trouble) report(trouble);
    };
    store.transaction(() => store.servers.enter());
    this.#timer = setTimeout(this.#look, 0);
  }

  stop(): void {
    this.#store.servers.leave();
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  readonly #look = async (): Promise<void> => {
    let pause = SCAN_INTERVAL;
    try {
      if (performance.now() >= this.#tidyAt) this.#tidy();
      this.#shelveFaults();
      if ((await this.#takeUp()) >= CLAIM_BATCH_SIZE / 2) pause = 0;
      this.#trouble = undefined;
    } catch (error) {
      this.#complain(error as Error);
      pause = CLEANUP_INTERVAL;
    }
    this.#timer &&= setTimeout(this.#look, pause);
  };

  async #takeUp(): Promise<number> {
    const due = this.#choose();
    if (due.size === 0) return 0;
    const orphans = await this.#driver.transact((turn) => {
      for (const seq of due.keys()) turn.claim(seq);
      return [...due.keys()].filter((seq) => turn.claimed.get(seq)).map((seq) => this.#store.runs.get(seq));
    });
    for (const { id, name } of orphans) this.#report(`Run ${id} of ${name} is taken over from a process that stopped.`);
    for (const [seq, queue] of due) this.#taken.set(seq, queue);
    return due.size;
  }

  /** The runs to take up next, each with its queue. Every queue that has room gets an equal share. */
  #choose(): Map<number, string> {
    const { live, loader, throttle } = this.#driver;
    const now = Date.now();
    const counts = new Map<string, number>();
    for (const [seq, queue] of this.#taken) {
      if (live.has(seq) || loader.has(seq)) counts.set(queue, (counts.get(queue) ?? 0) + 1);
      else this.#taken.delete(seq);
    }
    const chosen = new Map<number, string>();
    const roomIn = (queue: string): number => {
      const room = Math.max(
        MAX_LOADED_RUNS.shared - this.#taken.size - chosen.size,
        MAX_LOADED_RUNS.own - (counts.get(queue) ?? 0),
      );
      return queue.startsWith(RATE_QUEUE_PREFIX)
        ? Math.min(room, throttle.roomFor(queue.slice(RATE_QUEUE_PREFIX.length), now))
        : room;
    };
    const choose = (seq: number, queue: string): void => {
      if (chosen.has(seq) || roomIn(queue) <= 0) return;
      chosen.set(seq, queue);
      counts.set(queue, (counts.get(queue) ?? 0) + 1);
    };

    const unattended = this.#store.runs.unattended([...this.#shelved.keys()]);
    const queues = this.#store.waits.dueQueues(now).filter((queue) => roomIn(queue) > 0);
    const share = Math.ceil(CLAIM_BATCH_SIZE / Math.max(1, queues.length));
    for (const queue of queues) {
      for (const seq of unattended.dueIn(queue, now, Math.min(share, roomIn(queue)))) choose(seq, queue);
    }
    // The runs that were cut off at work have a queue for each workflow.
    const full = [...counts.keys()].filter((queue) => roomIn(queue) <= 0);
    for (const { seq, name } of unattended.cutOff(full, share)) choose(seq, name);
    return chosen;
  }

  #shelveFaults(): void {
    const { faults } = this.#driver;
    for (const seq of faults.keys()) this.#shelved.set(seq, performance.now() + RETRY_DELAY);
    for (const message of new Set([...faults.values()].map((fault) => fault.message))) this.#report(message);
    faults.clear();
  }

  #tidy(): void {
    const now = performance.now();
    this.#tidyAt = now + CLEANUP_INTERVAL;
    for (const [seq, retryAt] of this.#shelved) if (retryAt <= now) this.#shelved.delete(seq);
    const offset = Date.now() - now;
    if (offset < this.#clockOffset - CLOCK_TOLERANCE) {
      this.#store.transaction(() => this.#store.rates.rewind(Date.now()));
      this.#driver.throttle.forgetTimes();
    }
    this.#clockOffset = offset;
    const busy = [...this.#driver.live.values()].map((run) => run.release.id);
    this.#releases
      .unload(new Set([...busy, ...this.#driver.loader.releases, this.#store.deployments.active()?.release]))
      .catch(this.#complain);
    tryCollectReleases(this.#store);
  }

  readonly #complain = ({ message }: Error): void => {
    if (this.#timer && message !== this.#trouble) this.#report(message);
    this.#trouble = message;
  };
}

/** A log line for a run that needs a person's eye. It has no message and no value, which may be sensitive. */
export function alertFor({ facts, target, ending, waits }: LiveRun): string | undefined {
  const title = `Run ${facts.id} of ${target.name}`;
  if (ending?.status === 'failed') {
    const { code } = ending.error;
    const step = failedStepOf(ending.error);
    // A handler chooses its code, which must not pass for a further line of the log.
    return `${title} failed${step ? ` at step ${shortenAddress(step)}` : ''} (${code.replace(/\s+/g, ' ')}).`;
  }
  for (const { request } of waits.values()) {
    if (request.kind === 'interrupted')
      return `${title} waits for a decision on an interrupted call to ${request.target.name}.`;
  }
  return undefined;
}
