// Generates the candidate placeholders for a sensitive value, from its types and from the constants in the catalog.
import { visitExpr } from '../../expr/tree.ts';
import { canonicalJson, isObject, type Json } from '../../expr/value.ts';
import { CallGraph } from '../../plan/call-graph.ts';
import { expressionsOf } from '../../plan/expressions.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Ref } from '../../plan/reference.ts';
import { allSteps } from '../../plan/walk.ts';
import { literalProblem } from '../../types/constraints.ts';
import { exampleOf, examplesOf } from '../../types/example/index.ts';
import {
  BOOLEAN,
  INTEGER,
  literalOf,
  membersOf,
  STRING,
  type Type,
  typeMismatches,
  typeOfSchema,
  typeOfValue,
} from '../../types/index.ts';

/** A sensitive value, shared by all of its occurrences. `value` is its current placeholder. */
export interface SensitiveValue {
  real: Json;
  value: Json;
  /** A placeholder must fit all of these types. */
  types: Type[];
  /** The location of its first occurrence, without list indexes. */
  location: string;
  /** A number that makes this value's placeholder differ from the others. */
  serial: number;
}

const TRIES = 40;
const LONGEST_TEXT = 10_000;
const MAGNITUDES = [-2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));

/** Whether a value fits all the types. Undeclared fields are allowed, as they are at run time. */
export function fitsTypes(value: Json, types: Type[]): boolean {
  return types.every(
    (type) =>
      typeMismatches(typeOfValue(value), type, literalProblem).every(({ problem }) => problem === 'undeclared') &&
      literalProblem(type.origin, value) === undefined,
  );
}

/** Whether a schema lists the value, as `enum` and `const` do. */
export function isEnumerated({ real, types }: Pick<SensitiveValue, 'real' | 'types'>): boolean {
  return types.flatMap(membersOf).some((member) => literalOf(member) === real);
}

/**
 * Whether the real value may be kept if the run's route (its steps and their outcomes) depends on it. It may if it is
 * empty, zero or a constant of the catalog, because the route alone would then reveal it.
 */
export function mayKeepRealValue(sensitive: SensitiveValue, hints: CatalogHints): boolean {
  const { real } = sensitive;
  return (
    real === '' || isEnumerated(sensitive) || (typeof real === 'number' && (real === 0 || hints.numbers.includes(real)))
  );
}

/** The possible placeholders, simplest first. None is derived from the real value, and only a boolean can equal it. */
export function* placeholdersFor(
  sensitive: SensitiveValue,
  hints: CatalogHints,
  secrets: Set<string>,
): Generator<Json> {
  const { real, types } = sensitive;
  const seen = new Set(typeof real === 'boolean' ? [] : [canonicalJson(real)]);
  const isFreeText = !isEnumerated(sensitive);
  for (const value of candidateValues(sensitive, hints)) {
    if (value === undefined || kindOf(value) !== kindOf(real) || seen.has(canonicalJson(value))) continue;
    seen.add(canonicalJson(value));
    if (!(isFreeText && typeof value === 'string' && secrets.has(value)) && fitsTypes(value, types)) yield value;
  }
}

function kindOf(value: Json): string {
  return value === null ? 'null' : Array.isArray(value) ? 'list' : typeof value;
}

function* candidateValues(
  { real, types: declared, serial }: SensitiveValue,
  hints: CatalogHints,
): Generator<Json | undefined> {
  const plain = typeof real === 'number' ? INTEGER : typeof real === 'boolean' ? BOOLEAN : STRING;
  const types = declared.length > 0 ? declared : [plain];
  if (typeof real === 'boolean') yield* [true, false];
  // Different texts get different placeholders.
  if (typeof real === 'string') yield `text${serial}`;
  for (const type of types) yield exampleOf(type, serial);
  for (const type of types) yield* examplesOf(type, TRIES);
  if (isObject(real) || Array.isArray(real)) return;
  for (const type of hints.types) yield exampleOf(type, serial);
  if (typeof real === 'number') yield* numbersAround(hints.numbers);
  else yield* textsAround(hints, serial);
}

function* numbersAround(numbers: number[]): Generator<number> {
  for (const [index, number] of numbers.entries()) {
    const middle = (number + (numbers[index + 1] ?? 3 * number)) / 2;
    yield* [number + 1, number - 1, Math.round(middle), middle, number];
  }
  yield* [...MAGNITUDES, 0, ...MAGNITUDES.map((number) => -number)];
}

function* textsAround({ strings, numbers }: CatalogHints, serial: number): Generator<string> {
  const [word, email] = [`text${serial}`, `user${serial}@example.com`];
  for (const text of strings) yield* [word + text, text + word, `${word}@${text}`, text + email, text];
  for (const size of numbers.filter((number) => number >= 0 && number < LONGEST_TEXT)) {
    yield* [size + 1, size, size - 1].map((length) => word.padEnd(length, 'x').slice(0, Math.max(0, length)));
  }
}

/** The constants and types in the catalog that a run's route may depend on. */
export interface CatalogHints {
  strings: string[];
  /** The numbers are in ascending order. */
  numbers: number[];
  /** The types of the arguments that a value may be passed as. */
  types: Type[];
}

const MAX_HINTS = 100;

/** Collects the literals, variables and input types of a definition and of everything that it calls. */
export function hintsFor(plan: Plan, target: Ref): CatalogHints {
  const reached = [target, ...new CallGraph(plan.definitions()).calleesOf(target)].flatMap(
    (ref) => plan.find(ref) ?? [],
  );
  const values = new Set<Json>();
  for (const expr of reached.flatMap(allSteps).flatMap(expressionsOf)) {
    visitExpr(expr, (node) => node.t === 'literal' && values.add(node.value));
  }
  // Iterating over a set also visits the values that are added during the loop.
  for (const value of values.add(plan.settings.vars).add(plan.settings.environments)) {
    if (typeof value === 'object' && value !== null) for (const part of Object.values(value)) values.add(part);
  }
  const types = new Set(reached.flatMap(({ input }) => (input === undefined ? [] : typeOfSchema(input))));
  for (const type of types) {
    if (types.size > 10 * MAX_HINTS) break;
    const parts = type.kind === 'object' ? type.fields.values() : type.kind === 'list' ? [type.item] : membersOf(type);
    for (const part of parts) types.add(part);
  }
  return {
    strings: [...values].filter((value) => typeof value === 'string').slice(0, MAX_HINTS),
    numbers: [...values]
      .filter((value) => typeof value === 'number')
      .slice(0, MAX_HINTS)
      .sort((a, b) => a - b),
    types: [...types].filter(({ kind }) => kind === 'string' || kind === 'number').slice(0, MAX_HINTS),
  };
}

/**
 * Summarises how a value compares with the catalog's constants. Values with equal signatures tend to take the same
 * route.
 */
export function comparisonSignature(value: Json, { strings, numbers }: CatalogHints): string {
  if (typeof value === 'number') return numbers.map((number) => Math.sign(value - number)).join();
  if (typeof value !== 'string') return typeof value === 'boolean' ? String(value) : '';
  return strings.map((text) => [value === text, value.startsWith(text), value.endsWith(text)].join()).join();
}
