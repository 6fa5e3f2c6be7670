import type { Expr } from '../expr/tree.ts';
import type { Definition } from './definition.ts';
import type { Action, AwaitedEvent, Block, Step } from './step.ts';

export function stepsOfBlock(block: Block): Step[] {
  return block.finally ? [...block.steps, ...block.finally] : block.steps;
}

/** The steps written directly inside an action. */
export function stepsOfAction(action: Action): Step[] {
  return 'steps' in action ? stepsOfBlock(action) : [];
}

/** The steps directly inside a step, its fallback and its undo included. */
export function innerSteps(step: Step): Step[] {
  const inner = [...stepsOfAction(step.action)];
  if (step.fallback) inner.push(step.fallback.step);
  if (step.undo) inner.push(step.undo);
  return inner;
}

/** These steps and every step inside them, in the order written. */
export function flatten(steps: Step[]): Step[] {
  return steps.flatMap((step) => [step, ...flatten(innerSteps(step))]);
}

export function allSteps(definition: Definition): Step[] {
  return 'body' in definition ? flatten(stepsOfBlock(definition.body)) : [];
}

export function awaitedByStep({ action }: Step): AwaitedEvent[] {
  return action.kind === 'wait' ? action.events : [];
}

export function awaitedBy(definition: Definition): AwaitedEvent[] {
  return allSteps(definition).flatMap(awaitedByStep);
}

/** A step's own expressions, without those of the steps inside it. */
export function expressionsOf(step: Step): Expr[] {
  return [
    step.if,
    step.forEach?.items,
    step.lock,
    step.repeat?.from,
    step.repeat?.until,
    step.message,
    ...(step.next ?? []).map((transition) => transition.if),
    ...expressionsOfAction(step.action),
  ].filter((expr) => expr !== undefined);
}

function expressionsOfAction(action: Action): (Expr | undefined)[] {
  switch (action.kind) {
    case 'call':
      return [action.with];
    case 'agent':
      return [action.with, action.instructions, ...(action.constraints ?? []), action.prompt];
    case 'value':
    case 'return':
      return [action.value];
    case 'steps':
      return [action.result];
    case 'split':
      return [action.by];
    case 'approval':
      return [action.message];
    case 'wait':
      return action.events.map((event) => event.key);
    case 'check':
      return [action.condition];
    case 'parallel':
    case 'switch':
    case 'states':
    case 'sleep':
      return [];
  }
}
