import type { AST } from '@eslint-community/regexpp';

/** A nondeterministic automaton's state. With neither `set` nor `fact` it passes on to `next` freely. */
export interface AutomatonState {
  next: number[];
  /** Takes one character of this set. */
  set?: number;
  /** Passes only where this bit of a position's facts equals `holds`. */
  fact?: number;
  holds?: boolean;
}

export const AT_START = 1;
export const AT_END = 2;
export const AT_WORD_EDGE = 4;
const FIRST_LOOKAROUND = 8;
export const ACCEPT = 0;

export interface Automaton {
  states: AutomatonState[];
  start: number;
  /** Whether it reads the text from its end. */
  backward: boolean;
  /** Whether a match can begin only where reading does. */
  anchored: boolean;
  /** The source of each character set. */
  sets: string[];
  watchesWords: boolean;
  /** Each is run over the whole text first, to find the positions at which its fact holds. */
  lookarounds: { fact: number; automaton: Automaton }[];
}

/** Thompson's construction, from the accepting state back to the start. */
export function automatonOf(root: AST.Pattern | AST.LookaroundAssertion): Automaton {
  const backward = root.type === 'Assertion' && root.kind === 'lookahead';
  const states: AutomatonState[] = [{ next: [] }];
  const sets = new Map<string, number>();
  const lookarounds = new Map<AST.Node, Automaton['lookarounds'][number]>();
  let watchesWords = false;
  const add = (state: AutomatonState): number => states.push(state) - 1;

  function choice(alternatives: AST.Alternative[], next: number): number {
    const entries = alternatives.map(({ elements }) =>
      (backward ? elements : elements.toReversed()).reduce((after, node) => element(node, after), next),
    );
    return add({ next: entries });
  }

  function element(node: AST.Element, next: number): number {
    if (node.type === 'Quantifier') return repeat(node, next);
    if (node.type === 'Assertion')
      return add({ next: [next], fact: factOf(node), holds: !('negate' in node && node.negate) });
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

  function factOf(node: AST.Assertion): number {
    if (node.kind === 'word') watchesWords = true;
    if (!('alternatives' in node)) return { start: AT_START, end: AT_END, word: AT_WORD_EDGE }[node.kind];
    const known = lookarounds.get(node) ?? { fact: FIRST_LOOKAROUND << lookarounds.size, automaton: automatonOf(node) };
    lookarounds.set(node, known);
    return known.fact;
  }

  const start = choice(root.alternatives, ACCEPT);
  const anchored = root.alternatives.every(
    ({ elements }) => elements.at(backward ? -1 : 0)?.raw === (backward ? '$' : '^'),
  );
  return {
    states,
    start,
    backward,
    anchored,
    sets: [...sets.keys()],
    watchesWords,
    lookarounds: [...lookarounds.values()],
  };
}

function literal(code: number): string {
  return code > 0xffff ? String.fromCodePoint(code) : `\\u${code.toString(16).padStart(4, '0')}`;
}
