import type { TestFile } from '../../../compiler/tests/index.ts';
import { isObject } from '../../../expr/value.ts';
import type { Definition } from '../../../plan/definition.ts';
import type { TestCase } from '../../../plan/format/test.ts';
import { KINDS, type Ref, refKey } from '../../../plan/reference.ts';
import { showRef } from '../report.ts';
import { partKey, type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

/** What decides whether a pull request may be merged, from the repository's root. */
export const GATE_PATHS = [
  '.github/workflows',
  '.github/actions',
  '.github/CODEOWNERS',
  'CODEOWNERS',
  'docs/CODEOWNERS',
];

/** A change is judged by the gate that it brings along, so a person must look at what it does to that gate. */
export function gateRisks({ base, head, changes, gateFiles, renames }: RiskContext): RiskyChange[] {
  const tests = new Map(head.tests.map((file) => [refKey(file), file]));
  const edited = changes.filter(({ kind }) => (KINDS as readonly string[]).includes(kind)) as Ref[];
  const touched = new Set([...edited, ...head.calls.callersOf(...edited)].map(refKey));
  const own = [
    ...gateFiles.map((path) => `\`${path}\` changed, which is part of the gate itself`),
    ...changes
      .filter(({ kind }) => kind === 'limit')
      .flatMap(({ details }) =>
        details.map(({ field, before, after }) => `\`${field}\` went from ${before} to ${after}`),
      ),
  ];
  return [
    ...own.map((message): RiskyChange => ({ code: 'gate-changed', message, cause: message })),
    ...base.tests.flatMap((file) => {
      const subject = renames.heirOf(file);
      if (!subject) return [];
      return testsWeakened(file, tests.get(refKey(subject)), touched.has(refKey(subject))).map(
        (what): RiskyChange => ({
          code: 'gate-changed',
          message: `${showRef(subject)} ${what}`,
          subject,
          cause: partKey(subject, 'tests'),
        }),
      );
    }),
  ];
}

/**
 * Each test that is gone or expects less. One that expects other values has kept up with a change, which is judged by
 * itself. Only if the definition or one that it calls has changed may steps and fields have other names.
 */
function testsWeakened(before: TestFile, after: TestFile | undefined, isTouched: boolean): string[] {
  if (before.cases === after?.cases) return [];
  const [old, now] = [before.cases.filter(Boolean), after?.cases.filter(Boolean) ?? []];
  if (now.length === 0) return old.length > 0 ? ['has lost its tests'] : [];
  const renamed = now.filter(({ name }) => !old.some((test) => test.name === name));
  return old.flatMap((test) => {
    const heir = now.find(({ name }) => name === test.name);
    const at = heir ? -1 : renamed.findIndex((other) => lostExpectations(test, other, isTouched).length === 0);
    if (at >= 0) renamed.splice(at, 1);
    const name = `\`${test.name.replaceAll('`', "'")}\``;
    if (!heir) return at < 0 ? `has lost its test ${name}` : [];
    const lost = lostExpectations(test, heir, isTouched);
    return lost.length > 0 ? `has a test ${name} that expects less under \`${lost.join('`, `')}\`` : [];
  });
}

function lostExpectations({ expect: was = {} }: TestCase, { expect: is = {} }: TestCase, isTouched: boolean): string[] {
  // A list that is empty asserts that nothing is there, whereas an empty object matches any.
  const sizeOf = (value: unknown, key: string): number => {
    if (isObject(value)) return Object.values(value).reduce((sum: number, inner) => sum + sizeOf(inner, ''), 0);
    if (!Array.isArray(value)) return value === undefined ? 0 : 1;
    return value.reduce((sum: number, inner) => sum + sizeOf(inner, ''), key === '' ? 1 : 0);
  };
  const statusOf = ({ status, error }: typeof was): string => status ?? (error === undefined ? 'completed' : 'failed');
  const keys = (Object.keys(was) as (keyof typeof was)[]).filter((key) => key !== 'status');
  const covered = new Set((Object.keys(is) as typeof keys).flatMap((key) => subjectsOf(is[key], key)));
  const lost: string[] = keys.filter(
    (key) =>
      sizeOf(is[key], key) < sizeOf(was[key], key) ||
      (!isTouched && subjectsOf(was[key], key).some((one) => !covered.has(one))),
  );
  return lost.length === 0 && statusOf(was) !== 'completed' && statusOf(is) === 'completed' ? ['status'] : lost;
}

/** The steps and fields that an expectation says something about, whatever it says. */
function subjectsOf(value: unknown, path: string): string[] {
  if (['ran', 'skipped', 'order'].includes(path)) return (value as string[]).map((id) => `step ${id}`);
  if (path === 'error' && typeof value === 'string') return ['error.code'];
  if (!isObject(value)) return [];
  return Object.entries(value).flatMap(([key, inner]) => [`${path}.${key}`, ...subjectsOf(inner, `${path}.${key}`)]);
}

/** `deprecated.allow` is for callers that are still to be moved, not for new ones. */
export function exemptionRisks(
  before: Definition | undefined,
  after: Definition,
  { base, now }: RiskContext,
): RiskyChange[] {
  const callers: Ref[] = base.calls.callsTo(before ?? after).map(({ caller }) => caller);
  const known = new Set((before?.deprecated ? before.deprecated.allow : callers)?.map(refKey));
  return (after.deprecated?.allow ?? [])
    .filter((caller) => !known.has(refKey(now.renames.formerOf(caller) ?? caller)))
    .map((caller) =>
      riskInPart(
        after,
        'deprecated',
        'gate-changed',
        `${showRef(caller)} is newly allowed to call the deprecated ${showRef(after)}`,
      ),
    );
}
