// The wording of schema validation errors.
import type { ErrorObject } from 'ajv';
import { isObject, type Json } from '../expr/value.ts';
import { pluralize } from '../plan/wording.ts';
import { firstDuplicate } from './exact-comparison.ts';
import type { JsonPath } from './pointer.ts';

const SHOWN_CHOICES = 12;
const SHOWN_LENGTH = 60;

export const TYPE_NAMES = new Map([
  ['string', 'a string'],
  ['number', 'a number'],
  ['integer', 'an integer'],
  ['boolean', 'a boolean'],
  ['object', 'an object'],
  ['array', 'a list'],
  ['null', 'null'],
]);

/** Examples of the formats whose names do not say how they are written. */
export const FORMAT_EXAMPLES = new Map([
  ['date', '2027-01-31'],
  ['time', '09:30:00Z'],
  ['date-time', '2027-01-31T09:30:00Z'],
  ['iso-time', '09:30:00'],
  ['iso-date-time', '2027-01-31T09:30:00'],
  ['duration', 'P3DT12H'],
]);

/** Names the kind of a value, such as "a list". */
export function describeKind(value: Json): string {
  const type = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value;
  return TYPE_NAMES.get(type) ?? 'nothing';
}

/** Joins choices as `a, b or c`, abbreviating a long list. */
export function listChoices(choices: string[]): string {
  const shown = choices.slice(0, SHOWN_CHOICES);
  const last = choices.length > SHOWN_CHOICES ? `${choices.length - SHOWN_CHOICES} more` : shown.pop();
  return shown.length > 0 ? `${shown.join(', ')} or ${last}` : (last ?? 'nothing');
}

/** Formats a value as JSON, abbreviating a long one. */
export function quoteJson(value: Json): string {
  const text = JSON.stringify(value);
  return text.length > SHOWN_LENGTH ? `${text.slice(0, SHOWN_LENGTH)}…` : text;
}

/** Formats a path, such as `items[2].name`. */
export function showJsonPath(path: JsonPath): string {
  const show = (key: string | number, index: number): string =>
    /^[\p{L}_$][\p{L}\p{N}_$-]{0,59}$/u.test(String(key)) ? `${index > 0 ? '.' : ''}${key}` : `[${quoteJson(key)}]`;
  return path.map(show).join('');
}

const LARGE_INTEGER_FOUND =
  'a string of digits. An integer beyond 2^53 − 1 arrives as one; to take it, declare `type: [integer, string]`';
const isLargeInteger = (value: Json): boolean =>
  typeof value === 'string' && /^-?\d+$/.test(value) && !Number.isSafeInteger(Number(value));

const BOUNDS: Record<string, [string, string]> = {
  minimum: ['of at least', 'a smaller one'],
  maximum: ['of at most', 'a larger one'],
  exclusiveMinimum: ['above', 'one that is not'],
  exclusiveMaximum: ['below', 'one that is not'],
};

/** Describes the error of a keyword without subschemas. The value may be sensitive, so it is never quoted. */
export function expectedAndFound(error: ErrorObject): { expected: string[]; found: string } {
  const { keyword } = error;
  const [rule, value] = [error.schema as Json, error.data as Json];
  const result = (expected: string, found: string): ReturnType<typeof expectedAndFound> => ({
    expected: [expected],
    found,
  });
  const limit = (noun: string): string =>
    `at ${keyword.startsWith('min') ? 'least' : 'most'} ${pluralize(rule as number, noun)}`;
  const bound = BOUNDS[keyword];
  if (bound) return result(`a number ${bound[0]} ${rule}`, bound[1]);
  switch (keyword) {
    case 'type': {
      const expected = [rule].flat().map((type) => TYPE_NAMES.get(type as string) as string);
      if (isLargeInteger(value) && expected.some((type) => type === 'an integer' || type === 'a number'))
        return { expected, found: LARGE_INTEGER_FOUND };
      const isFraction = typeof value === 'number' && expected.includes('an integer');
      return { expected, found: isFraction ? 'a number with a fraction' : describeKind(value) };
    }
    case 'const':
    case 'enum': {
      const allowed = keyword === 'enum' ? (rule as Json[]) : [rule];
      const isSameKind = allowed.some((choice) => describeKind(choice) === describeKind(value));
      return {
        expected: allowed.map(quoteJson),
        found: isSameKind ? describeKind(value).replace(/^an?/, 'another') : describeKind(value),
      };
    }
    case 'multipleOf':
      return result(`a multiple of ${rule}`, 'another number');
    case 'minLength':
    case 'maxLength':
      return result(`a string of ${limit('character')}`, keyword === 'minLength' ? 'a shorter one' : 'a longer one');
    case 'minItems':
    case 'maxItems':
      return result(`a list of ${limit('item')}`, pluralize((value as Json[]).length, 'item'));
    case 'items':
      return result(
        `a list of at most ${pluralize(error.params.limit, 'item')}`,
        pluralize((value as Json[]).length, 'item'),
      );
    case 'minProperties':
    case 'maxProperties':
      return result(
        `an object with ${limit('field')}`,
        pluralize(isObject(value) ? Object.keys(value).length : 0, 'field'),
      );
    case 'pattern':
      return result(`a string that matches ${rule}`, 'one that does not');
    case 'format': {
      const example = FORMAT_EXAMPLES.get(rule as string);
      return result(
        `${describeKind(value)} in the format ${rule}${example ? `, such as ${example}` : ''}`,
        'one that is not',
      );
    }
    case 'uniqueItems':
      return result('no item twice', `that items ${firstDuplicate(value as Json[])?.join(' and ')} are equal`);
    case 'contains': {
      const { minContains = 1, maxContains } = error.parentSchema as Record<string, number>;
      const range = maxContains === undefined ? 'at least' : `${minContains} to`;
      return result(
        `${range} ${pluralize(maxContains ?? minContains, 'item')} fitting "contains"`,
        'a list without that',
      );
    }
    case 'not':
      if (isObject(rule) && Object.keys(rule).join() === 'pattern' && typeof value === 'string') {
        return result(`a string that does not match ${rule.pattern}`, 'one that does');
      }
      return result(`a value that does not fit ${quoteJson(rule)}`, `${describeKind(value)} that does`);
    default:
      return result('no value', describeKind(value));
  }
}
