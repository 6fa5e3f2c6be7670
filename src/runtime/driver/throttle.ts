import type { RequestOf } from '../../engine/host.ts';
import type { Rates } from '../store/rates.ts';
import { LONGEST_STAY } from './dispatch.ts';
import type { LiveRun, Opened } from './live-run.ts';

type Asked = Opened<RequestOf<'rate'>>;

/** A server keeps so many runs in memory for one tool's rate. The others wait in the store. */
const MOST_RUNS = 200;

interface Queue {
  asked: Map<Asked, LiveRun>;
  /** Those that have not been told when there will be room. */
  untold: Set<Asked>;
  /** The runs that stay in memory for it, each with the number of its calls. */
  runs: Map<LiveRun, number>;
  roomAt: number | undefined;
}

/** The calls of this process that wait for room under a tool's rate, in the order that they came. */
export class Throttle {
  readonly #queues = new Map<string, Queue>();
  readonly #wake: () => void;
  readonly #mostRuns: number;
  #timer: NodeJS.Timeout | undefined;

  constructor(wake: () => void, isServing: boolean) {
    this.#wake = wake;
    this.#mostRuns = isServing ? MOST_RUNS : Number.POSITIVE_INFINITY;
  }

  join(run: LiveRun, asked: Asked): void {
    const { tool } = asked.request;
    const queue: Queue = this.#queues.get(tool) ?? { asked: new Map(), untold: new Set(), runs: new Map(), roomAt: 0 };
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
    return (queue?.roomAt ?? now) > now + LONGEST_STAY ? 0 : MOST_RUNS - (queue?.runs.size ?? 0);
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
  admit(rates: Rates, now: number): LiveRun[] {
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
