// Guesses which keyword, format, type or field a misspelt word in a JSON Schema was meant to be.
import { suggest } from '../../plan/suggest.ts';
import { FORMATS } from '../../schema/formats.ts';
import { ANNOTATIONS, ASSERTIONS } from '../../schema/keywords.ts';

const KEYWORDS = [...ASSERTIONS.keys(), ...ANNOTATIONS.keys(), 'dependencies', 'additionalItems'];
/** Other tools use these keywords. They are a letter or two away from standard ones, but are not typos. */
const FOREIGN_KEYWORDS = new Set(['example', 'id', 'note', 'comment', 'cost', 'when', 'schema', 'x-insensitive']);
const FOREIGN_FORMATS =
  /^(iri(-reference)?|idn-(email|hostname)|ur[ln]-\w+|urn|u?int\d*|[sf]int\d+|float\d+|uuid-?v?\d|[a-z]?uid|ulid|mime|bytes|ip)$/;

/** This is stricter than the suggestions for Tenon's own keys, because an unknown word in a schema may be intended. */
function nearMiss(word: string, candidates: string[]): string | undefined {
  return suggest(
    word,
    candidates.filter((candidate) => Math.abs(candidate.length - word.length) <= 2),
  );
}

export function suggestKeyword(unknown: string): string | undefined {
  if (FOREIGN_KEYWORDS.has(unknown)) return undefined;
  return nearMiss(unknown, /^x[-_]/i.test(unknown) ? ['x-sensitive'] : KEYWORDS);
}

/** Tells whether a key is none of these: a keyword, a typo for one, another tool's keyword, or an `x-` extension. */
export function isUnrecognizedKey(key: string): boolean {
  return !KEYWORDS.includes(key) && !FOREIGN_KEYWORDS.has(key) && !key.startsWith('x-') && !suggestKeyword(key);
}

export function suggestFormat(format: string): string | undefined {
  if (Object.hasOwn(FORMATS, format) || FOREIGN_FORMATS.test(format)) return undefined;
  return nearMiss(format, Object.keys(FORMATS));
}

const OTHER_TYPE_NAMES = new Map(
  Object.entries({
    string: 'str text',
    integer: 'int long',
    number: 'float double decimal num',
    boolean: 'bool',
    array: 'list tuple',
    object: 'dict map record',
    null: 'none nil',
  }).flatMap(([type, names]) => names.split(' ').map((name) => [name, type])),
);

export function suggestType(unknown: string): string | undefined {
  return OTHER_TYPE_NAMES.get(unknown.toLowerCase()) ?? suggest(unknown, new Set(OTHER_TYPE_NAMES.values()));
}

export function suggestField(name: string, fields: string[]): string | undefined {
  const unnumbered = (word: string): string => word.replace(/\d+$/, '');
  const letters = (word: string): string => [...word.toLowerCase()].sort().join('');
  // `line2` is not a typo for `line1`, and in a very short word one different letter makes a different word.
  const plausible = (field: string): boolean =>
    unnumbered(field) !== unnumbered(name) && (name.length > 3 || letters(field) === letters(name));
  return nearMiss(name, fields.filter(plausible));
}
