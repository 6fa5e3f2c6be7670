// The `gate-changed` risks. The gate is the set of checks that a pull request must pass, and these are edits that
// weaken it, such as edits of CI files, limits, tests and `deprecated.allow`.
import type { TestFile } from '../../../compiler/index.ts';
import { isObject } from '../../../expr/value.ts';
import type { Definition } from '../../../plan/definition.ts';
import type { Expectation, TestCase } from '../../../plan/format/test.ts';
import { KINDS, type Ref, refKey } from '../../../plan/reference.ts';
import type { Settings } from '../../../plan/settings.ts';
import { messagesOf } from '../../../plan/test-messages.ts';
import { showRef } from '../report.ts';
import { partKey, type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

/** The files that decide whether a pull request may be merged, from the repository's root. */
export const CI_PATHS = ['.github/workflows', '.github/actions', '.github/CODEOWNERS', 'CODEOWNERS', 'docs/CODEOWNERS'];

/** A pull request is checked by its own version of these checks, so a person must review any change to them. */
export function mergeCheckRisks({ base, head, changes, changedCiFiles, renames }: RiskContext): RiskyChange[] {
  const tests = new Map(head.tests.map((file) => [refKey(file), file]));
  const edited = changes.filter(({ kind }) => (KINDS as readonly string[]).includes(kind)) as Ref[];
  const touched = new Set([...edited, ...head.calls.callersOf(...edited)].map(refKey));
  const messages = [
    ...changedCiFiles.map((path) => `\`${path}\` changed, which is part of the gate itself`),
    ...changes
      .filter(({ kind }) => kind === 'limit')
      .flatMap(({ details }) =>
        details.map(
          ({ field, before, after }) => `\`${field}\` went from ${before ?? 'no limit'} to ${after ?? 'no limit'}`,
        ),
      ),
    ...(changes.some(({ kind }) => kind === 'setting') ? rolloutWeakened(base.plan.settings, head.plan.settings) : []),
  ];
  return [
    ...messages.map((message): RiskyChange => ({ code: 'gate-changed', message, groupKey: message })),
    ...base.tests.flatMap((file) => {
      const subject = renames.inHead(file);
      if (!subject) return [];
      return testsWeakened(file, tests.get(refKey(subject)), touched.has(refKey(subject))).map(
        (what): RiskyChange => ({
          code: 'gate-changed',
          message: `${showRef(subject)} ${what}`,
          subject,
          groupKey: partKey(subject, 'tests'),
        }),
      );
    }),
  ];
}

/** A release is rolled out by its own settings, so a change could otherwise exempt itself. */
function rolloutWeakened({ rollout: before }: Settings, { rollout: after }: Settings): string[] {
  if (!before) return [];
  if (!after) return ['`rollout` is removed, so a release goes live at once'];
  const isWeaker = after.share > before.share || after.runs < before.runs || after.duration < before.duration;
  return isWeaker ? ['`rollout` gives a candidate more of the runs, or promotes it sooner'] : [];
}

/**
 * Describes each test that was removed or expects less. A test that only expects other values is fine, since the change
 * behind that is reported by itself. Steps and fields may have new names only if `isTouched`, which means that the
 * definition or one of its callees changed.
 */
function testsWeakened(before: TestFile, after: TestFile | undefined, isTouched: boolean): string[] {
  if (before.cases === after?.cases) return [];
  const [oldTests, newTests] = [before.cases.filter(Boolean), after?.cases.filter(Boolean) ?? []];
  if (newTests.length === 0) return oldTests.length > 0 ? ['has lost its tests'] : [];
  const renamed = newTests.filter(({ name }) => !oldTests.some((test) => test.name === name));
  return oldTests.flatMap((test) => {
    const sameName = newTests.find(({ name }) => name === test.name);
    const index = sameName ? -1 : renamed.findIndex((other) => lostExpectations(test, other, isTouched).length === 0);
    if (index >= 0) renamed.splice(index, 1);
    const name = `\`${test.name.replaceAll('`', "'")}\``;
    if (!sameName) return index < 0 ? `has lost its test ${name}` : [];
    const lost = lostExpectations(test, sameName, isTouched);
    return lost.length > 0 ? `has a test ${name} that expects less under \`${lost.join('`, `')}\`` : [];
  });
}

/** Messages are matched in order with the next one that expects as much, so that new ones may be inserted. */
function lostExpectations(before: TestCase, after: TestCase, isTouched: boolean): string[] {
  const lost = lostKeys(before.expect, after.expect, isTouched);
  const remaining = messagesOf(after).filter(Boolean);
  for (const { expect } of messagesOf(before).filter(Boolean)) {
    const index = remaining.findIndex((other) => lostKeys(expect, other.expect, isTouched).length === 0);
    if (index < 0) return [...lost, 'messages'];
    remaining.splice(0, index + 1);
  }
  return lost;
}

function lostKeys(oldExpect: Expectation = {}, newExpect: Expectation = {}, isTouched = false): string[] {
  // This counts assertions. An empty list asserts that nothing is there, whereas an empty object matches any object.
  const countAssertions = (value: unknown, key: string): number => {
    if (isObject(value))
      return Object.values(value).reduce((sum: number, inner) => sum + countAssertions(inner, ''), 0);
    if (!Array.isArray(value)) return value === undefined ? 0 : 1;
    return value.reduce((sum: number, inner) => sum + countAssertions(inner, ''), key === '' ? 1 : 0);
  };
  const statusOf = ({ status, error }: typeof oldExpect): string =>
    status ?? (error === undefined ? 'completed' : 'failed');
  const keys = (Object.keys(oldExpect) as (keyof typeof oldExpect)[]).filter((key) => key !== 'status');
  const covered = new Set((Object.keys(newExpect) as typeof keys).flatMap((key) => subjectsOf(newExpect[key], key)));
  const lost: string[] = keys.filter(
    (key) =>
      countAssertions(newExpect[key], key) < countAssertions(oldExpect[key], key) ||
      (!isTouched && subjectsOf(oldExpect[key], key).some((subject) => !covered.has(subject))),
  );
  return lost.length === 0 && statusOf(oldExpect) !== 'completed' && statusOf(newExpect) === 'completed'
    ? ['status']
    : lost;
}

/** Lists the steps and fields that an expectation mentions, whatever it expects of them. */
function subjectsOf(value: unknown, path: string): string[] {
  if (['ran', 'skipped', 'order'].includes(path)) return (value as string[]).map((id) => `step ${id}`);
  if (path === 'error' && typeof value === 'string') return ['error.code'];
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${path}.${key}`, ...subjectsOf(inner, `${path}.${key}`)]);
}

/** Reports new entries in `deprecated.allow`, which is meant for existing callers that have not been moved yet. */
export function exemptionRisks(
  before: Definition | undefined,
  after: Definition,
  { base, renames }: RiskContext,
): RiskyChange[] {
  const callers: Ref[] = base.calls.callsTo(before ?? after).map(({ caller }) => caller);
  const known = new Set((before?.deprecated ? before.deprecated.allow : callers)?.map(refKey));
  return (after.deprecated?.allow ?? [])
    .filter((caller) => !known.has(refKey(renames.inBase(caller) ?? caller)))
    .map((caller) =>
      riskInPart(
        after,
        'deprecated',
        'gate-changed',
        `${showRef(caller)} is newly allowed to call the deprecated ${showRef(after)}`,
      ),
    );
}
