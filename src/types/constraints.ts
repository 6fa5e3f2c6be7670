// Reads the constraints that a type keeps in the schema it came from: bounds, sizes, formats and annotations.
import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import { obviouslyFits } from '../schema/defaults.ts';
import { FORMATS } from '../schema/formats.ts';
import { validateWithDefaults } from '../schema/validate.ts';
import type { Type, TypeOrigin } from './type.ts';
import { membersOf } from './union.ts';

/** Returns the subschemas that all apply to a value of this type, which must not be a union. */
export function schemasOf(type: Type): JsonObject[] {
  return type.origin?.schemas.filter(isObject) ?? [];
}

/** Returns each value that the type's subschemas give for a keyword, such as `pattern`. */
export function keywordValues<T extends Json>(type: Type, keyword: string): T[] {
  return schemasOf(type).flatMap((schema) => (schema[keyword] === undefined ? [] : [schema[keyword] as T]));
}

/** Returns the type's formats that are validated at run time. Other formats are only labels. */
export function formatsOf(type: Type, kind: 'string' | 'number'): string[] {
  return keywordValues<string>(type, 'format').filter((name) => {
    const format = Object.hasOwn(FORMATS, name) ? FORMATS[name] : true;
    const isNumeric = typeof format === 'object' && 'type' in format && format.type === 'number';
    return format !== true && name !== 'float' && name !== 'double' && isNumeric === (kind === 'number');
  });
}

/** The suffix of a pair of size keywords: `Length` stands for `minLength` and `maxLength`. */
export type SizeKind = 'Length' | 'Items' | 'Properties';

/** Returns how long a string or a list may be, or how many fields an object may have. */
export function sizeBoundsOf(type: Type, measure: SizeKind): { min: number; max: number } {
  const isList = type.kind === 'list' && measure === 'Items';
  const fixed = isList && type.item.kind === 'never' ? (type.prefix?.length ?? 0) : Infinity;
  return {
    min: Math.max(isList ? (type.minItems ?? 0) : 0, ...keywordValues<number>(type, `min${measure}`)),
    max: Math.min(fixed, ...keywordValues<number>(type, `max${measure}`)),
  };
}

/** One end of a range of numbers. */
export interface RangeBound {
  at: number;
  /** Whether `at` itself is excluded. */
  open: boolean;
}

/** Whether the type allows only whole numbers, by `type`, by `format` or by `multipleOf`. */
export function isWholeNumberType(type: Type): boolean {
  const isDeclared = type.kind === 'number' && type.integer === true;
  return (
    isDeclared ||
    formatsOf(type, 'number').length > 0 ||
    keywordValues<number>(type, 'multipleOf').some(Number.isInteger)
  );
}

/** Returns the tightest bounds of a number type. For whole numbers, the bounds are whole and inclusive. */
export function rangeOf(type: Type, isWhole: boolean = isWholeNumberType(type)): { low: RangeBound; high: RangeBound } {
  const bound = (sign: 1 | -1, closed: string, open: string): RangeBound => {
    const tightest = (keyword: string): number =>
      Math.min(...keywordValues<number>(type, keyword).map((at) => at * sign));
    const [inclusive, exclusive] = [tightest(closed), tightest(open)];
    if (isWhole) return { at: Math.min(Math.floor(inclusive), Math.ceil(exclusive) - 1) * sign + 0, open: false };
    return { at: Math.min(inclusive, exclusive) * sign, open: exclusive <= inclusive && exclusive < Infinity };
  };
  return { low: bound(-1, 'minimum', 'exclusiveMinimum'), high: bound(1, 'maximum', 'exclusiveMaximum') };
}

/** Returns the value of a keyword such as `description` from the schema that the type came from. */
export function annotationOf(type: Type, keyword: string): Json | undefined {
  return [type, ...membersOf(type)]
    .flatMap((part) => part.origin?.schemas ?? [])
    .filter(isObject)
    .find((schema) => Object.hasOwn(schema, keyword))?.[keyword];
}

/** Validates a value that is known at compile time against a type's schema. Returns why it fails, if it does. */
export function literalProblem(origin: TypeOrigin | undefined, value: Json): string | undefined {
  for (const schema of origin?.schemas ?? []) {
    if (obviouslyFits(schema, value)) continue;
    const result = validateWithDefaults((origin as TypeOrigin).root, value, schema);
    if (!result.ok) return result.problem;
  }
  return undefined;
}
