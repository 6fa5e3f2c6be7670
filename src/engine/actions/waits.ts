import type { Value } from '../../expr/value.ts';
import { addToGroup } from '../../plan/collections.ts';
import type { ActionOf } from '../../plan/step.ts';
import { requireNoStaleWrite } from '../cleanup.ts';
import { type Attempt, emitEvent, evaluateText, type StepContext } from '../context.ts';
import { unwrapOutcome } from '../exits.ts';
import { createRequest, sendRequest } from '../requests.ts';
import type { Task } from '../scheduler.ts';

export function* awaitEvent(context: StepContext, action: ActionOf<'wait'>, { message }: Attempt): Task<Value> {
  const events = action.events.map(({ event, key, schema }) => ({
    event,
    key: key ? evaluateText(context, key) : context.machine.run.id,
    schema,
  }));
  const { write, events: kept } = context.branch.preceding;
  const wait = JSON.stringify(events);
  // The write before it was not made again, so its event will not come again either.
  const earlier = kept?.get(wait)?.shift();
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
