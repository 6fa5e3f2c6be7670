// Lists the steps of a routine that were added, removed, edited or moved.
import { diffArrays } from 'diff';
import type { Definition } from '../../plan/definition.ts';
import { kindOfStep, type Step } from '../../plan/step.ts';
import { compareFacets, type Facets } from './facets.ts';
import { type Placed, placeSteps } from './placement.ts';
import { changeActionOf, type StepChange } from './report.ts';
import { describeAction, stepFacets } from './step-facets.ts';

/**
 * With more moves than this in one list, finding the fewest takes too long, so every step whose index changed is
 * listed.
 */
const MAX_MOVES = 1000;

/** Steps are matched by id. The steps of the new version come first, in the order in which they are written. */
export function compareSteps(oldDefinition?: Definition, newDefinition?: Definition): StepChange[] {
  const [old, now] = [placeSteps(oldDefinition), placeSteps(newDefinition)];
  const moved = movedSteps(old, now);
  return [...new Set([...now.keys(), ...old.keys()])].flatMap((id): StepChange[] => {
    const [before, after] = [old.get(id), now.get(id)];
    const describe = (placed?: Placed): Facets => {
      if (!placed) return {};
      const facets = stepFacets(placed.step);
      if (!before || !after) return { ...facets, [kindOfStep(placed.step)]: facetBesideTitle(placed.step, facets) };
      return { kind: kindOfStep(placed.step), ...facets, position: moved.has(id) ? positionOf(placed) : undefined };
    };
    const details = compareFacets(describe(before), describe(after));
    const does = describeAction(((after ?? before) as Placed).step);
    return before && after && details.length === 0
      ? []
      : [{ id, action: changeActionOf(before, after), does, details }];
  });
}

/** Leaves out a call's target, which `does` already names. */
function facetBesideTitle(step: Step, facets: Facets): Facets[string] {
  return step.action.kind === 'call' ? undefined : facets[kindOfStep(step)];
}

function listOf({ parent, slot }: Placed): string {
  return parent ? `${parent.step.id}.${slot}` : slot;
}

function positionOf(placed: Placed): string {
  const previous = placed.siblings[placed.index - 1];
  return `number ${placed.index + 1} of ${listOf(placed)}${previous ? `, after ${previous.id}` : ''}`;
}

/**
 * Returns the ids of the steps that moved to another list, and the fewest steps whose moves explain the new order of
 * each list.
 */
function movedSteps(old: Map<string, Placed>, now: Map<string, Placed>): Set<string> {
  const stays = (id: string): boolean => {
    const [before, after] = [old.get(id), now.get(id)];
    return before !== undefined && after !== undefined && listOf(before) === listOf(after);
  };
  const moved = new Set([...now.keys()].filter((id) => !stays(id)));
  for (const { siblings, index, among } of now.values()) {
    if (index > 0 || among === 'states') continue;
    const after = siblings.map(({ id }) => id).filter(stays);
    const before = (old.get(after[0] ?? '')?.siblings ?? []).map(({ id }) => id).filter(stays);
    const fewest = diffArrays(before, after, { maxEditLength: 2 * MAX_MOVES });
    const ids = fewest?.flatMap(({ added, value }) => (added ? value : []));
    for (const id of ids ?? after.filter((one, at) => one !== before[at])) moved.add(id);
  }
  return moved;
}
