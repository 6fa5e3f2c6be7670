// Writes what a run has done to the store: its journal entries, waits, locks and timers.
import type { ConversationHead } from '../../../engine/chat/conversation.ts';
import { dayOf } from '../../core/daily-cost.ts';
import { type InputEffects, isWorkRequest } from '../../core/run-instance.ts';
import type { RecordedEvent } from '../../core/runtime.ts';
import { decisionEvent, toWait, toWaitDetail } from '../../core/waits.ts';
import { encodeEvents } from '../../observe/timeline-encoding.ts';
import type { Store } from '../store/store.ts';
import { queueForDispatch } from './dispatch.ts';
import type { LiveRequest, LiveRun, PendingInput } from './live-run.ts';

/** Writes one input, and everything that it caused, to the store. */
export function recordInput(
  store: Store,
  run: LiveRun,
  { to, outcome }: PendingInput,
  effects: InputEffects<LiveRequest>,
): void {
  const { changes, events, digest, cost, unbegun: unstarted } = effects;
  const position = run.position - 1;
  if (to?.isStored) store.waits.remove(to);
  if (to?.request.kind === 'conversation' && run.conversation)
    store.conversations.update(run.conversation, (outcome as { value: ConversationHead }).value, to.request.update);
  if (!to && position > 0) store.waits.removeCancellations(run.seq);
  if (to?.request.kind === 'approval' || to?.request.kind === 'interrupted')
    events.unshift(decisionEvent(run, to, outcome));

  for (const change of changes) {
    if (change.type === 'unlocked') store.locks.leave(run.seq, change.key);
    else if (change.type === 'withdrawn') recordWithdrawn(store, change.openRequest);
    else if (run.isOpen(change.openRequest)) recordOpened(store, run, change.openRequest, events);
  }
  for (const event of events) {
    if (event.type === 'uncertain') store.runs.addUncertainCall(run.seq, event.site.path, event.tool);
    else if (event.type === 'replied') store.runs.addTokens(run.seq, event.tokens);
  }
  if (cost !== undefined) store.runs.setCost(run.seq, run.cost as number);
  if (cost) store.dailyCosts.add(dayOf(Date.now()), cost);
  store.journal.append(run.seq, {
    position,
    at: run.execution.now,
    key: to?.request.key ?? null,
    outcome: JSON.stringify(unstarted ? { ...outcome, unbegun: unstarted } : outcome),
    digest,
    notes: encodeEvents(events, outcome),
  });
}

function recordWithdrawn(store: Store, openRequest: LiveRequest): void {
  if (!openRequest.isStored) return;
  store.waits.remove(openRequest);
  if (openRequest.request.kind === 'lock') store.locks.leave(openRequest.run, openRequest.request.key);
  if (openRequest.request.kind === 'event') store.events.withdraw(openRequest);
}

function recordOpened(store: Store, run: LiveRun, openRequest: LiveRequest, events: RecordedEvent[]): void {
  const { request } = openRequest;
  // A replay recreates these requests, so they need no row while their run is running.
  if (isWorkRequest(request)) {
    queueForDispatch(run, openRequest);
    return;
  }
  const { site, kind } = request;
  store.waits.put(openRequest, kind, toWaitDetail(run, openRequest));
  openRequest.isStored = true;
  if (request.kind === 'lock' && !store.locks.request(openRequest, request)) return;
  events.push({ site, type: 'waiting', wait: toWait(run, openRequest) });
  if (request.kind !== 'event') return;
  for (const mismatch of store.events.listen(openRequest, request)) events.push({ site, type: 'ignored', ...mismatch });
}

/** Stores a row for each timer, so that a run that is unloaded can be found when it is due. */
export function storeTimers(store: Store, run: LiveRun): void {
  for (const openRequest of run.workRequests.values()) {
    const { request, due, isStored } = openRequest;
    if (due === undefined || (isStored && request.kind === 'timer')) continue;
    const isTimeout = request.kind === 'timer' && request.purpose === 'timeout';
    store.waits.put(
      openRequest,
      isTimeout ? 'timeout' : 'sleep',
      toWaitDetail(run, openRequest),
      due,
      request.kind === 'rate' ? request.tool : undefined,
    );
    openRequest.isStored = true;
  }
}
