// Detects well-formed YAML that does not mean what its author thinks, such as `007`, or a `#` that cuts an expression
// short.
import type { ParsedNode, Scalar } from 'yaml';
import { roundingOf } from '../../expr/number.ts';
import { QUOTE_COLON, restOfLine, startOfLine, type YamlProblem } from './syntax-errors.ts';

const QUOTE_NUMBER = 'If it is text, such as an id or a hash, put it in quotes.';

export function tagProblem(node: ParsedNode, text: string): YamlProblem {
  const [start] = node.range;
  const written = /!\S*(?=\s*(&\S*\s*)*$)/.exec(text.slice(Math.max(0, start - 200), start));
  const from = written ? Math.max(0, start - 200) + written.index : start;
  return {
    code: 'ambiguous-yaml',
    range: [from, from + (written?.[0].length ?? 1)],
    message: `YAML reads \`${written?.[0] ?? '!'}\` at the start of a value as a tag, and drops it. Tags are not supported.`,
    hint: 'For a negation, put the whole value in quotes, as in "!input.ok", or write ${{ !input.ok }}.',
  };
}

/** Returns the problem with a value that is written without quotes, if it has one. */
export function plainScalarProblem(node: Scalar.Parsed, text: string): YamlProblem | undefined {
  const message = numberProblem(node);
  if (message) return { code: 'ambiguous-yaml', range: [node.range[0], node.range[1]], message, hint: QUOTE_NUMBER };
  return commentProblem(node, text);
}

function numberProblem({ value, source }: Scalar.Parsed): string | undefined {
  if (typeof value !== 'number' && typeof value !== 'bigint') return undefined;
  const shown = source.length > 40 ? `${source.slice(0, 40)}…` : source;
  const number = Number(value);
  if (/^[-+]?\d+(\.0*)?$|^0[xo]/.test(source) && !Number.isSafeInteger(number)) {
    return `The integer ${shown} is too large to hold exactly. The limit is ${Number.MAX_SAFE_INTEGER}.`;
  }
  if (!Number.isFinite(number)) return `YAML reads ${shown} as the number ${number}, which JSON cannot hold.`;
  if (number === 0 && /^[^eE]*[1-9]/.test(source))
    return `The number ${shown} is too small to hold, and would become 0.`;
  const rounding = /^0[xo]/.test(source) ? undefined : roundingOf(source);
  if (rounding) return `The number ${shown} is ${rounding} to hold exactly, and would become ${number}.`;
  if (/^[-+]?0\d/.test(source)) return `YAML reads ${shown} as the number ${number}, without its leading zero.`;
  return undefined;
}

function commentProblem({ value, source, range: [, end] }: Scalar.Parsed, text: string): YamlProblem | undefined {
  let hash = end;
  while (text[hash] === ' ' || text[hash] === '\t') hash++;
  if (text[hash] !== '#' || text.slice(startOfLine(text, hash), hash).trim() === '') return undefined;
  const comment = restOfLine(text, hash);
  const cutsText = comment.includes('${{') && (typeof value === 'string' || !/^#\s/.test(comment));
  if (!cutsText && !(hasOpenExpression(source) && comment.includes('}}'))) return undefined;
  return {
    code: 'ambiguous-yaml',
    range: [hash, hash + comment.length],
    message: 'A `#` after a space starts a comment, so the value ends before it.',
    hint: 'Put the whole value in quotes. If this is a comment, move it to a line of its own.',
  };
}

/**
 * Returns the problem with a key, if it has one. For example, YAML reads `- ${{ ok ? 1 : 2 }}` as a mapping with the
 * key `${{ ok ? 1`.
 */
export function keyProblem({ type, source, range }: Scalar.Parsed): YamlProblem | undefined {
  if (type !== 'PLAIN') return undefined;
  if (/^\s/.test(source)) {
    const message = 'The line is indented with a no-break or wide space, which YAML takes for part of the key.';
    return { code: 'ambiguous-yaml', range: [range[0], range[1]], message, hint: 'Indent with plain spaces.' };
  }
  if (!hasOpenExpression(source)) return undefined;
  const message = 'The colon inside this expression makes YAML read it as a key and a value.';
  return { code: 'ambiguous-yaml', range: [range[0], range[1]], message, hint: QUOTE_COLON };
}

function hasOpenExpression(source: string): boolean {
  return source.lastIndexOf('${{') > source.lastIndexOf('}}');
}
