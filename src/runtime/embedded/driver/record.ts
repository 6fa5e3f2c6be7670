import { type InputEffects, isWorkRequest } from '../../core/run-instance.ts';
import type { RecordedEvent } from '../../core/timeline.ts';
import { decisionEvent, toWait, toWaitDetail } from '../../core/waits.ts';
import { encodeEvents } from '../../observe/timeline-encoding.ts';
import type { Store } from '../store/store.ts';
import { queueForDispatch } from './dispatch.ts';
import type { LiveRequest, LiveRun, PendingInput } from './live-run.ts';

/** Writes one input, and all that it caused, to the store. */
export function recordInput(
  store: Store,
  run: LiveRun,
  { to, outcome }: PendingInput,
  reaction: InputEffects<LiveRequest>,
): void {
  const { changes, notes, digest, unbegun } = reaction;
  const position = run.position - 1;
  if (to?.stored) store.waits.remove(to);
  if (!to && position > 0) store.waits.removeCancellations(run.seq);
  if (to?.request.kind === 'approval' || to?.request.kind === 'interrupted')
    notes.unshift(decisionEvent(run, to, outcome));

  for (const change of changes) {
    if (change.type === 'unlocked') store.locks.leave(run.seq, change.key);
    else if (change.type === 'withdrawn') recordWithdrawn(store, change.opened);
    else if (run.isOpen(change.opened)) recordOpened(store, run, change.opened, notes);
  }
  for (const note of notes) {
    if (note.type === 'uncertain') store.runs.doubt(run.seq, note.site.path, note.tool);
    else if (note.type === 'replied') store.runs.spend(run.seq, note.tokens);
  }
  store.journal.append(run.seq, {
    position,
    at: run.execution.now,
    key: to?.request.key ?? null,
    outcome: JSON.stringify(unbegun ? { ...outcome, unbegun } : outcome),
    digest,
    notes: encodeEvents(notes, outcome),
  });
}

function recordWithdrawn(store: Store, opened: LiveRequest): void {
  if (!opened.stored) return;
  store.waits.remove(opened);
  if (opened.request.kind === 'lock') store.locks.leave(opened.run, opened.request.key);
  if (opened.request.kind === 'event') store.events.withdraw(opened);
}

function recordOpened(store: Store, run: LiveRun, opened: LiveRequest, notes: RecordedEvent[]): void {
  const { request } = opened;
  // A replay brings these back, so they need no row while their run is at work.
  if (isWorkRequest(request)) {
    queueForDispatch(run, opened);
    return;
  }
  const { site, kind } = request;
  store.waits.put(opened, kind, toWaitDetail(run, opened));
  opened.stored = true;
  if (request.kind === 'lock' && !store.locks.request(opened, request)) return;
  notes.push({ site, type: 'waiting', wait: toWait(run, opened) });
  if (request.kind !== 'event') return;
  for (const unfit of store.events.listen(opened, request)) notes.push({ site, type: 'ignored', ...unfit });
}

/** Gives each timer a row, so that a run that leaves memory is found when it is due. */
export function storeTimers(store: Store, run: LiveRun): void {
  for (const opened of run.work.values()) {
    const { request, due, stored } = opened;
    if (due === undefined || (stored && request.kind === 'timer')) continue;
    const isTimeout = request.kind === 'timer' && request.purpose === 'timeout';
    store.waits.put(
      opened,
      isTimeout ? 'timeout' : 'sleep',
      toWaitDetail(run, opened),
      due,
      request.kind === 'rate' ? request.tool : undefined,
    );
    opened.stored = true;
  }
}
