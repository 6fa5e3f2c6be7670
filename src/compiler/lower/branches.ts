// The rules of the steps that choose among the steps inside them.
import type { Step } from '../../plan/step.ts';
import { childPlace, type Place } from '../diagnostics/finding.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { Lowering } from './lowering.ts';

export function checkSwitch(arms: Step[], lowering: Lowering): Step[] {
  const early = arms.slice(0, -1).find((arm) => !arm.if && !arm.disabled);
  if (early) {
    const message = `\`${early.id}\` has no \`if\`, so the steps after it in the \`switch\` never run.`;
    lowering.report({
      code: 'dead-branch',
      at: lowering.origins.of(early),
      message,
      hint: 'Give it an `if`, or move it last to make it the default.',
    });
  }
  return arms;
}

export function checkSplit(arms: Step[], place: Place, lowering: Lowering): Step[] {
  for (const arm of arms) {
    const at = lowering.origins.of(arm);
    if (arm.weight !== undefined || lowering.isCut(childPlace(at, 'weight'))) continue;
    lowering.report({
      code: 'missing-key',
      at,
      message: 'A step in `split` needs `weight`.',
      hint: 'weight: Its share of the runs, such as 90.',
    });
  }
  if (!lowering.lostSteps && arms.every((arm) => arm.weight === 0 || arm.disabled)) {
    lowering.report({
      code: 'dead-branch',
      at: place,
      message: 'Every arm is disabled or has the weight 0, so none can be taken.',
    });
  }
  return arms;
}

export function checkStates(states: Step[], lowering: Lowering): Step[] {
  if (lowering.lostSteps) return states;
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
      lowering.lostSteps = true;
    }
  }
  if (!lowering.lostSteps) checkReached(states, byId, lowering);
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
      lowering.lostSteps = true;
    }
    // What only an unreached state leads to follows from the same mistake.
    const found = new Set([start]);
    for (const state of found) {
      reached.add(state);
      for (const { to } of state.next ?? []) if (!reached.has(byId.get(to) as Step)) found.add(byId.get(to) as Step);
    }
  }
}
