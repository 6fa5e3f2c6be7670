// Generates strings and numbers that are likely to satisfy a schema's formats, patterns and bounds. The caller
// validates them.
import type { AST } from '@eslint-community/regexpp';
import { parsePattern } from '../../schema/pattern/index.ts';
import { formatsOf, isWholeNumberType, keywordValues, rangeOf, sizeBoundsOf } from '../constraints.ts';
import type { Type } from '../type.ts';
import type { SeededRandom } from './seeded-random.ts';

/** The longest string or list that is generated. */
export const MAX_EXAMPLE_LENGTH = 100_000;

const date = (n: number): string => new Date(Date.UTC(2000, 0, 1 + n)).toISOString().slice(0, 10);
const time = (n: number): string => `${new Date(n * 1000).toISOString().slice(11, 19)}Z`;
const url = (n: number): string => `https://example.com/${n || ''}`;
const timestamp = (n: number): string => `${date(n)}T${time(0)}`;

/** Makes the nth example of each format. Hosts and addresses come from the ranges reserved for documentation. */
const FORMAT_GENERATORS: Record<string, (n: number) => string> = {
  date,
  time,
  'iso-time': time,
  'date-time': timestamp,
  'iso-date-time': timestamp,
  duration: (n) => `P${n + 1}D`,
  email: (n) => `user${n || ''}@example.com`,
  hostname: (n) => `host${n || ''}.example.com`,
  ipv4: (n) => `192.0.2.${(n + 1) % 256}`,
  ipv6: (n) => `2001:db8::${(n + 1).toString(16)}`,
  uri: url,
  url,
  'uri-reference': url,
  'uri-template': url,
  uuid: (n) => `00000000-0000-4000-8000-${String(n).padStart(12, '0')}`,
  byte: (n) => btoa(`text${n || ''}`),
  'json-pointer': (n) => `/${n}`,
  'json-pointer-uri-fragment': (n) => `#/${n}`,
  'relative-json-pointer': (n) => `${n}`,
};

/** Returns a string that is likely to fit the type. It has `length` characters if that is given. */
export function exampleString(type: Type, random: SeededRandom, length?: number): string {
  const { min, max } = sizeBoundsOf(type, 'Length');
  const wanted = Math.min(length ?? min, MAX_EXAMPLE_LENGTH);
  const serial = random.below(10_000);
  const [format = ''] = formatsOf(type, 'string');
  const patterns = keywordValues<string>(type, 'pattern');
  const formatted = FORMAT_GENERATORS[format]?.(serial);
  if (formatted !== undefined && (patterns.length === 0 || random.below(2) === 0)) {
    return formatted.replace(
      /^user|^host|\.com\//,
      (part) => part + 'x'.repeat(Math.max(0, wanted - formatted.length)),
    );
  }
  const pattern = random.pick(patterns);
  if (pattern !== undefined) return textMatching(pattern, Math.max(wanted, length ?? 1), random).padEnd(wanted, 'x');
  const text = `text${serial || ''}`.padEnd(wanted, 'x');
  return text.slice(Math.max(0, text.length - (length ?? max)));
}

/** Returns a number that is likely to fit the type. */
export function exampleNumber(type: Type, random: SeededRandom): number {
  const { low, high } = rangeOf(type);
  const multiple = random.pick(keywordValues<number>(type, 'multipleOf'));
  const width = high.at - low.at;
  const step =
    multiple ?? (isWholeNumberType(type) || width > 2 || width === 0 ? 1 : 10 ** Math.floor(Math.log10(width / 4)));
  const first = low.open ? Math.floor(low.at / step) + 1 : Math.ceil(low.at / step);
  const last = high.open ? Math.ceil(high.at / step) - 1 : Math.floor(high.at / step);
  if (!(first <= last)) return Number.isFinite(low.at) ? low.at : 0;
  const start = Math.min(Math.max(1, first), last);
  const offset = random.below(Math.min(last - first + 1, 1000));
  return roundFloatNoise((start + offset <= last ? start + offset : last - offset) * step);
}

/** Rounds away the error of binary arithmetic, so that 3 × 0.1 gives 0.3. */
export function roundFloatNoise(value: number): number {
  return (Number.isInteger(value) ? value : Number(value.toPrecision(15))) + 0;
}

const range = (from: string, count: number): string[] =>
  Array.from({ length: count }, (_, at) => String.fromCharCode(from.charCodeAt(0) + at));
const CHARACTERS = [...range('a', 26), ...range('A', 26), ...range('0', 10), ...'-_.@/:+ !#$%&*=?,;é中жα'];

/**
 * Returns text that is likely to match a pattern, with about `length` characters if the pattern's repeats allow.
 * Lookarounds are ignored, so the caller must check the result.
 */
export function textMatching(source: string, length: number, random: SeededRandom): string {
  const { tree, unicode } = parsePattern(source);
  const charactersByNode = new Map<AST.Node, string[]>();
  let missingLength = 0;

  function charactersOf(node: AST.Element): string[] {
    const test = new RegExp(`^${node.raw}$`, unicode ? 'u' : '');
    const listed = (node.type === 'CharacterClass' ? [...node.elements] : []).flatMap((element) => {
      if (element.type === 'CharacterClassRange') return [element.min.value, element.max.value];
      return element.type === 'Character' ? [element.value] : [];
    });
    return [...CHARACTERS, ...listed.map((code) => String.fromCodePoint(code))].filter((character) =>
      test.test(character),
    );
  }

  function write(node: AST.Pattern | AST.Element): string {
    if (node.type === 'Assertion') return '';
    if (node.type === 'Character') return String.fromCodePoint(node.value);
    if (node.type === 'Quantifier') {
      const count = Math.min(node.max, node.min + random.below(4));
      let text = '';
      for (let done = 0; done < count || (missingLength > 0 && done < node.max); done++) {
        const part = write(node.element);
        if (done >= count) missingLength -= part.length || 1;
        text += part;
      }
      return text;
    }
    if ('alternatives' in node) return random.pick(node.alternatives)?.elements.map(write).join('') ?? '';
    if (!charactersByNode.has(node)) charactersByNode.set(node, charactersOf(node));
    return random.pick(charactersByNode.get(node) ?? []) ?? '';
  }

  const shortest = write(tree);
  missingLength = length - shortest.length;
  return missingLength > 0 ? write(tree) : shortest;
}
