import { type RunTrace, traceIfSampled } from '../../runtime/observe/traces/run-trace.ts';
import type { TraceSettings } from '../../runtime/observe/traces/settings.ts';
import { SpanQueue } from '../../runtime/observe/traces/span-queue.ts';
import type { RunReplay } from '../replay/run-replay.ts';

/** Traces the runs that a worker interprets. A span that is sent again after a worker was lost has the same id. */
export class WorkerTracer {
  readonly #ratio: number;
  readonly #spans: SpanQueue;
  readonly #traces = new WeakMap<RunReplay, RunTrace>();

  constructor(settings: TraceSettings, warn: (text: string) => void) {
    this.#ratio = settings.ratio;
    this.#spans = new SpanQueue(settings, warn);
    this.#spans.warm();
  }

  /** Starts tracing a run. No span is sent until the returned function is called, at the end of the replay. */
  follow(replay: RunReplay): (() => void) | undefined {
    const trace = traceIfSampled(replay.instance, this.#ratio);
    if (!trace) return undefined;
    let isLive = false;
    replay.listeners.onEntry = (entry) => {
      const span = trace.add(entry);
      if (span && isLive) this.#spans.add(span);
    };
    return () => {
      isLive = true;
      if (!replay.instance.execution.ending) this.#traces.set(replay, trace);
    };
  }

  onAdvanced(replay: RunReplay): void {
    const { ending, execution } = replay.instance;
    const trace = this.#traces.get(replay);
    if (ending && trace && this.#traces.delete(replay)) this.#spans.add(trace.end(ending, execution.now));
  }

  close(): Promise<void> {
    return this.#spans.close();
  }
}
