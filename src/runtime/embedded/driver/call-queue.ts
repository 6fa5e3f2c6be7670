import type { RequestOf } from '../../../engine/host.ts';
import { INTERRUPTED, NOT_STARTED, type Outcome } from '../../../engine/outcome.ts';
import type {} from '../../core/run-instance.ts';
import { CallSlots } from '../../tools/call-slots.ts';
import type { WaitTable } from '../store/waits.ts';
import type { LiveRequest, LiveRun } from './live-run.ts';

export type OpenCall = LiveRequest<RequestOf<'call'>>;

export const isCall = (openRequest: LiveRequest): openRequest is OpenCall => openRequest.request.kind === 'call';

/**
 * The calls of this process that wait for a slot. A queued call has a row in the store until the transaction that
 * starts it, so that after a crash it is not mistaken for a call that was interrupted.
 */
export class CallQueue {
  readonly #slots = new CallSlots<{ run: LiveRun; call: OpenCall }>();
  readonly #waits: WaitTable;
  readonly #wake: () => void;

  constructor(waits: WaitTable, wake: () => void) {
    this.#waits = waits;
    this.#wake = wake;
  }

  /**
   * Leaves in each run's `unsent` only the calls that may start now, and adds to `runs` those whose queued call got a
   * slot.
   */
  assignSlots(runs: Set<LiveRun>): void {
    const enqueued = new Set<OpenCall>();
    for (const run of runs) {
      run.unsent = run.unsent.filter((openRequest) => {
        if (!run.isOpen(openRequest)) return false;
        if (!isCall(openRequest)) return true;
        if (!openRequest.dequeue) return false;
        if (this.#enqueue(run, openRequest)) enqueued.add(openRequest);
        else this.#recordStart(openRequest);
        return !enqueued.has(openRequest);
      });
    }
    for (let next = this.#slots.next(); next; next = this.#slots.next()) {
      const { run, call } = next;
      enqueued.delete(call);
      this.#recordStart(call);
      run.unsent.push(call);
      runs.add(run);
    }
    for (const call of enqueued) {
      this.#waits.putCall(call, 'queued', call.deaths);
      call.isStored = true;
    }
  }

  #enqueue(run: LiveRun, call: OpenCall): boolean {
    const { deaths, request } = call;
    const candidate = { tool: request.tool, run: run.metadata.id, deaths, wasSetAside: run.wasSetAside(request) };
    const freeSlot = this.#slots.join({ run, call }, candidate);
    if (!freeSlot) return false;
    call.stop = () => {
      freeSlot();
      this.#wake();
    };
    return true;
  }

  #recordStart(call: OpenCall): void {
    if (call.deaths > 0) this.#waits.putCall(call, 'repeated', call.deaths);
    else if (call.isStored) this.#waits.remove(call);
    call.isStored = call.deaths > 0;
  }
}

/** Takes back a call that has not started, so that this process will not start it. Returns false if it is too late. */
export function dequeueCall(call: LiveRequest): boolean {
  if (!call.dequeue?.()) return false;
  call.dequeue = undefined;
  call.stop?.();
  return true;
}

/** Answers a call without running its tool, unless the call has started. */
export function answerIfUnstarted(run: LiveRun, call: LiveRequest, outcome: Outcome): void {
  if (dequeueCall(call)) run.inputs.push({ to: call, outcome, due: Date.now() });
}

/** Answers the unstarted calls of the steps that are being stopped. */
export function answerStoppedCalls(run: LiveRun): void {
  for (const call of run.stoppingCalls.splice(0)) {
    if (!run.isOpen(call)) continue;
    if (call.deaths === 0) answerIfUnstarted(run, call, NOT_STARTED);
    // If a sibling step failed, an interrupted call is still repeated, so that its effect is known and can be undone.
    else if (run.isCancelled) answerIfUnstarted(run, call, INTERRUPTED);
  }
}
