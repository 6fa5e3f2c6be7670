// How a step sends a request to the host and suspends until the host settles it.
import { assertNever, type Value } from '../expr/value.ts';
import type { BlockContext, StepContext } from './context.ts';
import { Stopped, unwrapOutcome } from './exits.ts';
import type { HostRequest, RequestAddress, RequestBody, RequestOf } from './host.ts';
import { failureLocation, NOT_STARTED, type Outcome } from './outcome.ts';
import type { StepSite } from './run-event.ts';
import type { Coroutine, Stoppable } from './scheduler.ts';

/** A timer in a cleanup survives a second cancellation if it is due within this many milliseconds. */
const SHORT_DELAY = 60_000;

/**
 * Gives a request its key, which is the step's path and a `purpose` that tells apart the requests that one step has
 * open at once, such as `pay[2]!timeout`. Keys are stored in journals, so their form must never change.
 */
export function createRequest<B extends RequestBody>(
  { site }: { site: StepSite },
  purpose: string,
  body: B,
): B & RequestAddress {
  return { key: purpose ? `${site.path}!${purpose}` : site.path, site, ...body };
}

/** Opens a request and suspends until the host settles it. Throws `Stopped` if the cancel scope is stopped first. */
export function* sendRequest({ machine, cancelScope }: BlockContext, request: HostRequest): Coroutine<Outcome> {
  cancelScope.throwIfStopped();
  const waker = machine.scheduler.waker;
  const isWait = endsOnSecondCancel(request, machine.now);
  const unregister = (): void => {
    cancelScope.members.delete(member);
    if (isWait) machine.waits.delete(member);
  };
  const member: Stoppable = {
    stop(mode) {
      if (mode === 'gently' && request.kind === 'call') return machine.host.stopping?.(request);
      unregister();
      if (machine.withdraw(request)) waker.resume(NOT_STARTED);
      else waker.raise(cancelScope.isStopped ? new Stopped() : new Stopped().with(failureLocation(request.site)));
    },
  };
  cancelScope.members.add(member);
  if (isWait) machine.waits.add(member);
  machine.open(request, (outcome) => {
    unregister();
    waker.resume(outcome);
  });
  return (yield) as Outcome;
}

/**
 * Whether a second cancellation of the run ends this request. A client may cancel twice by mistake, so a request that
 * will end by itself is left alone. That includes waiting for a lock, because the lock's holder can be cancelled.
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
    case 'conversation':
    case 'lock':
    case 'rate':
      return false;
    default:
      return assertNever(request);
  }
}

/** The longest wait for a retry or a rate limit, in milliseconds, during which a run still counts as running. */
export const MAX_ACTIVE_WAIT = 60_000;
/** A run counts as running while it has a timer that is due within this many milliseconds. A timeout never counts. */
export const MAX_ACTIVE_DELAY = {
  sleep: 10_000,
  retry: MAX_ACTIVE_WAIT,
  rate: MAX_ACTIVE_WAIT,
  pause: Number.POSITIVE_INFINITY,
  timeout: Number.NEGATIVE_INFINITY,
};

/** Whether a request waits for a person, an event or a distant time. */
export function isLongWait(request: HostRequest, now: number): boolean {
  if (request.kind === 'timer') return request.due - now > MAX_ACTIVE_DELAY[request.purpose];
  return request.kind === 'approval' || request.kind === 'interrupted' || request.kind === 'event';
}

/** Suspends for `duration` milliseconds on the host's clock. */
export function* awaitTimer(
  context: StepContext,
  purpose: RequestOf<'timer'>['purpose'],
  duration: number,
): Coroutine<void> {
  const due = context.machine.now + duration;
  unwrapOutcome(yield* sendRequest(context, createRequest(context, purpose, { kind: 'timer', due, purpose })));
}

/** Sends a request that a person must answer. The enclosing timeouts are paused from `since` until the answer. */
export function* awaitPerson(context: StepContext, request: HostRequest, since: number): Coroutine<Value> {
  for (const deadline of context.deadlines) deadline.pause(since);
  try {
    return unwrapOutcome(yield* sendRequest(context, request));
  } finally {
    for (const deadline of context.deadlines) deadline.resume();
  }
}
