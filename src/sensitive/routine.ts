// The taint analysis of a skill, a workflow or an agent: follows data from its input through each step's modifiers.
import type { Expr } from '../expr/tree.ts';
import { maySayResult } from '../plan/conversation-use.ts';
import type { Definition, Routine } from '../plan/definition.ts';
import type { Modifier, Step } from '../plan/step.ts';
import { type WebhookTrigger, webhooksOf } from '../plan/trigger.ts';
import { analyzeAction, analyzeBlock } from './actions.ts';
import { conversationAtStart, leaveForLaterMessages } from './chat.ts';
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

/** Analyzes a routine, given the summaries of the definitions that it calls. */
export function summarizeRoutine(
  definition: Routine,
  catalog: Pick<TaintContext, 'summaryOf' | 'eventData'>,
): TaintSummary {
  const input = withSchemaMarks(joinTaints(SYMBOLIC_INPUT, taintFromWebhooks(definition)), definition.input);
  const store = new FixpointStore();
  return store.iterate(() => {
    const { history, conversation } = conversationAtStart(definition, store);
    const names = new Map(Object.entries({ input, conversation }));
    const context: TaintContext = {
      definition,
      names,
      store,
      steps: new Map(),
      returned: [],
      innerErrors: [],
      history,
      addedToHistory: [],
      ...catalog,
      analyzeStep,
    };
    const { value, error } = analyzeBlock(context, definition.body);
    const steps = [...context.steps.values()];
    const result = joinTaints(value, ...context.returned);
    const output = withOutputMarks(result, definition.output);
    const stateError = leaveForLaterMessages(context, output);
    const schemaErrors = joinTaints(
      stateError,
      taintOfSchemaError(input, definition.input),
      taintOfSchemaError(result, definition.output),
    );
    // An agent definition has no steps that a user wrote, so all its failures count as its own.
    const ownError = definition.kind === 'agent' ? joinTaints(schemaErrors, error) : schemaErrors;
    return {
      input,
      output,
      ownError,
      error: joinTaints(error, ownError),
      anyError: joinTaints(ownError, ...context.innerErrors, ...steps.map((step) => step.error)),
      exposed: joinTaints(...steps.map((step) => step.exposed)),
      spoken: joinTaints(...steps.flatMap((step) => step.spoken)),
      addedToHistory: joinTaints(...context.addedToHistory),
      saidResult: maySayResult(definition) ? output : CLEAN,
      steps: context.steps,
    };
  });
}

/** The exits of the part of a step that a modifier wraps. `repeat` adds `previous`, which a `fallback` can read. */
type InnerExits = ExitTaints & { previous?: Taint };

/** Analyzes one modifier. `inner` analyzes what the modifier wraps: the later modifiers, and then the action. */
type ModifierAnalysis<Value> = (
  value: Value,
  context: TaintContext,
  summary: StepTaintSummary,
  inner: (context: TaintContext) => InnerExits,
) => InnerExits;

/**
 * How data passes through each modifier, from the outermost to the innermost. `null` means that the modifier moves no
 * data here. A modifier whose expression ends up in a value, a message or an error needs a function, or it could leak.
 */
const MODIFIER_ANALYSES: { [K in Modifier]: ModifierAnalysis<NonNullable<Step[K]>> | null } = {
  // `analyzeStep` skips a disabled step altogether.
  disabled: null,
  // A condition only decides whether the step runs. It is not part of any value.
  if: null,

  forEach({ items, as }, context, _summary, inner) {
    const item = taintAtKey(taintInContext(context, items, 'for_each'), ANY_ITEM);
    const { value, error } = inner(bindTaints(context, { index: CLEAN, [as]: item }));
    return { value: taintOfList(value), error };
  },

  lock(name, context, summary, inner) {
    summary.lock = computedFrom(taintInContext(context, name, 'lock'));
    const { value, error } = inner(context);
    // The message of a deadlock includes the lock's name.
    summary.error = joinTaints(summary.error, summary.lock);
    return { value, error: joinTaints(error, summary.lock) };
  },

  fallback({ step }, context, summary, inner) {
    const { expect } = summary.step;
    const { value, error, previous } = inner(context);
    const names = { ...(previous && { previous }), error: taintOfErrorObject(error) };
    const recovery = analyzeStep(bindTaints(context, names), step);
    const recoverySummary = context.steps.get(step.id);
    if (recoverySummary) recoverySummary.result = withSchemaMarks(recoverySummary.result, expect);
    const schemaError = taintOfSchemaError(recovery.value, expect);
    summary.error = joinTaints(summary.error, schemaError);
    // The original error can still escape: a fallback does not catch a cancellation, a failure whose undo failed, or a
    // thrown code `denied`.
    return {
      value: joinTaints(value, withSchemaMarks(recovery.value, expect)),
      error: joinTaints(error, recovery.error, schemaError),
    };
  },

  // `until` is a condition, so only `from` and each round's result flow into `previous`.
  repeat(repeat, context, _summary, inner) {
    const { store } = context;
    store.add(repeat, taintInContext(context, repeat.from, 'from'));
    const previous = store.read(repeat);
    const { value, error } = inner(bindTaints(context, { previous, index: CLEAN }));
    store.add(repeat, value);
    return { value, error, previous };
  },

  retry(retry, context, _summary, inner) {
    const { store, names } = context;
    // A later attempt reads the last attempt's `error`, and the first one reads that of an enclosing fallback.
    const error = joinTaints(names.get('error') ?? CLEAN, taintOfErrorObject(store.read(retry)));
    const exits = inner(bindTaints(context, { error }));
    store.add(retry, exits.error);
    return exits;
  },

  timeout: null,

  message(message, context, summary, inner) {
    summary.message = computedFrom(taintInContext(context, message, 'message'));
    return inner(context);
  },

  undo(undo, context, summary, inner) {
    const exits = inner(context);
    // Nothing can catch the failure of an undo, so no expression reads its error.
    analyzeStep(bindTaints(context, { [`steps.${summary.step.id}`]: exits.value }), undo);
    return exits;
  },

  expect(schema, context, summary, inner) {
    const { value, error } = inner(context);
    const schemaError = taintOfSchemaError(value, schema);
    summary.result = withSchemaMarks(summary.result, schema);
    summary.error = joinTaints(summary.error, schemaError);
    return { value: withSchemaMarks(value, schema), error: joinTaints(error, schemaError) };
  },

  // These only order or pick steps. The analysis of the enclosing `parallel` or `states` follows `after` and `next`.
  after: null,
  weight: null,
  next: null,
};

const MODIFIER_ORDER = Object.entries(MODIFIER_ANALYSES).flatMap(([key, analyze]) =>
  analyze ? [{ key: key as Modifier, analyze: analyze as ModifierAnalysis<unknown> }] : [],
);

/** Follows data through a step's modifiers and its action, and records the step's summary and its result. */
function analyzeStep(outer: TaintContext, step: Step): ExitTaints {
  if (step.disabled) return { value: CLEAN, error: CLEAN };
  const summary: StepTaintSummary = {
    step,
    lock: CLEAN,
    rationale: outer.modelArguments ?? CLEAN,
    input: CLEAN,
    result: CLEAN,
    error: CLEAN,
    message: CLEAN,
    key: CLEAN,
    said: CLEAN,
    spoken: [],
    exposed: CLEAN,
  };
  outer.steps.set(step.id, summary);
  const { value, error } = analyzeModifiers({ ...outer, step }, summary, 0);
  outer.store.add(step.id, value);
  return { value, error };
}

/** Analyzes the step's modifiers from index `start` of `MODIFIER_ORDER` inwards, and then its action. */
function analyzeModifiers(context: TaintContext, summary: StepTaintSummary, start: number): InnerExits {
  for (let index = start; index < MODIFIER_ORDER.length; index++) {
    const { key, analyze } = MODIFIER_ORDER[index] as (typeof MODIFIER_ORDER)[number];
    const value = summary.step[key];
    if (value === undefined) continue;
    return analyze(value, context, summary, (inner) => analyzeModifiers(inner, summary, index + 1));
  }
  const exits = analyzeAction(context, summary);
  summary.result = joinTaints(summary.result, exits.value);
  return exits;
}

/**
 * Returns the taint of the data that the definition's webhooks send as `event`. Without `event`, it is the taint of the
 * input that they start a run with.
 */
export function taintFromWebhooks(definition: Definition, event?: string): Taint {
  const webhooks = webhooksOf(definition).filter((webhook) => webhook.send === event);
  return joinTaints(
    ...webhooks.map((webhook) =>
      webhook.with
        ? taintInWebhook(definition as Routine, webhook, webhook.with)
        : withSchemaMarks(CLEAN, webhook.schema),
    ),
  );
}

/** Returns the taint of an expression in a webhook trigger, which reads the request as `event.body`. */
export function taintInWebhook(definition: Routine, { schema }: WebhookTrigger, expr: Expr): Taint {
  const names = new Map([['event', makeTaint([], [['body', withSchemaMarks(CLEAN, schema)]])]]);
  const store = new FixpointStore();
  return store.iterate(() => taintInContext({ definition, names, store }, expr, 'with'));
}
