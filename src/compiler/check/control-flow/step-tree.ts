import type { Block, Step, StepAction } from '../../../plan/step.ts';
import { ERROR, type Type } from '../../../types/index.ts';
import type { StateGraph } from './state-graph.ts';

/** Under which key of its owner a step is written. `steps` stands for `parallel`, `switch`, `split` and `states` too. */
export type CheckSlot = 'steps' | 'finally' | 'fallback' | 'undo';

/** A step's place in its routine, and what has been learnt of it. The root stands for the routine itself. */
export interface StepNode {
  step: Step;
  parent: StepNode | undefined;
  slot: CheckSlot;
  /** Its position among the steps of its slot. */
  index: number;
  depth: number;
  /** Its result if it is not skipped. */
  result: Type;
  /** What its own `until` or `undo` reads as its result. */
  partial: Type;
  /** The conditions under which it is not skipped, or is the arm taken. */
  guard?: StepGuard;
  /** For `states`. */
  graph?: StateGraph;
}

/** Numbers of conditions, linked so that the arms of a switch share those of the arms before them. */
export interface StepGuard {
  conditions: number[];
  earlier?: StepGuard;
}

/** Where an expression stands: among the keys of a step, or in one of the steps inside it. */
export type StepPosition = {
  node: StepNode;
  slot: CheckSlot | 'start' | 'result' | 'until' | 'next';
  child?: StepNode;
};

export class StepTree {
  readonly root: StepNode;
  readonly byId = new Map<string, StepNode>();
  /** Ids that several steps have, which is already reported. */
  readonly repeatedIds = new Set<string>();
  readonly #nodes = new Map<Step, StepNode>();

  constructor(body: Block) {
    const action: StepAction = { kind: 'steps', ...body };
    this.root = this.#add({ id: '', action }, undefined, 'steps', 0);
  }

  of(step: Step): StepNode {
    return this.#nodes.get(step) as StepNode;
  }

  #add(step: Step, parent: StepNode | undefined, slot: CheckSlot, index: number): StepNode {
    const node: StepNode = {
      step,
      parent,
      slot,
      index,
      depth: parent ? parent.depth + 1 : 0,
      result: ERROR,
      partial: ERROR,
    };
    this.#nodes.set(step, node);
    if (this.byId.has(step.id)) this.repeatedIds.add(step.id);
    else if (parent && slot !== 'fallback' && slot !== 'undo') this.byId.set(step.id, node);
    const { action, fallback, undo } = step;
    if ('steps' in action) for (const [at, inner] of action.steps.entries()) this.#add(inner, node, 'steps', at);
    if ('finally' in action)
      for (const [at, inner] of action.finally?.entries() ?? []) this.#add(inner, node, 'finally', at);
    if (fallback) this.#add(fallback.step, node, 'fallback', 0);
    if (undo) this.#add(undo, node, 'undo', 0);
    return node;
  }
}
