import type { CompareTypes, LiteralCheck, SubtypeRefinement, TypeMismatch } from './mismatch.ts';
import { typeOfValue } from './of-value.ts';
import { compareLists, compareObjects } from './subtype-containers.ts';
import { literalOf, type Scalar, type Type, type TypeOf } from './type.ts';
import { hasKind, isInteger, membersOf, withoutAbsent } from './union.ts';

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
