import { isObject, type JsonObject } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { listedIn, namedIn } from '../../schema/keywords.ts';
import { childOf } from '../../schema/pointer.ts';
import { hasKind, type Type } from '../../types/index.ts';
import { schemasOf, stated } from '../../types/limits.ts';
import { typeOfPart } from '../../types/of-schema.ts';
import { areDisjoint } from './disjoint.ts';
import { schemaFingerprint } from './fingerprint.ts';
import type { UnmetConstraint } from './incompatibility.ts';

/** Keywords that types leave out. Each holds where the source has the same, with those that it works with. */
const OPAQUE: { keyword: string; partners?: string[]; kind?: Type['kind'] }[] = [
  { keyword: 'not' },
  { keyword: 'if', partners: ['then', 'else'] },
  { keyword: 'contains', partners: ['minContains', 'maxContains'], kind: 'list' },
  { keyword: 'propertyNames', kind: 'object' },
  { keyword: 'dependentSchemas', kind: 'object' },
];

/** The conditions of the target that are not proven to hold for every value of the source. */
export function unmetConditions(source: Type, target: Type): UnmetConstraint[] {
  const root = target.origin?.root ?? true;
  const may = (kind: Type['kind'] | undefined): boolean => !kind || source.kind === kind || source.kind === 'unknown';
  const isShared = (schema: JsonObject, keywords: string[]): boolean => {
    const meaning = schemaFingerprint(root, only(schema, keywords));
    return schemasOf(source).some(
      (own) => schemaFingerprint(source.origin?.root ?? true, only(own, keywords)) === meaning,
    );
  };

  function unmetIn(schema: JsonObject): UnmetConstraint[] {
    const keywords = OPAQUE.filter(({ keyword, partners = [], kind }) => {
      if (!(keyword in schema) || !may(kind) || isShared(schema, [keyword, ...partners])) return false;
      return !isIdle(keyword, schema[keyword] as Schema, source, root);
    }).map(({ keyword }) => keyword);
    for (const [keyword, kind] of [
      ['unevaluatedProperties', 'object'],
      ['unevaluatedItems', 'list'],
    ] as const) {
      const isCovered = (schema[keyword] ?? true) === true || (kind === 'object' && closesPlainly(schema, target));
      if (may(kind) && !isCovered && !isShared(schema, Object.keys(schema))) keywords.push(keyword);
    }
    const rules: UnmetConstraint[] = keywords.map((keyword) => {
      const opaque = OPAQUE.find((one) => one.keyword === keyword);
      const part = opaque ? only(schema, [keyword, ...(opaque.partners ?? [])]) : schema;
      return { demand: `meet the condition under ${keyword}`, part };
    });
    for (const choice of ['anyOf', 'oneOf']) {
      if (!(choice in schema) || picksOne(schema, choice, source, target) || isShared(schema, [choice])) continue;
      rules.push({
        demand: `fit ${choice === 'oneOf' ? 'exactly' : 'at least'} one branch of ${choice}`,
        part: only(schema, [choice]),
      });
    }
    return rules;
  }

  return [...schemasOf(target).flatMap(unmetIn), ...(may('object') ? unmetDependents(source, target) : [])];
}

function only(schema: JsonObject, keywords: string[]): JsonObject {
  return Object.fromEntries(Object.entries(schema).filter(([keyword]) => keywords.includes(keyword)));
}

/** Whether a condition cannot touch a value of the source, or one that uses only declared fields. */
function isIdle(keyword: string, value: Schema, source: Type, root: Schema): boolean {
  if (keyword === 'not') return areDisjoint(source, typeOfPart(root, value));
  if (keyword === 'propertyNames')
    return ['[true]', '[{}]', '[{"type":"string"}]'].includes(schemaFingerprint(root, value));
  return keyword === 'dependentSchemas' && namedIn(value).every(([name]) => !mayHave(source, name));
}

function mayHave(type: Type, name: string): boolean {
  return type.kind !== 'object' || type.rest !== undefined || type.fields.has(name);
}

/** Whether `unevaluatedProperties: false` forbids just what the type says it does. */
function closesPlainly(schema: JsonObject, target: Type): boolean {
  return (
    schema.unevaluatedProperties === false &&
    target.kind === 'object' &&
    schemasOf(target)[0] === schema &&
    schemasOf(target).every((part) => part === schema || !('unevaluatedProperties' in part))
  );
}

/** Whether the target stands for one branch of the choice, and for `oneOf`, no other branch takes the value too. */
function picksOne(schema: JsonObject, choice: string, source: Type, target: Type): boolean {
  const branches = listedIn(schema[choice]);
  const taken = branches.findIndex(
    (branch) => branch === true || (isObject(branch) && schemasOf(target).includes(branch)),
  );
  if (taken < 0 || choice === 'anyOf') return taken >= 0;
  return branches.every((branch, at) => {
    const other = typeOfPart(target.origin?.root ?? true, branch);
    return at === taken || areDisjoint(source, other) || areDisjoint(target, other);
  });
}

function unmetDependents(source: Type, target: Type): UnmetConstraint[] {
  const given = stated<JsonObject>(source, 'dependentRequired');
  const isSure = (name: string, other: string): boolean => {
    const field = source.kind === 'object' ? source.fields.get(other) : undefined;
    if (field && !hasKind(field, 'absent')) return true;
    return given.some((needs) => (childOf(needs, name) as string[] | undefined)?.includes(other));
  };
  return stated<Record<string, string[]>>(target, 'dependentRequired')
    .flatMap((needs) => Object.entries(needs))
    .filter(([name]) => mayHave(source, name))
    .flatMap(([name, others]) =>
      others
        .filter((other) => !isSure(name, other))
        .map((other) => ({
          demand: `have ${other} whenever it has ${name}`,
          part: { dependentRequired: { [name]: [other] } },
        })),
    );
}
