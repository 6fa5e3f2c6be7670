import type { RequestOf } from '../../../engine/host.ts';
import { MAX_ACTIVE_WAIT } from '../../core/run-instance.ts';
import type { RateTable } from '../store/rates.ts';
import type { LiveRequest, LiveRun } from './live-run.ts';

type RateRequest = LiveRequest<RequestOf<'rate'>>;

/** A server keeps so many runs in memory for one tool's rate. The others wait in the store. */
const MAX_RUNS_PER_TOOL = 200;

interface ToolQueue {
  asked: Map<RateRequest, LiveRun>;
  /** Those that have not been told when there will be room. */
  untold: Set<RateRequest>;
  /** The runs that stay in memory for it, each with the number of its calls. */
  runs: Map<LiveRun, number>;
  roomAt: number | undefined;
}

/** The calls of this process that wait for room under a tool's rate, in the order that they came. */
export class RateLimiter {
  readonly #queues = new Map<string, ToolQueue>();
  readonly #wake: () => void;
  readonly #mostRuns: number;
  #timer: NodeJS.Timeout | undefined;

  constructor(wake: () => void, isServing: boolean) {
    this.#wake = wake;
    this.#mostRuns = isServing ? MAX_RUNS_PER_TOOL : Number.POSITIVE_INFINITY;
  }

  join(run: LiveRun, asked: RateRequest): void {
    const { tool } = asked.request;
    const queue: ToolQueue = this.#queues.get(tool) ?? {
      asked: new Map(),
      untold: new Set(),
      runs: new Map(),
      roomAt: 0,
    };
    const { runs } = queue;
    this.#queues.set(tool, queue);
    queue.asked.set(asked, run);
    queue.untold.add(asked);
    asked.isFarBack = !runs.has(run) && runs.size >= this.#mostRuns;
    if (!asked.isFarBack) runs.set(run, (runs.get(run) ?? 0) + 1);
    asked.stop = () => {
      queue.untold.delete(asked);
      if (!queue.asked.delete(asked) || asked.isFarBack) return;
      const left = (runs.get(run) as number) - 1;
      if (left > 0) runs.set(run, left);
      else runs.delete(run);
    };
    this.#wake();
  }

  /** How many of the runs that wait in the store for this tool's rate are worth waking. */
  roomFor(tool: string, now: number): number {
    const queue = this.#queues.get(tool);
    return (queue?.roomAt ?? now) > now + MAX_ACTIVE_WAIT ? 0 : MAX_RUNS_PER_TOOL - (queue?.runs.size ?? 0);
  }

  /** Forgets when each rate will have room. */
  forgetTimes(): void {
    for (const queue of this.#queues.values()) {
      queue.roomAt = undefined;
      queue.untold = new Set(queue.asked.keys());
    }
    this.#wake();
  }

  /** Lets through as many as there is room for. Gives back the runs that have news. */
  admit(rates: RateTable, now: number): LiveRun[] {
    if (this.#queues.size === 0) return [];
    const affected: LiveRun[] = [];
    let soonest = Number.POSITIVE_INFINITY;
    for (const [tool, queue] of this.#queues) {
      for (const [asked, run] of queue.asked) {
        queue.roomAt = rates.take(tool, asked.request.rate, now);
        if (queue.roomAt !== undefined) {
          soonest = Math.min(soonest, queue.roomAt);
          break;
        }
        asked.stop?.();
        asked.due = undefined;
        run.inputs.push({ to: asked, outcome: { value: null }, due: now });
        affected.push(run);
      }
      for (const asked of queue.untold) {
        asked.due = queue.roomAt;
        affected.push(queue.asked.get(asked) as LiveRun);
      }
      queue.untold.clear();
      if (queue.asked.size === 0 && (queue.roomAt ?? now) <= now) this.#queues.delete(tool);
    }
    clearTimeout(this.#timer);
    // The driver keeps the process alive for as long as it holds a run.
    if (soonest < Number.POSITIVE_INFINITY)
      this.#timer = setTimeout(this.#wake, Math.min(soonest - now, 2 ** 30)).unref();
    return affected;
  }
}
