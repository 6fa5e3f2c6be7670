// Type-checks one step by going through its modifiers from the outside in, as the interpreter runs them.
import type { Expr } from '../../expr/tree.ts';
import type { Schema } from '../../plan/reference.ts';
import type { Fallback, ForEach, Modifier, Repeat, Retry, Step } from '../../plan/step.ts';
import {
  ABSENT,
  absentAsNull,
  ERROR,
  hasKind,
  INTEGER,
  listOf,
  NEVER,
  orAbsent,
  type Type,
  UNKNOWN,
  unionOf,
} from '../../types/index.ts';
import { checkAction } from './actions/index.ts';
import { checkAssignable } from './assignability.ts';
import {
  atSlot,
  bindLocals,
  type CheckContext,
  type CheckResult,
  declaredType,
  type StepCheckResult,
  withFacts,
  withOwnResult,
} from './context.ts';
import { itemsOf, minLengthOf } from './expression/type-parts.ts';
import { checkLoop, type LoopTypes } from './loops.ts';
import { ERROR_OBJECT } from './root-names.ts';
import { checkAsText, checkStepCondition, checkValue } from './step-expressions.ts';

/** The result of the part of a step that a modifier wraps. `repeat` adds `previous`, which a `fallback` can read. */
type InnerResult = CheckResult & { previous?: Type };

/** Checks the part of a step that a modifier wraps: the later modifiers, and then the action. */
type InnerCheck = (context: CheckContext) => InnerResult;

type ModifierCheck<Value> = (context: CheckContext, value: Value, inner: InnerCheck) => InnerResult;

/**
 * The check of each modifier, from the outermost to the innermost. A modifier that holds an expression or a step needs
 * a function here, unless a comment beside its `null` says where else it is checked.
 */
const MODIFIER_CHECKS: { [K in Modifier]: ModifierCheck<NonNullable<Step[K]>> | null } = {
  // `checkStep` handles these two, because they decide whether the step runs at all.
  disabled: null,
  if: null,
  forEach: checkForEach,
  lock: checkTextModifier,
  fallback: checkFallback,
  repeat: checkRepeat,
  retry: checkRetry,
  timeout: null,
  message: checkTextModifier,
  undo: checkUndo,
  expect: checkExpect,
  // `checkParallel` handles `after`, and `checkStates` checks the conditions in `next`.
  after: null,
  next: null,
  weight: null,
};

const MODIFIER_ORDER = Object.entries(MODIFIER_CHECKS).flatMap(([key, check]) =>
  check ? [{ key: key as Modifier, check: check as ModifierCheck<unknown> }] : [],
);

const ANY_LIST = listOf(UNKNOWN);

/** Checks a step, and records its result type in the step tree for later steps to read. */
export function checkStep(outer: CheckContext, step: Step): StepCheckResult {
  const node = outer.routine.tree.of(step);
  const context: CheckContext = { ...outer, position: { node, slot: 'start' } };
  const branches = step.if && checkStepCondition(context, step.if);
  node.guard = step.if && { conditions: context.routine.conditions.partsOf(step.if, true, context.binders) };
  const { type, after } = checkModifiers(branches ? withFacts(context, branches.whenTrue) : context, step, 0);
  node.result = type;
  if (step.disabled) return { type: orAbsent(type), after: outer };
  if (!branches) return { type, after };
  const skipped = branches.whenFalse;
  return { type: orAbsent(type), after: after ? outer : skipped, taken: { type, after }, skipped };
}

/** Checks the step's modifiers from index `start` of `MODIFIER_ORDER` inwards, and then its action. */
function checkModifiers(context: CheckContext, step: Step, start: number): InnerResult {
  for (let index = start; index < MODIFIER_ORDER.length; index++) {
    const { key, check } = MODIFIER_ORDER[index] as (typeof MODIFIER_ORDER)[number];
    const value = step[key];
    if (value !== undefined) return check(context, value, (inner) => checkModifiers(inner, step, index + 1));
  }
  return checkAction(context);
}

function checkForEach(context: CheckContext, { items, as }: ForEach, inner: InnerCheck): CheckResult {
  const list = checkValue(context, items);
  checkAssignable(context, list, ANY_LIST, { role: 'value', owner: '`for_each`' });
  const item = hasKind(list.type, 'list') || list.type.kind === 'never' ? itemsOf(list.type) : ERROR;
  const { type } = inner(bindLocals(context, 'for_each', { index: INTEGER, [as]: item }));
  return { type: { kind: 'list', item: absentAsNull(type), minItems: minLengthOf(list.type) }, after: context };
}

/** Checks a modifier whose expression is converted to text and has no effect on the step's result. */
function checkTextModifier(context: CheckContext, text: Expr, inner: InnerCheck): InnerResult {
  checkAsText(context, text);
  return inner(context);
}

function checkFallback(context: CheckContext, { step }: Fallback, inner: InnerCheck): CheckResult {
  const attempts = inner(context);
  const { previous } = attempts;
  const names: Record<string, Type> = previous ? { error: ERROR_OBJECT, previous } : { error: ERROR_OBJECT };
  const recovery = context.checkStep(bindLocals(context, 'fallback', names), step);
  if (!recovery.after) return attempts;
  return { type: unionOf([attempts.type, typeAfterExpect(context, recovery)]), after: context };
}

function checkRepeat(context: CheckContext, repeat: Repeat, inner: InnerCheck): InnerResult {
  const { id } = context.position.node.step;
  const first = repeat.from ? checkValue(context, repeat.from).type : ABSENT;
  const feedback = (type: Type): LoopTypes => new Map([[id, type]]);

  return checkLoop<InnerResult>(context, repeat, feedback(first), (passContext, assumed) => {
    const previous = assumed.get(id) ?? NEVER;
    const round = bindLocals(passContext, 'repeat', { index: INTEGER, previous });
    const { type, after } = inner(round);
    const value = { type, after: after && context, previous };
    if (!repeat.until) return { value, produced: feedback(type) };

    // The step's result comes from a round in which `until` was true, so the condition narrows it.
    const untilContext = withOwnResult(atSlot(withFacts(round, after ?? round), 'until'), type);
    const { whenTrue } = checkStepCondition(untilContext, repeat.until);
    return { value: { ...value, type: whenTrue.scope.narrow({ t: 'step', id }, type) }, produced: feedback(type) };
  });
}

/** The first attempt reads the enclosing `error`, if there is one. A later attempt reads the last attempt's. */
function checkRetry(context: CheckContext, _retry: Retry, inner: InnerCheck): CheckResult {
  const error = context.locals.error ?? orAbsent(ERROR_OBJECT);
  const { type, after } = inner(bindLocals(context, 'retry', { error }));
  // Binding the name again drops what conditions have proven about the attempt's `error`.
  return { type, after: after && { known: after.known, scope: after.scope.withName('error', ERROR_OBJECT) } };
}

function checkUndo(context: CheckContext, undo: Step, inner: InnerCheck): CheckResult {
  const attempt = inner(context);
  const undoContext = atSlot(withFacts(context, attempt.after ?? context), 'undo');
  context.checkStep(withOwnResult(undoContext, attempt.type), undo);
  return attempt;
}

function checkExpect(context: CheckContext, _schema: Schema, inner: InnerCheck): CheckResult {
  const attempt = inner(context);
  return { type: typeAfterExpect(context, attempt), after: attempt.after };
}

/** Returns the type of a result once the step's `expect`, if it has one, has validated it. */
function typeAfterExpect({ position, origins }: CheckContext, { type, after }: CheckResult): Type {
  const { expect } = position.node.step;
  if (expect === undefined || !after) return type;
  const declared = declaredType(expect, 'read', origins);
  return declared.kind === 'unknown' ? absentAsNull(type) : declared;
}
