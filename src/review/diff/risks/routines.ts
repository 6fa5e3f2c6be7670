// The risks in a new or changed workflow, skill or agent. This file decides which flows to build, and `flows.ts`
// compares them.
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

/**
 * Limits on how often the search for callees to inline is repeated, and on how many splits and combinations of arms are
 * compared.
 */
const [MAX_ROUNDS, MAX_SPLITS, MAX_CHOICES] = [8, 4, 32];
type Split = Step & { action: ActionOf<'split'> };

const EMPTY_FLOW: Flow = { nodes: [], result: ABSENT, said: [], disabledSteps: new Map() };

/**
 * Compares two versions of a routine. A callee that both versions call equally often stays a call, so that a change
 * inside it is reported once, in the callee. Any other callee is inlined, so that moving steps into or out of it is not
 * a change. The inlined callees are added to `inlined`.
 */
export function changedRoutineRisks(
  before: Routine,
  after: Routine,
  context: RiskContext,
  inlined: Set<Definition>,
): RiskyChange[] {
  const { baseVersion, headVersion, usage } = context;
  const keysToInline = new Set<string>();
  const build = (routine: Routine, version: CatalogVersion, assumedArms?: Map<Step, Step>): Flow =>
    buildFlow(routine, version, {
      assumedArms,
      inlines(callee) {
        const inlines = keysToInline.has(version.keyOf(callee)) || !version.counterpartOf(callee);
        if (inlines) inlined.add(callee);
        return inlines;
      },
    });
  let [oldFlow, newFlow] = [build(before, baseVersion), build(after, headVersion)];
  for (let round = 0; round < MAX_ROUNDS; round++) {
    const more = unevenCallees(oldFlow, newFlow).filter((key) => !keysToInline.has(key));
    if (more.length === 0) break;
    for (const key of more) keysToInline.add(key);
    [oldFlow, newFlow] = [build(before, baseVersion), build(after, headVersion)];
  }
  const callerUsage = usage.of(after);
  const changes = compareFlows(after, oldFlow, newFlow, callerUsage);
  if (changes.length === 0) return changes;

  // A new or changed split is not a risk if each of its arms does what was done before.
  const [oldSplits, newSplits] = [changedSplits(before, after), changedSplits(after, before)];
  const isSameInEveryArm = (baseSplits: Split[], headSplits: Split[]): boolean =>
    [...baseSplits, ...headSplits].reduce((count, { action }) => count * action.steps.length, 1) <= MAX_CHOICES &&
    armChoices([...baseSplits, ...headSplits]).length > 0 &&
    armChoices(baseSplits).every((oldArms) =>
      armChoices(headSplits).every(
        (newArms) =>
          compareFlows(after, build(before, baseVersion, oldArms), build(after, headVersion, newArms), callerUsage)
            .length === 0,
      ),
    );
  // An old and a new split may be the same one with a new id, so each split is also tried alone.
  const isHarmless =
    (oldSplits.length + newSplits.length > 1 && isSameInEveryArm(oldSplits, newSplits)) ||
    oldSplits.slice(0, MAX_SPLITS).some((split) => isSameInEveryArm([split], [])) ||
    newSplits.slice(0, MAX_SPLITS).some((split) => isSameInEveryArm([], [split]));
  return isHarmless ? [] : changes;
}

/**
 * Reports what a new routine can do. A call to it is reported in the caller, so its writes count here only if it can be
 * started directly.
 */
export function newRoutineRisks(routine: Routine, { headVersion, head, usage }: RiskContext): RiskyChange[] {
  const flow = buildFlow(routine, headVersion);
  const reveals = flow.nodes.some(({ kind }) => kind === 'reveal')
    ? compareFlows(routine, EMPTY_FLOW, flow, usage.of(routine)).filter(({ code }) => code === 'new-reveal')
    : [];
  const { writes } = headVersion.capabilitiesOf(routine);
  if (!writes || (triggersOf(routine).length === 0 && startersOf(routine, head)?.length === 0)) return reveals;

  const callee = flow.nodes.find(({ kind, capabilities }) => kind === 'call' && capabilities.writes === writes)?.callee;
  const calleePhrase = callee && callee !== writes ? `, through ${showRef(callee)}` : '';
  const message = `${showRef(routine)} is new, and can reach ${showRef(writes)}, which is ${describeWrite(writes)}${calleePhrase}`;
  return [...reveals, { code: 'new-reach', message, subject: routine, groupKey: partKey(routine, 'added') }];
}

/** Returns the keys of the routines that the two flows call a different number of times. */
function unevenCallees(oldFlow: Flow, newFlow: Flow): string[] {
  const balance = new Map<string, number>();
  for (const [flow, sign] of [
    [oldFlow, -1],
    [newFlow, 1],
  ] as const) {
    for (const { key, callee } of flow.nodes) {
      if (callee && callee.kind !== 'tool') balance.set(key, (balance.get(key) ?? 0) + sign);
    }
  }
  return [...balance].flatMap(([key, count]) => (count === 0 ? [] : key));
}

/** Returns the splits that the other version lacks, or has with other arms, weights or `by`. */
function changedSplits(routine: Routine, other: Routine): Split[] {
  const splitsOf = (routine: Routine): Split[] =>
    allSteps(routine).filter((step): step is Split => step.action.kind === 'split');
  const fingerprintOf = ({ id, action }: Split): string =>
    JSON.stringify([id, exprText(action.by), action.steps.map((arm) => [arm.id, arm.weight, arm.disabled])]);
  const known = new Set(splitsOf(other).map(fingerprintOf));
  return splitsOf(routine).filter((split) => !known.has(fingerprintOf(split)));
}

/** Returns every combination of one arm from each split. */
function armChoices([split, ...others]: Split[]): Map<Step, Step>[] {
  if (!split) return [new Map()];
  const arms = split.action.steps.filter((arm) => arm.weight && !arm.disabled);
  return armChoices(others).flatMap((assumedArms) => arms.map((arm) => new Map(assumedArms).set(split, arm)));
}
