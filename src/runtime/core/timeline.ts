import type { Failure } from '../../engine/outcome.ts';
import type { RunEvent, RunEventBody, StepSite } from '../../engine/run-event.ts';
import type { Json } from '../../expr/value.ts';
import type { Wait } from './runtime.ts';

/** One thing that happened in a run. `step` and `path` are empty for what concerns the run as a whole. */
export type TimelineEntry = { at: string; step: string; path: string; depth: number } & TimelineEvent;

/** `clipped` says that the value was very large, and that only the start of its JSON text is kept. */
export type TimelineEvent =
  | { type: 'began'; input: Json }
  | { type: 'cancelling'; by: string }
  | { type: 'skipped' | 'stopped' | 'kept' }
  | { type: 'started'; kind: string; target?: string; attempt: number; input?: Json; message?: string; clipped?: true }
  | { type: 'completed'; result?: Json; clipped?: true }
  | { type: 'failed' | 'faulted' | 'recovering'; error: Failure }
  | { type: 'retrying'; attempt: number; delay: number; error: Failure }
  | { type: 'chose'; arm: string | null }
  | { type: 'moved'; index: number; to: string; visit: number }
  | { type: 'uncertain'; tool: string }
  | Extract<RunEventBody, { type: 'replied' | 'unfit' | 'ruled' }>
  | { type: 'waiting'; wait: Wait }
  | { type: 'decided'; wait: string; approved: boolean; by: string; comment: string | null }
  /** An event that came early does not fit the schema of this wait. */
  | { type: 'ignored'; event: string; problem: string };

/** The interpreter's notes, and those that the host adds. */
export type RecordedEvent =
  RunEvent | ({ site: StepSite } & Extract<TimelineEvent, { type: 'waiting' | 'decided' | 'ignored' }>);
