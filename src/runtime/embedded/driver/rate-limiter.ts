import type { RequestOf } from '../../../engine/host.ts';
import { MAX_ACTIVE_WAIT } from '../../../engine/requests.ts';
import type { RateTable } from '../store/rates.ts';
import type { LiveRequest, LiveRun } from './live-run.ts';

type RateRequest = LiveRequest<RequestOf<'rate'>>;

/** A server keeps at most this many runs in memory for one tool's rate limit. The others wait in the store. */
const MAX_RUNS_PER_TOOL = 200;

interface ToolQueue {
  requests: Map<RateRequest, LiveRun>;
  /** The requests that have not yet been given an expected time. */
  withoutDueTime: Set<RateRequest>;
  /** The runs that stay in memory for this tool, each with its number of queued calls. */
  runs: Map<LiveRun, number>;
  availableAt: number | undefined;
}

/** The calls of this process that wait for a tool's rate limit, in order of arrival. */
export class RateLimiter {
  readonly #queues = new Map<string, ToolQueue>();
  readonly #wake: () => void;
  readonly #maxRuns: number;
  #timer: NodeJS.Timeout | undefined;

  constructor(wake: () => void, isServing: boolean) {
    this.#wake = wake;
    this.#maxRuns = isServing ? MAX_RUNS_PER_TOOL : Number.POSITIVE_INFINITY;
  }

  enqueue(run: LiveRun, waiting: RateRequest): void {
    const { tool } = waiting.request;
    const queue: ToolQueue = this.#queues.get(tool) ?? {
      requests: new Map(),
      withoutDueTime: new Set(),
      runs: new Map(),
      availableAt: 0,
    };
    const { runs } = queue;
    this.#queues.set(tool, queue);
    queue.requests.set(waiting, run);
    queue.withoutDueTime.add(waiting);
    waiting.isBacklogged = !runs.has(run) && runs.size >= this.#maxRuns;
    if (!waiting.isBacklogged) runs.set(run, (runs.get(run) ?? 0) + 1);
    waiting.stop = () => {
      queue.withoutDueTime.delete(waiting);
      if (!queue.requests.delete(waiting) || waiting.isBacklogged) return;
      const left = (runs.get(run) as number) - 1;
      if (left > 0) runs.set(run, left);
      else runs.delete(run);
    };
    this.#wake();
  }

  /** Returns how many of the runs that wait in the store for this tool's rate limit are worth loading. */
  capacityFor(tool: string, now: number): number {
    const queue = this.#queues.get(tool);
    return (queue?.availableAt ?? now) > now + MAX_ACTIVE_WAIT ? 0 : MAX_RUNS_PER_TOOL - (queue?.runs.size ?? 0);
  }

  /** Discards the expected times, after the clock has been set back. */
  resetDueTimes(): void {
    for (const queue of this.#queues.values()) {
      queue.availableAt = undefined;
      queue.withoutDueTime = new Set(queue.requests.keys());
    }
    this.#wake();
  }

  /** Grants as many requests as the limits allow. Returns the runs that got an answer or a new expected time. */
  grant(rates: RateTable, now: number): LiveRun[] {
    if (this.#queues.size === 0) return [];
    const affected: LiveRun[] = [];
    let soonest = Number.POSITIVE_INFINITY;
    for (const [tool, queue] of this.#queues) {
      for (const [waiting, run] of queue.requests) {
        queue.availableAt = rates.take(tool, waiting.request.rate, now);
        if (queue.availableAt !== undefined) {
          soonest = Math.min(soonest, queue.availableAt);
          break;
        }
        waiting.stop?.();
        waiting.due = undefined;
        run.inputs.push({ to: waiting, outcome: { value: null }, due: now });
        affected.push(run);
      }
      for (const waiting of queue.withoutDueTime) {
        waiting.due = queue.availableAt;
        affected.push(queue.requests.get(waiting) as LiveRun);
      }
      queue.withoutDueTime.clear();
      if (queue.requests.size === 0 && (queue.availableAt ?? now) <= now) this.#queues.delete(tool);
    }
    clearTimeout(this.#timer);
    // The driver keeps the process alive for as long as it holds a run.
    if (soonest < Number.POSITIVE_INFINITY)
      this.#timer = setTimeout(this.#wake, Math.min(soonest - now, 2 ** 30)).unref();
    return affected;
  }
}
