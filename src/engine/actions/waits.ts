// The steps that wait: `approval` for a person, `wait` for an external event, and `sleep` for a duration.
import type { Value } from '../../expr/value.ts';
import { addToGroup } from '../../plan/collections.ts';
import type { ActionOf } from '../../plan/step.ts';
import { afterApproval } from '../branch-state.ts';
import { requireNoStaleWrite } from '../cleanup.ts';
import { type Attempt, emitEvent, evaluateText, type StepContext } from '../context.ts';
import { unwrapOutcome } from '../exits.ts';
import { awaitPerson, awaitTimer, createRequest, sendRequest } from '../requests.ts';
import type { Coroutine } from '../scheduler.ts';

export function* awaitApproval(context: StepContext, action: ActionOf<'approval'>, attempt: Attempt): Coroutine<Value> {
  const { approvers, form } = action;
  const message = action.message ? evaluateText(context, action.message) : attempt.message;
  // The step's own timeout exists to limit this wait, so it is not paused like the enclosing ones.
  const ownDeadline = context.deadlines.find((deadline) => deadline.site === context.site);
  const request = createRequest(context, '', {
    kind: 'approval',
    message,
    approvers,
    form,
    deadline: ownDeadline?.due,
  });
  const deadlines = context.deadlines.filter((deadline) => deadline !== ownDeadline);
  const decision = yield* awaitPerson({ ...context, deadlines }, request, context.machine.now);
  context.branch.state = afterApproval(context.branch.state, approvers);
  return decision;
}

export function* awaitEvent(context: StepContext, action: ActionOf<'wait'>, { message }: Attempt): Coroutine<Value> {
  const events = action.events.map(({ event, key, schema }) => ({
    event,
    key: key ? evaluateText(context, key) : context.machine.run.id,
    schema,
  }));
  const { write, events: reusableEvents } = context.branch.state;
  const wait = JSON.stringify(events);
  // The preceding write was reused and not sent again, so the event that it caused will not arrive again either.
  const earlier = reusableEvents?.get(wait)?.shift();
  if (earlier !== undefined && !context.machine.isFormat1) {
    emitEvent(context, { type: 'kept' });
    return earlier;
  }
  requireNoStaleWrite(context);
  const deadline = context.deadlines.length > 0 ? Math.min(...context.deadlines.map(({ due }) => due)) : undefined;
  const received = unwrapOutcome(
    yield* sendRequest(context, createRequest(context, '', { kind: 'event', message, events, deadline })),
  );
  if (write) {
    write.events ??= new Map();
    addToGroup(write.events, wait, received);
  }
  return received;
}

export function* runSleep(context: StepContext, { duration }: ActionOf<'sleep'>): Coroutine<Value> {
  yield* awaitTimer(context, 'sleep', duration);
  return null;
}
