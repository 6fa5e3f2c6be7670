// A timeline, gathered into one span for each execution of a step.
import type { Failure } from '../../engine/outcome.ts';
import type { Status } from '../../runtime/service.ts';
import type { TimelineEntry } from '../../runtime/timeline.ts';
import type { Tone } from '../components/status.tsx';

export interface StepSpan {
  index: number;
  step: string;
  path: string;
  depth: number;
  /** Its first attempt. A step that was skipped, or waits for a lock, has none. */
  started?: Extract<TimelineEntry, { type: 'started' }>;
  attempts: number;
  /** Absent while it goes on. */
  outcome?: Tone;
  /** A wait of its own is open. */
  isWaiting: boolean;
  from: number;
  to: number;
  entries: TimelineEntry[];
}

const OUTCOMES: Partial<Record<TimelineEntry['type'], Tone>> = {
  completed: 'completed',
  failed: 'failed',
  faulted: 'failed',
  stopped: 'cancelled',
  skipped: 'skipped',
};

export class RunTrace {
  readonly spans: StepSpan[] = [];
  /** What concerns the run as a whole. */
  readonly own: TimelineEntry[] = [];
  /** How many entries it has been given. */
  length = 0;
  readonly #latest = new Map<string, StepSpan>();

  add(entry: TimelineEntry): void {
    this.length++;
    const span = entry.path === '' ? undefined : this.#spanFor(entry);
    (span?.entries ?? this.own).push(entry);
    if (!span) return;
    span.to = Date.parse(entry.at);
    span.isWaiting = entry.type === 'waiting';
    if (entry.type === 'started') {
      span.started ??= entry;
      span.attempts = entry.attempt;
    }
    span.outcome =
      entry.type === 'started' || entry.type === 'retrying' ? undefined : (OUTCOMES[entry.type] ?? span.outcome);
  }

  #spanFor(entry: TimelineEntry): StepSpan {
    const { step, path, depth, at, type } = entry;
    const known = this.#latest.get(path);
    // A retry further out runs the same path afresh.
    const begins = type === 'skipped' || type === 'waiting' || (type === 'started' && entry.attempt === 1);
    if (known && !(begins && known.outcome)) return known;
    const from = Date.parse(at);
    const span: StepSpan = {
      index: this.spans.length,
      step,
      path,
      depth,
      attempts: 0,
      isWaiting: false,
      from,
      to: from,
      entries: [],
    };
    this.spans.push(span);
    this.#latest.set(path, span);
    return span;
  }

  /** The execution in which a run's error arose. Other items of the same step may have failed in their own ways. */
  causeOf(error: Failure | null): StepSpan | undefined {
    if (!error) return undefined;
    const causes = this.spans.filter((span) => span.step === error.step && isFailureOrigin(span));
    const isSame = (span: StepSpan): boolean => {
      const own = spanFailure(span);
      return own?.code === error.code && error.message.includes(own.message);
    };
    return causes.findLast(isSame) ?? causes.at(-1);
  }

  /** By step. Of a step's executions, one that goes on counts before one that failed, and that before the rest. */
  states(status: Status): Map<string, Tone> {
    const order: Tone[] = ['skipped', 'completed', 'cancelled', 'failed', 'running', 'waiting'];
    const states = new Map<string, Tone>();
    for (const span of this.#latest.values()) {
      const state = spanState(span, status);
      if (order.indexOf(state) >= order.indexOf(states.get(span.step) ?? 'skipped')) states.set(span.step, state);
    }
    return states;
  }
}

/** Whether the failure arose in this span, and not in a step inside it. */
export function isFailureOrigin(span: StepSpan): boolean {
  return span.outcome === 'failed' && (spanFailure(span)?.step ?? span.step) === span.step;
}

export const spanFailure = ({ entries }: StepSpan): Failure | undefined =>
  entries.findLast((entry) => 'error' in entry)?.error;

export function spanState({ outcome, isWaiting: waits }: StepSpan, status: Status): Tone {
  if (outcome) return outcome;
  if (status === 'running') return waits ? 'waiting' : 'running';
  return status === 'waiting' ? 'waiting' : 'cancelled';
}
