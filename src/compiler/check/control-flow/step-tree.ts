// The steps of one routine as a tree, on which the type check records what it has learnt about each step.
import type { Block, Step } from '../../../plan/step.ts';
import { type StepSlot, stepPositions } from '../../../plan/walk.ts';
import { ERROR, type Type } from '../../../types/index.ts';
import type { StateGraph } from './state-graph.ts';

/** A step's position in its routine, and what the type check has learnt about the step. */
export interface StepNode {
  step: Step;
  /** Undefined only for the root, which is a made-up step that stands for the routine itself. */
  parent: StepNode | undefined;
  slot: StepSlot;
  /** The step's index among the steps in the same slot of its parent. */
  index: number;
  depth: number;
  /** The type of the step's result when it is not skipped. */
  result: Type;
  /** The result of one round or one attempt, which the step's own `until` or `undo` reads. */
  attemptResult: Type;
  /** The conditions under which the step runs: its `if`, and in a `switch` the failure of the earlier arms. */
  guard?: StepGuard;
  /** The transitions, if this is a `states` step. */
  graph?: StateGraph;
}

/** Condition numbers from a `ConditionTable`. It is a linked list, so that each arm of a `switch` shares the earlier ones. */
export interface StepGuard {
  conditions: number[];
  earlier?: StepGuard;
}

/** Where an expression is written, relative to the step `node`. */
export interface ExpressionPosition {
  node: StepNode;
  /** The key that the expression is under. `start` is any key that is evaluated before the step's action runs. */
  slot: StepSlot | 'start' | 'result' | 'until' | 'next' | 'remember';
  /** The step directly inside `node` that contains the expression, if there is one. */
  child?: StepNode;
}

/** The nodes of a routine's steps, by step and by id. */
export class StepTree {
  readonly root: StepNode;
  /** The steps that `steps.ID` can name. A fallback or an undo has no id of its own that could be named. */
  readonly byId = new Map<string, StepNode>();
  /** The ids that several steps share. That mistake is already reported. */
  readonly repeatedIds = new Set<string>();
  readonly #nodes = new Map<Step, StepNode>();

  constructor(body: Block) {
    this.root = this.#add({ id: '', action: { kind: 'steps', ...body } }, undefined, 'steps', 0);
    for (const { step, parent, slot, index } of stepPositions(body)) {
      const node = this.#add(step, parent ? this.of(parent.step) : this.root, slot, index);
      if (this.byId.has(step.id)) this.repeatedIds.add(step.id);
      else if (slot === 'steps' || slot === 'finally') this.byId.set(step.id, node);
    }
  }

  of(step: Step): StepNode {
    return this.#nodes.get(step) as StepNode;
  }

  #add(step: Step, parent: StepNode | undefined, slot: StepSlot, index: number): StepNode {
    const depth = parent ? parent.depth + 1 : 0;
    const node: StepNode = { step, parent, slot, index, depth, result: ERROR, attemptResult: ERROR };
    this.#nodes.set(step, node);
    return node;
  }
}
