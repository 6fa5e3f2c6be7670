// A term is a value with no names in it: variables, `value` steps and defaults are replaced by what they stand for.
import { isObject, type Json, type Value } from '../../../expr/value.ts';
import { groupBy } from '../../../plan/collections.ts';
import type { FlowNode, FlowSource } from './node.ts';

export interface Term {
  op: string;
  args: Term[];
  /** Equal terms have equal hashes. The reverse does not hold, so a hash only suggests what to compare. */
  hash: number;
  /** Of a literal. */
  value?: Value;
  /** The fields that are known, by name. */
  fields?: Map<string, Term>;
  /** Of a `ref`: the node whose outcome it stands for. */
  node?: FlowNode;
  /** Of a `via`, which means the same as its argument and says where that was written. */
  source?: FlowSource;
}

/** Two terms that differ, and what each came through, from the inside out. */
export interface TermMismatch {
  terms: [Term, Term];
  through?: SourceChain;
}

export interface SourceChain {
  source: FlowSource;
  outer?: SourceChain;
}

/** Limits on simplifying. Beyond them two equal values may look different, but never the reverse. */
const [DEEPEST_FIELD, MOST_CONJUNCTS] = [100, 256];

export function hashText(text: string, ...more: number[]): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return more.reduce((mixed, next) => Math.imul(mixed ^ (mixed >>> 15) ^ next, 0x01000193), hash);
}

export function term(op: string, args: Term[] = []): Term {
  return { op, args, hash: args.reduce((hash, arg) => hashText('', hash, arg.hash), hashText(op)) };
}

export function literal(value: Value): Term {
  if (Array.isArray(value)) return term('list', value.map(literal));
  if (isObject(value)) return objectTerm(Object.entries(value).map(([key, inner]) => [key, literal(inner as Json)]));
  return { ...term(`=${JSON.stringify(value)}`), value };
}

export const ABSENT = literal(undefined);

export function objectTerm(entries: [string, Term][]): Term {
  const fields = new Map(entries);
  const keys = [...fields.keys()].sort();
  const args = keys.map((key) => fields.get(key) as Term);
  return { ...term(`object ${JSON.stringify(keys)}`, args), fields };
}

export function refTo(node: FlowNode): Term {
  return { op: 'ref', args: [], hash: hashText(node.kind + node.key), node };
}

export function withSource(source: FlowSource, inner: Term): Term {
  return { op: 'via', args: [inner], hash: inner.hash, source };
}

/** The value if the conditions hold, and otherwise absent. */
export function presentIf(conditions: Term[], value: Term): Term {
  return conditions.length === 0 ? value : term('when', [...conditions, value]);
}

export function stripSources(outer: Term): Term {
  let inner = outer;
  while (inner.source) inner = inner.args[0] as Term;
  return inner;
}

/** A term that was worked out from others, and so came through all that they did. */
export function inheritSources(result: Term, ...origins: Term[]): Term {
  const sources = new Set<FlowSource>();
  for (const origin of origins) for (let at = origin; at.source; at = at.args[0] as Term) sources.add(at.source);
  return [...sources].slice(-DEEPEST_FIELD).reduceRight((inner, source) => withSource(source, inner), result);
}

export function isLiteral(one: Term): boolean {
  return stripSources(one).op.startsWith('=');
}

export function withDefault(given: Term, fallback: Term): Term {
  const { op, args } = stripSources(given);
  if (op === ABSENT.op) return inheritSources(fallback, given);
  return isLiteral(given) || (op === 'default' && isSameTerm(args[1] as Term, fallback))
    ? given
    : term('default', [given, fallback]);
}

const projections = new WeakMap<Term, Map<string, Term>>();

/** One field of a value, which does not depend on the value's other fields. */
export function fieldTerm(whole: Term, name: string, depth = 0): Term {
  const known = projections.get(whole) ?? new Map<string, Term>();
  const field = known.get(name) ?? project(whole, name, depth);
  projections.set(whole, known.set(name, field));
  return field;
}

function project(whole: Term, name: string, depth: number): Term {
  const { op, args, source, fields } = whole;
  const inner = (arg: Term | undefined): Term => fieldTerm(arg as Term, name, depth + 1);
  if (depth > DEEPEST_FIELD) return term(`.${name}`, [whole]);
  if (source) return withSource(source, inner(args[0]));
  if (op.startsWith('object ') || op === ABSENT.op) return fields?.get(name) ?? ABSENT;
  if (op === 'when') return presentIf(args.slice(0, -1), inner(args.at(-1)));
  if (op === 'first' || op === 'by environment') return alternatives(op, args.map(inner));
  if (op !== 'defaults') return term(`.${name}`, [whole]);
  const fallback = inner(args[1]);
  return stripSources(fallback).op === ABSENT.op
    ? inheritSources(inner(args[0]), fallback)
    : withDefault(inner(args[0]), fallback);
}

/** A value that is one of several. Where they are all the same, the choice does not matter. */
export function alternatives(op: 'first' | 'by environment', options: Term[]): Term {
  const [one = ABSENT] = options;
  return options.every((other) => isSameTerm(one, other))
    ? inheritSources(one, ...options.slice(1))
    : term(op, options);
}

export function not(condition: Term): Term {
  const { op, args, value } = stripSources(condition);
  if (typeof value === 'boolean') return inheritSources(literal(!value), condition);
  return op === '!' ? inheritSources(args[0] as Term, condition) : term('!', [condition]);
}

/** The parts of a condition that must all hold. */
export function conjunctsOf(condition: Term): Term[] {
  const [found, rest]: [Term[], Term[]] = [[], [condition]];
  for (let next = rest.pop(); next; next = rest.pop()) {
    const [whole, { op, args, value }] = [next, stripSources(next)];
    if (op === '&&' && found.length + rest.length < MOST_CONJUNCTS) {
      rest.push(...args.map((arg) => inheritSources(arg, whole)).reverse());
    } else if (value !== true) found.push(whole);
  }
  return found;
}

/** For two terms of one version. */
export function isSameTerm(a: Term, b: Term): boolean {
  return a === b || (a.hash === b.hash && new TermComparer((one, other) => one === other).isEqual(a, b));
}

/** Compares terms, which share parts and may lead in a circle. */
export class TermComparer {
  readonly #equal = new Map<Term, Set<Term>>();

  constructor(private readonly isSameNode: (old: FlowNode, now: FlowNode) => boolean) {}

  isEqual(old: Term, now: Term): boolean {
    if (old.hash !== now.hash) return false;
    return this.#equal.get(stripSources(old))?.has(stripSources(now)) || this.mismatches(old, now).length === 0;
  }

  /** The innermost places where they differ. Without recursion, since a chain of `value` steps may be long. */
  mismatches(old: Term, now: Term): TermMismatch[] {
    const found: TermMismatch[] = [];
    const seen = new Map<Term, Set<Term>>();
    const pending: TermMismatch[] = [{ terms: [old, now] }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      let { through } = next;
      const [a, b] = next.terms.map((outer) => {
        let inner = outer;
        for (; inner.source; inner = inner.args[0] as Term) through = { source: inner.source, outer: through };
        return inner;
      }) as [Term, Term];
      if (this.#equal.get(a)?.has(b) || seen.get(a)?.has(b)) continue;
      seen.set(a, (seen.get(a) ?? new Set<Term>()).add(b));
      const isAlike = a.op === b.op && a.args.length === b.args.length;
      if (!isAlike || (a.node && !this.isSameNode(a.node, b.node as FlowNode))) found.push({ terms: [a, b], through });
      else for (const [at, arg] of a.args.entries()) pending.push({ terms: [arg, b.args[at] as Term], through });
    }
    if (found.length > 0) return found;
    for (const [a, partners] of seen) this.#equal.set(a, new Set([...(this.#equal.get(a) ?? []), ...partners]));
    return found;
  }

  /** Of two lists whose order means nothing, the terms that only one has. */
  unmatched(old: Term[], now: Term[]): [lost: Term[], gained: Term[]] {
    const candidates = groupBy(now, ({ hash }) => hash);
    const gained = new Set(now);
    const lost = old.filter((one) => {
      const equal = candidates.get(one.hash)?.filter((other) => this.isEqual(one, other)) ?? [];
      for (const other of equal) gained.delete(other);
      return equal.length === 0;
    });
    return [lost, [...gained]];
  }
}
