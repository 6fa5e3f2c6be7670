import { type RunTrace, traceIfSampled } from '../../runtime/observe/traces/run-trace.ts';
import type { TraceSettings } from '../../runtime/observe/traces/settings.ts';
import { SpanQueue } from '../../runtime/observe/traces/span-queue.ts';
import type { RunReplay } from '../replay/run-replay.ts';

/** Traces the runs that a worker interprets. A span that is sent again, after a lost worker, has the same id. */
export class WorkerTracer {
  readonly #ratio: number;
  readonly #outbox: SpanQueue;
  readonly #traces = new WeakMap<RunReplay, RunTrace>();

  constructor(settings: TraceSettings, warn: (text: string) => void) {
    this.#ratio = settings.ratio;
    this.#outbox = new SpanQueue(settings, warn);
    this.#outbox.warm();
  }

  /** Nothing is sent until the function that it gives is called, at the end of the replay. */
  follow(course: RunReplay): (() => void) | undefined {
    const trace = traceIfSampled(course.live, this.#ratio);
    if (!trace) return undefined;
    let isLive = false;
    course.watchers.entry = (entry) => {
      const span = trace.add(entry);
      if (span && isLive) this.#outbox.add(span);
    };
    return () => {
      isLive = true;
      if (!course.live.execution.ending) this.#traces.set(course, trace);
    };
  }

  fed(course: RunReplay): void {
    const { ending, execution } = course.live;
    const trace = this.#traces.get(course);
    if (ending && trace && this.#traces.delete(course)) this.#outbox.add(trace.end(ending, execution.now));
  }

  close(): Promise<void> {
    return this.#outbox.close();
  }
}
