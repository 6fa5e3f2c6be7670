// Chooses the evaluations that judge a change. They are the base's, so that a change cannot mark its own work.
import type { Evaluation, LocatedCase } from '../../compiler/index.ts';
import { isOutsideStep, stepAt } from '../../plan/address.ts';
import type { Definition } from '../../plan/definition.ts';
import { refKey } from '../../plan/reference.ts';
import { Renames } from '../diff/flow/renames.ts';
import type { DiffSides } from '../diff/sides.ts';

/** One of the base's evaluations, with what it runs in the head. */
export interface SelectedEvaluation {
  evaluation: Evaluation;
  target: Definition;
  /** The base's evaluation, with the mocks and the live tools that the head's new steps need. */
  inHead: Evaluation;
}

/** `reached` has the keys of the definitions that changed or that the change affects. */
export function selectEvaluations(sides: DiffSides, reached: Set<string>): SelectedEvaluation[] {
  const renames = new Renames(sides);
  return sides.base.evaluations.flatMap((evaluation): SelectedEvaluation[] => {
    const target = renames.inHead(evaluation);
    if (!target || !reached.has(refKey(target))) return [];
    return [{ evaluation, target, inHead: adaptedToHead(evaluation, target, sides) }];
  });
}

/**
 * A change may add or rename a call of a tool, which the base cannot have mocked. Only such steps take their mocks from
 * the head. A mock of a model, or of a step that contains one, would let the change supply its own answers.
 */
function adaptedToHead(evaluation: Evaluation, target: Definition, { base, head }: DiffSides): Evaluation {
  const own = head.evaluations.find((one) => refKey(one) === refKey(target));
  const before = base.plan.find(evaluation);
  if (!own || !before || !base.ok) return evaluation;
  const isNewOutsideStep = ([address]: [string, unknown]): boolean =>
    isOutsideStep(stepAt(head.plan, target, address)) && !stepAt(base.plan, before, address);
  const merged = (old: Evaluation['mocks'] = {}, added: Evaluation['mocks'] = {}): Evaluation['mocks'] => ({
    ...Object.fromEntries(Object.entries(added).filter(isNewOutsideStep)),
    ...old,
  });
  const mocksByCase = new Map(own.cases.map((one) => [one.case.name, one.case.mocks]));
  return {
    ...evaluation,
    mocks: merged(evaluation.mocks, own.mocks),
    live: [...new Set([...evaluation.live, ...own.live])],
    cases: evaluation.cases.map(
      (one): LocatedCase => ({
        ...one,
        case: { ...one.case, mocks: merged(one.case.mocks, mocksByCase.get(one.case.name)) },
      }),
    ),
  };
}
