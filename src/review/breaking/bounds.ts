// Compares the limits of two schemas: numeric ranges, lengths, patterns, formats and uniqueness.
import { pluralize } from '../../plan/wording.ts';
import { isMultiple } from '../../schema/exact-comparison.ts';
import {
  formatsOf,
  isWholeNumberType,
  keywordValues,
  type RangeBound,
  rangeOf,
  type SizeKind,
  sizeBoundsOf,
} from '../../types/constraints.ts';
import { roundFloatNoise } from '../../types/example/scalars.ts';
import { hasKind, type Type } from '../../types/index.ts';
import type { UnmetConstraint } from './incompatibility.ts';

/** For each format, the other formats that all its values also satisfy. */
const WIDER_FORMATS: Record<string, string[]> = {
  uri: ['uri-reference'],
  'date-time': ['iso-date-time'],
  time: ['iso-time'],
  int32: ['int64'],
};
const UNUSUAL_TEXTS = ['', 'a', 'A', '0', ' ', '-', 'a b', '!', '(', '%', 'é', '\n'];

/** Returns the bounds, patterns and formats of the target that a value of the source may violate. */
export function unmetBounds(source: Type, target: Type, onlyKind: Type['kind'] = source.kind): UnmetConstraint[] {
  const mayBe = (kind: Type['kind']): boolean => onlyKind === kind || onlyKind === 'unknown';
  return [
    ...(mayBe('number')
      ? [...unmetRange(source, target), ...unmetMultiples(source, target), ...unmetFormats(source, target, 'number')]
      : []),
    ...(mayBe('string')
      ? [
          ...unmetSize(source, target, 'Length'),
          ...unmetPatterns(source, target),
          ...unmetFormats(source, target, 'string'),
        ]
      : []),
    ...(mayBe('list') ? [...unmetSize(source, target, 'Items'), ...unmetUniqueness(source, target)] : []),
    ...(mayBe('object') ? unmetSize(source, target, 'Properties') : []),
  ];
}

type BoundWording = Record<'open' | 'closed', [words: string, keyword: string]>;
const LOW: BoundWording = { open: ['more than', 'exclusiveMinimum'], closed: ['at least', 'minimum'] };
const HIGH: BoundWording = { open: ['less than', 'exclusiveMaximum'], closed: ['at most', 'maximum'] };

function unmetRange(source: Type, target: Type): UnmetConstraint[] {
  const [actual, required] = [rangeOf(source), rangeOf(target, isWholeNumberType(source))];
  const unmetBound = (from: RangeBound, to: RangeBound, sign: number, wording: BoundWording): UnmetConstraint[] => {
    const [words, keyword] = to.open ? wording.open : wording.closed;
    if (from.at * sign < to.at * sign || (from.at === to.at && (from.open || !to.open))) return [];
    const steps = keywordValues<number>(source, 'multipleOf');
    const beyond = steps.flatMap((step) => [0, sign].map((more) => (Math.round(to.at / step) + more) * step));
    const values = [to.at, to.at + sign, Math.round(to.at) + sign, from.at, (from.at + to.at) / 2, ...beyond];
    return [
      {
        requirement: `be ${words} ${to.at}`,
        part: { [keyword]: to.at },
        values: values.filter(Number.isFinite).map(roundFloatNoise),
      },
    ];
  };
  return [...unmetBound(actual.low, required.low, -1, LOW), ...unmetBound(actual.high, required.high, 1, HIGH)];
}

function unmetMultiples(source: Type, target: Type): UnmetConstraint[] {
  const steps = [...keywordValues<number>(source, 'multipleOf'), ...(isWholeNumberType(source) ? [1] : [])];
  return keywordValues<number>(target, 'multipleOf')
    .filter((required) => !steps.some((step) => isMultiple(step, required)))
    .map((required) => ({
      requirement: `be a multiple of ${required}`,
      part: { multipleOf: required },
      values: boundaryValues(source, required / 2),
    }));
}

/** Returns numbers at and just inside a type's bounds, and around zero. */
export function boundaryValues(type: Type, step: number): number[] {
  const { low, high } = rangeOf(type);
  const values = [step, low.at, high.at, low.at + step, high.at - step, (low.at + high.at) / 2, -step];
  return values.filter(Number.isFinite).map(roundFloatNoise);
}

const NOUNS: Record<SizeKind, string> = { Length: 'character', Items: 'item', Properties: 'field' };

function unmetSize(source: Type, target: Type, measure: SizeKind): UnmetConstraint[] {
  const [actual, required] = [sizeBoundsOf(source, measure), sizeBoundsOf(target, measure)];
  if (source.kind === 'object') {
    actual.min = Math.max(actual.min, [...source.fields.values()].filter((type) => !hasKind(type, 'absent')).length);
    if (!source.rest && !source.inexact) actual.max = Math.min(actual.max, source.fields.size);
  }
  const constraint = (end: 'min' | 'max', bound: number, sizes: number[]): UnmetConstraint => ({
    requirement: `have at ${end === 'min' ? 'least' : 'most'} ${pluralize(bound, NOUNS[measure])}`,
    part: { [end + measure]: bound },
    sizes,
  });
  return [
    ...(actual.min < required.min ? [constraint('min', required.min, [actual.min, required.min - 1])] : []),
    ...(actual.max > required.max ? [constraint('max', required.max, [Math.max(required.max + 1, actual.min)])] : []),
  ];
}

function unmetPatterns(source: Type, target: Type): UnmetConstraint[] {
  const actual = keywordValues<string>(source, 'pattern');
  const sizes = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024];
  return keywordValues<string>(target, 'pattern')
    .filter((pattern) => !actual.includes(pattern))
    .map((pattern) => ({
      requirement: `match the pattern ${pattern}`,
      part: { pattern },
      values: UNUSUAL_TEXTS,
      sizes,
    }));
}

function unmetFormats(source: Type, target: Type, kind: 'string' | 'number'): UnmetConstraint[] {
  const actual = formatsOf(source, kind).flatMap((name) => [name, ...(WIDER_FORMATS[name] ?? [])]);
  const { low, high } = rangeOf(source);
  if (isWholeNumberType(source)) actual.push('int64', ...(low.at >= -(2 ** 31) && high.at < 2 ** 31 ? ['int32'] : []));
  const values =
    kind === 'string' ? ['text', ...UNUSUAL_TEXTS] : [2 ** 31, -(2 ** 31) - 1, ...boundaryValues(source, 0.5)];
  return formatsOf(target, kind)
    .filter((name) => !actual.includes(name))
    .map((name) => ({ requirement: `have the format ${name}`, part: { format: name }, values }));
}

function unmetUniqueness(source: Type, target: Type): UnmetConstraint[] {
  const isUnique = (type: Type): boolean => keywordValues<boolean>(type, 'uniqueItems').includes(true);
  const { min, max } = sizeBoundsOf(source, 'Items');
  if (!isUnique(target) || isUnique(source) || max < 2) return [];
  return [
    { requirement: 'have no item twice', part: { uniqueItems: true }, sizes: [Math.max(2, min), Math.max(3, min)] },
  ];
}
