import { pluralize } from '../../plan/wording.ts';
import { isMultiple } from '../../schema/exact.ts';
import { tidy } from '../../types/example/scalars.ts';
import { hasKind, type Type } from '../../types/index.ts';
import { type Edge, formatsOf, isWhole, type Measure, rangeOf, sizeOf, stated } from '../../types/limits.ts';
import type { UnmetConstraint } from './incompatibility.ts';

/** Formats whose every value has the others too. */
const WIDER_FORMATS: Record<string, string[]> = {
  uri: ['uri-reference'],
  'date-time': ['iso-date-time'],
  time: ['iso-time'],
  int32: ['int64'],
};
const ODD_TEXTS = ['', 'a', 'A', '0', ' ', '-', 'a b', '!', '(', '%', 'é', '\n'];

/** The bounds, patterns and formats of the target that do not follow from the source's. */
export function unmetBounds(source: Type, target: Type, only: Type['kind'] = source.kind): UnmetConstraint[] {
  const may = (kind: Type['kind']): boolean => only === kind || only === 'unknown';
  return [
    ...(may('number')
      ? [...range(source, target), ...multiples(source, target), ...formats(source, target, 'number')]
      : []),
    ...(may('string')
      ? [...size(source, target, 'Length'), ...patterns(source, target), ...formats(source, target, 'string')]
      : []),
    ...(may('list') ? [...size(source, target, 'Items'), ...uniqueness(source, target)] : []),
    ...(may('object') ? size(source, target, 'Properties') : []),
  ];
}

type Ends = Record<'open' | 'closed', [words: string, keyword: string]>;
const LOW: Ends = { open: ['more than', 'exclusiveMinimum'], closed: ['at least', 'minimum'] };
const HIGH: Ends = { open: ['less than', 'exclusiveMaximum'], closed: ['at most', 'maximum'] };

function range(source: Type, target: Type): UnmetConstraint[] {
  const [given, wanted] = [rangeOf(source), rangeOf(target, isWhole(source))];
  const side = (from: Edge, to: Edge, sign: number, ends: Ends): UnmetConstraint[] => {
    const [words, keyword] = to.open ? ends.open : ends.closed;
    if (from.at * sign < to.at * sign || (from.at === to.at && (from.open || !to.open))) return [];
    const steps = stated<number>(source, 'multipleOf');
    const beyond = steps.flatMap((step) => [0, sign].map((more) => (Math.round(to.at / step) + more) * step));
    const values = [to.at, to.at + sign, Math.round(to.at) + sign, from.at, (from.at + to.at) / 2, ...beyond];
    return [
      { demand: `be ${words} ${to.at}`, part: { [keyword]: to.at }, values: values.filter(Number.isFinite).map(tidy) },
    ];
  };
  return [...side(given.low, wanted.low, -1, LOW), ...side(given.high, wanted.high, 1, HIGH)];
}

function multiples(source: Type, target: Type): UnmetConstraint[] {
  const steps = [...stated<number>(source, 'multipleOf'), ...(isWhole(source) ? [1] : [])];
  return stated<number>(target, 'multipleOf')
    .filter((wanted) => !steps.some((step) => isMultiple(step, wanted)))
    .map((wanted) => ({
      demand: `be a multiple of ${wanted}`,
      part: { multipleOf: wanted },
      values: boundaryValues(source, wanted / 2),
    }));
}

/** Numbers at and just inside the bounds, and around zero. */
export function boundaryValues(type: Type, step: number): number[] {
  const { low, high } = rangeOf(type);
  const values = [step, low.at, high.at, low.at + step, high.at - step, (low.at + high.at) / 2, -step];
  return values.filter(Number.isFinite).map(tidy);
}

const NOUNS: Record<Measure, string> = { Length: 'character', Items: 'item', Properties: 'field' };

function size(source: Type, target: Type, measure: Measure): UnmetConstraint[] {
  const [given, wanted] = [sizeOf(source, measure), sizeOf(target, measure)];
  if (source.kind === 'object') {
    given.least = Math.max(given.least, [...source.fields.values()].filter((one) => !hasKind(one, 'absent')).length);
    if (!source.rest && !source.inexact) given.most = Math.min(given.most, source.fields.size);
  }
  const rule = (end: 'min' | 'max', bound: number, sizes: number[]): UnmetConstraint => ({
    demand: `have at ${end === 'min' ? 'least' : 'most'} ${pluralize(bound, NOUNS[measure])}`,
    part: { [end + measure]: bound },
    sizes,
  });
  return [
    ...(given.least < wanted.least ? [rule('min', wanted.least, [given.least, wanted.least - 1])] : []),
    ...(given.most > wanted.most ? [rule('max', wanted.most, [Math.max(wanted.most + 1, given.least)])] : []),
  ];
}

function patterns(source: Type, target: Type): UnmetConstraint[] {
  const given = stated<string>(source, 'pattern');
  const sizes = [0, 1, 2, 4, 8, 16, 32, 64, 128, 256, 1024];
  return stated<string>(target, 'pattern')
    .filter((pattern) => !given.includes(pattern))
    .map((pattern) => ({ demand: `match the pattern ${pattern}`, part: { pattern }, values: ODD_TEXTS, sizes }));
}

function formats(source: Type, target: Type, of: 'string' | 'number'): UnmetConstraint[] {
  const given = formatsOf(source, of).flatMap((name) => [name, ...(WIDER_FORMATS[name] ?? [])]);
  const { low, high } = rangeOf(source);
  if (isWhole(source)) given.push('int64', ...(low.at >= -(2 ** 31) && high.at < 2 ** 31 ? ['int32'] : []));
  const values = of === 'string' ? ['text', ...ODD_TEXTS] : [2 ** 31, -(2 ** 31) - 1, ...boundaryValues(source, 0.5)];
  return formatsOf(target, of)
    .filter((name) => !given.includes(name))
    .map((name) => ({ demand: `have the format ${name}`, part: { format: name }, values }));
}

function uniqueness(source: Type, target: Type): UnmetConstraint[] {
  const isUnique = (type: Type): boolean => stated<boolean>(type, 'uniqueItems').includes(true);
  const { least, most } = sizeOf(source, 'Items');
  if (!isUnique(target) || isUnique(source) || most < 2) return [];
  return [
    { demand: 'have no item twice', part: { uniqueItems: true }, sizes: [Math.max(2, least), Math.max(3, least)] },
  ];
}
