import { assertNever, type Value } from '../expr/value.ts';
import type { BlockContext, StepContext } from './context.ts';
import { Stopped, unwrapOutcome } from './exits.ts';
import type { HostRequest, RequestAddress, RequestBody, RequestOf } from './host.ts';
import { failureLocation, NOT_STARTED, type Outcome } from './outcome.ts';
import type { StepSite } from './run-event.ts';
import type { Stoppable, Task } from './scheduler.ts';

/** A second cancellation lets a cleanup sleep this long. */
const SHORT_DELAY = 60_000;

/** `purpose` tells apart the requests that one step has open at once. Keys are in journals: they may never change. */
export function createRequest<B extends RequestBody>(
  { site }: { site: StepSite },
  purpose: string,
  body: B,
): B & RequestAddress {
  return { key: purpose ? `${site.path}!${purpose}` : site.path, site, ...body };
}

/** Sleeps until the host answers, or throws `Stopped`. */
export function* sendRequest({ machine, cancelScope }: BlockContext, request: HostRequest): Task<Outcome> {
  cancelScope.throwIfStopped();
  const waker = machine.scheduler.waker;
  const isWait = endsOnSecondCancel(request, machine.now);
  const leave = (): void => {
    cancelScope.members.delete(member);
    if (isWait) machine.waits.delete(member);
  };
  const member: Stoppable = {
    stop(urgency) {
      if (urgency === 'gently' && request.kind === 'call') return machine.host.stopping?.(request);
      leave();
      if (machine.withdraw(request)) waker.resume(NOT_STARTED);
      else waker.raise(cancelScope.stopped ? new Stopped() : new Stopped().with(failureLocation(request.site)));
    },
  };
  cancelScope.members.add(member);
  if (isWait) machine.waits.add(member);
  machine.open(request, (outcome) => {
    leave();
    waker.resume(outcome);
  });
  return (yield) as Outcome;
}

/**
 * Whether a second cancellation ends this request. A client may send one by mistake, so what ends by itself is left
 * to do so. That includes the wait for a lock, whose holder can be cancelled.
 */
function endsOnSecondCancel(request: HostRequest, now: number): boolean {
  switch (request.kind) {
    case 'timer':
      return request.due - now > SHORT_DELAY;
    case 'approval':
    case 'interrupted':
    case 'event':
      return true;
    case 'call':
    case 'model':
    case 'lock':
    case 'rate':
      return false;
    default:
      return assertNever(request);
  }
}

export function* awaitTimer(
  context: StepContext,
  purpose: RequestOf<'timer'>['purpose'],
  duration: number,
): Task<void> {
  const due = context.machine.now + duration;
  unwrapOutcome(yield* sendRequest(context, createRequest(context, purpose, { kind: 'timer', due, purpose })));
}

/** Waits for a person. The context's deadlines stand still from `since` until the answer. */
export function* awaitPerson(context: StepContext, request: HostRequest, since: number): Task<Value> {
  for (const deadline of context.deadlines) deadline.pause(since);
  try {
    return unwrapOutcome(yield* sendRequest(context, request));
  } finally {
    for (const deadline of context.deadlines) deadline.resume();
  }
}
