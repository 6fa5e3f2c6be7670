import type { Value } from '../../expr/value.ts';
import type { ActionOf } from '../../model/step.ts';
import { ask, requestOf } from '../ask.ts';
import { type Attempt, computeText, type StepContext } from '../context.ts';
import { unwrap } from '../exits.ts';
import type { Task } from '../scheduler.ts';

export function* awaitEvent(context: StepContext, action: ActionOf<'wait'>, { message }: Attempt): Task<Value> {
  const events = action.events.map(({ event, key, schema }) => ({
    event,
    key: key ? computeText(context, key) : context.machine.run.id,
    schema,
  }));
  const deadline = context.deadlines.length > 0 ? Math.min(...context.deadlines.map(({ due }) => due)) : undefined;
  return unwrap(yield* ask(context, requestOf(context, '', { kind: 'event', message, events, deadline })));
}
