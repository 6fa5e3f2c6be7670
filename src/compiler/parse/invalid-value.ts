// Writes the diagnostic for a value that does not fit the file format.
import type { ErrorObject } from 'ajv';
import { isObject, type Json } from '../../expr/value.ts';
import { suggest } from '../../plan/suggest.ts';
import { listChoices, quoteJson, TYPE_NAMES } from '../../schema/messages.ts';
import { type Place, type RawDiagnostic, type Suggestion, suggestReplacement } from '../diagnostics/diagnostic.ts';

interface Format {
  title?: string;
  type?: string | string[];
  enum?: string[];
  minimum?: number;
  maximum?: number;
  properties?: Record<string, { description: string; enum?: string[] }>;
  'x-expected'?: string;
}

const BOOLEAN_WORDS: Record<string, string> = {
  yes: 'true',
  on: 'true',
  true: 'true',
  no: 'false',
  off: 'false',
  false: 'false',
};

const SPELT_DURATION = /^(\d+) ?(ms|milliseconds?|s|secs?|seconds?|m|mins?|minutes?|h|hrs?|hours?|d|days?)$/i;

/** For keys that take a mapping, this turns a single value into the mapping that its author probably meant. */
const LONG_FORMS = new Map<unknown, (value: string) => string>([
  ['retry', (value) => `attempts: ${/^\d+$/.test(value) ? value : 3}`],
  ['repeat', (value) => `max: ${/^\d+$/.test(value) ? value : 3}`],
  ['fallback', () => 'tool: NAME'],
  ['undo', () => 'tool: NAME'],
  ['deprecated', () => 'use: NAME, reason: TEXT'],
  ['approval', () => 'message: TEXT'],
  ['http', () => 'url: URL'],
]);

const BACKOFF = 'It multiplies the pause after each attempt: 2, the default, is exponential, and 1 is constant.';

/** Turns Ajv's error about a missing key or an invalid value into a diagnostic. */
export function explainInvalidValue(error: ErrorObject, at: Place): RawDiagnostic {
  const format = error.parentSchema as Format;
  const value = error.data as Json;
  if (error.keyword === 'required') {
    const key: string = error.params.missingProperty;
    const owner = format.title?.includes(' ') ? format.title.replace('a', 'A') : `\`${format.title}\``;
    const { description, enum: choices } = format.properties?.[key] ?? {};
    const hint = description
      ? `${key}: ${description}${choices ? ` Write ${listChoices(choices)}.` : ''}`
      : 'Later steps, tests and timelines refer to it by that name.';
    return { code: 'missing-key', at, message: `${owner} needs \`${key}\`.`, hint };
  }
  const last = at.path.at(-1);
  const subject =
    last === undefined ? 'the file' : typeof last === 'number' ? `an item of \`${at.path.at(-2)}\`` : `\`${last}\``;
  const message = `Expected ${subject} to be ${expectation(error.keyword, format, value)}, but found ${describe(value)}.`;
  const longForm = typeof value === 'object' && value !== null ? undefined : LONG_FORMS.get(last)?.(String(value));
  const hint = last === 'backoff' ? BACKOFF : longForm && `Write \`${last}: { ${longForm} }\`.`;
  return { code: 'invalid-value', at, message, hint, ...suggestFix(format, value) };
}

function expectation(keyword: string, format: Format, value: Json): string {
  if (format['x-expected']) return format['x-expected'];
  if (format.enum) return listChoices(format.enum);
  if (keyword === 'minLength') return 'some text';
  if (keyword === 'minItems') return 'a list with at least one item';
  if (keyword === 'maximum') return `at most ${format.maximum}`;
  const names = [format.type]
    .flat()
    .map((type) => (type === 'object' ? 'a mapping' : (TYPE_NAMES.get(type ?? '') ?? '')));
  const least = format.minimum !== undefined && typeof value === 'number' ? ` of at least ${format.minimum}` : '';
  return listChoices(names) + least;
}

function describe(value: Json): string {
  if (value === null) return 'nothing';
  if (Array.isArray(value)) return value.length === 0 ? 'an empty list' : 'a list';
  return isObject(value) ? 'a mapping' : quoteJson(value);
}

function suggestFix(format: Format, value: Json): Suggestion {
  const types = [format.type].flat();
  if (typeof value === 'string') {
    if (value.includes('${{')) return { hint: 'This key takes no expression.' };
    const [, amount, unit] = (format['x-expected']?.startsWith('a duration') && SPELT_DURATION.exec(value)) || [];
    if (unit) return suggestReplacement(amount + (/^m(s|illi)/i.test(unit) ? 'ms' : unit.charAt(0).toLowerCase()));
    if (format.enum)
      return suggestReplacement(suggest(value, format.enum) ?? format.enum.find((one) => one.startsWith(`${value}-`)));
    if (types.includes('boolean') && Object.hasOwn(BOOLEAN_WORDS, value.toLowerCase()))
      return suggestReplacement(BOOLEAN_WORDS[value.toLowerCase()]);
    if (format['x-expected']?.startsWith('an identifier') && /^\p{L}[\p{L}\p{Nd}_ .-]*$/u.test(value))
      return suggestReplacement(value.replace(/[ .-]/g, '_'));
    if (types.includes('array') && !format['x-expected']) return { hint: 'Put it in brackets to make a list of one.' };
  }
  if (typeof value === 'number' && format['x-expected']?.startsWith('a duration')) {
    return { hint: `A bare number could be any unit. Write ${value}s or ${value}ms.` };
  }
  if (isObject(value) && types.includes('array')) return { hint: 'Start each item of a list with `- `.' };
  const isBareScalar = typeof value === 'number' || typeof value === 'boolean';
  return isBareScalar && format.type === 'string' && !format['x-expected'] ? { hint: 'Put it in quotes.' } : {};
}
