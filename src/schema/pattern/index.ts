import { automatonOf } from './automaton.ts';
import { Scanner } from './scanner.ts';
import { parsePattern } from './syntax.ts';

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
