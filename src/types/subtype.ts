// The subtype relation: decides whether a value of one type may be used as another, and lists the reasons if not.
import { isObject, type JsonObject } from '../expr/value.ts';
import { suggest } from '../plan/suggest.ts';
import { pluralize } from '../plan/wording.ts';
import { typeOfValue } from './of-value.ts';
import type { PathSegment } from './show.ts';
import { ABSENT, literalOf, restOf, type Scalar, type Type, type TypeOf, type TypeOrigin } from './type.ts';
import { hasKind, isInteger, membersOf, orAbsent, withoutAbsent } from './union.ts';

/** One reason that a value of one type may not be used as another. */
export interface TypeMismatch {
  /**
   * `type`: the value is, or may be, of another type.
   *
   * `absent`: the value may be missing. `missing`: a required field is always missing.
   *
   * `undeclared`: the value has a field that the object type in `expected` does not declare.
   *
   * `literal`: a known value breaks a bound, a pattern or a format.
   *
   * `open`: the value may hold fields that its type does not declare.
   *
   * `condition`: `found` is a case of the value that breaks a keyword such as `if` or `oneOf`.
   */
  problem: 'type' | 'absent' | 'missing' | 'undeclared' | 'literal' | 'open' | 'condition';
  path: PathSegment[];
  expected: Type;
  found: Type;
  /** For `literal`, what is wrong with the value. For `undeclared`, the field that was probably meant. */
  detail?: string;
  /**
   * For `open`, the target's fields that the undeclared fields could fill. If it is empty, the problem is that the
   * target rejects extra fields.
   */
  names?: string[];
  /** For `condition`, the keywords that are broken. */
  condition?: JsonObject;
  /** Distinguishes mismatches at the same path. Without it, only the last one at a path is kept. */
  aspect?: string;
}

/** Validates a known value against the schema that a type came from, and returns the problem if there is one. */
type LiteralCheck = (origin: TypeOrigin, value: Scalar) => string | undefined;

export type CompareTypes = (source: Type, target: Type) => TypeMismatch[];

/** Hooks that adjust the mismatches, for a caller that must also prove what the type checker leaves to run time. */
export interface SubtypeRefinement {
  /** Called for each member of the source. Undefined means that the target has no member of that kind. */
  member(source: Type, target: Type, found: TypeMismatch[] | undefined): TypeMismatch[] | undefined;
  /** Called for a source member and a target member of the same kind, or a target member that is `unknown`. */
  sameKind(source: Type, target: Type, found: TypeMismatch[], compare: CompareTypes): TypeMismatch[];
}

export function prefixPaths(step: PathSegment, found: TypeMismatch[]): TypeMismatch[] {
  return found.map((mismatch) => ({ ...mismatch, path: [step, ...mismatch.path] }));
}

/** Types share their parts, so one mistake can show up on exponentially many paths. */
const MAX_MISMATCHES = 100;

/** Returns the reasons that a value of type `source` may not be used as a `target`, or none if it may. */
export function typeMismatches(
  source: Type,
  target: Type,
  checkLiteral?: LiteralCheck,
  refinement?: SubtypeRefinement,
): TypeMismatch[] {
  const results = new Map<Type, Map<Type, TypeMismatch[]>>();
  const assumed: [Map<Type, TypeMismatch[]>, Type][] = [];

  // Types may be cyclic, so a pair that is met again while it is being compared is assumed to fit. If the pair then
  // fails, the results that relied on the assumption are discarded.
  const compare: CompareTypes = (given, wanted) => {
    if (given === wanted || given.kind === 'error' || wanted.kind === 'error') return [];
    const resultsForSource = results.get(given) ?? new Map<Type, TypeMismatch[]>();
    const cached = resultsForSource.get(wanted);
    if (cached) return cached;
    results.set(given, resultsForSource.set(wanted, []));
    const assumedFrom = assumed.push([resultsForSource, wanted]) - 1;
    const found = compareMembers(given, wanted, { compare, checkLiteral, refinement }).slice(0, MAX_MISMATCHES);
    if (found.length === 0) return found;
    for (const [map, key] of assumed.splice(assumedFrom)) map.delete(key);
    resultsForSource.set(wanted, found);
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
    const unrefined = compareMember(member, target, relation);
    const found = relation.refinement ? relation.refinement.member(member, target, unrefined) : unrefined;
    if (!found) return [{ problem: 'type', ...whole }];
    for (const mismatch of found) inner.set(JSON.stringify([mismatch.path, mismatch.aspect]), mismatch);
  }
  if (!hasKind(source, 'absent') || hasKind(target, 'absent')) return [...inner.values()];
  return [{ problem: 'absent', ...whole }, ...inner.values()];
}

/** Compares one member of the source with the target. Returns undefined if the target has no member of that kind. */
function compareMember(source: Type, target: Type, relation: Relation): TypeMismatch[] | undefined {
  const value = literalOf(source);
  if (value !== undefined && literalsOf(target).has(value)) return [];
  const values = value !== undefined ? [] : (source.samples ?? (source.kind === 'boolean' ? [true, false] : []));
  const candidates = membersOf(target).filter((member) => covers(member, source));
  if (values.length > 0 && (source.samples || candidates.length === 0)) {
    const found = values.flatMap((choice) => relation.compare(typeOfValue(choice), target)).slice(0, 1);
    return found.length > 0 && !source.samples ? undefined : found;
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
  return relation.refinement?.sameKind(source, target, found, relation.compare) ?? found;
}

function compareSameKind(source: Type, target: Type, { compare, checkLiteral }: Relation): TypeMismatch[] {
  if (source === target) return [];
  if (source.kind === 'object' && target.kind === 'object') return compareObjects(source, target, compare);
  if (source.kind === 'list' && target.kind === 'list') return compareLists(source, target, compare);
  const value = literalOf(source);
  const detail = value !== undefined && target.origin ? checkLiteral?.(target.origin, value) : undefined;
  return detail ? [{ problem: 'literal', path: [], expected: target, found: source, detail }] : [];
}

/** Scores how unlikely it is that the author meant this member of a union. A wrong tag field almost rules it out. */
function distance(found: TypeMismatch[]): number {
  const isTag = ({ path, expected }: TypeMismatch): boolean => path.length === 1 && literalOf(expected) !== undefined;
  return found.length + found.filter(isTag).length * MAX_MISMATCHES;
}

/**
 * Tries each value of a tag separately: `{ kind: 'a' | 'b' }` fits `{ kind: 'a' } | { kind: 'b' }`, though it fits
 * neither member.
 */
function fitsByCases(source: TypeOf<'object'>, candidates: Type[], relation: Relation): boolean {
  return [...source.fields].some(([name, field]) => {
    const cases = field.samples?.map(typeOfValue) ?? membersOf(field);
    if (cases.length < 2 || cases.some((choice) => literalOf(choice) === undefined)) return false;
    return cases.every((choice) => {
      const narrowed = { ...source, fields: new Map(source.fields).set(name, choice) };
      return candidates.some((to) => to.kind === 'object' && compareRefined(narrowed, to, relation).length === 0);
    });
  });
}

function compareLists(source: TypeOf<'list'>, target: TypeOf<'list'>, compare: CompareTypes): TypeMismatch[] {
  const [given, wanted] = [source.prefix ?? [], target.prefix ?? []];
  const wrongLength = source.item.kind === 'never' ? lengthProblem(given.length, target) : undefined;
  if (wrongLength) return [{ problem: 'literal', path: [], expected: target, found: source, detail: wrongLength }];
  const found: TypeMismatch[] = [];
  for (let at = 0; at < Math.max(given.length, wanted.length); at++) {
    found.push(...prefixPaths(at, compare(given[at] ?? source.item, wanted[at] ?? target.item)));
  }
  // A list of unknown length may be short enough. Like other ranges, that is checked at run time.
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

function compareObjects(source: TypeOf<'object'>, target: TypeOf<'object'>, compare: CompareTypes): TypeMismatch[] {
  const found: TypeMismatch[] = [];
  const unmatched = new Set([...target.fields.keys()].filter((name) => !source.fields.has(name)));
  for (const [name, given] of source.fields) {
    const wanted = target.fields.get(name) ?? optionalRest(target, name);
    if (wanted) found.push(...prefixPaths(name, compare(given, wanted)));
    else if (given.kind !== 'absent') {
      const suggestion = suggest(name, unmatched);
      // An object that comes from a schema may have more fields than an open target names, unless a name looks like a
      // typo.
      if (suggestion === undefined && target.inexact && (source.origin || source.inexact)) continue;
      if (suggestion !== undefined) unmatched.delete(suggestion);
      found.push({ problem: 'undeclared', path: [name], expected: target, found: given, detail: suggestion });
    }
  }
  for (const name of unmatched) {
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
