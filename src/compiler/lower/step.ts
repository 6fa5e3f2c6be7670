// Lowers steps and their modifiers, such as `if`, `for_each` and `retry`. What a step does is lowered in action.ts.
import type { RawRetry } from '../../plan/format/parts.ts';
import type { RawBlock, RawStep } from '../../plan/format/step.ts';
import type { Block, Fallback, ForEach, Repeat, Retry, Step, Transition } from '../../plan/step.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import { type ActionKey, kindOfStep, lowerAction } from './action.ts';
import { type Lowering, type OnlyKeys, omitUndefined } from './lowering.ts';
import { checkPlacement, type StepPlacement } from './placement.ts';

const RESERVED_NAMES = [
  'input',
  'steps',
  'vars',
  'run',
  'env',
  'secrets',
  'index',
  'error',
  'previous',
  'visits',
  'result',
  'Math',
  'Object',
  'JSON',
];

export function lowerBlock(
  raw: RawBlock,
  place: Place,
  outer: Omit<StepPlacement, 'under'>,
  lowering: Lowering,
): Block {
  const steps = lowerSteps(raw, place, { ...outer, under: 'steps' }, lowering);
  const finallySteps = lowerSteps(raw, place, { ...outer, under: 'finally', noReturn: 'in `finally`' }, lowering);
  return omitUndefined({
    steps,
    result: lowering.expression(raw.result, childPlace(place, 'result')),
    finally: finallySteps.length > 0 ? finallySteps : undefined,
  });
}

/** Lowers the steps that `owner` lists under the key `placement.under`. */
export function lowerSteps(
  owner: Partial<Record<StepPlacement['under'], unknown>>,
  ownerPlace: Place,
  placement: StepPlacement,
  lowering: Lowering,
): Step[] {
  const place = childPlace(ownerPlace, placement.under);
  const written = (owner[placement.under] ?? []) as RawStep[];
  const steps = written.flatMap((raw, index) => {
    const id = raw.id as string;
    claimId(id, childPlace(place, index, 'id'), placement, lowering);
    return lowerStep(raw, id, childPlace(place, index), placement, lowering);
  });
  if (steps.length < written.length || lowering.hasErrorAt(place)) lowering.hasUnknownSteps = true;
  return steps;
}

/** Records that a step id is used in this file, and reports it if it was used before. */
export function claimId(id: string, place: Place, { ids }: Pick<StepPlacement, 'ids'>, lowering: Lowering): void {
  const first = ids.get(id);
  if (!first) return void ids.set(id, place);
  const related = [{ at: first, message: 'It is first used here.' }];
  lowering.report({
    code: 'duplicate-id',
    at: place,
    message: `Another step in this file has the id \`${id}\`.`,
    related,
  });
  lowering.hasUnknownSteps = true;
}

function lowerStep(raw: RawStep, id: string, place: Place, outer: StepPlacement, lowering: Lowering): Step {
  const at = (key: keyof RawStep): Place => childPlace(place, key);
  const isConcurrent = raw.for_each !== undefined && (raw.concurrency ?? 1) > 1;
  const placement = isConcurrent ? { ...outer, noReturn: 'where items run side by side' } : outer;
  const kind = kindOfStep(raw, place, lowering);
  checkPlacement(raw, place, placement, kind !== undefined, lowering);
  if ((['as', 'fallback', 'next', 'after'] as const).some((key) => lowering.hasErrorAt(at(key))))
    lowering.hasUnknownSteps = true;

  const { enabled, if: condition, for_each, as, concurrency, lock, fallback, repeat, retry, ...others } = raw;
  const { timeout, expect, undo, message, weight, next, ...rest } = others;
  // `id`, `after` and `errors` are lowered by whatever holds this step.
  rest satisfies OnlyKeys<typeof rest, ActionKey | 'id' | 'after' | 'errors'>;

  const step = omitUndefined<Step>({
    id,
    action: lowerAction(rest, id, kind, place, placement, lowering),
    disabled: enabled === false || undefined,
    if: lowering.condition(condition, at('if')),
    forEach: lowerForEach({ for_each, as, concurrency }, place, lowering),
    lock: lowering.expression(lock, at('lock')),
    fallback: fallback && lowerFallback(fallback, id, at('fallback'), placement, lowering),
    repeat: lowerRepeat(repeat, at('repeat'), lowering),
    retry: lowerRetry(retry, at('retry'), lowering),
    timeout: lowering.duration(timeout, at('timeout')),
    expect: lowering.schema(expect, at('expect')),
    undo:
      undo &&
      lowerStep(undo, `${id}.undo`, at('undo'), { ...placement, under: 'undo', noReturn: 'in `undo`' }, lowering),
    message: lowering.template(message, at('message')),
    weight: placement.under === 'split' ? weight : undefined,
    next: placement.under === 'states' ? lowerTransitions(next, at('next'), lowering) : undefined,
    // `orderParallel` sets this.
    after: undefined,
  } satisfies Record<keyof Step, unknown>);
  return lowering.origins.set(step, place);
}

function lowerForEach(raw: RawStep, place: Place, lowering: Lowering): ForEach | undefined {
  const items = lowering.expression(raw.for_each, childPlace(place, 'for_each'));
  const { as = 'item', concurrency = 1 } = raw;
  if (!items) {
    // `as` without `for_each` is already reported. Reads of the name that it would bind must not be reported as well.
    if (raw.as !== undefined) lowering.hasUnknownSteps = true;
    return undefined;
  }
  if (RESERVED_NAMES.includes(as)) {
    lowering.report({
      code: 'invalid-value',
      at: childPlace(place, 'as'),
      message: `\`${as}\` already means something in expressions.`,
      hint: 'Choose another name for the item.',
    });
    lowering.hasUnknownSteps = true;
  }
  return lowering.origins.set({ items, as, concurrency }, childPlace(place, 'for_each'));
}

function lowerFallback(raw: RawStep, id: string, place: Place, placement: StepPlacement, lowering: Lowering): Fallback {
  const step = lowerStep(raw, `${id}.fallback`, place, { ...placement, under: 'fallback' }, lowering);
  return lowering.origins.set(
    omitUndefined({ step, errors: lowering.literalText(raw.errors, childPlace(place, 'errors')) }),
    place,
  );
}

function lowerRepeat(raw: RawStep['repeat'], place: Place, lowering: Lowering): Repeat | undefined {
  if (!raw)
    return lowering.hasErrorAt(place)
      ? lowering.placeholder({ max: 1, from: lowering.placeholderExpression(place) }, place)
      : undefined;
  const until = lowering.condition(raw.until, childPlace(place, 'until'));
  return lowering.origins.set(
    omitUndefined({ max: raw.max, until, from: lowering.expression(raw.from, childPlace(place, 'from')) }),
    place,
  );
}

function lowerTransitions(raw: RawStep['next'], place: Place, lowering: Lowering): Transition[] | undefined {
  if (lowering.hasErrorWithin(place)) lowering.hasUnknownSteps = true;
  return raw?.flatMap((transition, index) => {
    const lowered = omitUndefined({
      if: lowering.condition(transition.if, childPlace(place, index, 'if')),
      to: transition.to,
    });
    return lowering.origins.set(lowered, childPlace(place, index));
  });
}

export function lowerRetry(raw: RawRetry | undefined, place: Place, lowering: Lowering): Retry | undefined {
  // An invalid `retry` still gets defaults, so that a read of `error` in the step is not reported as a second error.
  if (!raw && !lowering.hasErrorAt(place)) return undefined;
  const retry = omitUndefined({
    attempts: raw?.attempts ?? 3,
    delay: lowering.duration(raw?.delay, childPlace(place, 'delay'), 0) ?? 500,
    backoff: raw?.backoff ?? 2,
    errors: lowering.literalText(raw?.errors, childPlace(place, 'errors')),
  });
  return lowering.origins.set(retry, place);
}
