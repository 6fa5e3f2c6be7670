// Regular expressions for the `pattern` keyword that match in linear time, so that no input can stall a run.
import { type AST, RegExpParser, visitRegExpAST } from '@eslint-community/regexpp';
import { automatonOf } from './automaton.ts';
import { Scanner } from './scanner.ts';

export interface LinearPattern {
  test(text: string): boolean;
  /** Returns the source. Ajv uses it as the key when it caches patterns. */
  toString(): string;
}

const patterns = new Map<string, LinearPattern>();

/**
 * Returns a cached matcher for a regular expression. Node's own matcher can take hours on forty characters, and RE2
 * rejects the lookaheads that real tools use in their patterns.
 */
export function patternOf(source: string): LinearPattern {
  let pattern = patterns.get(source);
  if (!pattern) {
    let scanner: Scanner | undefined;
    const test = (text: string): boolean => {
      scanner ??= scannerOf(source);
      return scanner.scan(text);
    };
    pattern = { test, toString: () => source };
    patterns.set(source, pattern);
  }
  return pattern;
}

function scannerOf(source: string): Scanner {
  const { tree, unicode } = parsePattern(source);
  return new Scanner(automatonOf(tree), source, unicode);
}

export interface ParsedPattern {
  tree: AST.Pattern;
  unicode: boolean;
}

const STATE_LIMIT = 50_000;
const LOOKAROUND_LIMIT = 16;
const NESTING_LIMIT = 100;

/** Parses a pattern. Throws a `SyntaxError` if it is malformed or cannot be matched in linear time. */
export function parsePattern(source: string): ParsedPattern {
  const syntax = parseEitherMode(source);
  let lookarounds = 0;
  visitRegExpAST(syntax.tree, {
    onBackreferenceEnter() {
      throw new SyntaxError('a backreference is not supported, since it can take exponential time');
    },
    onAssertionEnter(node) {
      if ('alternatives' in node && ++lookarounds > LOOKAROUND_LIMIT)
        throw new SyntaxError(`more than ${LOOKAROUND_LIMIT} lookaheads and lookbehinds are not supported`);
    },
  });
  if (sizeOf(syntax.tree, 0) > STATE_LIMIT)
    throw new SyntaxError(`its repeats come to more than ${STATE_LIMIT} parts; use minLength and maxLength instead`);
  return syntax;
}

/**
 * Parses in Unicode mode, or else in the older mode. Real patterns often escape punctuation (`\-`, `\_`), which only
 * the older mode allows.
 */
function parseEitherMode(source: string): ParsedPattern {
  const parser = new RegExpParser({ ecmaVersion: 2024 });
  const parse = (unicode: boolean): ParsedPattern => ({
    tree: parser.parsePattern(source, 0, source.length, { unicode }),
    unicode,
  });
  try {
    return parse(true);
  } catch (error) {
    // The older mode would read another dialect's `\A`, `\p{Alpha}`, `[[:alpha:]]` or `{,3}` as plain characters.
    const foreign = /\\(?![bBdDfnrsStvwW]|x[\da-fA-F]{2}|u[\da-fA-F]{4})[a-zA-Z1-9]|\[:\w+:\]|\{,\d+\}/;
    try {
      if (!foreign.test(source.replaceAll('\\\\', ''))) return parse(false);
    } catch {
      // The error from Unicode mode is the one to report.
    }
    if (error instanceof RangeError) throw new SyntaxError(TOO_DEEP);
    throw new SyntaxError((error as Error).message.replace(/^.*: /s, '').toLowerCase());
  }
}

const TOO_DEEP = `groups nested more than ${NESTING_LIMIT} deep are not supported`;

/** Estimates how many states the automaton for a node needs, once its repeats are unrolled. */
function sizeOf(node: AST.Pattern | AST.Element, depth: number): number {
  if (depth > NESTING_LIMIT) throw new SyntaxError(TOO_DEEP);
  if (node.type === 'Quantifier')
    return (node.max === Infinity ? node.min + 1 : Math.max(node.max, 1)) * sizeOf(node.element, depth);
  if (!('alternatives' in node)) return 1;
  const elements = node.alternatives.flatMap((alternative) => alternative.elements);
  return elements.reduce((sum, element) => sum + sizeOf(element, depth + 1), node.alternatives.length);
}
