// Checks the steps directly inside a `switch`, a `split` or `states`, and orders those inside a `parallel`.
import { visitExpr } from '../../expr/tree.ts';
import { expressionsOf } from '../../plan/expressions.ts';
import type { RawStep } from '../../plan/format/step.ts';
import type { Step } from '../../plan/step.ts';
import { flattenSteps } from '../../plan/walk.ts';
import { findCycles } from '../cycles.ts';
import { childPlace, didYouMean, type Place } from '../diagnostics/diagnostic.ts';
import type { Lowering } from './lowering.ts';

export function checkSwitch(arms: Step[], lowering: Lowering): Step[] {
  const earlyDefault = arms.slice(0, -1).find((arm) => !arm.if && !arm.disabled);
  if (earlyDefault) {
    const message = `\`${earlyDefault.id}\` has no \`if\`, so the steps after it in the \`switch\` never run.`;
    lowering.report({
      code: 'dead-branch',
      at: lowering.origins.of(earlyDefault),
      message,
      hint: 'Give it an `if`, or move it last to make it the default.',
    });
  }
  return arms;
}

export function checkSplit(arms: Step[], place: Place, lowering: Lowering): Step[] {
  for (const arm of arms) {
    const at = lowering.origins.of(arm);
    if (arm.weight !== undefined || lowering.hasErrorAt(childPlace(at, 'weight'))) continue;
    lowering.report({
      code: 'missing-key',
      at,
      message: 'A step in `split` needs `weight`.',
      hint: 'weight: Its share of the runs, such as 90.',
    });
  }
  if (!lowering.hasUnknownSteps && arms.every((arm) => arm.weight === 0 || arm.disabled)) {
    lowering.report({
      code: 'dead-branch',
      at: place,
      message: 'Every arm is disabled or has the weight 0, so none can be taken.',
    });
  }
  return arms;
}

export function checkStates(states: Step[], lowering: Lowering): Step[] {
  if (lowering.hasUnknownSteps) return states;
  const byId = new Map(states.map((state) => [state.id, state]));
  for (const { next = [] } of states) {
    for (const [index, transition] of next.entries()) {
      const place = lowering.origins.of(transition);
      if (!transition.if && index < next.length - 1) {
        const message = 'This transition has no `if`, so those after it are never taken.';
        lowering.report({ code: 'dead-branch', at: place, message, hint: 'Give it an `if`, or move it last.' });
      }
      if (byId.has(transition.to)) continue;
      const message = `There is no state \`${transition.to}\` in this machine.`;
      lowering.report({
        code: 'unknown-reference',
        at: childPlace(place, 'to'),
        message,
        ...didYouMean(transition.to, byId.keys()),
      });
      lowering.hasUnknownSteps = true;
    }
  }
  if (!lowering.hasUnknownSteps) checkReached(states, byId, lowering);
  return states;
}

function checkReached(states: Step[], byId: Map<string, Step>, lowering: Lowering): void {
  const reached = new Set<Step>();
  for (const [index, start] of states.entries()) {
    if (reached.has(start)) continue;
    if (index > 0) {
      const message = `No transition leads from the first state to \`${start.id}\`.`;
      lowering.report({
        code: 'dead-branch',
        at: lowering.origins.of(start),
        message,
        hint: 'A state without `next` ends the machine.',
      });
      lowering.hasUnknownSteps = true;
    }
    // A state that only an unreachable state leads to is part of the same error, so it is not reported.
    const found = new Set([start]);
    for (const state of found) {
      reached.add(state);
      for (const { to } of state.next ?? []) if (!reached.has(byId.get(to) as Step)) found.add(byId.get(to) as Step);
    }
  }
}

/** The ids of the siblings that one step waits for, each with the first place that makes it wait. */
type Waits = Map<string, Place>;

/** Sets `after` on each step of a `parallel` to the siblings that the step lists or reads from. */
export function orderParallel(steps: Step[], written: RawStep[], lowering: Lowering): Step[] {
  if (lowering.hasUnknownSteps) return steps;
  const siblings = new Set(steps.map((step) => step.id));
  const owners = new Map(steps.flatMap((step) => flattenSteps([step]).map(({ id }) => [id, step.id] as const)));
  const waits = new Map<string, Waits>();
  for (const [index, step] of steps.entries()) {
    const found = listedWaits(
      written[index]?.after ?? [],
      childPlace(lowering.origins.of(step), 'after'),
      siblings,
      owners,
      lowering,
    );
    for (const expression of flattenSteps([step]).flatMap(expressionsOf)) {
      visitExpr(expression, (node) => {
        const owner = node.t === 'step' ? owners.get(node.id) : undefined;
        if (owner !== undefined && owner !== step.id && !found.has(owner)) found.set(owner, lowering.origins.of(node));
      });
    }
    waits.set(step.id, found);
    if (found.size > 0) step.after = [...found.keys()].sort();
  }
  for (const { edge, route } of findCycles(
    siblings,
    (id) => [...(waits.get(id) ?? [])],
    ([id]) => id,
  )) {
    const hint = 'A step in `parallel` waits for the siblings that it reads or lists under `after`.';
    lowering.report({ code: 'step-cycle', at: edge[1], message: `These steps wait for each other: ${route}.`, hint });
    lowering.hasUnknownSteps = true;
  }
  return steps;
}

function listedWaits(
  after: string | string[],
  place: Place,
  siblings: Set<string>,
  owners: Map<string, string>,
  lowering: Lowering,
): Waits {
  const listed = Array.isArray(after)
    ? after.flatMap((id, index) => ({ id, at: childPlace(place, index) }))
    : [{ id: after, at: place }];
  for (const { id, at } of listed.filter((one) => !siblings.has(one.id))) {
    const owner = owners.get(id);
    const suggestion = owner
      ? { hint: `It is inside \`${owner}\`: wait for that.`, replacement: owner }
      : didYouMean(id, siblings);
    lowering.report({
      code: 'unknown-reference',
      at,
      message: `\`${id}\` is not a step of this \`parallel\`.`,
      ...suggestion,
    });
  }
  return new Map(listed.filter(({ id }) => siblings.has(id)).map(({ id, at }) => [id, at]));
}
