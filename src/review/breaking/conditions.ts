// Compares the conditional keywords of two schemas, such as `not`, `if`, `oneOf` and `dependentRequired`.
import { isObject, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { listedSchemas, namedSchemas } from '../../schema/keywords.ts';
import { childOf } from '../../schema/pointer.ts';
import { keywordValues, literalProblem, type RangeBound, rangeOf, schemasOf } from '../../types/constraints.ts';
import { hasKind, literalOf, membersOf, type Type, withoutAbsent } from '../../types/index.ts';
import { typeOfSubschema } from '../../types/of-schema.ts';
import { schemaFingerprint } from './fingerprint.ts';
import type { UnmetConstraint } from './incompatibility.ts';

/**
 * The keywords that a `Type` does not represent. One is known to hold if the source has the same keyword, with the same
 * `relatedKeywords`.
 */
const OPAQUE_KEYWORDS: { keyword: string; relatedKeywords?: string[]; kind?: Type['kind'] }[] = [
  { keyword: 'not' },
  { keyword: 'if', relatedKeywords: ['then', 'else'] },
  { keyword: 'contains', relatedKeywords: ['minContains', 'maxContains'], kind: 'list' },
  { keyword: 'propertyNames', kind: 'object' },
  { keyword: 'dependentSchemas', kind: 'object' },
];

/** Returns the conditions of the target that are not proven to hold for every value of the source. */
export function unmetConditions(source: Type, target: Type): UnmetConstraint[] {
  const root = target.origin?.root ?? true;
  const mayBe = (kind: Type['kind'] | undefined): boolean => !kind || source.kind === kind || source.kind === 'unknown';
  const isShared = (schema: JsonObject, keywords: string[]): boolean => {
    const fingerprint = schemaFingerprint(root, pickKeywords(schema, keywords));
    return schemasOf(source).some(
      (sourceSchema) =>
        schemaFingerprint(source.origin?.root ?? true, pickKeywords(sourceSchema, keywords)) === fingerprint,
    );
  };

  function unmetIn(schema: JsonObject): UnmetConstraint[] {
    const keywords = OPAQUE_KEYWORDS.filter(({ keyword, relatedKeywords = [], kind }) => {
      if (!(keyword in schema) || !mayBe(kind) || isShared(schema, [keyword, ...relatedKeywords])) return false;
      return !cannotReject(keyword, schema[keyword] as Schema, source, root);
    }).map(({ keyword }) => keyword);
    for (const [keyword, kind] of [
      ['unevaluatedProperties', 'object'],
      ['unevaluatedItems', 'list'],
    ] as const) {
      const isCovered = (schema[keyword] ?? true) === true || (kind === 'object' && isClosedByType(schema, target));
      if (mayBe(kind) && !isCovered && !isShared(schema, Object.keys(schema))) keywords.push(keyword);
    }
    const constraints: UnmetConstraint[] = keywords.map((keyword) => {
      const opaque = OPAQUE_KEYWORDS.find((entry) => entry.keyword === keyword);
      const part = opaque ? pickKeywords(schema, [keyword, ...(opaque.relatedKeywords ?? [])]) : schema;
      return { requirement: `meet the condition under ${keyword}`, part };
    });
    for (const choice of ['anyOf', 'oneOf']) {
      if (!(choice in schema) || matchesOneBranch(schema, choice, source, target) || isShared(schema, [choice]))
        continue;
      constraints.push({
        requirement: `fit ${choice === 'oneOf' ? 'exactly' : 'at least'} one branch of ${choice}`,
        part: pickKeywords(schema, [choice]),
      });
    }
    return constraints;
  }

  return [...schemasOf(target).flatMap(unmetIn), ...(mayBe('object') ? unmetDependents(source, target) : [])];
}

function pickKeywords(schema: JsonObject, keywords: string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keywords.includes(keyword)));
}

/** Whether a condition cannot reject any value of the source. Values are assumed to have only declared fields. */
function cannotReject(keyword: string, value: Schema, source: Type, root: Schema): boolean {
  if (keyword === 'not') return areDisjoint(source, typeOfSubschema(root, value));
  if (keyword === 'propertyNames')
    return ['[true]', '[{}]', '[{"type":"string"}]'].includes(schemaFingerprint(root, value));
  return keyword === 'dependentSchemas' && namedSchemas(value).every(([name]) => !mayHaveField(source, name));
}

function mayHaveField(type: Type, name: string): boolean {
  return type.kind !== 'object' || type.rest !== undefined || type.fields.has(name);
}

/** Whether `unevaluatedProperties: false` forbids exactly the fields that the type already forbids. */
function isClosedByType(schema: JsonObject, target: Type): boolean {
  return (
    schema.unevaluatedProperties === false &&
    target.kind === 'object' &&
    schemasOf(target)[0] === schema &&
    schemasOf(target).every((part) => part === schema || !('unevaluatedProperties' in part))
  );
}

/**
 * Whether the target type comes from one branch of the `anyOf` or `oneOf`. For `oneOf`, no other branch may accept the
 * value.
 */
function matchesOneBranch(schema: JsonObject, choice: string, source: Type, target: Type): boolean {
  const branches = listedSchemas(schema[choice]);
  const taken = branches.findIndex(
    (branch) => branch === true || (isObject(branch) && schemasOf(target).includes(branch)),
  );
  if (taken < 0 || choice === 'anyOf') return taken >= 0;
  return branches.every((branch, index) => {
    const other = typeOfSubschema(target.origin?.root ?? true, branch);
    return index === taken || areDisjoint(source, other) || areDisjoint(target, other);
  });
}

function unmetDependents(source: Type, target: Type): UnmetConstraint[] {
  const given = keywordValues<JsonObject>(source, 'dependentRequired');
  const isGuaranteed = (name: string, other: string): boolean => {
    const field = source.kind === 'object' ? source.fields.get(other) : undefined;
    if (field && !hasKind(field, 'absent')) return true;
    return given.some((dependencies) => (childOf(dependencies, name) as string[] | undefined)?.includes(other));
  };
  return keywordValues<Record<string, string[]>>(target, 'dependentRequired')
    .flatMap((dependencies) => Object.entries(dependencies))
    .filter(([name]) => mayHaveField(source, name))
    .flatMap(([name, others]) =>
      others
        .filter((other) => !isGuaranteed(name, other))
        .map((other) => ({
          requirement: `have ${other} whenever it has ${name}`,
          part: { dependentRequired: { [name]: [other] } },
        })),
    );
}

const MAX_DEPTH = 3;

/**
 * Whether a type is an object or a list only because its schema has `properties` or `items`, with no `type`. At run
 * time such a schema also accepts every other kind of value.
 */
export function hasImplicitType(type: Type): boolean {
  const isContainer = type.kind === 'object' || type.kind === 'list';
  return (
    isContainer && !!type.origin && ['type', 'enum', 'const'].every((word) => keywordValues(type, word).length === 0)
  );
}

/** Whether it is proven that no value has both types, which decides `not` and `oneOf`. */
function areDisjoint(left: Type, right: Type, depth = 0): boolean {
  return membersOf(left).every((a) => membersOf(right).every((b) => membersDisjoint(a, b, depth)));
}

function membersDisjoint(a: Type, b: Type, depth: number): boolean {
  if (a.kind === 'absent' || b.kind === 'absent') return a.kind !== b.kind;
  if (rejectsLiteral(a, b) || rejectsLiteral(b, a)) return true;
  if (a.kind === 'unknown' || b.kind === 'unknown') return false;
  if (a.kind !== b.kind) return !hasImplicitType(a) && !hasImplicitType(b);
  if (a.kind === 'number') return isBelow(rangeOf(a).high, rangeOf(b).low) || isBelow(rangeOf(b).high, rangeOf(a).low);
  if (a.kind !== 'object' || b.kind !== 'object' || depth >= MAX_DEPTH || (hasImplicitType(a) && hasImplicitType(b)))
    return false;
  const hasDistinguishingField = (object: typeof a, other: typeof a): boolean =>
    [...object.fields].some(([name, field]) => {
      const otherField = other.fields.get(name);
      if (hasKind(field, 'absent')) return false;
      return otherField ? areDisjoint(field, withoutAbsent(otherField), depth + 1) : !other.inexact && !other.rest;
    });
  return hasDistinguishingField(a, b) || hasDistinguishingField(b, a);
}

/** Whether `single` has only one value, and `type` rejects that value. */
function rejectsLiteral(type: Type, single: Type): boolean {
  const value = single.kind === 'null' ? null : literalOf(single);
  if (value === undefined) return false;
  return literalOf(type) === undefined ? literalProblem(type.origin, value) !== undefined : literalOf(type) !== value;
}

function isBelow(high: RangeBound, low: RangeBound): boolean {
  return high.at < low.at || (high.at === low.at && (high.open || low.open));
}
