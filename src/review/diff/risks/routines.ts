import type { Definition, Routine } from '../../../plan/definition.ts';
import type { ActionOf, Step } from '../../../plan/step.ts';
import { triggersOf } from '../../../plan/trigger.ts';
import { allSteps } from '../../../plan/walk.ts';
import { startersOf } from '../external-callers.ts';
import { exprText } from '../facets.ts';
import { buildFlow } from '../flow/build.ts';
import type { Flow } from '../flow/node.ts';
import { ABSENT } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import { showRef } from '../report.ts';
import { compareFlows } from './flows.ts';
import { describeWrite } from './messages.ts';
import { partKey, type RiskContext, type RiskyChange } from './risky-change.ts';

/** How often the search for callees to inline is repeated, and how many splits and choices of arms are compared. */
const [MOST_ROUNDS, MOST_SPLITS, MOST_CHOICES] = [8, 4, 32];
type Split = Step & { action: ActionOf<'split'> };

const NOTHING: Flow = { nodes: [], result: ABSENT, off: new Map() };

/**
 * A callee that both versions call as often stays a call, so that a change in it is judged once, in the callee. Any
 * other is replaced by its steps, so that moving steps into or out of it is no change. Those are added to `inlined`.
 */
export function changedRoutineRisks(
  before: Routine,
  after: Routine,
  context: RiskContext,
  inlined: Set<Definition>,
): RiskyChange[] {
  const { old, now, uses } = context;
  const keys = new Set<string>();
  const build = (routine: Routine, version: CatalogVersion, pins?: Map<Step, Step>): Flow =>
    buildFlow(routine, version, {
      pins,
      inlines(callee) {
        const inlines = keys.has(version.keyOf(callee)) || !version.counterpartOf(callee);
        if (inlines) inlined.add(callee);
        return inlines;
      },
    });
  let [was, is] = [build(before, old), build(after, now)];
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const more = unevenCallees(was, is).filter((key) => !keys.has(key));
    if (more.length === 0) break;
    for (const key of more) keys.add(key);
    [was, is] = [build(before, old), build(after, now)];
  }
  const use = uses.of(after);
  const findings = compareFlows(after, was, is, use);
  if (findings.length === 0) return findings;

  // A new or changed split is no risk if every arm of it does what was done before.
  const [oldSplits, newSplits] = [ownSplits(before, after), ownSplits(after, before)];
  const isSameInEveryArm = (olds: Split[], nows: Split[]): boolean =>
    [...olds, ...nows].reduce((count, { action }) => count * action.steps.length, 1) <= MOST_CHOICES &&
    armChoices([...olds, ...nows]).length > 0 &&
    armChoices(olds).every((oldPins) =>
      armChoices(nows).every(
        (newPins) => compareFlows(after, build(before, old, oldPins), build(after, now, newPins), use).length === 0,
      ),
    );
  // Some of them may be one split under two ids, so each is tried by itself too.
  const isHarmless =
    (oldSplits.length + newSplits.length > 1 && isSameInEveryArm(oldSplits, newSplits)) ||
    oldSplits.slice(0, MOST_SPLITS).some((split) => isSameInEveryArm([split], [])) ||
    newSplits.slice(0, MOST_SPLITS).some((split) => isSameInEveryArm([], [split]));
  return isHarmless ? [] : findings;
}

/** What a new routine can do. Its callers are judged for calling it, so its writes count if it is started on its own. */
export function newRoutineRisks(routine: Routine, { now, head, uses }: RiskContext): RiskyChange[] {
  const flow = buildFlow(routine, now);
  const reveals = flow.nodes.some(({ kind }) => kind === 'reveal')
    ? compareFlows(routine, NOTHING, flow, uses.of(routine)).filter(({ code }) => code === 'new-reveal')
    : [];
  const { writes } = now.powersOf(routine);
  if (!writes || (triggersOf(routine).length === 0 && startersOf(routine, head)?.length === 0)) return reveals;

  const callee = flow.nodes.find(({ kind, powers }) => kind === 'call' && powers.writes === writes)?.callee;
  const through = callee && callee !== writes ? `, through ${showRef(callee)}` : '';
  const message = `${showRef(routine)} is new, and can reach ${showRef(writes)}, which is ${describeWrite(writes)}${through}`;
  return [...reveals, { code: 'new-reach', message, subject: routine, cause: partKey(routine, 'added') }];
}

function unevenCallees(was: Flow, is: Flow): string[] {
  const balance = new Map<string, number>();
  for (const [flow, sign] of [
    [was, -1],
    [is, 1],
  ] as const) {
    for (const { key, callee } of flow.nodes) {
      if (callee && callee.kind !== 'tool') balance.set(key, (balance.get(key) ?? 0) + sign);
    }
  }
  return [...balance].flatMap(([key, count]) => (count === 0 ? [] : key));
}

/** The splits that the other version does not have in just that form. */
function ownSplits(routine: Routine, other: Routine): Split[] {
  const splitsOf = (one: Routine): Split[] =>
    allSteps(one).filter((step): step is Split => step.action.kind === 'split');
  const formOf = ({ id, action }: Split): string =>
    JSON.stringify([id, exprText(action.by), action.steps.map((arm) => [arm.id, arm.weight, arm.disabled])]);
  const known = new Set(splitsOf(other).map(formOf));
  return splitsOf(routine).filter((split) => !known.has(formOf(split)));
}

/** Every way to choose an arm in each split. */
function armChoices([split, ...others]: Split[]): Map<Step, Step>[] {
  if (!split) return [new Map()];
  const arms = split.action.steps.filter((arm) => arm.weight && !arm.disabled);
  return armChoices(others).flatMap((pins) => arms.map((arm) => new Map(pins).set(split, arm)));
}
