import { ACCEPT, AT_END, AT_START, AT_WORD_EDGE, type Automaton, type AutomatonState } from './automaton.ts';

/** Thrown when a value cannot be checked within the limits. The message is the problem. */
export class PatternLimitError extends Error {}

const WORK_LIMIT = 2_000_000;

/**
 * The work left to the check in progress. It is counted and not timed, so that a value gets the same verdict on a
 * busy machine and when a run is replayed.
 */
export const patternBudget = {
  /** Tells one check from the next. */
  check: 0,
  left: WORK_LIMIT,
  renew(): void {
    this.check++;
    this.left = WORK_LIMIT;
  },
};

/** The states that the automaton is in at once: a state of the deterministic automaton, built as it is reached. */
interface DfaState {
  states: number[];
  moves: Map<number, Transition>;
}

interface Transition {
  accepts: boolean;
  to: DfaState;
  cost: number;
  /** The last check that paid for it. Each pays once, so that what is cached never changes a verdict. */
  paidBy: number;
}

/** The characters that are in the same sets. */
interface CharacterGroup {
  id: number;
  sets: boolean[];
}

const NO_CHARACTER: CharacterGroup = { id: 0, sets: [] };
const CACHE_LIMIT = 200_000;
const TRANSITION_COST = 20;
const WORD = /\w/;

/** Runs an automaton over a text in one pass, starting at every position, with no backtracking. */
export class Scanner {
  readonly #automaton: Automaton;
  readonly #source: string;
  readonly #unicode: boolean;
  readonly #sets: RegExp[];
  readonly #lookarounds: { fact: number; scanner: Scanner }[];
  readonly #factCount: number;
  readonly #groups = new Map<string, CharacterGroup>();
  readonly #groupByCode: CharacterGroup[] = [];
  readonly #fronts = new Map<string, DfaState>();
  #first: DfaState = { states: [], moves: new Map() };
  #cached = 0;
  #check = -1;

  constructor(automaton: Automaton, source: string, unicode: boolean) {
    this.#automaton = automaton;
    this.#source = source;
    this.#unicode = unicode;
    this.#sets = automaton.sets.map((set) => new RegExp(set, unicode ? 'u' : ''));
    this.#lookarounds = automaton.lookarounds.map(({ fact, automaton }) => ({
      fact,
      scanner: new Scanner(automaton, source, unicode),
    }));
    this.#factCount = 8 << automaton.lookarounds.length;
  }

  /** Whether it matches anywhere. With `found`, it sets `bit` there at each position where a match ends. */
  scan(text: string, found?: Int32Array, bit = 0): boolean {
    if (this.#check !== patternBudget.check) this.#beginCheck();
    const { backward, anchored, watchesWords } = this.#automaton;
    const around = this.#lookarounds.length > 0 ? this.#lookAround(text) : undefined;
    const last = backward ? 0 : text.length;
    let front = this.#first;
    for (let at = text.length - last; ; ) {
      let facts = (at === 0 ? AT_START : 0) | (at === text.length ? AT_END : 0) | (around?.[at] ?? 0);
      if (watchesWords && WORD.test(text.charAt(at - 1)) !== WORD.test(text.charAt(at))) facts |= AT_WORD_EDGE;
      const code = at === last ? -1 : this.#codeAt(text, at);
      const group = code < 0 ? NO_CHARACTER : (this.#groupByCode[code] ?? this.#groupOf(code));
      const key = group.id * this.#factCount + facts;
      const move = front.moves.get(key) ?? this.#addMove(front, key, group, facts);
      if (move.paidBy !== this.#check) this.#pay(move);
      if (move.accepts) {
        if (!found) return true;
        found[at] = (found[at] as number) | bit;
      }
      front = move.to;
      if (code < 0 || (anchored && front.states.length === 0)) return false;
      at += (backward ? -1 : 1) * (code > 0xffff ? 2 : 1);
    }
  }

  #beginCheck(): void {
    this.#check = patternBudget.check;
    if (this.#cached < CACHE_LIMIT) return;
    this.#cached = 0;
    this.#fronts.clear();
    this.#groupByCode.length = 0;
    this.#first = { states: [], moves: new Map() };
  }

  #lookAround(text: string): Int32Array {
    const found = new Int32Array(text.length + 1);
    for (const { fact, scanner } of this.#lookarounds) scanner.scan(text, found, fact);
    return found;
  }

  #codeAt(text: string, at: number): number {
    if (!this.#automaton.backward) return this.#unicode ? (text.codePointAt(at) as number) : text.charCodeAt(at);
    const pair = this.#unicode ? (text.codePointAt(at - 2) ?? 0) : 0;
    return pair > 0xffff ? pair : text.charCodeAt(at - 1);
  }

  #groupOf(code: number): CharacterGroup {
    const character = String.fromCodePoint(code);
    const sets = this.#sets.map((set) => set.test(character));
    const key = sets.map(Number).join('');
    const group = this.#groups.get(key) ?? { id: this.#groups.size + 1, sets };
    this.#groups.set(key, group);
    this.#groupByCode[code] = group;
    this.#cached++;
    return group;
  }

  #addMove(front: DfaState, key: number, group: CharacterGroup, facts: number): Transition {
    const reached = new Set([this.#automaton.start, ...front.states]);
    const taken = new Set<number>();
    for (const index of reached) {
      const { next, set, fact, holds } = this.#automaton.states[index] as AutomatonState;
      if (set !== undefined) {
        if (group.sets[set]) taken.add(next[0] as number);
      } else if (fact === undefined || ((facts & fact) !== 0) === holds) {
        for (const state of next) reached.add(state);
      }
    }
    const states = [...taken].sort((a, b) => a - b);
    const name = states.join();
    const to = this.#fronts.get(name) ?? { states, moves: new Map() };
    this.#fronts.set(name, to);
    const move = { accepts: reached.has(ACCEPT), to, cost: reached.size + TRANSITION_COST, paidBy: -1 };
    front.moves.set(key, move);
    this.#cached += move.cost;
    return move;
  }

  #pay(move: Transition): void {
    move.paidBy = this.#check;
    patternBudget.left -= move.cost;
    if (patternBudget.left < 0)
      throw new PatternLimitError(`a string takes too much work to match against ${this.#source}`);
  }
}
