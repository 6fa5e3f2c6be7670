import type { Definition } from '../../plan/definition.ts';
import type { Block, Step, StepAction } from '../../plan/step.ts';

/** A step, and where it stands. */
export interface Placed {
  step: Step;
  /** Absent at the top of a definition. */
  parent?: Placed;
  /** Those around it, from the outside in, and then itself. */
  lineage: Placed[];
  slot: 'steps' | 'finally' | 'fallback' | 'undo';
  /** The steps of that slot, itself among them. */
  siblings: Step[];
  index: number;
  /** How the siblings run. */
  among: StepAction['kind'];
  /** It, or a step around it, is switched off. */
  isOff: boolean;
}

/** Every step by its id, in the order written. */
export function placeSteps(definition: Definition | undefined): Map<string, Placed> {
  const placed = new Map<string, Placed>();

  function addBlock(block: Block, among: StepAction['kind'], parent?: Placed): void {
    addAll(block.steps, 'steps', among, parent);
    addAll(block.finally ?? [], 'finally', 'steps', parent);
  }

  function addAll(siblings: Step[], slot: Placed['slot'], among: StepAction['kind'], parent?: Placed): void {
    for (const [index, step] of siblings.entries()) {
      const isOff = Boolean(parent?.isOff || step.disabled || (step.if?.t === 'literal' && step.if.value === false));
      const one: Placed = { step, parent, lineage: [...(parent?.lineage ?? [])], slot, siblings, index, among, isOff };
      one.lineage.push(one);
      placed.set(step.id, one);
      if ('steps' in step.action) addBlock(step.action, step.action.kind, one);
      if (step.fallback) addAll([step.fallback.step], 'fallback', 'steps', one);
      if (step.undo) addAll([step.undo], 'undo', 'steps', one);
    }
  }

  if (definition && 'body' in definition) addBlock(definition.body, 'steps');
  return placed;
}
