// Splits a type into the values that meet a schema and those that break it, for keywords that no type can express.
import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { ASSERTIONS, listedSchemas, namedSchemas } from '../schema/keywords.ts';
import { memberSchemas } from '../schema/members.ts';
import { resolveRef } from '../schema/pointer.ts';
import { literalProblem } from './constraints.ts';
import { typeOfValue, valueOfType } from './of-value.ts';
import { ABSENT, literalOf, NEVER, type Scalar, type Type, type TypeOf } from './type.ts';
import { ANY_JSON, actualField, actualRest, fromMembers, membersOf, objectsIn } from './union.ts';

/** Stands for the fields of an open object that nothing names. */
const OTHER_FIELD = 'any other field';

/** Gives the cases of one alternative in which a test has the outcome. */
type CaseFilter = (value: Type, outcome: boolean) => Type[];

/** A part of a type. It holds what a type cannot say, and its `origin` is not known to allow it. */
type Case = Type & { isCase?: true; except?: Scalar[]; isFraction?: boolean };

export interface CaseSearch {
  root: Schema;
  /** What a pattern or a range counts as where the value is not known: neither outcome, or both. */
  undecided: 'neither' | 'both';
  /** Called for each schema and field that is looked at, so that the caller can end a search that takes too long. */
  onStep(): void;
}

interface SearchPosition extends CaseSearch {
  /** The type that the place expects here, whose defaults a run fills in first. */
  expected: Type | undefined;
  /** The pairs that are being worked on. A recursive type meets a recursive schema again and again. */
  open: [Type, Schema][];
}

/** The cases of a type that meet the schema or, with a false `outcome`, that break it. */
export function casesOf(type: Type, schema: Schema, outcome: boolean, search: CaseSearch, expected?: Type): Type[] {
  return schemaFilter(schema, { ...search, expected, open: [] })(type, outcome);
}

export const asCase = (value: Type, change: object = {}): Type => ({ ...value, ...change, isCase: true }) as Case;

/** Where one way already gives the whole value, the others add nothing. */
function unionOfCases(value: Type, ways: (() => Type[])[]): Type[] {
  const found: Type[] = [];
  for (const way of ways) {
    const cases = way();
    if (cases.includes(value)) return [value];
    found.push(...cases);
  }
  return found;
}

const constant =
  (holds: boolean): CaseFilter =>
  (value, outcome) =>
    holds === outcome ? [value] : [];

const not =
  (test: CaseFilter): CaseFilter =>
  (value, outcome) =>
    test(value, !outcome);

const all =
  (tests: CaseFilter[]): CaseFilter =>
  (value, outcome) =>
    outcome
      ? tests.reduce((cases, test) => cases.flatMap((one) => test(one, true)), [value])
      : unionOfCases(
          value,
          tests.map((test) => () => test(value, false)),
        );

const any = (tests: CaseFilter[]): CaseFilter => not(all(tests.map(not)));

const implies = (condition: CaseFilter, consequence: CaseFilter): CaseFilter => any([not(condition), consequence]);

/** Each test excludes those after it, which takes one pass over a union whose tags differ. */
const exactlyOne = (tests: CaseFilter[]): CaseFilter =>
  all([
    any(tests),
    ...tests.map((test, at): CaseFilter => implies(test, (v, o) => not(any(tests.slice(at + 1)))(v, o))),
  ]);

const undecided =
  ({ undecided }: SearchPosition): CaseFilter =>
  (value) =>
    undecided === 'both' ? [value] : [];

function schemaFilter(schema: Schema, at: SearchPosition): CaseFilter {
  if (!isObject(schema)) return constant(schema !== false);
  const test: CaseFilter = (value: Case, outcome) => {
    if (value.kind === 'error') return undecided(at)(value, outcome);
    const isAssumed = at.open.some((pair) => pair[0] === value && pair[1] === schema);
    if (isAssumed || (!value.isCase && value.origin?.schemas.includes(schema))) return constant(true)(value, outcome);
    const keywords = Object.keys(schema).filter((keyword) => ASSERTIONS.has(keyword));
    if (value.kind === 'unknown' && keywords.length > 0) {
      const kinds = membersOf(ANY_JSON).map((kind) => asCase(kind, { origin: value.origin }));
      return kinds.flatMap((kind) => test(kind, outcome));
    }
    at.onStep();
    const inner: SearchPosition = { ...at, open: [...at.open, [value, schema]] };
    return all(keywords.map((keyword) => (one, wanted) => keywordFilter(keyword, schema, one, inner)(one, wanted)))(
      value,
      outcome,
    );
  };
  return (type, outcome) => membersOf(type).flatMap((value) => test(value, outcome));
}

function keywordFilter(keyword: string, schema: JsonObject, value: Type, at: SearchPosition): CaseFilter {
  const rule = schema[keyword] as Json;
  const inPlace = (inner: Json | undefined): CaseFilter => schemaFilter((inner ?? true) as Schema, at);
  switch (keyword) {
    case '$ref':
      return inPlace(resolveRef(at.root, rule as string));
    case 'allOf':
      return all(listedSchemas(rule).map(inPlace));
    case 'anyOf':
      return any(listedSchemas(rule).map(inPlace));
    case 'oneOf':
      return exactlyOne(listedSchemas(rule).map(inPlace));
    case 'not':
      return not(inPlace(rule));
    case 'if':
      return all([implies(inPlace(rule), inPlace(schema.then)), implies(not(inPlace(rule)), inPlace(schema.else))]);
    case 'then':
    case 'else':
      return constant(true);
    case 'type':
      return typeFilter([rule].flat());
    case 'const':
      return enumFilter([rule], at);
    case 'enum':
      return enumFilter(rule as Json[], at);
  }
  const kind = KEYWORD_KINDS.find(([pattern]) => pattern.test(keyword))?.[1];
  if (kind && kind !== value.kind) return constant(true);
  const test = value.kind === 'object' ? objectFilter(keyword, schema, value, at) : undefined;
  if (test) return test;
  if (value.kind === 'list' && (keyword === 'items' || keyword === 'prefixItems')) return itemsFilter(schema, at);
  const written = valueOfType(value);
  // `minContains` and the `unevaluated` keywords mean nothing apart from their neighbours.
  if (written === undefined || /^unevaluated|Contains$/.test(keyword)) {
    const isStated = value.origin?.schemas.some((own) => isObject(own) && own[keyword] === rule);
    return isStated ? constant(true) : undecided(at);
  }
  const asked = keyword === 'contains' ? schema : { [keyword]: rule };
  return constant(literalProblem({ root: at.root, schemas: [asked] }, written) === undefined);
}

/** The one kind of value that a keyword is about. */
const KEYWORD_KINDS: [RegExp, Type['kind']][] = [
  [/propert|required|dependent/i, 'object'],
  [/items|contains/i, 'list'],
  [/Length|pattern/, 'string'],
  [/imum|multipleOf/, 'number'],
];

function typeFilter(names: Json[]): CaseFilter {
  return (value: Case, outcome) => {
    const isNamed = names.includes(value.kind === 'list' ? 'array' : value.kind);
    if (isNamed || value.kind !== 'number' || !names.includes('integer')) return constant(isNamed)(value, outcome);
    if (value.integer || value.isFraction || value.value !== undefined)
      return constant(value.integer === true)(value, outcome);
    return [asCase(value, outcome ? { integer: true } : { isFraction: true })];
  };
}

function enumFilter(values: Json[], at: SearchPosition): CaseFilter {
  return (value: Case, outcome) => {
    if (value.kind === 'object' || value.kind === 'list') {
      if (!values.some((one) => typeOfValue(one).kind === value.kind)) return constant(false)(value, outcome);
      const written = valueOfType(value);
      if (written === undefined) return undecided(at)(value, outcome);
      return constant(literalProblem({ root: at.root, schemas: [{ enum: values }] }, written) === undefined)(
        value,
        outcome,
      );
    }
    const own = value.kind === 'null' ? null : literalOf(value);
    if (own !== undefined) return constant(values.includes(own))(value, outcome);
    const choices = value.among ?? (value.kind === 'boolean' ? [true, false] : undefined);
    const literal = (one: Scalar): Type => asCase(value, { ...typeOfValue(one), among: undefined });
    if (choices) {
      const kept = choices.filter((one) => values.includes(one) === outcome);
      return kept.length === choices.length ? [value] : kept.map(literal);
    }
    const isWhole = value.kind === 'number' && value.integer;
    const possible = (values as Scalar[]).filter(
      (one) =>
        typeof one === value.kind &&
        !value.except?.includes(one) &&
        (Number.isInteger(one) ? !value.isFraction : !isWhole),
    );
    if (outcome) return possible.map(literal);
    return [possible.length === 0 ? value : asCase(value, { except: [...(value.except ?? []), ...possible] })];
  };
}

function objectFilter(
  keyword: string,
  schema: JsonObject,
  value: TypeOf<'object'>,
  at: SearchPosition,
): CaseFilter | undefined {
  const rule = schema[keyword] as Json;
  const has = (name: string): CaseFilter => fieldFilter(name, at, constant(false), () => constant(true));
  const fits = (name: string, inner: Schema): CaseFilter =>
    fieldFilter(name, at, constant(true), (below) => schemaFilter(inner, below));
  const isOpen = actualRest(value).kind !== 'never';
  const [expected] = objectsIn(at.expected ?? NEVER);
  const filled = [...(expected?.fields.keys() ?? [])].filter((name) => expected?.defaultOf?.(name) !== undefined);
  const names = [...new Set([...value.fields.keys(), ...filled, ...(isOpen ? [OTHER_FIELD] : [])])];
  switch (keyword) {
    case 'required':
      return all((rule as string[]).map(has));
    case 'dependentRequired':
      return all(Object.entries(rule as object).map(([name, others]) => implies(has(name), all(others.map(has)))));
    case 'dependentSchemas':
      return all(namedSchemas(rule).map(([name, inner]) => implies(has(name), schemaFilter(inner, at))));
    case 'properties':
      return all(namedSchemas(rule).map(([name, inner]) => fits(name, inner)));
    case 'patternProperties':
    case 'additionalProperties': {
      const others = names.filter((name) => !Object.hasOwn((schema.properties ?? {}) as object, name));
      const tests = others.flatMap((name) => memberSchemas(schema, name).map((inner) => fits(name, inner)));
      const isFree = keyword === 'additionalProperties' && rule === true;
      return all(isOpen && !isFree ? [...tests, undecided(at)] : tests);
    }
    case 'propertyNames': {
      const isAllowed = (name: string): boolean => !literalProblem({ root: at.root, schemas: [rule as Schema] }, name);
      const tests = names.filter((name) => !isAllowed(name)).map((name) => not(has(name)));
      return all(isOpen ? [...tests, undecided(at)] : tests);
    }
    case 'minProperties':
    case 'maxProperties': {
      const least = names.filter((name) => has(name)(value, false).length === 0).length;
      const most = isOpen ? Infinity : names.filter((name) => has(name)(value, true).length > 0).length;
      const limit = Number(rule);
      const holds = (count: number): boolean => (keyword === 'minProperties' ? count >= limit : count <= limit);
      return holds(least) === holds(most) ? constant(holds(least)) : undecided(at);
    }
  }
  return undefined;
}

/** A test of one field, which is `whenAbsent` if the object lacks it and no default stands in. */
function fieldFilter(
  name: string,
  at: SearchPosition,
  whenAbsent: CaseFilter,
  whenPresent: (below: SearchPosition) => CaseFilter,
): CaseFilter {
  return (value, outcome) => {
    at.onStep();
    const object = value as TypeOf<'object'>;
    const places = objectsIn(at.expected ?? NEVER);
    const expected = fromMembers(places.flatMap(({ fields }) => membersOf(fields.get(name) ?? NEVER)));
    const test = whenPresent({ ...at, expected });
    const held = membersOf(actualField(object, name));
    const kept = held.flatMap((one) => {
      if (one.kind !== 'absent') return test(one, outcome);
      const filled = places[0]?.defaultOf?.(name);
      const cases = filled === undefined ? whenAbsent(one, outcome) : test(typeOfValue(filled), outcome);
      return cases.length > 0 ? [ABSENT] : [];
    });
    if (kept.length === 0) return [];
    const isSame = kept.length === held.length && kept.every((one, index) => one === held[index] || one === ABSENT);
    // The field goes first, so that a message which cuts the type short still shows it.
    const fields = new Map([[name, NEVER], ...object.fields]).set(name, fromMembers(kept));
    return [isSame ? value : asCase(value, { fields })];
  };
}

/** A list breaks the schema if one item can, and meets it with those items that do. */
function itemsFilter(schema: JsonObject, at: SearchPosition): CaseFilter {
  return (value, outcome) => {
    const list = value as TypeOf<'list'>;
    const length = Math.max(list.prefix?.length ?? 0, listedSchemas(schema.prefixItems).length);
    const items = Array.from({ length: length + 1 }, (_, index) => list.prefix?.[index] ?? list.item);
    const places = membersOf(at.expected ?? NEVER).filter((one) => one.kind === 'list');
    const kept = items.map((item, index) => {
      const [inner = true] = memberSchemas(schema, index);
      // A limit on the length is a range, which is left to the run.
      if (inner === false && list.item.kind !== 'never') return undecided(at)(item, outcome);
      const expected = fromMembers(places.flatMap((one) => membersOf(one.prefix?.[index] ?? one.item)));
      return schemaFilter(inner, { ...at, expected })(item, outcome);
    });
    if (!outcome) {
      return kept.flatMap((cases, index) => {
        if (cases.length === 0) return [];
        const prefix = items.slice(0, Math.max(index + 1, list.prefix?.length ?? 0)).with(index, fromMembers(cases));
        return [asCase(value, { prefix, minItems: Math.max(index + 1, list.minItems ?? 0) })];
      });
    }
    const isSame = kept.every((cases, index) => cases.length === membersOf(items[index] ?? NEVER).length);
    if (isSame && kept.flat().every((one: Case) => !one.isCase)) return [value];
    if (kept.some((cases, index) => cases.length === 0 && Math.min(index, length) < (list.minItems ?? 0))) return [];
    const prefix = kept.map(fromMembers);
    return [asCase(value, { item: prefix.pop(), prefix })];
  };
}
