// The types of a run's timeline. The `type` names are stored, and engine/run-event.ts describes those that the
// interpreter emits.
import type { Failure } from '../../engine/outcome.ts';
import type { RunEvent, RunEventBody, StepSite } from '../../engine/run-event.ts';
import type { Json } from '../../expr/value.ts';
import type { Wait } from './runtime.ts';

/** One thing that happened in a run. `step` and `path` are empty if it concerns the run as a whole. */
export type TimelineEntry = { at: string; step: string; path: string; depth: number } & TimelineEvent;

/** The kinds of entry. `clipped` means that a value was very large, and only the start of its JSON text was kept. */
export type TimelineEvent =
  | { type: 'began'; input: Json }
  | { type: 'cancelling'; by: string }
  | { type: 'skipped' | 'stopped' | 'kept' }
  | { type: 'started'; kind: string; target?: string; attempt: number; input?: Json; message?: string; clipped?: true }
  | { type: 'completed'; result?: Json; clipped?: true }
  | { type: 'failed' | 'faulted' | 'recovering'; error: Failure }
  | { type: 'retrying'; attempt: number; delay: number; error: Failure }
  /** A `switch` or a `split` chose an arm. */
  | { type: 'chose'; arm: string | null }
  /** A `states` step moved to another state. */
  | { type: 'moved'; index: number; to: string; visit: number }
  /** A call may or may not have had its effect. */
  | { type: 'uncertain'; tool: string }
  /** A model replied, its reply was invalid, or a policy ruled on a call. */
  | Extract<RunEventBody, { type: 'replied' | 'unfit' | 'ruled' }>
  | { type: 'waiting'; wait: Wait }
  | { type: 'decided'; wait: string; approved: boolean; by: string; comment: string | null }
  /** An event that was sent before the wait began does not match the wait's schema. */
  | { type: 'ignored'; event: string; problem: string };

/** An event to record in the timeline: one that the interpreter emitted, or one that the host adds about a wait. */
export type RecordedEvent =
  RunEvent | ({ site: StepSite } & Extract<TimelineEvent, { type: 'waiting' | 'decided' | 'ignored' }>);
