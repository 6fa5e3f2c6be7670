import type { Ending } from '../../engine/outcome.ts';
import { hasEnded, type Run, type Wait, type WaitDetail } from '../core/runtime.ts';
import type { TimelineEntry } from '../core/timeline.ts';
import { waitId } from '../core/wait-id.ts';
import { addressOfPath, decodeTimeline } from '../observe/timeline-encoding.ts';
import type { RunHead, RunRow, RunSummaryRow } from './store/runs.ts';
import type { Store } from './store/store.ts';
import type { WaitRowKind } from './store/waits.ts';

/** All of a run that changes. */
export interface RunState extends Pick<Run, 'status' | 'waiting' | 'uncertain' | 'tokens'> {
  ending: Ending | null;
}

type RunTimes = Pick<RunSummaryRow, 'started_at' | 'ended_at' | 'pruned_at'>;

export function readRun(store: Store, row: RunRow): Run {
  return toRun(row, {
    status: row.status,
    ending: JSON.parse(row.ending ?? 'null'),
    waiting: hasEnded(row.status) ? [] : openWaits(store, row),
    uncertain: store.runs.doubtsOf(row.seq).map(({ path, tool }) => ({ step: addressOfPath(path), path, tool })),
    tokens: row.tokens_in === null ? undefined : { input: row.tokens_in, output: row.tokens_out as number },
  });
}

export function toRun(head: RunHead & RunTimes, { status, ending, waiting, uncertain, tokens }: RunState): Run {
  return {
    id: head.id,
    kind: head.kind,
    name: head.name,
    key: head.pruned_at === null ? JSON.parse(head.key ?? 'null') : null,
    status,
    output: ending?.status === 'completed' ? ending.output : null,
    error: ending && ending.status !== 'completed' ? ending.error : null,
    waiting,
    uncertain,
    ...(tokens && { tokens }),
    release: head.release,
    commit: head.revision,
    environment: head.environment,
    actor: JSON.parse(head.actor),
    ...toIsoTimes(head),
  };
}

export function toIsoTimes(row: RunTimes): Pick<Run, 'started_at' | 'ended_at' | 'pruned_at'> {
  return {
    started_at: new Date(row.started_at).toISOString(),
    ended_at: row.ended_at === null ? null : new Date(row.ended_at).toISOString(),
    pruned_at: row.pruned_at === null ? null : new Date(row.pruned_at).toISOString(),
  };
}

const INTERNAL_KINDS: WaitRowKind[] = ['timeout', 'cancel', 'call', 'queued', 'repeated'];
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
