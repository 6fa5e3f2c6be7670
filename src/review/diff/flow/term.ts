// A term is a symbolic value: a tree that says how a value is computed. Variables, `value` steps and defaults are
// replaced by what they stand for, so two expressions that compute the same thing under different names have equal
// terms.
import { isObject, type Json, type Value } from '../../../expr/value.ts';
import { groupBy } from '../../../plan/collections.ts';
import type { FlowNode, FlowSource } from './node.ts';

export interface Term {
  /**
   * The operation: an operator such as `+`, a field read such as `.total`, a literal such as `=5`, a root name such as
   * `input`, or a word such as `first` or `ref` that the flow builder uses for control flow.
   */
  op: string;
  args: Term[];
  /** Equal terms have equal hashes. The reverse does not hold, so a hash only suggests what to compare. */
  hash: number;
  /** For a literal, its value. */
  value?: Value;
  /** The fields that are known, by name. */
  fields?: Map<string, Term>;
  /** If `op` is `ref`, the node whose outcome the term stands for. */
  node?: FlowNode;
  /**
   * If `op` is `via`, where its argument was written. Such a term has the same value as its argument, and only helps to
   * find the edit behind a difference.
   */
  source?: FlowSource;
}

/** Two terms that differ, and the places where they and the terms around them were written, innermost first. */
export interface TermMismatch {
  terms: [Term, Term];
  enclosingSources?: SourceChain;
}

export interface SourceChain {
  source: FlowSource;
  outer?: SourceChain;
}

/** Limits on simplification. Beyond them, equal values may look different, but different values never look equal. */
const [MAX_FIELD_DEPTH, MAX_CONJUNCTS] = [100, 256];

/** FNV-1a of a text, mixed with further hashes. */
export function hashText(text: string, ...more: number[]): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < text.length; index++) hash = Math.imul(hash ^ text.charCodeAt(index), 0x01000193);
  return more.reduce((mixed, next) => Math.imul(mixed ^ (mixed >>> 15) ^ next, 0x01000193), hash);
}

export function term(op: string, args: Term[] = []): Term {
  return { op, args, hash: args.reduce((hash, arg) => hashText('', hash, arg.hash), hashText(op)) };
}

/** Returns the term for a constant. A list or an object becomes a term with one argument for each member. */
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

/** Returns a term for the outcome of a node, such as the result of a call. */
export function refTo(node: FlowNode): Term {
  return { op: 'ref', args: [], hash: hashText(node.kind + node.key), node };
}

/** Records where a term was written, without changing its value. */
export function withSource(source: FlowSource, inner: Term): Term {
  return { op: 'via', args: [inner], hash: inner.hash, source };
}

/** Returns a term that is `value` if the conditions hold, and otherwise absent. */
export function presentIf(conditions: Term[], value: Term): Term {
  return conditions.length === 0 ? value : term('when', [...conditions, value]);
}

/** Returns the term inside any `via` wrappers. */
export function stripSources(outer: Term): Term {
  let inner = outer;
  while (inner.source) inner = inner.args[0] as Term;
  return inner;
}

/** Gives a computed term the sources of the terms that it was computed from. */
export function inheritSources(result: Term, ...origins: Term[]): Term {
  const sources = new Set<FlowSource>();
  for (const origin of origins)
    for (let ancestor = origin; ancestor.source; ancestor = ancestor.args[0] as Term) sources.add(ancestor.source);
  return [...sources].slice(-MAX_FIELD_DEPTH).reduceRight((inner, source) => withSource(source, inner), result);
}

export function isLiteral(candidate: Term): boolean {
  return stripSources(candidate).op.startsWith('=');
}

/** Returns a term that is `value`, or `defaultValue` where that is absent. */
export function withDefault(value: Term, defaultValue: Term): Term {
  const { op, args } = stripSources(value);
  if (op === ABSENT.op) return inheritSources(defaultValue, value);
  return isLiteral(value) || (op === 'default' && isSameTerm(args[1] as Term, defaultValue))
    ? value
    : term('default', [value, defaultValue]);
}

const fieldCache = new WeakMap<Term, Map<string, Term>>();

/** Returns the term for one field of a value. Where possible, it does not depend on the value's other fields. */
export function fieldTerm(whole: Term, name: string, depth = 0): Term {
  const cached = fieldCache.get(whole) ?? new Map<string, Term>();
  const field = cached.get(name) ?? computeField(whole, name, depth);
  fieldCache.set(whole, cached.set(name, field));
  return field;
}

function computeField(whole: Term, name: string, depth: number): Term {
  const { op, args, source, fields } = whole;
  const inner = (arg: Term | undefined): Term => fieldTerm(arg as Term, name, depth + 1);
  if (depth > MAX_FIELD_DEPTH) return term(`.${name}`, [whole]);
  if (source) return withSource(source, inner(args[0]));
  if (op.startsWith('object ') || op === ABSENT.op) return fields?.get(name) ?? ABSENT;
  if (op === 'when') return presentIf(args.slice(0, -1), inner(args.at(-1)));
  if (op === 'first' || op === 'by environment') return alternatives(op, args.map(inner));
  if (op !== 'defaults') return term(`.${name}`, [whole]);
  const defaultValue = inner(args[1]);
  return stripSources(defaultValue).op === ABSENT.op
    ? inheritSources(inner(args[0]), defaultValue)
    : withDefault(inner(args[0]), defaultValue);
}

/** Returns a term that is one of several options. If they are all equal, it is just that option. */
export function alternatives(op: 'first' | 'by environment', options: Term[]): Term {
  const [subterm = ABSENT] = options;
  return options.every((other) => isSameTerm(subterm, other))
    ? inheritSources(subterm, ...options.slice(1))
    : term(op, options);
}

export function not(condition: Term): Term {
  const { op, args, value } = stripSources(condition);
  if (typeof value === 'boolean') return inheritSources(literal(!value), condition);
  return op === '!' ? inheritSources(args[0] as Term, condition) : term('!', [condition]);
}

/** Splits a condition at each `&&`, into parts that must all hold. */
export function conjunctsOf(condition: Term): Term[] {
  const [found, rest]: [Term[], Term[]] = [[], [condition]];
  for (let next = rest.pop(); next; next = rest.pop()) {
    const [whole, { op, args, value }] = [next, stripSources(next)];
    if (op === '&&' && found.length + rest.length < MAX_CONJUNCTS) {
      rest.push(...args.map((arg) => inheritSources(arg, whole)).reverse());
    } else if (value !== true) found.push(whole);
  }
  return found;
}

/** Whether two terms of the same version are equal. */
export function isSameTerm(a: Term, b: Term): boolean {
  return a === b || (a.hash === b.hash && new TermComparer((node, other) => node === other).isEqual(a, b));
}

/** Compares terms, which may share subterms and may contain cycles. */
export class TermComparer {
  readonly #equal = new Map<Term, Set<Term>>();

  constructor(private readonly isSameNode: (oldNode: FlowNode, newNode: FlowNode) => boolean) {}

  isEqual(oldTerm: Term, newTerm: Term): boolean {
    if (oldTerm.hash !== newTerm.hash) return false;
    return (
      this.#equal.get(stripSources(oldTerm))?.has(stripSources(newTerm)) ||
      this.mismatches(oldTerm, newTerm).length === 0
    );
  }

  /**
   * Returns the innermost places where two terms differ. It uses no recursion, because a chain of `value` steps may be
   * long.
   */
  mismatches(oldTerm: Term, newTerm: Term): TermMismatch[] {
    const found: TermMismatch[] = [];
    const seen = new Map<Term, Set<Term>>();
    const pending: TermMismatch[] = [{ terms: [oldTerm, newTerm] }];
    for (let next = pending.pop(); next; next = pending.pop()) {
      let { enclosingSources } = next;
      const [a, b] = next.terms.map((outer) => {
        let inner = outer;
        for (; inner.source; inner = inner.args[0] as Term)
          enclosingSources = { source: inner.source, outer: enclosingSources };
        return inner;
      }) as [Term, Term];
      if (this.#equal.get(a)?.has(b) || seen.get(a)?.has(b)) continue;
      seen.set(a, (seen.get(a) ?? new Set<Term>()).add(b));
      const isAlike = a.op === b.op && a.args.length === b.args.length;
      if (!isAlike || (a.node && !this.isSameNode(a.node, b.node as FlowNode)))
        found.push({ terms: [a, b], enclosingSources });
      else
        for (const [index, arg] of a.args.entries())
          pending.push({ terms: [arg, b.args[index] as Term], enclosingSources });
    }
    if (found.length > 0) return found;
    for (const [a, partners] of seen) this.#equal.set(a, new Set([...(this.#equal.get(a) ?? []), ...partners]));
    return found;
  }

  /** Compares two lists as sets, and returns the terms that only one of them has. */
  unmatched(oldTerms: Term[], newTerms: Term[]): [lost: Term[], gained: Term[]] {
    const candidates = groupBy(newTerms, ({ hash }) => hash);
    const gained = new Set(newTerms);
    const lost = oldTerms.filter((oldTerm) => {
      const equal = candidates.get(oldTerm.hash)?.filter((other) => this.isEqual(oldTerm, other)) ?? [];
      for (const other of equal) gained.delete(other);
      return equal.length === 0;
    });
    return [lost, [...gained]];
  }
}
