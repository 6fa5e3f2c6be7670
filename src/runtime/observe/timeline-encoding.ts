import type { Failure, Outcome } from '../../engine/outcome.ts';
import { sizeProblem, startOfJson } from '../../expr/budget.ts';
import type { Value } from '../../expr/value.ts';
import type { RecordedEvent, TimelineEntry, TimelineEvent } from '../core/timeline.ts';

type Fields = Record<string, unknown>;
type StoredEvent = [type: string, path: string, depth: number, fields?: Fields];

/** In characters of JSON. A replay needs only the outcomes, and those are never clipped. */
const CLIP_ABOVE = 16_384;
const CLIP_TO = 1_024;

/** A site's address: its path without the items, rounds and visits, and without the loops that they belong to. */
export function addressOfPath(path: string): string {
  return path.replace(/[^/]*(?:\]|[#@]\d+)\.|\[\d+\]|[#@]\d+/g, '');
}

export function encodeEvents(notes: RecordedEvent[], outcome: Outcome): string {
  const result = (value: Value): Fields | undefined => {
    if (value === undefined) return undefined;
    return !outcome.error && value === outcome.value ? { same: 1 } : clipField('result', value);
  };
  const stored = notes.map((note): StoredEvent => {
    const fields = note.type === 'completed' ? result(note.result) : fieldsOf(note);
    const { path, depth } = note.site;
    return fields ? [note.type, path, depth, fields] : [note.type, path, depth];
  });
  return JSON.stringify(stored);
}

function fieldsOf(note: RecordedEvent): Fields {
  if (note.type === 'started') {
    const { action } = note.site.step;
    const target = action.kind === 'call' ? action.target : undefined;
    const { attempt, message, input } = note;
    const given = input === undefined ? undefined : clipField('input', input);
    return { kind: target?.kind ?? action.kind, target: target?.name, attempt, message, ...given };
  }
  const { site: _site, type: _type, ...fields } = note;
  return 'error' in fields ? { ...fields, error: clipFailure(fields.error) } : fields;
}

function clipField(name: string, value: Value): Fields {
  return sizeProblem(value, CLIP_ABOVE) ? { [name]: startOfJson(value, CLIP_TO), clipped: true } : { [name]: value };
}

/** A failure is noted again by every step that it passes through. */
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

/** One input to the interpreter. The start's outcome holds the run's input, a cancellation's who asked for it. */
export interface JournalRow {
  position: number;
  at: number;
  key: string | null;
  outcome: string;
  digest: number;
  notes: string;
}
