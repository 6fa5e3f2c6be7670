import type { Value } from '../../expr/value.ts';
import { addTo } from '../../plan/groups.ts';
import type { ActionOf } from '../../plan/step.ts';
import { ask, requestOf } from '../ask.ts';
import { requireNothingStale } from '../cleanup.ts';
import { type Attempt, computeText, note, type StepContext } from '../context.ts';
import { unwrap } from '../exits.ts';
import type { Task } from '../scheduler.ts';

export function* awaitEvent(context: StepContext, action: ActionOf<'wait'>, { message }: Attempt): Task<Value> {
  const events = action.events.map(({ event, key, schema }) => ({
    event,
    key: key ? computeText(context, key) : context.machine.run.id,
    schema,
  }));
  const { write, events: kept } = context.branch.preceding;
  const wait = JSON.stringify(events);
  // The write before it was not made again, so its event will not come again either.
  const earlier = kept?.get(wait)?.shift();
  if (earlier !== undefined && !context.machine.isFormat1) {
    note(context, { type: 'kept' });
    return earlier;
  }
  requireNothingStale(context);
  const deadline = context.deadlines.length > 0 ? Math.min(...context.deadlines.map(({ due }) => due)) : undefined;
  const received = unwrap(yield* ask(context, requestOf(context, '', { kind: 'event', message, events, deadline })));
  if (write) {
    write.events ??= new Map();
    addTo(write.events, wait, received);
  }
  return received;
}
