// Lists the steps of a routine that were added, removed, edited or moved.

import { diffArrays } from 'diff';
import type { Definition } from '../../plan/definition.ts';
import { kindOfStep, type Step } from '../../plan/step.ts';
import { type StepIndex, type StepPosition, stepIndexOf } from '../../plan/walk.ts';
import { compareFacets, type Facets } from './facets.ts';
import { changeActionOf, type StepChange } from './report.ts';
import { describeAction, stepFacets } from './step-facets.ts';

/**
 * With more moves than this in one list, finding the fewest takes too long, so every step whose index changed is
 * listed.
 */
const MAX_MOVES = 1000;

/** Steps are matched by id. The steps of the new version come first, in the order in which they are written. */
export function compareSteps(oldDefinition?: Definition, newDefinition?: Definition): StepChange[] {
  const [oldSteps, newSteps] = [indexOrEmpty(oldDefinition), indexOrEmpty(newDefinition)];
  const movedIds = movedSteps(oldSteps, newSteps);
  return [...new Set([...newSteps.keys(), ...oldSteps.keys()])].flatMap((id): StepChange[] => {
    const [before, after] = [oldSteps.get(id), newSteps.get(id)];
    const describe = (position?: StepPosition): Facets => {
      if (!position) return {};
      const facets = stepFacets(position.step);
      if (!before || !after) return { ...facets, [kindOfStep(position.step)]: facetBesideTitle(position.step, facets) };
      return {
        kind: kindOfStep(position.step),
        ...facets,
        position: movedIds.has(id) ? describePosition(position) : undefined,
      };
    };
    const details = compareFacets(describe(before), describe(after));
    const does = describeAction(((after ?? before) as StepPosition).step);
    return before && after && details.length === 0
      ? []
      : [{ id, action: changeActionOf(before, after), does, details }];
  });
}

function indexOrEmpty(definition: Definition | undefined): StepIndex {
  return definition ? stepIndexOf(definition) : new Map();
}

/** Leaves out a call's target, which `does` already names. */
function facetBesideTitle(step: Step, facets: Facets): Facets[string] {
  return step.action.kind === 'call' ? undefined : facets[kindOfStep(step)];
}

function listOf({ parent, slot }: StepPosition): string {
  return parent ? `${parent.step.id}.${slot}` : slot;
}

function describePosition(position: StepPosition): string {
  const previous = position.siblings[position.index - 1];
  return `number ${position.index + 1} of ${listOf(position)}${previous ? `, after ${previous.id}` : ''}`;
}

/**
 * Returns the ids of the steps that moved to another list, and the fewest steps whose moves explain the new order of
 * each list.
 */
function movedSteps(oldSteps: StepIndex, newSteps: StepIndex): Set<string> {
  const isInSameList = (id: string): boolean => {
    const [before, after] = [oldSteps.get(id), newSteps.get(id)];
    return before !== undefined && after !== undefined && listOf(before) === listOf(after);
  };
  const movedIds = new Set([...newSteps.keys()].filter((id) => !isInSameList(id)));
  for (const { siblings, index, parent, slot } of newSteps.values()) {
    // Each list is compared once, at its first step. The order of states does not matter, except for the first.
    if (index > 0 || (slot === 'steps' && parent?.step.action.kind === 'states')) continue;
    const after = siblings.map(({ id }) => id).filter(isInSameList);
    const before = (oldSteps.get(after[0] ?? '')?.siblings ?? []).map(({ id }) => id).filter(isInSameList);
    const fewest = diffArrays(before, after, { maxEditLength: 2 * MAX_MOVES });
    const ids = fewest?.flatMap(({ added, value }) => (added ? value : []));
    for (const id of ids ?? after.filter((stepId, index) => stepId !== before[index])) movedIds.add(id);
  }
  return movedIds;
}
