// Traversals of a definition's steps: the steps inside a step, and the parent of each step.
import { assertNever } from '../expr/value.ts';
import type { Definition } from './definition.ts';
import type { AwaitedEvent, Block, Modifier, Step, StepAction } from './step.ts';

/** The key of its parent that a step is written under. `steps` also covers `parallel`, `switch`, `split` and `states`. */
export type StepSlot = 'steps' | 'finally' | 'fallback' | 'undo';

/** A step and its position in the tree of its definition. */
export interface StepPosition {
  step: Step;
  /** The position of the step that contains this one. It is undefined at the top level of a definition. */
  parent: StepPosition | undefined;
  slot: StepSlot;
  /** All the steps in the same slot of the parent, including this one. */
  siblings: Step[];
  /** The step's index in `siblings`. */
  index: number;
}

/** The position of each step by its id, in the order written, so a parent comes before the steps inside it. */
export type StepIndex = ReadonlyMap<string, StepPosition>;

/** The steps of a block, followed by those of its `finally`. */
export function stepsOfBlock(block: Block): Step[] {
  return block.finally ? [...block.steps, ...block.finally] : block.steps;
}

/** The steps written directly inside an action, as a block, if it is of a kind that contains steps. */
export function blockOfAction(action: StepAction): Block | undefined {
  switch (action.kind) {
    case 'steps':
    case 'parallel':
    case 'switch':
    case 'split':
    case 'states':
    case 'agent':
      return action;
    case 'call':
    case 'value':
    case 'approval':
    case 'wait':
    case 'say':
    case 'sleep':
    case 'check':
    case 'return':
      return undefined;
    default:
      return assertNever(action);
  }
}

/** The steps written directly inside an action. */
export function stepsOfAction(action: StepAction): Step[] {
  const block = blockOfAction(action);
  return block ? stepsOfBlock(block) : [];
}

/** For each modifier that contains a step, how to get that step. Such a modifier's name must also be a `StepSlot`. */
const STEP_IN_MODIFIER: { [K in Modifier]: K extends StepSlot ? (step: Step) => Step | undefined : null } = {
  disabled: null,
  if: null,
  forEach: null,
  lock: null,
  fallback: (step) => step.fallback?.step,
  repeat: null,
  retry: null,
  timeout: null,
  expect: null,
  undo: (step) => step.undo,
  message: null,
  after: null,
  weight: null,
  next: null,
};

const MODIFIER_SLOTS = Object.entries(STEP_IN_MODIFIER).flatMap(([slot, stepIn]) =>
  stepIn ? [{ slot: slot as StepSlot, stepIn }] : [],
);

/** The steps directly inside a step, including its fallback and its undo. */
export function innerSteps(step: Step): Step[] {
  const inner = [...stepsOfAction(step.action)];
  for (const { stepIn } of MODIFIER_SLOTS) {
    const found = stepIn(step);
    if (found) inner.push(found);
  }
  return inner;
}

/** The position of every step in a block, at any depth, in the order written. Steps may share an id here. */
export function stepPositions(body: Block): StepPosition[] {
  const positions: StepPosition[] = [];

  function addBlock(block: Block, parent: StepPosition | undefined): void {
    addSlot(block.steps, 'steps', parent);
    if (block.finally) addSlot(block.finally, 'finally', parent);
  }

  function addSlot(siblings: Step[], slot: StepSlot, parent: StepPosition | undefined): void {
    for (let index = 0; index < siblings.length; index++) {
      const step = siblings[index] as Step;
      const position = { step, parent, slot, siblings, index };
      positions.push(position);
      const block = blockOfAction(step.action);
      if (block) addBlock(block, position);
      for (const modifier of MODIFIER_SLOTS) {
        const inner = modifier.stepIn(step);
        if (inner) addSlot([inner], modifier.slot, position);
      }
    }
  }

  addBlock(body, undefined);
  return positions;
}

const stepIndexes = new WeakMap<Definition, StepIndex>();

/** The index of a definition's steps. It is computed once, so the definition must not change afterwards. */
export function stepIndexOf(definition: Definition): StepIndex {
  let index = stepIndexes.get(definition);
  if (!index) {
    const positions = 'body' in definition ? stepPositions(definition.body) : [];
    index = new Map(positions.map((position) => [position.step.id, position]));
    stepIndexes.set(definition, index);
  }
  return index;
}

/** These steps and every step inside them, in the order written. */
export function flattenSteps(steps: Step[]): Step[] {
  return steps.flatMap((step) => [step, ...flattenSteps(innerSteps(step))]);
}

export function allSteps(definition: Definition): Step[] {
  return 'body' in definition ? flattenSteps(stepsOfBlock(definition.body)) : [];
}

export function eventsAwaitedByStep({ action }: Step): AwaitedEvent[] {
  return action.kind === 'wait' ? action.events : [];
}

export function eventsAwaitedBy(definition: Definition): AwaitedEvent[] {
  return allSteps(definition).flatMap(eventsAwaitedByStep);
}
