import type { Expr } from '../expr/tree.ts';
import type { Definition, Routine } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';
import { type WebhookTrigger, webhooksOf } from '../plan/trigger.ts';
import { analyzeAction, analyzeBlock } from './actions.ts';
import {
  bindTaints,
  type ExitTaints,
  FixpointStore,
  type TaintContext,
  taintInContext,
  taintOfErrorObject,
} from './context.ts';
import { taintOfList } from './functions.ts';
import { taintOfSchemaError, withOutputMarks, withSchemaMarks } from './schema-marks.ts';
import { type StepTaintSummary, SYMBOLIC_INPUT, type TaintSummary } from './summary.ts';
import { ANY_ITEM, CLEAN, computedFrom, joinTaints, makeTaint, type Taint, taintAtKey } from './taint.ts';

export function summarizeRoutine(
  definition: Routine,
  catalog: Pick<TaintContext, 'summaryOf' | 'sentAs'>,
): TaintSummary {
  const input = withSchemaMarks(joinTaints(SYMBOLIC_INPUT, taintFromWebhooks(definition)), definition.input);
  const cells = new FixpointStore();
  return cells.settle(() => {
    const names = new Map([['input', input]]);
    const flow: TaintContext = {
      definition,
      names,
      cells,
      steps: new Map(),
      returned: [],
      innerErrors: [],
      ...catalog,
      follow: analyzeStep,
    };
    const { value, error } = analyzeBlock(flow, definition.body);
    const steps = [...flow.steps.values()];
    const result = joinTaints(value, ...flow.returned);
    const misfits = joinTaints(
      taintOfSchemaError(input, definition.input),
      taintOfSchemaError(result, definition.output),
    );
    // An agent's failure begins at no step of its own.
    const ownError = definition.kind === 'agent' ? joinTaints(misfits, error) : misfits;
    return {
      input,
      output: withOutputMarks(result, definition.output),
      ownError,
      error: joinTaints(error, ownError),
      anyError: joinTaints(ownError, ...flow.innerErrors, ...steps.map((step) => step.error)),
      exposed: joinTaints(...steps.map((step) => step.exposed)),
      steps: flow.steps,
    };
  });
}

/** Follows data through a step's modifiers, from the outside in. Conditions only choose, so none is looked at. */
function analyzeStep(around: TaintContext, step: Step): ExitTaints {
  if (step.disabled) return { value: CLEAN, error: CLEAN };
  const { forEach } = step;
  let flow: TaintContext = { ...around, step };
  if (forEach)
    flow = bindTaints(flow, {
      index: CLEAN,
      [forEach.as]: taintAtKey(taintInContext(flow, forEach.items, 'for_each'), ANY_ITEM),
    });
  const lock = computedFrom(taintInContext(flow, step.lock, 'lock'));
  const own: StepTaintSummary = {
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
  const exit = analyzeRepeatAndFallback(flow, own);
  // The message of a deadlock names the lock.
  own.error = joinTaints(own.error, lock);
  const value = forEach ? taintOfList(exit.value) : exit.value;
  flow.cells.add(step.id, value);
  return { value, error: joinTaints(exit.error, lock) };
}

function analyzeRepeatAndFallback(around: TaintContext, own: StepTaintSummary): ExitTaints {
  const { repeat, fallback, expect } = own.step;
  const { cells } = around;
  if (repeat) cells.add(repeat, taintInContext(around, repeat.from, 'from'));
  const rounds: Record<string, Taint> = repeat ? { previous: cells.read(repeat) } : {};
  const exit = analyzeAttempts(repeat ? bindTaints(around, { ...rounds, index: CLEAN }) : around, own);
  if (repeat) cells.add(repeat, exit.value);
  if (!fallback) return exit;

  const instead = analyzeStep(bindTaints(around, { ...rounds, error: taintOfErrorObject(exit.error) }), fallback.step);
  const stand = around.steps.get(fallback.step.id);
  if (stand) stand.result = withSchemaMarks(stand.result, expect);
  const misfit = taintOfSchemaError(instead.value, expect);
  own.error = joinTaints(own.error, misfit);
  // No fallback catches everything: not a cancellation, a failure whose undo failed, or a thrown code `denied`.
  return {
    value: joinTaints(exit.value, withSchemaMarks(instead.value, expect)),
    error: joinTaints(exit.error, instead.error, misfit),
  };
}

function analyzeAttempts(around: TaintContext, own: StepTaintSummary): ExitTaints {
  const { id, retry, message, expect, undo } = own.step;
  const { cells, names } = around;
  // The first attempt still sees the `error` of a fallback around it.
  const flow = retry
    ? bindTaints(around, { error: joinTaints(names.get('error') ?? CLEAN, taintOfErrorObject(cells.read(retry))) })
    : around;
  own.message = computedFrom(taintInContext(flow, message, 'message'));
  const exit = analyzeAction(flow, own);
  const value = withSchemaMarks(exit.value, expect);
  own.result = joinTaints(own.result, value);
  const misfit = taintOfSchemaError(exit.value, expect);
  own.error = joinTaints(own.error, misfit);
  const error = joinTaints(exit.error, misfit);
  if (retry) cells.add(retry, error);
  // Nothing can catch the failure of an undo, so no expression reads it.
  if (undo) analyzeStep(bindTaints(flow, { [`steps.${id}`]: value }), undo);
  return { value, error };
}

/** What the definition's webhooks hand on: as this event's data, or without an event as the run's input. */
export function taintFromWebhooks(definition: Definition, event?: string): Taint {
  const hooks = webhooksOf(definition).filter((hook) => hook.send === event);
  return joinTaints(
    ...hooks.map((hook) =>
      hook.with ? taintInWebhook(definition as Routine, hook, hook.with) : withSchemaMarks(CLEAN, hook.schema),
    ),
  );
}

export function taintInWebhook(definition: Routine, { schema }: WebhookTrigger, expr: Expr): Taint {
  const names = new Map([['event', makeTaint([], [['body', withSchemaMarks(CLEAN, schema)]])]]);
  const cells = new FixpointStore();
  return cells.settle(() => taintInContext({ definition, names, cells }, expr, 'with'));
}
