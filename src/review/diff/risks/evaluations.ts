// The `gate-changed` risks of evaluations. The base's evaluation judges this change, but the head's judges every later one.
import type { Evaluation } from '../../../compiler/index.ts';
import { definitionsReachedFrom } from '../../../evaluation/preflight.ts';
import { canonicalJson, type Json, ownField } from '../../../expr/value.ts';
import { isOutsideStep, stepAt } from '../../../plan/address.ts';
import { groupBy } from '../../../plan/collections.ts';
import type { Definition } from '../../../plan/definition.ts';
import { refKey } from '../../../plan/reference.ts';
import type { Step } from '../../../plan/step.ts';
import { flattenSteps } from '../../../plan/walk.ts';
import { listFirstFew, pluralize } from '../../../plan/wording.ts';
import { showRef } from '../report.ts';
import { stepFacets } from '../step-facets.ts';
import { partKey, type RiskContext, type RiskyChange } from './risky-change.ts';

export function evaluationRisks(context: RiskContext): RiskyChange[] {
  const { base, head, renames } = context;
  // An evaluation with an error is compiled only in part, and would look as if it had lost the rest.
  if (!base.ok || !head.ok) return [];
  const inHead = new Map(head.evaluations.map((one) => [refKey(one), one]));
  return base.evaluations.flatMap((before) => {
    const subject = renames.inHead(before);
    if (!subject) return [];
    const after = inHead.get(refKey(subject));
    const losses = after ? weakenings(before, after, subject, context) : [];
    const what = after ? `has an evaluation that ${losses.join(', and ')}` : 'has lost its evaluation';
    if (after && losses.length === 0) return [];
    const message = `${showRef(subject)} ${what}`;
    return { code: 'gate-changed', message, subject, groupKey: partKey(subject, 'evaluation') } as const;
  });
}

function weakenings(before: Evaluation, after: Evaluation, subject: Definition, context: RiskContext): string[] {
  const lostCases = countLostCases(before, after);
  const lowered = Object.keys(before.require).filter(
    (id) => (ownField(after.require, id) ?? 0) < (before.require[id] as number),
  );
  const newScores = new Map(after.scoring.body.steps.map((step) => [step.id, describeScore(step)]));
  const otherScores = before.scoring.body.steps.filter((step) => newScores.get(step.id) !== describeScore(step));
  const changed = new Set(context.changes.map(({ kind, name }) => `${kind}:${name}`));
  const graders = definitionsReachedFrom(context.head.plan, [after.scoring]).filter(
    (one) => changed.has(refKey(one)) && context.base.plan.find(one),
  );
  const known = mockedAddresses(before);
  const mockedWork = [...mockedAddresses(after)].filter(
    (address) => !known.has(address) && !isOutsideStep(stepAt(context.head.plan, subject, address)),
  );
  const list = (names: string[]): string =>
    listFirstFew(
      names.map((name) => `\`${name}\``),
      5,
    );
  return [
    lostCases > 0 && `has lost or changed ${pluralize(lostCases, 'case')}`,
    after.repeat < before.repeat && `repeats each case ${pluralize(after.repeat, 'time')} and not ${before.repeat}`,
    lowered.length > 0 && `requires less of ${list(lowered)}`,
    otherScores.length > 0 && `has lost or changed the score ${list(otherScores.map(({ id }) => id))}`,
    graders.length > 0 && `is graded by the changed ${listFirstFew(graders.map(showRef), 5)}`,
    mockedWork.length > 0 && `newly mocks ${list(mockedWork)}`,
  ].filter((text) => typeof text === 'string');
}

/** A case may move, and get another name or other mocks of tools. It is known by what it asks and expects. */
function countLostCases(before: Evaluation, after: Evaluation): number {
  if (before.cases === after.cases) return 0;
  const [old, kept] = [before, after].map(({ cases }) =>
    groupBy(cases, ({ case: { name: _name, mocks: _mocks, ...asked } }) => canonicalJson(asked as Json)),
  );
  return [...(old ?? [])].reduce(
    (sum, [key, { length }]) => sum + Math.max(0, length - (kept?.get(key)?.length ?? 0)),
    0,
  );
}

function describeScore(score: Step): string {
  return JSON.stringify(flattenSteps([score]).map((step) => [step.id, step.action.kind, stepFacets(step)]));
}

function mockedAddresses({ mocks, cases }: Evaluation): Set<string> {
  return new Set([mocks, ...cases.map((one) => one.case.mocks ?? {})].flatMap(Object.keys));
}
