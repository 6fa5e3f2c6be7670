import type { Routine } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';
import { followAction, followBlock } from './actions.ts';
import { ARGUMENTS } from './argument.ts';
import { Cells } from './cells.ts';
import { declared, marked } from './declared.ts';
import { type Exit, errorValue, type Flow, naming, taintAt } from './flow.ts';
import { listOf } from './functions.ts';
import { ITEM } from './keys.ts';
import { misfitOf } from './misfit.ts';
import type { StepSummary, Summary } from './summary.ts';
import { CLEAN, computedFrom, join, partOf, type Taint } from './taint.ts';
import { fromWebhooks } from './triggers.ts';

export function summarizeRoutine(definition: Routine, catalog: Pick<Flow, 'summaryOf' | 'sentAs'>): Summary {
  const input = marked(join(ARGUMENTS, fromWebhooks(definition)), definition.input);
  const cells = new Cells();
  return cells.settle(() => {
    const names = new Map([['input', input]]);
    const flow: Flow = {
      definition,
      names,
      cells,
      steps: new Map(),
      returned: [],
      innerErrors: [],
      ...catalog,
      follow,
    };
    const { value, error } = followBlock(flow, definition.body);
    const steps = [...flow.steps.values()];
    const result = join(value, ...flow.returned);
    const misfits = join(misfitOf(input, definition.input), misfitOf(result, definition.output));
    // An agent's failure begins at no step of its own.
    const ownError = definition.kind === 'agent' ? join(misfits, error) : misfits;
    return {
      input,
      output: declared(result, definition.output),
      ownError,
      error: join(error, ownError),
      anyError: join(ownError, ...flow.innerErrors, ...steps.map((step) => step.error)),
      exposed: join(...steps.map((step) => step.exposed)),
      steps: flow.steps,
    };
  });
}

/** Follows data through a step's modifiers, from the outside in. Conditions only choose, so none is looked at. */
function follow(around: Flow, step: Step): Exit {
  if (step.disabled) return { value: CLEAN, error: CLEAN };
  const { forEach } = step;
  let flow: Flow = { ...around, step };
  if (forEach)
    flow = naming(flow, { index: CLEAN, [forEach.as]: partOf(taintAt(flow, forEach.items, 'for_each'), ITEM) });
  const lock = computedFrom(taintAt(flow, step.lock, 'lock'));
  const own: StepSummary = {
    step,
    lock,
    rationale: flow.proposed ?? CLEAN,
    input: CLEAN,
    result: CLEAN,
    error: CLEAN,
    message: CLEAN,
    key: CLEAN,
    exposed: CLEAN,
  };
  flow.steps.set(step.id, own);
  const exit = recovered(flow, own);
  // The message of a deadlock names the lock.
  own.error = join(own.error, lock);
  const value = forEach ? listOf(exit.value) : exit.value;
  flow.cells.add(step.id, value);
  return { value, error: join(exit.error, lock) };
}

function recovered(around: Flow, own: StepSummary): Exit {
  const { repeat, fallback, expect } = own.step;
  const { cells } = around;
  if (repeat) cells.add(repeat, taintAt(around, repeat.from, 'from'));
  const rounds: Record<string, Taint> = repeat ? { previous: cells.read(repeat) } : {};
  const exit = attempted(repeat ? naming(around, { ...rounds, index: CLEAN }) : around, own);
  if (repeat) cells.add(repeat, exit.value);
  if (!fallback) return exit;

  const instead = follow(naming(around, { ...rounds, error: errorValue(exit.error) }), fallback.step);
  const stand = around.steps.get(fallback.step.id);
  if (stand) stand.result = marked(stand.result, expect);
  const misfit = misfitOf(instead.value, expect);
  own.error = join(own.error, misfit);
  // No fallback catches everything: not a cancellation, a failure whose undo failed, or a thrown code `denied`.
  return { value: join(exit.value, marked(instead.value, expect)), error: join(exit.error, instead.error, misfit) };
}

function attempted(around: Flow, own: StepSummary): Exit {
  const { id, retry, message, expect, undo } = own.step;
  const { cells, names } = around;
  // The first attempt still sees the `error` of a fallback around it.
  const flow = retry
    ? naming(around, { error: join(names.get('error') ?? CLEAN, errorValue(cells.read(retry))) })
    : around;
  own.message = computedFrom(taintAt(flow, message, 'message'));
  const exit = followAction(flow, own);
  const value = marked(exit.value, expect);
  own.result = join(own.result, value);
  const misfit = misfitOf(exit.value, expect);
  own.error = join(own.error, misfit);
  const error = join(exit.error, misfit);
  if (retry) cells.add(retry, error);
  // Nothing can catch the failure of an undo, so no expression reads it.
  if (undo) follow(naming(flow, { [`steps.${id}`]: value }), undo);
  return { value, error };
}
