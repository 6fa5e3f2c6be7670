// Lowers the action of a step, which is the part that says what the step does: call a tool, wait, run other steps, and
// so on.

import type { Expr } from '../../expr/tree.ts';
import { assertNever } from '../../expr/value.ts';
import type { RawAwaitedEvent, RawStep, StepKind } from '../../plan/format/step.ts';
import type { AwaitedEvent, Step, StepAction } from '../../plan/step.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import { lowerInlineAgent } from './agent.ts';
import { checkSplit, checkStates, checkSwitch, orderParallel } from './branches.ts';
import { type Lowering, omitUndefined } from './lowering.ts';
import { HOLDS_STEPS, STEP_KINDS, type StepPlacement } from './placement.ts';
import { lowerBlock, lowerSteps } from './step.ts';

/** The keys of a step that belong to its action, and not to a modifier. */
export type ActionKey = StepKind | 'with' | 'result' | 'finally' | 'by' | 'max' | 'code';

/**
 * Returns the key that gives a step its kind. If there is none or more than one, it reports that and returns undefined.
 */
export function kindOfStep(raw: RawStep, place: Place, lowering: Lowering): StepKind | undefined {
  const [kind, ...others] = (Object.keys(raw) as StepKind[]).filter((key) => STEP_KINDS.includes(key));
  if (kind && others.length === 0) return kind;
  for (const other of others) {
    const hint = 'To start a new step, put `- id:` before it.';
    lowering.reportMisplaced(
      childPlace(place, other),
      `A step does one thing, but this has both \`${kind}\` and \`${other}\`.`,
      hint,
    );
  }
  const invalid = STEP_KINDS.filter((key) => lowering.hasErrorAt(childPlace(place, key)));
  if (!kind && invalid.length === 0) {
    const hint = `Give it one of ${STEP_KINDS.join(', ')}.`;
    lowering.report({ code: 'missing-key', at: place, message: 'The step does not say what to do.', hint });
  }
  if (invalid.length === 0 || invalid.some((key) => HOLDS_STEPS[key])) lowering.hasUnknownSteps = true;
  return undefined;
}

export function lowerAction(
  raw: RawStep,
  id: string,
  kind: StepKind | undefined,
  place: Place,
  placement: StepPlacement,
  lowering: Lowering,
): StepAction {
  if (!kind) return lowering.placeholder({ kind: 'value', value: lowering.placeholderExpression(place) }, place);
  const lowered =
    typeof raw.agent === 'object'
      ? lowerInlineAgent(raw, id, place, placement, lowering)
      : actionOf(raw, kind, place, placement, lowering);
  const action = lowering.origins.set(omitUndefined(lowered), childPlace(place, kind));
  return action.kind === 'wait' && lowering.hasErrorWithin(childPlace(place, kind))
    ? lowering.origins.markBroken(action)
    : action;
}

function actionOf(raw: RawStep, kind: StepKind, step: Place, placement: StepPlacement, lowering: Lowering): StepAction {
  const place = childPlace(step, kind);
  const inner = (under: StepPlacement['under'], noReturn = placement.noReturn): Step[] =>
    lowerSteps(raw, step, { ...placement, under, noReturn }, lowering);
  switch (kind) {
    case 'tool':
    case 'skill':
    case 'workflow':
    case 'agent': {
      const target = lowering.origins.set({ kind, name: (raw[kind] as string).normalize('NFC') }, place);
      return { kind: 'call', target, with: lowering.expression(raw.with, childPlace(step, 'with')) };
    }
    case 'value':
    case 'return':
      return { kind, value: lowering.expression(raw[kind], place) as Expr };
    case 'steps':
      return { kind, ...lowerBlock(raw, step, placement, lowering) };
    case 'parallel':
      return { kind, steps: orderParallel(inner(kind, 'where steps run side by side'), raw.parallel ?? [], lowering) };
    case 'switch':
      return { kind, steps: checkSwitch(inner(kind), lowering) };
    case 'split':
      return {
        kind,
        steps: checkSplit(inner(kind), place, lowering),
        by: lowering.expression(raw.by, childPlace(step, 'by')),
      };
    case 'states':
      if (raw.max === undefined && !lowering.hasErrorAt(childPlace(step, 'max'))) {
        lowering.report({
          code: 'missing-key',
          at: place,
          message: '`states` needs `max` beside it.',
          hint: 'max: The most visits in all.',
        });
      }
      return { kind, steps: checkStates(inner(kind), lowering), max: raw.max ?? 1 };
    case 'approval':
      return {
        kind,
        message: lowering.template(raw.approval?.message, childPlace(place, 'message')),
        approvers: lowering.literalText(raw.approval?.approvers, childPlace(place, 'approvers')),
        form: lowering.schema(raw.approval?.form, childPlace(place, 'form')),
      };
    case 'wait':
      return { kind, events: lowerWait(raw.wait ?? [], place, lowering) };
    case 'say':
      return { kind, text: lowering.template(raw.say, place) ?? lowering.placeholderExpression(place) };
    case 'sleep':
      return { kind, duration: lowering.duration(raw.sleep, place, 0) ?? 0 };
    case 'check':
      return {
        kind,
        condition: lowering.condition(raw.check, place) as Expr,
        code: lowering.literalText(raw.code, childPlace(step, 'code')),
      };
    default:
      return assertNever(kind);
  }
}

function lowerWait(raw: NonNullable<RawStep['wait']>, place: Place, lowering: Lowering): AwaitedEvent[] {
  if (typeof raw === 'string') return [lowering.origins.set({ event: lowering.literalText(raw, place) }, place)];
  if (!Array.isArray(raw)) return lowerAwaited(raw, place, lowering);
  return raw.flatMap((one, index) => lowerAwaited(one, childPlace(place, index), lowering));
}

function lowerAwaited(raw: RawAwaitedEvent, place: Place, lowering: Lowering): AwaitedEvent[] {
  const key = lowering.expression(raw.key, childPlace(place, 'key'));
  const schema = lowering.schema(raw.schema, childPlace(place, 'schema'));
  const names = new Set([lowering.literalText(raw.event, childPlace(place, 'event'))].flat());
  return [...names].map((event) => lowering.origins.set(omitUndefined({ event, key, schema }), place));
}
