import { type AST, RegExpParser, visitRegExpAST } from '@eslint-community/regexpp';
import { automatonOf } from './automaton.ts';
import { Scanner } from './scanner.ts';

export interface LinearPattern {
  test(text: string): boolean;
  /** Ajv tells patterns apart by this. */
  toString(): string;
}

const patterns = new Map<string, LinearPattern>();

/**
 * A regular expression that matches in linear time. Node's own can take hours on forty characters, and RE2 refuses
 * the lookaheads that real tools' patterns carry.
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

/** Parses a pattern. Throws a SyntaxError that says why if it is malformed or cannot be matched in linear time. */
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

/** Patterns in the wild escape punctuation (`\-`, `\_`), which only the older, non-Unicode syntax allows. */
function parseEitherMode(source: string): ParsedPattern {
  const parser = new RegExpParser({ ecmaVersion: 2024 });
  const parse = (unicode: boolean): ParsedPattern => ({
    tree: parser.parsePattern(source, 0, source.length, { unicode }),
    unicode,
  });
  try {
    return parse(true);
  } catch (error) {
    // That syntax would read another dialect's `\A`, `\p{Alpha}`, `[[:alpha:]]` or `{,3}` as plain letters.
    const foreign = /\\(?![bBdDfnrsStvwW]|x[\da-fA-F]{2}|u[\da-fA-F]{4})[a-zA-Z1-9]|\[:\w+:\]|\{,\d+\}/;
    try {
      if (!foreign.test(source.replaceAll('\\\\', ''))) return parse(false);
    } catch {
      // The first error is the one to tell.
    }
    if (error instanceof RangeError) throw new SyntaxError(TOO_DEEP);
    throw new SyntaxError((error as Error).message.replace(/^.*: /s, '').toLowerCase());
  }
}

const TOO_DEEP = `groups nested more than ${NESTING_LIMIT} deep are not supported`;

function sizeOf(node: AST.Pattern | AST.Element, depth: number): number {
  if (depth > NESTING_LIMIT) throw new SyntaxError(TOO_DEEP);
  if (node.type === 'Quantifier')
    return (node.max === Infinity ? node.min + 1 : Math.max(node.max, 1)) * sizeOf(node.element, depth);
  if (!('alternatives' in node)) return 1;
  const elements = node.alternatives.flatMap((alternative) => alternative.elements);
  return elements.reduce((sum, element) => sum + sizeOf(element, depth + 1), node.alternatives.length);
}
