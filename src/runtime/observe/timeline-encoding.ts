// Encodes the events that one input caused as compact JSON for the journal, and decodes them into timeline entries.
import type { Failure, Outcome } from '../../engine/outcome.ts';
import { sizeProblem, startOfJson } from '../../expr/budget.ts';
import type { Value } from '../../expr/value.ts';
import type { RecordedEvent, TimelineEntry, TimelineEvent } from '../core/runtime.ts';

type Fields = Record<string, unknown>;
type StoredEvent = [type: string, path: string, depth: number, fields?: Fields];

/**
 * Larger values are clipped, counting characters of JSON. A replay needs only the outcomes, and those are never
 * clipped.
 */
const CLIP_ABOVE = 16_384;
const CLIP_TO = 1_024;

/**
 * One input to the interpreter, with the events that it caused in `notes`. For the start, `outcome` holds the run's
 * input. For a cancellation, it holds who asked.
 */
export interface JournalRow {
  position: number;
  at: number;
  key: string | null;
  outcome: string;
  digest: number;
  notes: string;
}

/** Returns the step address in a path, by removing the items, rounds and visits, and the loops that they belong to. */
export function addressOfPath(path: string): string {
  return path.replace(/[^/]*(?:\]|[#@]\d+)\.|\[\d+\]|[#@]\d+/g, '');
}

/** A result that equals the input's own value is not stored twice, and is marked with `same`. */
export function encodeEvents(events: RecordedEvent[], outcome: Outcome): string {
  const result = (value: Value): Fields | undefined => {
    if (value === undefined) return undefined;
    return !outcome.error && value === outcome.value ? { same: 1 } : clipField('result', value);
  };
  const stored = events.map((event): StoredEvent => {
    const fields = event.type === 'completed' ? result(event.result) : fieldsOf(event);
    const { path, depth } = event.site;
    return fields ? [event.type, path, depth, fields] : [event.type, path, depth];
  });
  return JSON.stringify(stored);
}

function fieldsOf(event: RecordedEvent): Fields {
  if (event.type === 'started') {
    const { action } = event.site.step;
    const target = action.kind === 'call' ? action.target : undefined;
    const { attempt, message, input } = event;
    const given = input === undefined ? undefined : clipField('input', input);
    return { kind: target?.kind ?? action.kind, target: target?.name, attempt, message, ...given };
  }
  const { site: _site, type: _type, ...fields } = event;
  return 'error' in fields ? { ...fields, error: clipFailure(fields.error) } : fields;
}

function clipField(name: string, value: Value): Fields {
  return sizeProblem(value, CLIP_ABOVE) ? { [name]: startOfJson(value, CLIP_TO), clipped: true } : { [name]: value };
}

/** Clips a large failure, because every step that a failure passes through records it again. */
function clipFailure(error: Failure): Failure {
  if (JSON.stringify(error).length <= CLIP_ABOVE) return error;
  const { data: _data, failedUndos: _undos, ...rest } = error;
  return { ...rest, message: error.message.slice(0, CLIP_TO) };
}

export function decodeTimeline(row: JournalRow): TimelineEntry[] {
  const at = new Date(row.at).toISOString();
  const { value } = JSON.parse(row.outcome);
  const entries = (JSON.parse(row.notes) as StoredEvent[]).map(([type, path, depth, { same, ...fields } = {}]) => {
    if (same) fields.result = value;
    return { at, type, step: addressOfPath(path), path, depth, ...fields } as TimelineEntry;
  });
  if (row.key !== null) return entries;
  const input: TimelineEvent = row.position === 0 ? { type: 'began', input: value } : { type: 'cancelling', by: value };
  return [{ at, ...input, step: '', path: '', depth: 0 }, ...entries];
}
