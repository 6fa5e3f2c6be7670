import type { Fallback, ForEach, Repeat, Step } from '../../plan/step.ts';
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
  type InnerCheck,
  type StepCheckResult,
  withFacts,
  withOwnResult,
} from './context.ts';
import { itemsOf, minLengthOf } from './expression/type-parts.ts';
import { checkLoop, type LoopTypes } from './loops.ts';
import { ERROR_OBJECT } from './root-names.ts';
import { checkAsText, checkStepCondition, checkValue } from './step-expressions.ts';

/** Checks a step through its modifiers, from the outside in, as the interpreter runs them. */
export function checkStep(around: CheckContext, step: Step): StepCheckResult {
  const node = around.unit.outline.of(step);
  const context: CheckContext = { ...around, spot: { node, slot: 'start' } };
  const branches = step.if && checkStepCondition(context, step.if);
  node.guard = step.if && { conditions: context.unit.conditions.partsOf(step.if, true, context.binders) };
  const { type, after } = checkItems(branches ? withFacts(context, branches.whenTrue) : context);
  node.result = type;
  if (step.disabled) return { type: orAbsent(type), after: around };
  if (!branches) return { type, after };
  const skipped = branches.whenFalse;
  return { type: orAbsent(type), after: after ? around : skipped, taken: { type, after }, skipped };
}

function checkItems(context: CheckContext): CheckResult {
  const { forEach } = context.spot.node.step;
  return forEach ? checkForEach(context, forEach, checkItem) : checkItem(context);
}

function checkItem(context: CheckContext): CheckResult {
  const { lock, fallback, repeat } = context.spot.node.step;
  checkAsText(context, lock);
  const outcome = repeat ? checkRepeat(context, repeat, checkAttempts) : checkAttempts(context);
  return fallback ? checkFallback(context, fallback, outcome) : outcome;
}

const ANY_LIST = listOf(UNKNOWN);

export function checkForEach(context: CheckContext, { items, as }: ForEach, work: InnerCheck): CheckResult {
  const list = checkValue(context, items);
  checkAssignable(context, list, ANY_LIST, { role: 'value', owner: '`for_each`' });
  const item = hasKind(list.type, 'list') || list.type.kind === 'never' ? itemsOf(list.type) : ERROR;
  const { type } = work(bindLocals(context, 'for_each', { index: INTEGER, [as]: item }));
  return { type: { kind: 'list', item: absentAsNull(type), minItems: minLengthOf(list.type) }, after: context };
}

export function checkFallback(context: CheckContext, { step }: Fallback, attempts: RepeatCheckResult): CheckResult {
  const { previous } = attempts;
  const names: Record<string, Type> = previous ? { error: ERROR_OBJECT, previous } : { error: ERROR_OBJECT };
  const recovery = context.checkStep(bindLocals(context, 'fallback', names), step);
  if (!recovery.after) return attempts;
  return { type: unionOf([attempts.type, typeAfterExpect(context, recovery)]), after: context };
}

export interface RepeatCheckResult extends CheckResult {
  /** What a round reads as `previous`. */
  previous?: Type;
}

export function checkRepeat(context: CheckContext, repeat: Repeat, work: InnerCheck): RepeatCheckResult {
  const { node } = context.spot;
  const { id } = node.step;
  const first = repeat.from ? checkValue(context, repeat.from).type : ABSENT;
  const feedback = (type: Type): LoopTypes => new Map([[id, type]]);

  return checkLoop(
    context,
    repeat,
    feedback(first),
    (inner, assumed): { value: RepeatCheckResult; gave: LoopTypes } => {
      const previous = assumed.get(id) ?? NEVER;
      const round = bindLocals(inner, 'repeat', { index: INTEGER, previous });
      const { type, after } = work(round);
      const value = { type, after: after && context, previous };
      if (!repeat.until) return { value, gave: feedback(type) };

      // The result is that of a round where the condition held, so it is narrowed by it.
      const judging = withOwnResult(atSlot(withFacts(round, after ?? round), 'until'), type);
      const { whenTrue } = checkStepCondition(judging, repeat.until);
      return { value: { ...value, type: whenTrue.scope.narrow({ t: 'step', id }, type) }, gave: feedback(type) };
    },
  );
}

/** The first attempt sees the `error` around it, if there is one; a later one sees its own. */
export function checkAttempts(context: CheckContext): CheckResult {
  if (!context.spot.node.step.retry) return checkAttempt(context);
  const { type, after } = checkAttempt(
    bindLocals(context, 'retry', { error: context.locals.error ?? orAbsent(ERROR_OBJECT) }),
  );
  // Binding the name again drops what was learnt of the inner `error`.
  return { type, after: after && { known: after.known, scope: after.scope.withName('error', ERROR_OBJECT) } };
}

function checkAttempt(context: CheckContext): CheckResult {
  const { message, undo } = context.spot.node.step;
  checkAsText(context, message);
  const outcome = checkAction(context);
  const type = typeAfterExpect(context, outcome);
  if (undo) context.checkStep(withOwnResult(atSlot(withFacts(context, outcome.after ?? context), 'undo'), type), undo);
  return { type, after: outcome.after };
}

/** The type of a result once the step's `expect` has checked it. */
export function typeAfterExpect({ spot, origins }: CheckContext, { type, after }: CheckResult): Type {
  const { expect } = spot.node.step;
  if (expect === undefined || !after) return type;
  const declared = declaredType(expect, 'read', origins);
  return declared.kind === 'unknown' ? absentAsNull(type) : declared;
}
