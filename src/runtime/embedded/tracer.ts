import type {} from '../core/run-instance.ts';
import { decodeTimeline } from '../observe/timeline-encoding.ts';
import { type RunTrace, traceIfSampled } from '../observe/traces/run-trace.ts';
import type { TraceSettings } from '../observe/traces/settings.ts';
import { SpanQueue } from '../observe/traces/span-queue.ts';
import type { LiveRun } from './driver/live-run.ts';
import type { Store } from './store/store.ts';

interface TraceProgress {
  trace: RunTrace;
  /** How many journal entries have been added to the trace. */
  position: number;
}

/**
 * Traces the runs of a state folder. A span is sent only after its end is committed, by the process that committed it.
 */
export class Tracer {
  readonly #store: Store;
  readonly #ratio: number;
  readonly #warn: (text: string) => void;
  readonly #spans: SpanQueue;
  readonly #progress = new WeakMap<LiveRun, TraceProgress | null>();

  constructor(store: Store, settings: TraceSettings, warn: (text: string) => void) {
    this.#store = store;
    this.#ratio = settings.ratio;
    this.#warn = warn;
    this.#spans = new SpanQueue(settings, warn);
  }

  committed(run: LiveRun): void {
    if (run.position === run.replayedEntries) return;
    try {
      if (!this.#progress.has(run)) this.#progress.set(run, this.#startTrace(run));
      const progress = this.#progress.get(run);
      if (progress) this.#advance(run, progress);
    } catch (error) {
      this.#progress.set(run, null);
      this.#warn(`Run ${run.metadata.id} is traced no further: ${(error as Error).message}`);
    }
  }

  close(): Promise<void> {
    return this.#spans.close();
  }

  #startTrace(run: LiveRun): TraceProgress | null {
    const trace = traceIfSampled(run, this.#ratio);
    if (!trace) return null;
    this.#spans.warm();
    return { trace, position: 0 };
  }

  #advance(run: LiveRun, progress: TraceProgress): void {
    const { trace } = progress;
    for (const row of this.#store.journal.read(run.seq, progress.position, 'without outcomes')) {
      // A run that was just unloaded may have a new owner already, which traces the later entries.
      if (row.position >= run.position) break;
      progress.position++;
      for (const entry of decodeTimeline(row)) {
        const span = trace.add(entry);
        if (span && row.position >= run.replayedEntries) this.#spans.add(span);
      }
    }
    const { ending } = run;
    if (ending) this.#spans.add(trace.end(ending, run.execution.now));
  }
}
