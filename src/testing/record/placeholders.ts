import { canonical, isObject, type Json } from '../../expr/value.ts';
import { exampleOf, examplesOf } from '../../types/example/index.ts';
import {
  BOOLEAN,
  INTEGER,
  literalOf,
  membersOf,
  mismatches,
  STRING,
  type Type,
  typeOfValue,
} from '../../types/index.ts';
import { checkLiteral } from '../../types/literal.ts';
import type { CatalogHints } from './hints.ts';

/** A sensitive value, wherever it stands, and what stands in for it at the moment. */
export interface SensitiveValue {
  real: Json;
  value: Json;
  /** It must fit them all. */
  types: Type[];
  /** Where it first stands, whichever item of a list that is in. */
  place: string;
  serial: number;
}

const TRIES = 40;
const LONGEST_TEXT = 10_000;
const MAGNITUDES = [-2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) => [1, 2, 5].map((n) => n * 10 ** power));

/** Fields that a schema does not declare are no misfit at run time. */
export function fitsTypes(value: Json, types: Type[]): boolean {
  return types.every(
    (type) =>
      mismatches(typeOfValue(value), type, checkLiteral).every(({ problem }) => problem === 'undeclared') &&
      checkLiteral(type.origin, value) === undefined,
  );
}

/** Whether a schema lists the value, as `enum` and `const` do. */
export function isEnumerated({ real, types }: Pick<SensitiveValue, 'real' | 'types'>): boolean {
  return types.flatMap(membersOf).some((member) => literalOf(member) === real);
}

/** Whether the value may stay where the route depends on it: the route alone would then tell it. */
export function mayKeepRealValue(slot: SensitiveValue, hints: CatalogHints): boolean {
  const { real } = slot;
  return (
    real === '' || isEnumerated(slot) || (typeof real === 'number' && (real === 0 || hints.numbers.includes(real)))
  );
}

/** What could stand in, the plainest first. None is made from the real value, and only a boolean can be it. */
export function* placeholdersFor(slot: SensitiveValue, hints: CatalogHints, secrets: Set<string>): Generator<Json> {
  const { real, types } = slot;
  const seen = new Set(typeof real === 'boolean' ? [] : [canonical(real)]);
  const isFree = !isEnumerated(slot);
  for (const value of candidateValues(slot, hints)) {
    if (value === undefined || kindOf(value) !== kindOf(real) || seen.has(canonical(value))) continue;
    seen.add(canonical(value));
    if (!(isFree && typeof value === 'string' && secrets.has(value)) && fitsTypes(value, types)) yield value;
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
  // Different texts get different stand-ins.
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
