// Splits a type into the cases that match a schema and the cases that break it. A case is a narrower type, such as "the
// object with `card` present and `cvc` absent". This is how keywords that no type can express are checked.
import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { ASSERTIONS, listedSchemas, namedSchemas } from '../schema/keywords.ts';
import { memberSchemas } from '../schema/members.ts';
import { resolveRef } from '../schema/pointer.ts';
import { literalProblem } from './constraints.ts';
import { typeOfValue, valueOfType } from './of-value.ts';
import { ABSENT, literalOf, NEVER, type Scalar, type Type, type TypeOf } from './type.ts';
import { ANY_JSON, actualField, actualRest, fromMembers, membersOf, objectsIn } from './union.ts';

/** A placeholder name for all the fields of an open object that no schema names. */
const OTHER_FIELD = 'any other field';

/** Returns the cases of `value`, which is not a union, for which a test gives `outcome`. */
type CaseFilter = (value: Type, outcome: boolean) => Type[];

/**
 * A type that the search has narrowed. It can exclude values (`except`) or whole numbers (`isFraction`), which a plain
 * type cannot. `isCase` says that the schema in its `origin` may not allow it.
 */
type Case = Type & { isCase?: true; except?: Scalar[]; isFraction?: boolean };

export interface CaseSearch {
  root: Schema;
  /** How to treat a pattern or a range when the value is not known: as giving neither outcome, or both. */
  undecided: 'neither' | 'both';
  /** Called for each schema and field visited, so that the caller can end a search that takes too long. */
  onStep(): void;
}

interface SearchPosition extends CaseSearch {
  /** The type that the target expects here. Validation fills in its defaults before it checks conditions. */
  expected: Type | undefined;
  /** The pairs in progress. Without this list, a recursive type and a recursive schema would recurse for ever. */
  inProgress: [Type, Schema][];
}

/** Returns the cases of a type that match the schema, or that break it if `outcome` is false. */
export function casesOf(type: Type, schema: Schema, outcome: boolean, search: CaseSearch, expected?: Type): Type[] {
  return schemaFilter(schema, { ...search, expected, inProgress: [] })(type, outcome);
}

export const asCase = (value: Type, change: object = {}): Type => ({ ...value, ...change, isCase: true }) as Case;

/** Collects the cases from each producer. It stops early if one returns the whole value, which covers the others. */
function unionOfCases(value: Type, producers: (() => Type[])[]): Type[] {
  const found: Type[] = [];
  for (const produce of producers) {
    const cases = produce();
    if (cases.includes(value)) return [value];
    found.push(...cases);
  }
  return found;
}

/** A filter for a test whose outcome is the same for every value. */
const constant =
  (isSatisfied: boolean): CaseFilter =>
  (value, outcome) =>
    isSatisfied === outcome ? [value] : [];

const not =
  (test: CaseFilter): CaseFilter =>
  (value, outcome) =>
    test(value, !outcome);

const all =
  (tests: CaseFilter[]): CaseFilter =>
  (value, outcome) =>
    outcome
      ? tests.reduce((cases, test) => cases.flatMap((each) => test(each, true)), [value])
      : unionOfCases(
          value,
          tests.map((test) => () => test(value, false)),
        );

const any = (tests: CaseFilter[]): CaseFilter => not(all(tests.map(not)));

const implies = (condition: CaseFilter, consequence: CaseFilter): CaseFilter => any([not(condition), consequence]);

/** The filter for `oneOf`. Each test excludes only the later ones, so a union with distinct tags takes one pass. */
const exactlyOne = (tests: CaseFilter[]): CaseFilter =>
  all([
    any(tests),
    ...tests.map((test, position): CaseFilter => implies(test, (v, o) => not(any(tests.slice(position + 1)))(v, o))),
  ]);

const undecided =
  ({ undecided }: SearchPosition): CaseFilter =>
  (value) =>
    undecided === 'both' ? [value] : [];

function schemaFilter(schema: Schema, position: SearchPosition): CaseFilter {
  if (!isObject(schema)) return constant(schema !== false);
  const test: CaseFilter = (value: Case, outcome) => {
    if (value.kind === 'error') return undecided(position)(value, outcome);
    const isAssumed = position.inProgress.some((pair) => pair[0] === value && pair[1] === schema);
    if (isAssumed || (!value.isCase && value.origin?.schemas.includes(schema))) return constant(true)(value, outcome);
    const keywords = Object.keys(schema).filter((keyword) => ASSERTIONS.has(keyword));
    if (value.kind === 'unknown' && keywords.length > 0) {
      const kinds = membersOf(ANY_JSON).map((kind) => asCase(kind, { origin: value.origin }));
      return kinds.flatMap((kind) => test(kind, outcome));
    }
    position.onStep();
    const inner: SearchPosition = { ...position, inProgress: [...position.inProgress, [value, schema]] };
    return all(keywords.map((keyword) => (each, wanted) => keywordFilter(keyword, schema, each, inner)(each, wanted)))(
      value,
      outcome,
    );
  };
  return (type, outcome) => membersOf(type).flatMap((value) => test(value, outcome));
}

function keywordFilter(keyword: string, schema: JsonObject, value: Type, position: SearchPosition): CaseFilter {
  const rule = schema[keyword] as Json;
  const inPlace = (inner: Json | undefined): CaseFilter => schemaFilter((inner ?? true) as Schema, position);
  switch (keyword) {
    case '$ref':
      return inPlace(resolveRef(position.root, rule as string));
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
      return enumFilter([rule], position);
    case 'enum':
      return enumFilter(rule as Json[], position);
  }
  const kind = KEYWORD_KINDS.find(([pattern]) => pattern.test(keyword))?.[1];
  if (kind && kind !== value.kind) return constant(true);
  const test = value.kind === 'object' ? objectFilter(keyword, schema, value, position) : undefined;
  if (test) return test;
  if (value.kind === 'list' && (keyword === 'items' || keyword === 'prefixItems')) return itemsFilter(schema, position);
  const knownValue = valueOfType(value);
  // `minContains`, `maxContains` and the `unevaluated` keywords depend on the keywords beside them, so they cannot be
  // checked alone.
  if (knownValue === undefined || /^unevaluated|Contains$/.test(keyword)) {
    const isStated = value.origin?.schemas.some((stated) => isObject(stated) && stated[keyword] === rule);
    return isStated ? constant(true) : undecided(position);
  }
  const toCheck = keyword === 'contains' ? schema : { [keyword]: rule };
  return constant(literalProblem({ root: position.root, schemas: [toCheck] }, knownValue) === undefined);
}

/** The kind of value that each keyword constrains. A value of any other kind passes the keyword. */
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

function enumFilter(values: Json[], position: SearchPosition): CaseFilter {
  return (value: Case, outcome) => {
    if (value.kind === 'object' || value.kind === 'list') {
      if (!values.some((each) => typeOfValue(each).kind === value.kind)) return constant(false)(value, outcome);
      const knownValue = valueOfType(value);
      if (knownValue === undefined) return undecided(position)(value, outcome);
      return constant(literalProblem({ root: position.root, schemas: [{ enum: values }] }, knownValue) === undefined)(
        value,
        outcome,
      );
    }
    const literalValue = value.kind === 'null' ? null : literalOf(value);
    if (literalValue !== undefined) return constant(values.includes(literalValue))(value, outcome);
    const choices = value.samples ?? (value.kind === 'boolean' ? [true, false] : undefined);
    const literal = (each: Scalar): Type => asCase(value, { ...typeOfValue(each), samples: undefined });
    if (choices) {
      const kept = choices.filter((each) => values.includes(each) === outcome);
      return kept.length === choices.length ? [value] : kept.map(literal);
    }
    const isWhole = value.kind === 'number' && value.integer;
    const possible = (values as Scalar[]).filter(
      (each) =>
        typeof each === value.kind &&
        !value.except?.includes(each) &&
        (Number.isInteger(each) ? !value.isFraction : !isWhole),
    );
    if (outcome) return possible.map(literal);
    return [possible.length === 0 ? value : asCase(value, { except: [...(value.except ?? []), ...possible] })];
  };
}

/** Returns the filter for a keyword about objects, or undefined if the keyword needs no special handling. */
function objectFilter(
  keyword: string,
  schema: JsonObject,
  value: TypeOf<'object'>,
  position: SearchPosition,
): CaseFilter | undefined {
  const rule = schema[keyword] as Json;
  const has = (name: string): CaseFilter => fieldFilter(name, position, constant(false), () => constant(true));
  const fits = (name: string, inner: Schema): CaseFilter =>
    fieldFilter(name, position, constant(true), (nested) => schemaFilter(inner, nested));
  const isOpen = actualRest(value).kind !== 'never';
  const [expected] = objectsIn(position.expected ?? NEVER);
  const filled = [...(expected?.fields.keys() ?? [])].filter((name) => expected?.defaultOf?.(name) !== undefined);
  const names = [...new Set([...value.fields.keys(), ...filled, ...(isOpen ? [OTHER_FIELD] : [])])];
  switch (keyword) {
    case 'required':
      return all((rule as string[]).map(has));
    case 'dependentRequired':
      return all(Object.entries(rule as object).map(([name, others]) => implies(has(name), all(others.map(has)))));
    case 'dependentSchemas':
      return all(namedSchemas(rule).map(([name, inner]) => implies(has(name), schemaFilter(inner, position))));
    case 'properties':
      return all(namedSchemas(rule).map(([name, inner]) => fits(name, inner)));
    case 'patternProperties':
    case 'additionalProperties': {
      const others = names.filter((name) => !Object.hasOwn((schema.properties ?? {}) as object, name));
      const tests = others.flatMap((name) => memberSchemas(schema, name).map((inner) => fits(name, inner)));
      const allowsAnyField = keyword === 'additionalProperties' && rule === true;
      return all(isOpen && !allowsAnyField ? [...tests, undecided(position)] : tests);
    }
    case 'propertyNames': {
      const isAllowed = (name: string): boolean =>
        !literalProblem({ root: position.root, schemas: [rule as Schema] }, name);
      const tests = names.filter((name) => !isAllowed(name)).map((name) => not(has(name)));
      return all(isOpen ? [...tests, undecided(position)] : tests);
    }
    case 'minProperties':
    case 'maxProperties': {
      const least = names.filter((name) => has(name)(value, false).length === 0).length;
      const most = isOpen ? Infinity : names.filter((name) => has(name)(value, true).length > 0).length;
      const limit = Number(rule);
      const isSatisfied = (count: number): boolean => (keyword === 'minProperties' ? count >= limit : count <= limit);
      return isSatisfied(least) === isSatisfied(most) ? constant(isSatisfied(least)) : undecided(position);
    }
  }
  return undefined;
}

/** A filter on one field. `whenAbsent` applies if the object lacks the field and the field has no default. */
function fieldFilter(
  name: string,
  position: SearchPosition,
  whenAbsent: CaseFilter,
  whenPresent: (nested: SearchPosition) => CaseFilter,
): CaseFilter {
  return (value, outcome) => {
    position.onStep();
    const object = value as TypeOf<'object'>;
    const targets = objectsIn(position.expected ?? NEVER);
    const expected = fromMembers(targets.flatMap(({ fields }) => membersOf(fields.get(name) ?? NEVER)));
    const test = whenPresent({ ...position, expected });
    const actual = membersOf(actualField(object, name));
    const kept = actual.flatMap((each) => {
      if (each.kind !== 'absent') return test(each, outcome);
      const filled = targets[0]?.defaultOf?.(name);
      const cases = filled === undefined ? whenAbsent(each, outcome) : test(typeOfValue(filled), outcome);
      return cases.length > 0 ? [ABSENT] : [];
    });
    if (kept.length === 0) return [];
    const isSame =
      kept.length === actual.length && kept.every((each, index) => each === actual[index] || each === ABSENT);
    // The field goes first, so that it still shows in a message that abbreviates the type.
    const fields = new Map([[name, NEVER], ...object.fields]).set(name, fromMembers(kept));
    return [isSame ? value : asCase(value, { fields })];
  };
}

/** A list breaks the schema if any one item does. It matches the schema if every item does. */
function itemsFilter(schema: JsonObject, position: SearchPosition): CaseFilter {
  return (value, outcome) => {
    const list = value as TypeOf<'list'>;
    const length = Math.max(list.prefix?.length ?? 0, listedSchemas(schema.prefixItems).length);
    const items = Array.from({ length: length + 1 }, (_, index) => list.prefix?.[index] ?? list.item);
    const targets = membersOf(position.expected ?? NEVER).filter((each) => each.kind === 'list');
    const kept = items.map((item, index) => {
      const [inner = true] = memberSchemas(schema, index);
      // A limit on the length is a range, and ranges are checked at run time.
      if (inner === false && list.item.kind !== 'never') return undecided(position)(item, outcome);
      const expected = fromMembers(targets.flatMap((each) => membersOf(each.prefix?.[index] ?? each.item)));
      return schemaFilter(inner, { ...position, expected })(item, outcome);
    });
    if (!outcome) {
      return kept.flatMap((cases, index) => {
        if (cases.length === 0) return [];
        const prefix = items.slice(0, Math.max(index + 1, list.prefix?.length ?? 0)).with(index, fromMembers(cases));
        return [asCase(value, { prefix, minItems: Math.max(index + 1, list.minItems ?? 0) })];
      });
    }
    const isSame = kept.every((cases, index) => cases.length === membersOf(items[index] ?? NEVER).length);
    if (isSame && kept.flat().every((each: Case) => !each.isCase)) return [value];
    if (kept.some((cases, index) => cases.length === 0 && Math.min(index, length) < (list.minItems ?? 0))) return [];
    const prefix = kept.map(fromMembers);
    return [asCase(value, { item: prefix.pop(), prefix })];
  };
}
