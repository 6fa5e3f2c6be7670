// Checks the JSON Schema keywords that a type cannot express, such as `if` and `oneOf`, by searching for a value that
// breaks them. These keywords are called conditions here.
import { isObject, type JsonObject } from '../expr/value.ts';
import { groupBy } from '../plan/collections.ts';
import type { Schema } from '../plan/reference.ts';
import { asCase, type CaseSearch, casesOf } from './case-split.ts';
import type { Type, TypeOrigin } from './type.ts';
import { actualField, hasKind, membersOf, objectsIn } from './union.ts';

/** The condition keywords, each with the other keywords that belong to it. */
const CONDITIONS: Record<string, string[]> = {
  oneOf: [],
  anyOf: [],
  not: [],
  if: ['then', 'else'],
  dependentRequired: [],
  dependentSchemas: [],
  propertyNames: [],
  minProperties: [],
  maxProperties: [],
  contains: ['minContains', 'maxContains'],
  uniqueItems: [],
};

/** The search for a counterexample stops after this many steps, and the condition is checked only at run time. */
const MAX_STEPS = 50_000;

class SearchLimitError extends Error {}

/** Whether the type's schema has a condition, and so says more about a value than the type does. */
export function hasConditions(type: Type): boolean {
  return membersOf(type).some(({ origin }) => origin && conditionsIn(origin.schemas, false).length > 0);
}

/** Returns the conditions that all these members of a union share. */
export function conditionsOf([first, ...others]: Type[]): JsonObject[] {
  const schemas = first?.origin?.schemas ?? [];
  const shared = schemas.filter((schema) => others.every(({ origin }) => origin?.schemas.includes(schema)));
  // If there is only one member, the subtype relation has already proven `anyOf`.
  return conditionsIn(shared, others.length > 0);
}

function conditionsIn(schemas: TypeOrigin['schemas'], withAnyOf: boolean): JsonObject[] {
  return schemas.filter(isObject).flatMap((schema) =>
    Object.keys(schema)
      .filter((keyword) => Object.hasOwn(CONDITIONS, keyword) && (withAnyOf || keyword !== 'anyOf'))
      .map((keyword) => [keyword, ...(CONDITIONS[keyword] ?? [])].filter((key) => key in schema))
      .map((keys) => Object.fromEntries(keys.map((key) => [key, schema[key] ?? null]))),
  );
}

/** Returns a case of `value` that breaks a condition of the type `expected` and that the value's own schemas allow. */
export type CounterexampleFinder = (
  value: Type,
  condition: JsonObject,
  origin: TypeOrigin,
  expected: Type,
) => Type | undefined;

/** Makes a finder for all the parts of one value. They share one limit on the number of steps. */
export function counterexampleFinder(): CounterexampleFinder {
  let steps = 0;
  const onStep = (): void => {
    if (++steps > MAX_STEPS) throw new SearchLimitError();
  };
  return (value, condition, { root }, expected) => {
    if (hasSameCondition(value, condition, root, expected)) return undefined;
    try {
      const cases = casesOf(value, condition, false, { root, undecided: 'neither', onStep }, expected);
      return cases.find((candidate) => isPossible(candidate, onStep));
    } catch (error) {
      if (error instanceof SearchLimitError) return undefined;
      throw error;
    }
  };
}

/**
 * Detects the most common case, which needs no search: the value has already passed the same condition, and the target
 * fills in no default that could change the result.
 */
function hasSameCondition(value: Type, condition: JsonObject, root: Schema, expected: Type): boolean {
  const text = JSON.stringify(condition);
  const { origin } = value;
  if (!origin || !conditionsIn(origin.schemas, true).some((passed) => JSON.stringify(passed) === text)) return false;
  if (text.includes('"$ref"') && JSON.stringify(origin.root) !== JSON.stringify(root)) return false;
  const [target] = objectsIn(expected);
  return (
    value.kind !== 'object' ||
    [...(target?.fields.keys() ?? [])].every(
      (name) => target?.defaultOf?.(name) === undefined || !hasKind(actualField(value, name), 'absent'),
    )
  );
}

/** Whether the schemas that a case came from allow at least one value of that case. */
function isPossible(type: Type, onStep: CaseSearch['onStep']): boolean {
  return membersOf(type).some((value) => {
    const { origin } = value;
    if (origin) {
      const search: CaseSearch = { root: origin.root, undecided: 'both', onStep };
      return casesOf(asCase(value), { allOf: origin.schemas }, true, search).length > 0;
    }
    if (value.kind === 'list') return (value.prefix ?? []).every((item) => isPossible(item, onStep));
    if (value.kind !== 'object') return true;
    const fields = [...value.fields.values()];
    const narrowed = fields.filter((candidate) => membersOf(candidate).some((member) => 'isCase' in member));
    return narrowed.every((candidate) => isPossible(candidate, onStep)) && copiesArePossible(value, onStep);
  });
}

/** Fields that were copied from one object must together satisfy that object's conditions. */
function copiesArePossible(
  { fields, copies }: Extract<Type, { kind: 'object' }>,
  onStep: CaseSearch['onStep'],
): boolean {
  const groups = groupBy([...(copies ?? [])], ([, { sourceText }]) => sourceText);
  return [...groups.values()].every((group) =>
    objectsIn(group[0][1].type).some((original) => {
      const narrowed = new Map(original.fields);
      for (const [name, copy] of group) narrowed.set(copy.name, fields.get(name) as Type);
      return isPossible({ ...original, fields: narrowed }, onStep);
    }),
  );
}
