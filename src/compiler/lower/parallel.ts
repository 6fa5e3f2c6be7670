import { visitExpr } from '../../expr/tree.ts';
import { expressionsOf } from '../../plan/expressions.ts';
import type { RawStep } from '../../plan/format/step.ts';
import type { Step } from '../../plan/step.ts';
import { flattenSteps } from '../../plan/walk.ts';
import { findCycles } from '../cycles.ts';
import { childPlace, type Place } from '../diagnostics/finding.ts';
import { didYouMean } from '../diagnostics/suggestion.ts';
import type { Lowering } from './lowering.ts';

/** The siblings that one step waits for, each with the first place that says so. */
type Waits = Map<string, Place>;

/** Gives each step of a `parallel` its `after`: the siblings that it lists and those that it reads from. */
export function orderParallel(steps: Step[], written: RawStep[], lowering: Lowering): Step[] {
  if (lowering.lostSteps) return steps;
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
    lowering.lostSteps = true;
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
    const advice = owner
      ? { hint: `It is inside \`${owner}\`: wait for that.`, replacement: owner }
      : didYouMean(id, siblings);
    lowering.report({
      code: 'unknown-reference',
      at,
      message: `\`${id}\` is not a step of this \`parallel\`.`,
      ...advice,
    });
  }
  return new Map(listed.filter(({ id }) => siblings.has(id)).map(({ id, at }) => [id, at]));
}
