import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import { obviouslyFits } from '../schema/defaults.ts';
import { FORMATS } from '../schema/formats.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import type { Type, TypeOrigin } from './type.ts';
import { membersOf } from './union.ts';

/** The subschemas that all hold for a value of a type that is no union. */
export function schemasOf(type: Type): JsonObject[] {
  return type.origin?.schemas.filter(isObject) ?? [];
}

/** Every value that those subschemas give for a keyword. */
export function keywordValues<T extends Json>(type: Type, keyword: string): T[] {
  return schemasOf(type).flatMap((schema) => (schema[keyword] === undefined ? [] : [schema[keyword] as T]));
}

/** The formats that a run checks. The others are only labels. */
export function formatsOf(type: Type, of: 'string' | 'number'): string[] {
  return keywordValues<string>(type, 'format').filter((name) => {
    const format = Object.hasOwn(FORMATS, name) ? FORMATS[name] : true;
    const isNumeric = typeof format === 'object' && 'type' in format && format.type === 'number';
    return format !== true && name !== 'float' && name !== 'double' && isNumeric === (of === 'number');
  });
}

export type SizeKind = 'Length' | 'Items' | 'Properties';

/** How long a string or a list may be, or how many fields an object may have. */
export function sizeBoundsOf(type: Type, measure: SizeKind): { least: number; most: number } {
  const isList = type.kind === 'list' && measure === 'Items';
  const fixed = isList && type.item.kind === 'never' ? (type.prefix?.length ?? 0) : Infinity;
  return {
    least: Math.max(isList ? (type.minItems ?? 0) : 0, ...keywordValues<number>(type, `min${measure}`)),
    most: Math.min(fixed, ...keywordValues<number>(type, `max${measure}`)),
  };
}

export interface RangeBound {
  at: number;
  /** Whether `at` itself is outside. */
  open: boolean;
}

export function isWholeNumberType(type: Type): boolean {
  const isDeclared = type.kind === 'number' && type.integer === true;
  return (
    isDeclared ||
    formatsOf(type, 'number').length > 0 ||
    keywordValues<number>(type, 'multipleOf').some(Number.isInteger)
  );
}

/** The tightest bounds of a number. Those of a whole number are whole and closed. */
export function rangeOf(type: Type, whole: boolean = isWholeNumberType(type)): { low: RangeBound; high: RangeBound } {
  const edge = (sign: 1 | -1, closed: string, open: string): RangeBound => {
    const farthest = (keyword: string): number =>
      Math.min(...keywordValues<number>(type, keyword).map((at) => at * sign));
    const [inside, outside] = [farthest(closed), farthest(open)];
    if (whole) return { at: Math.min(Math.floor(inside), Math.ceil(outside) - 1) * sign + 0, open: false };
    return { at: Math.min(inside, outside) * sign, open: outside <= inside && outside < Infinity };
  };
  return { low: edge(-1, 'minimum', 'exclusiveMinimum'), high: edge(1, 'maximum', 'exclusiveMaximum') };
}

/** What the schema behind a type gives for a keyword such as `description`. */
export function annotationOf(type: Type, keyword: string): Json | undefined {
  return [type, ...membersOf(type)]
    .flatMap((part) => part.origin?.schemas ?? [])
    .filter(isObject)
    .find((schema) => Object.hasOwn(schema, keyword))?.[keyword];
}

/** Why a value known at compile time does not fit the schema that a type came from, if it does not. */
export function literalProblem(origin: TypeOrigin | undefined, value: Json): string | undefined {
  for (const schema of origin?.schemas ?? []) {
    if (obviouslyFits(schema, value)) continue;
    const result = validateWithDefaults((origin as TypeOrigin).root, value, schema);
    if (!result.ok) return result.problem;
  }
  return undefined;
}
