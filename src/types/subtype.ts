import { isObject, type JsonObject } from '../expr/value.ts';
import { suggest } from '../plan/suggest.ts';
import { pluralize } from '../plan/wording.ts';
import { typeOfValue } from './of-value.ts';
import type { PathSegment } from './show.ts';
import { ABSENT, literalOf, restOf, type Scalar, type Type, type TypeOf, type TypeOrigin } from './type.ts';
import { hasKind, isInteger, membersOf, orAbsent, withoutAbsent } from './union.ts';

/** One reason why a value of one type may not be used as another. */
export interface TypeMismatch {
  /**
   * `type`: it is, or may be, something else. `absent`: it may be missing. `missing`: it always is.
   * `undeclared`: `expected` is the object that has no such field. `literal`: it breaks a bound, pattern or format.
   * `open`: it may hold fields that it does not declare. `condition`: `found` is a case that breaks a condition.
   */
  problem: 'type' | 'absent' | 'missing' | 'undeclared' | 'literal' | 'open' | 'condition';
  path: PathSegment[];
  expected: Type;
  found: Type;
  /** For `literal`, what is wrong; for `undeclared`, the field that was likely meant. */
  detail?: string;
  /** For `open`, the declared fields that those could fill. With none, the place refuses other fields. */
  names?: string[];
  /** For `condition`, its keywords. */
  condition?: JsonObject;
  /** Tells apart mismatches at one path that are all to be kept. */
  aspect?: string;
}

/** Says what is wrong with a known value under the schema that a type came from. */
export type LiteralCheck = (origin: TypeOrigin, value: Scalar) => string | undefined;

export type CompareTypes = (source: Type, target: Type) => TypeMismatch[];

/** Corrects what the relation found, for a caller that must also prove what the checker leaves to the run. */
export interface SubtypeRefinement {
  /** For one alternative of the source and the whole target. Undefined means that the target has nothing of the kind. */
  member(source: Type, target: Type, found: TypeMismatch[] | undefined): TypeMismatch[] | undefined;
  /** For one alternative of each, of the same kind unless the target is `unknown`. */
  alike(source: Type, target: Type, found: TypeMismatch[], compare: CompareTypes): TypeMismatch[];
}

export function prefixPaths(step: PathSegment, found: TypeMismatch[]): TypeMismatch[] {
  return found.map((mismatch) => ({ ...mismatch, path: [step, ...mismatch.path] }));
}

/** Types share their parts, so one fault can lie on exponentially many paths. */
const MAX_MISMATCHES = 100;

/** Why a value of type `source` may not be used as a `target`; nothing if it may. */
export function typeMismatches(
  source: Type,
  target: Type,
  checkLiteral?: LiteralCheck,
  refinement?: SubtypeRefinement,
): TypeMismatch[] {
  const verdicts = new Map<Type, Map<Type, TypeMismatch[]>>();
  const assumed: [Map<Type, TypeMismatch[]>, Type][] = [];

  // A pair met again inside itself is assumed to fit. If it then fails, what was concluded meanwhile is forgotten.
  const compare: CompareTypes = (given, wanted) => {
    if (given === wanted || given.kind === 'error' || wanted.kind === 'error') return [];
    const known = verdicts.get(given) ?? new Map<Type, TypeMismatch[]>();
    const verdict = known.get(wanted);
    if (verdict) return verdict;
    verdicts.set(given, known.set(wanted, []));
    const mark = assumed.push([known, wanted]) - 1;
    const found = compareMembers(given, wanted, { compare, checkLiteral, refinement }).slice(0, MAX_MISMATCHES);
    if (found.length === 0) return found;
    for (const [map, key] of assumed.splice(mark)) map.delete(key);
    known.set(wanted, found);
    return found;
  };
  return compare(source, target);
}

export function isSubtype(source: Type, target: Type): boolean {
  return typeMismatches(source, target).length === 0;
}

interface Relation {
  compare: CompareTypes;
  checkLiteral: LiteralCheck | undefined;
  refinement: SubtypeRefinement | undefined;
}

function compareMembers(source: Type, target: Type, relation: Relation): TypeMismatch[] {
  const whole = { path: [], expected: target, found: source };
  const inner = new Map<string, TypeMismatch>();
  for (const member of membersOf(withoutAbsent(source))) {
    const plain = compareMember(member, target, relation);
    const found = relation.refinement ? relation.refinement.member(member, target, plain) : plain;
    if (!found) return [{ problem: 'type', ...whole }];
    for (const mismatch of found) inner.set(JSON.stringify([mismatch.path, mismatch.aspect]), mismatch);
  }
  if (!hasKind(source, 'absent') || hasKind(target, 'absent')) return [...inner.values()];
  return [{ problem: 'absent', ...whole }, ...inner.values()];
}

/** Undefined where the target has nothing of the kind. */
function compareMember(source: Type, target: Type, relation: Relation): TypeMismatch[] | undefined {
  const value = literalOf(source);
  if (value !== undefined && literalsOf(target).has(value)) return [];
  const values = value !== undefined ? [] : (source.among ?? (source.kind === 'boolean' ? [true, false] : []));
  const candidates = membersOf(target).filter((member) => covers(member, source));
  if (values.length > 0 && (source.among || candidates.length === 0)) {
    const found = values.flatMap((one) => relation.compare(typeOfValue(one), target)).slice(0, 1);
    return found.length > 0 && !source.among ? undefined : found;
  }
  let best: TypeMismatch[] | undefined;
  for (const candidate of candidates) {
    const found = compareRefined(source, candidate, relation);
    if (found.length === 0) return found;
    if (!best || distance(found) < distance(best)) best = found;
  }
  return candidates.length > 1 && source.kind === 'object' && fitsByCases(source, candidates, relation) ? [] : best;
}

const literals = new WeakMap<Type, Set<Scalar | undefined>>();

function literalsOf(type: Type): Set<Scalar | undefined> {
  const found = literals.get(type) ?? new Set(membersOf(type).map(literalOf));
  literals.set(type, found);
  return found;
}

function covers(target: Type, source: Type): boolean {
  if (target.kind === 'unknown') return true;
  if (target.kind !== source.kind || literalOf(target) !== undefined) return false;
  return !isInteger(target) || isInteger(source);
}

function compareRefined(source: Type, target: Type, relation: Relation): TypeMismatch[] {
  const found = compareSameKind(source, target, relation);
  return relation.refinement?.alike(source, target, found, relation.compare) ?? found;
}

function compareSameKind(source: Type, target: Type, { compare, checkLiteral }: Relation): TypeMismatch[] {
  if (source === target) return [];
  if (source.kind === 'object' && target.kind === 'object') return compareObjects(source, target, compare);
  if (source.kind === 'list' && target.kind === 'list') return compareLists(source, target, compare);
  const value = literalOf(source);
  const detail = value !== undefined && target.origin ? checkLiteral?.(target.origin, value) : undefined;
  return detail ? [{ problem: 'literal', path: [], expected: target, found: source, detail }] : [];
}

/** How unlikely it is that this member of a union was meant. A wrong tag all but rules it out. */
function distance(found: TypeMismatch[]): number {
  const isTag = ({ path, expected }: TypeMismatch): boolean => path.length === 1 && literalOf(expected) !== undefined;
  return found.length + found.filter(isTag).length * MAX_MISMATCHES;
}

/** `{ kind: 'a' | 'b' }` fits `{ kind: 'a' } | { kind: 'b' }`, though it fits neither member. */
function fitsByCases(source: TypeOf<'object'>, candidates: Type[], relation: Relation): boolean {
  return [...source.fields].some(([name, field]) => {
    const cases = field.among?.map(typeOfValue) ?? membersOf(field);
    if (cases.length < 2 || cases.some((one) => literalOf(one) === undefined)) return false;
    return cases.every((one) => {
      const narrowed = { ...source, fields: new Map(source.fields).set(name, one) };
      return candidates.some((to) => to.kind === 'object' && compareRefined(narrowed, to, relation).length === 0);
    });
  });
}

export function compareLists(source: TypeOf<'list'>, target: TypeOf<'list'>, compare: CompareTypes): TypeMismatch[] {
  const [given, wanted] = [source.prefix ?? [], target.prefix ?? []];
  const wrongLength = source.item.kind === 'never' ? lengthProblem(given.length, target) : undefined;
  if (wrongLength) return [{ problem: 'literal', path: [], expected: target, found: source, detail: wrongLength }];
  const found: TypeMismatch[] = [];
  for (let at = 0; at < Math.max(given.length, wanted.length); at++) {
    found.push(...prefixPaths(at, compare(given[at] ?? source.item, wanted[at] ?? target.item)));
  }
  // A list of unknown length may well be short enough: that is a range, which is checked at run time.
  if (target.item.kind === 'never' && target.origin) return found;
  return [...found, ...prefixPaths(null, compare(source.item, target.item))];
}

function lengthProblem(length: number, target: TypeOf<'list'>): string | undefined {
  if (!target.origin) return undefined;
  if (length < (target.minItems ?? 0)) return `must have at least ${pluralize(target.minItems ?? 0, 'item')}`;
  const bounds = target.origin.schemas.flatMap((schema) => (isObject(schema) ? [schema.maxItems] : []));
  if (target.item.kind === 'never') bounds.push(target.prefix?.length ?? 0);
  const most = Math.min(...bounds.filter((bound) => typeof bound === 'number'));
  return length > most ? `must have at most ${pluralize(most, 'item')}` : undefined;
}

export function compareObjects(
  source: TypeOf<'object'>,
  target: TypeOf<'object'>,
  compare: CompareTypes,
): TypeMismatch[] {
  const found: TypeMismatch[] = [];
  const unset = new Set([...target.fields.keys()].filter((name) => !source.fields.has(name)));
  for (const [name, given] of source.fields) {
    const wanted = target.fields.get(name) ?? optionalRest(target, name);
    if (wanted) found.push(...prefixPaths(name, compare(given, wanted)));
    else if (given.kind !== 'absent') {
      const meant = suggest(name, unset);
      // A record that a schema describes may hold more than an open target names, unless that looks like a slip.
      if (meant === undefined && target.inexact && (source.origin || source.inexact)) continue;
      if (meant !== undefined) unset.delete(meant);
      found.push({ problem: 'undeclared', path: [name], expected: target, found: given, detail: meant });
    }
  }
  for (const name of unset) {
    const wanted = target.fields.get(name) ?? ABSENT;
    const given = optionalRest(source, name);
    if (given) found.push(...prefixPaths(name, compare(given, wanted)));
    else if (!hasKind(wanted, 'absent'))
      found.push({ problem: 'missing', path: [name], expected: wanted, found: ABSENT });
  }
  const [given, wanted] = [source.rest, target.rest];
  if (given && wanted) found.push(...prefixPaths(null, compare(withoutAbsent(given), wanted)));
  else if (given && given.kind !== 'never' && !target.inexact && found.length === 0) {
    found.push({ problem: 'undeclared', path: [null], expected: target, found: given });
  }
  return found;
}

function optionalRest(object: TypeOf<'object'>, name: string): Type | undefined {
  const rest = restOf(object, name);
  return rest && orAbsent(rest);
}
