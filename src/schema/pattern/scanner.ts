// Runs a pattern's automaton over a text, within a limit on the work that one validation may do.
import { ACCEPT, AT_END, AT_START, AT_WORD_EDGE, type Automaton, type AutomatonState } from './automaton.ts';

/** Thrown when a value cannot be validated within the limit. Its message becomes the validation error. */
export class PatternLimitError extends Error {}

const WORK_LIMIT = 2_000_000;

/**
 * The matching work that the current validation may still do. Work is counted and not timed, so that a value gets the
 * same result on a busy machine and when a run is replayed.
 */
export const patternBudget = {
  /** The serial number of the current validation. */
  validation: 0,
  left: WORK_LIMIT,
  renew(): void {
    this.validation++;
    this.left = WORK_LIMIT;
  },
};

/**
 * A set of NFA states that are active at once, which is a state of the deterministic automaton. It is built on first
 * use.
 */
interface DfaState {
  states: number[];
  transitions: Map<number, Transition>;
}

interface Transition {
  accepts: boolean;
  to: DfaState;
  cost: number;
  /**
   * The last validation that was charged for this transition. Each validation is charged once, whether or not the
   * transition was cached, so the cache never changes a result.
   */
  chargedIn: number;
}

/** The characters that belong to exactly the same character sets, and so share their transitions. */
interface CharacterGroup {
  id: number;
  sets: boolean[];
}

const NO_CHARACTER: CharacterGroup = { id: 0, sets: [] };
const CACHE_LIMIT = 200_000;
const TRANSITION_COST = 20;
const WORD = /\w/;

/** Runs an automaton over a text in one pass, trying every start position at once, with no backtracking. */
export class Scanner {
  readonly #automaton: Automaton;
  readonly #source: string;
  readonly #unicode: boolean;
  readonly #sets: RegExp[];
  readonly #lookarounds: { flag: number; scanner: Scanner }[];
  readonly #flagCount: number;
  readonly #groups = new Map<string, CharacterGroup>();
  readonly #groupByCode: CharacterGroup[] = [];
  readonly #dfaStates = new Map<string, DfaState>();
  #initial: DfaState = { states: [], transitions: new Map() };
  #cached = 0;
  #validation = -1;

  constructor(automaton: Automaton, source: string, unicode: boolean) {
    this.#automaton = automaton;
    this.#source = source;
    this.#unicode = unicode;
    this.#sets = automaton.sets.map((set) => new RegExp(set, unicode ? 'u' : ''));
    this.#lookarounds = automaton.lookarounds.map(({ flag, automaton }) => ({
      flag,
      scanner: new Scanner(automaton, source, unicode),
    }));
    this.#flagCount = 8 << automaton.lookarounds.length;
  }

  /** Whether the pattern matches anywhere. Given `found`, it instead sets `bit` at each position where a match ends. */
  scan(text: string, found?: Int32Array, bit = 0): boolean {
    if (this.#validation !== patternBudget.validation) this.#beginValidation();
    const { isBackward, isAnchored, usesWordBoundary } = this.#automaton;
    const lookaroundFlags = this.#lookarounds.length > 0 ? this.#lookaroundFlags(text) : undefined;
    const last = isBackward ? 0 : text.length;
    let current = this.#initial;
    for (let at = text.length - last; ; ) {
      let flags = (at === 0 ? AT_START : 0) | (at === text.length ? AT_END : 0) | (lookaroundFlags?.[at] ?? 0);
      if (usesWordBoundary && WORD.test(text.charAt(at - 1)) !== WORD.test(text.charAt(at))) flags |= AT_WORD_EDGE;
      const code = at === last ? -1 : this.#codeAt(text, at);
      const group = code < 0 ? NO_CHARACTER : (this.#groupByCode[code] ?? this.#groupOf(code));
      const key = group.id * this.#flagCount + flags;
      const transition = current.transitions.get(key) ?? this.#addTransition(current, key, group, flags);
      if (transition.chargedIn !== this.#validation) this.#charge(transition);
      if (transition.accepts) {
        if (!found) return true;
        found[at] = (found[at] as number) | bit;
      }
      current = transition.to;
      if (code < 0 || (isAnchored && current.states.length === 0)) return false;
      at += (isBackward ? -1 : 1) * (code > 0xffff ? 2 : 1);
    }
  }

  #beginValidation(): void {
    this.#validation = patternBudget.validation;
    if (this.#cached < CACHE_LIMIT) return;
    this.#cached = 0;
    this.#dfaStates.clear();
    this.#groupByCode.length = 0;
    this.#initial = { states: [], transitions: new Map() };
  }

  #lookaroundFlags(text: string): Int32Array {
    const found = new Int32Array(text.length + 1);
    for (const { flag, scanner } of this.#lookarounds) scanner.scan(text, found, flag);
    return found;
  }

  #codeAt(text: string, at: number): number {
    if (!this.#automaton.isBackward) return this.#unicode ? (text.codePointAt(at) as number) : text.charCodeAt(at);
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

  #addTransition(current: DfaState, key: number, group: CharacterGroup, flags: number): Transition {
    const reached = new Set([this.#automaton.start, ...current.states]);
    const taken = new Set<number>();
    for (const index of reached) {
      const { next, set, flag, holds } = this.#automaton.states[index] as AutomatonState;
      if (set !== undefined) {
        if (group.sets[set]) taken.add(next[0] as number);
      } else if (flag === undefined || ((flags & flag) !== 0) === holds) {
        for (const state of next) reached.add(state);
      }
    }
    const states = [...taken].sort((a, b) => a - b);
    const name = states.join();
    const to = this.#dfaStates.get(name) ?? { states, transitions: new Map() };
    this.#dfaStates.set(name, to);
    const transition = { accepts: reached.has(ACCEPT), to, cost: reached.size + TRANSITION_COST, chargedIn: -1 };
    current.transitions.set(key, transition);
    this.#cached += transition.cost;
    return transition;
  }

  #charge(transition: Transition): void {
    transition.chargedIn = this.#validation;
    patternBudget.left -= transition.cost;
    if (patternBudget.left < 0)
      throw new PatternLimitError(`a string takes too much work to match against ${this.#source}`);
  }
}
