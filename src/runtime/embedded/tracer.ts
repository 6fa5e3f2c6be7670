import type {} from '../core/run-instance.ts';
import { decodeTimeline } from '../observe/timeline-encoding.ts';
import { type RunTrace, traceIfSampled } from '../observe/traces/run-trace.ts';
import type { TraceSettings } from '../observe/traces/settings.ts';
import { SpanQueue } from '../observe/traces/span-queue.ts';
import type { LiveRun } from './driver/live-run.ts';
import type { Store } from './store/store.ts';

interface TraceProgress {
  trace: RunTrace;
  /** How much of the journal the trace has had. */
  position: number;
}

/** Traces the runs of a state folder. A span is sent by the one process that commits its end, and only after that. */
export class Tracer {
  readonly #store: Store;
  readonly #ratio: number;
  readonly #warn: (text: string) => void;
  readonly #outbox: SpanQueue;
  readonly #followed = new WeakMap<LiveRun, TraceProgress | null>();

  constructor(store: Store, settings: TraceSettings, warn: (text: string) => void) {
    this.#store = store;
    this.#ratio = settings.ratio;
    this.#warn = warn;
    this.#outbox = new SpanQueue(settings, warn);
  }

  committed(run: LiveRun): void {
    if (run.position === run.replayed) return;
    try {
      if (!this.#followed.has(run)) this.#followed.set(run, this.#follow(run));
      const followed = this.#followed.get(run);
      if (followed) this.#advance(run, followed);
    } catch (error) {
      this.#followed.set(run, null);
      this.#warn(`Run ${run.facts.id} is traced no further: ${(error as Error).message}`);
    }
  }

  close(): Promise<void> {
    return this.#outbox.close();
  }

  #follow(run: LiveRun): TraceProgress | null {
    const trace = traceIfSampled(run, this.#ratio);
    if (!trace) return null;
    this.#outbox.warm();
    return { trace, position: 0 };
  }

  #advance(run: LiveRun, followed: TraceProgress): void {
    const { trace } = followed;
    for (const row of this.#store.journal.read(run.seq, followed.position, 'without outcomes')) {
      // A run that was just let go may have a new owner already.
      if (row.position >= run.position) break;
      followed.position++;
      for (const entry of decodeTimeline(row)) {
        const span = trace.add(entry);
        if (span && row.position >= run.replayed) this.#outbox.add(span);
      }
    }
    const { ending } = run;
    if (ending) this.#outbox.add(trace.end(ending, run.execution.now));
  }
}
