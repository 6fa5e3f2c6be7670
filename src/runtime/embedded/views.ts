// Reads a run and its timeline from the store, in the form that users see.
import { toRun } from '../core/run-record.ts';
import { hasEnded, type Run, type TimelineEntry, type Wait, type WaitDetail, waitId } from '../core/runtime.ts';
import { addressOfPath, decodeTimeline } from '../observe/timeline-encoding.ts';
import type { RunRow } from './store/runs.ts';
import type { Store } from './store/store.ts';
import type { WaitRowKind } from './store/waits.ts';

const INTERNAL_KINDS: WaitRowKind[] = ['timeout', 'cancel', 'call', 'queued', 'repeated'];

export function readRun(store: Store, row: RunRow): Run {
  return toRun(row, {
    status: row.status,
    ending: JSON.parse(row.ending ?? 'null'),
    waiting: hasEnded(row.status) ? [] : openWaits(store, row),
    uncertain: store.runs
      .uncertainCallsOf(row.seq)
      .map(({ path, tool }) => ({ step: addressOfPath(path), path, tool })),
    tokens: row.tokens_in === null ? undefined : { input: row.tokens_in, output: row.tokens_out as number },
    cost: row.cost ?? undefined,
  });
}
const isShown = (kind: WaitRowKind): kind is Wait['kind'] => !INTERNAL_KINDS.includes(kind);

function openWaits(store: Store, run: RunRow): Wait[] {
  return store.waits.of(run.seq).flatMap(({ ordinal, kind, answer, detail: text }) => {
    if (answer !== null || !isShown(kind)) return [];
    const detail: WaitDetail = JSON.parse(text);
    const wait: Wait = { id: waitId(run.id, ordinal), kind, step: addressOfPath(detail.path), ...detail };
    const holder = detail.lock !== undefined && store.locks.holderOf(detail.lock);
    return holder ? { ...wait, holder: store.runs.get(holder).id } : wait;
  });
}

export function readTimeline(store: Store, run: number): TimelineEntry[] {
  return Array.from(store.journal.read(run), decodeTimeline).flat();
}
