// Compiles a parsed regular expression to a nondeterministic finite automaton (NFA), which `scanner.ts` runs.
import type { AST } from '@eslint-community/regexpp';

/** A state of the NFA. If it has neither `set` nor `flag`, it moves on to `next` without reading a character. */
export interface AutomatonState {
  next: number[];
  /** The state reads one character of the set with this index. */
  set?: number;
  /** The state moves on only if this bit of the current position's flags equals `holds`. */
  flag?: number;
  holds?: boolean;
}

/** The flags of a position in the text. Each lookaround gets a further bit, from `FIRST_LOOKAROUND` up. */
export const AT_START = 1;
export const AT_END = 2;
export const AT_WORD_EDGE = 4;
const FIRST_LOOKAROUND = 8;
export const ACCEPT = 0;

export interface Automaton {
  states: AutomatonState[];
  start: number;
  /** Whether the automaton reads the text from the end to the start. */
  isBackward: boolean;
  /** Whether a match can begin only at the position where reading begins. */
  isAnchored: boolean;
  /** The source text of each character set, such as `[a-z]`. */
  sets: string[];
  usesWordBoundary: boolean;
  /** Each lookaround is first run over the whole text, to find the positions where its flag is set. */
  lookarounds: { flag: number; automaton: Automaton }[];
}

/** Builds the NFA by Thompson's construction, working from the accepting state back to the start. */
export function automatonOf(root: AST.Pattern | AST.LookaroundAssertion): Automaton {
  const isBackward = root.type === 'Assertion' && root.kind === 'lookahead';
  const states: AutomatonState[] = [{ next: [] }];
  const sets = new Map<string, number>();
  const lookarounds = new Map<AST.Node, Automaton['lookarounds'][number]>();
  let usesWordBoundary = false;
  const add = (state: AutomatonState): number => states.push(state) - 1;

  function choice(alternatives: AST.Alternative[], next: number): number {
    const entries = alternatives.map(({ elements }) =>
      (isBackward ? elements : elements.toReversed()).reduce((after, node) => element(node, after), next),
    );
    return add({ next: entries });
  }

  function element(node: AST.Element, next: number): number {
    if (node.type === 'Quantifier') return repeat(node, next);
    if (node.type === 'Assertion')
      return add({ next: [next], flag: flagOf(node), holds: !('negate' in node && node.negate) });
    if ('alternatives' in node) return choice(node.alternatives, next);
    const source = node.type === 'Character' ? literal(node.value) : node.raw;
    if (!sets.has(source)) sets.set(source, sets.size);
    return add({ next: [next], set: sets.get(source) });
  }

  function repeat(node: AST.Quantifier, next: number): number {
    let entry = next;
    if (node.max === Infinity) {
      const loop: AutomatonState = { next: [next] };
      entry = add(loop);
      loop.next.push(element(node.element, entry));
    } else {
      for (let n = node.min; n < node.max; n++) entry = add({ next: [next, element(node.element, entry)] });
    }
    for (let n = 0; n < node.min; n++) entry = element(node.element, entry);
    return entry;
  }

  function flagOf(node: AST.Assertion): number {
    if (node.kind === 'word') usesWordBoundary = true;
    if (!('alternatives' in node)) return { start: AT_START, end: AT_END, word: AT_WORD_EDGE }[node.kind];
    const lookaround = lookarounds.get(node) ?? {
      flag: FIRST_LOOKAROUND << lookarounds.size,
      automaton: automatonOf(node),
    };
    lookarounds.set(node, lookaround);
    return lookaround.flag;
  }

  const start = choice(root.alternatives, ACCEPT);
  const isAnchored = root.alternatives.every(
    ({ elements }) => elements.at(isBackward ? -1 : 0)?.raw === (isBackward ? '$' : '^'),
  );
  return {
    states,
    start,
    isBackward,
    isAnchored,
    sets: [...sets.keys()],
    usesWordBoundary,
    lookarounds: [...lookarounds.values()],
  };
}

function literal(code: number): string {
  return code > 0xffff ? String.fromCodePoint(code) : `\\u${code.toString(16).padStart(4, '0')}`;
}
