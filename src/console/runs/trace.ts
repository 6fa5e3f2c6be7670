// Groups the entries of a run's timeline into spans. A span is one execution of a step, including its retries.
import type { Failure } from '../../engine/outcome.ts';
import { CHAT_TURN_ID } from '../../plan/step.ts';
import type { RunStatus, TimelineEntry } from '../../runtime/core/runtime.ts';
import type { Tone } from '../components/status.tsx';

export interface StepSpan {
  index: number;
  /** The step's address. `path` adds the item, round and visit, such as `pay[2]`. */
  step: string;
  path: string;
  depth: number;
  /** The entry that started the first attempt. A step that was skipped, or is waiting for a lock, has none. */
  started?: Extract<TimelineEntry, { type: 'started' }>;
  attempts: number;
  /** Absent until the step ends. */
  outcome?: Tone;
  /** Whether the step itself is waiting, as opposed to a step inside it. */
  isWaiting: boolean;
  /** The times of the span's first and latest entries, in milliseconds since 1970. */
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

export class TimelineSpans {
  readonly spans: StepSpan[] = [];
  /** The entries about the run as a whole, such as its start. */
  readonly runEntries: TimelineEntry[] = [];
  /** What the run has said to the user of its conversation. */
  readonly said: string[] = [];
  /** How many entries have been added. */
  length = 0;
  readonly #latest = new Map<string, StepSpan>();

  add(entry: TimelineEntry): void {
    this.length++;
    if (entry.type === 'said') this.said.push(entry.text);
    this.#endWaitForTurn(entry);
    const span = entry.path === '' ? undefined : this.#spanFor(entry);
    (span?.entries ?? this.runEntries).push(entry);
    if (!span) return;
    span.to = Date.parse(entry.at);
    span.isWaiting = entry.type === 'waiting';
    if (entry.type === 'started') {
      span.started ??= entry;
      span.attempts = entry.attempt;
    }
    span.outcome =
      entry.type === 'started' || entry.type === 'retrying' ? undefined : (OUTCOMES[entry.type] ?? span.outcome);
    if (entry.type === 'said' && entry.step === CHAT_TURN_ID) span.outcome = 'completed';
  }

  /** No entry says that a run has got its turn in a conversation. The next thing that it does shows it. */
  #endWaitForTurn({ type, at }: TimelineEntry): void {
    const span = this.#latest.get(CHAT_TURN_ID);
    if (!span || span.outcome) return;
    span.outcome = type === 'cancelling' ? 'cancelled' : 'completed';
    span.to = Date.parse(at);
  }

  #spanFor(entry: TimelineEntry): StepSpan {
    const { step, path, depth, at, type } = entry;
    const known = this.#latest.get(path);
    // When an enclosing step is retried, the same path runs again and gets a new span.
    const beginsExecution =
      step === CHAT_TURN_ID || type === 'skipped' || type === 'waiting' || (type === 'started' && entry.attempt === 1);
    if (known && !(beginsExecution && known.outcome)) return known;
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

  /**
   * Finds the span in which a run's error arose. In a loop, other items of the same step may have failed differently.
   */
  spanOfError(error: Failure | null): StepSpan | undefined {
    if (!error) return undefined;
    const candidates = this.spans.filter((span) => span.step === error.step && isFailureOrigin(span));
    const isSame = (span: StepSpan): boolean => {
      const spanError = spanFailure(span);
      return spanError?.code === error.code && error.message.includes(spanError.message);
    };
    return candidates.findLast(isSame) ?? candidates.at(-1);
  }

  /**
   * The status of each step. If a step has several executions, an unfinished one wins, then a failed one, then the
   * rest.
   */
  states(status: RunStatus): Map<string, Tone> {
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

export function spanState({ step, outcome, isWaiting }: StepSpan, status: RunStatus): Tone {
  if (outcome) return outcome;
  if (step === CHAT_TURN_ID && status === 'completed') return status;
  if (status === 'running') return isWaiting ? 'waiting' : 'running';
  return status === 'waiting' ? 'waiting' : 'cancelled';
}
