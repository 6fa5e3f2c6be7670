// Works out how a single test, such as `x != null` or `list.length > 0`, narrows types when it is true and when it is
// false.
import type { BinaryOperator, Expr, ExprOf } from '../../../expr/tree.ts';
import {
  ANY_JSON,
  filterType,
  isInteger,
  literalOf,
  membersOf,
  NEVER,
  NULL,
  type Type,
  typeOfValue,
  UNKNOWN,
  unionOf,
  withoutAbsent,
} from '../../../types/index.ts';
import { mapMembers, type Narrowing } from './facts.ts';
import type { TypeScope } from './scope.ts';
import { isNullish, itemsOf, withoutNullish } from './type-parts.ts';
import type { BranchScopes, Typer } from './typer.ts';

type Comparison = '==' | '!=' | '<' | '<=' | '>' | '>=';

const NEGATED = { '==': '!=', '!=': '==', '<': '>=', '<=': '>', '>': '<=', '>=': '<' } as const;
const FLIPPED = { '==': '==', '!=': '!=', '<': '>', '<=': '>=', '>': '<', '>=': '<=' } as const;

const isComparison = (op: BinaryOperator): op is Comparison => op in NEGATED;

/** Returns the scope for each outcome of a test. The test must already be typed, and not be `!`, `&&` or `||`. */
export function branchesOfGuard(test: Expr, scope: TypeScope, typer: Typer): BranchScopes {
  const branch = (holds: boolean): TypeScope => {
    if (test.t === 'binary') return assumeBinary(test, holds, scope, typer);
    const [argument] = test.t === 'call' || test.t === 'method' ? test.args : [];
    if (argument && test.t === 'call' && test.name === 'Array.isArray') {
      return scope.assume(
        argument,
        narrowToKind((member) => member.kind === 'list', holds),
      );
    }
    if (argument && test.t === 'method' && test.name === 'includes' && typer.types.get(test.object)?.kind === 'list') {
      return assumeIncluded(argument, typer.types.get(test.object) ?? NEVER, holds, scope);
    }
    if (test.t === 'method') return scope;
    return assumeValue(test, narrowToEqual(typeOfValue(holds)), scope);
  };
  return { whenTrue: branch(true), whenFalse: branch(false) };
}

/**
 * Narrows an expression, looking through a default that fails the test: `(a ?? '') != ''` proves that `a` is present.
 */
function assumeValue(expr: Expr, refine: Narrowing, scope: TypeScope): TypeScope {
  if (expr.t === 'literal') return scope;
  if (!hasDefault(expr) || refine(typeOfValue(expr.right.value)).kind !== 'never') return scope.assume(expr, refine);
  return assumeValue(expr.left, (type) => refine(withoutNullish(type)), scope);
}

function hasDefault(expr: Expr): expr is ExprOf<'logical'> & { right: ExprOf<'literal'> } {
  return expr.t === 'logical' && expr.op === '??' && expr.right.t === 'literal';
}

function assumeBinary(
  { op, left, right }: ExprOf<'binary'>,
  holds: boolean,
  scope: TypeScope,
  typer: Typer,
): TypeScope {
  if (op === 'in') {
    const refine: Narrowing = holds ? withoutAbsent : (type) => filterType(type, (member) => member.kind === 'absent');
    return scope.assume({ t: 'index', object: right, index: left }, refine);
  }
  if (!isComparison(op)) return scope;
  const proven = holds ? op : NEGATED[op];
  const forLeft = assumeCompared(left, proven, typer.types.get(right) ?? UNKNOWN, scope);
  return assumeCompared(right, FLIPPED[proven], typer.types.get(left) ?? UNKNOWN, forLeft);
}

function assumeCompared(subject: Expr, op: Comparison, other: Type, scope: TypeScope): TypeScope {
  const value = literalOf(other);
  if (subject.t === 'unary' && subject.op === 'typeof') {
    if (value === undefined || (op !== '==' && op !== '!=')) return scope;
    return scope.assume(
      subject.value,
      narrowToKind((member) => typeName(member) === value, op === '=='),
    );
  }
  const bounded = typeof value === 'number' ? assumeBound(subject, op, value, scope) : scope;
  if (op !== '==' && op !== '!=') return bounded;
  return assumeValue(subject, op === '==' ? narrowToEqual(other) : narrowToUnequal(other), bounded);
}

/**
 * Narrows by a comparison with a number. `list.length > 0` proves that the first item is present, and `(n ?? 0) > 0`
 * proves that `n` is present.
 */
function assumeBound(subject: Expr, op: Comparison, bound: number, scope: TypeScope): TypeScope {
  if (hasDefault(subject) && typeof subject.right.value === 'number') {
    const { value } = subject.right;
    const passes = {
      '==': value === bound,
      '!=': value !== bound,
      '<': value < bound,
      '<=': value <= bound,
      '>': value > bound,
      '>=': value >= bound,
    };
    return passes[op] ? scope : assumeBound(subject.left, op, bound, scope.assume(subject.left, withoutNullish));
  }
  const read = subject.t === 'chain' ? subject.value : subject;
  if (read.t !== 'member' || read.name !== 'length') return scope;
  const minLength = {
    '==': bound,
    '>=': bound,
    '>': Math.floor(bound) + 1,
    '!=': Number(bound === 0),
    '<': 0,
    '<=': 0,
  }[op];
  return scope.assume(read.object, (type) =>
    mapMembers(type, (member) => {
      if (member.kind !== 'list' || (member.minItems ?? 0) >= minLength) return member;
      const isTooShort = member.item.kind === 'never' && (member.prefix?.length ?? 0) < minLength;
      return isTooShort ? NEVER : { ...member, minItems: Math.ceil(minLength) };
    }),
  );
}

/** Narrows `subject` by the outcome of `list.includes(subject)`. */
function assumeIncluded(subject: Expr, list: Type, holds: boolean, scope: TypeScope): TypeScope {
  if (holds) return assumeValue(subject, narrowToEqual(itemsOf(list)), scope);
  const certain = list.kind === 'list' ? (list.prefix ?? []).slice(0, list.minItems ?? 0) : [];
  return assumeValue(subject, (type) => certain.reduce((rest, item) => narrowToUnequal(item)(rest), type), scope);
}

/** Narrows by `typeof` or `Array.isArray`. These tests are the only way to narrow an `unknown` value. */
function narrowToKind(test: (member: Type) => boolean, holds: boolean): Narrowing {
  return (type) =>
    mapMembers(type, (member) => {
      if (member.kind === 'unknown') return holds ? filterType(ANY_JSON, test) : member;
      return test(member) === holds ? member : NEVER;
    });
}

function typeName(member: Type): string {
  if (member.kind === 'absent') return 'undefined';
  return member.kind === 'list' || isNullish(member) ? 'object' : member.kind;
}

/** Whether some value of one type equals some value of the other. */
export function mayEqual(a: Type, b: Type): boolean {
  return membersOf(a).some((member) => membersOf(b).some((other) => membersMayEqual(member, other)));
}

function membersMayEqual(a: Type, b: Type): boolean {
  if ([a, b].some(({ kind }) => kind === 'unknown' || kind === 'error')) return true;
  if (isNullish(a) || isNullish(b)) return isNullish(a) && isNullish(b);
  if (a.kind !== b.kind) return false;
  const [left, right] = [literalOf(a), literalOf(b)];
  if (left !== undefined && right !== undefined) return left === right;
  if (left === undefined && right === undefined) return true;
  const [literal, wide] = left === undefined ? [b, a] : [a, b];
  return isInteger(literal) || !isInteger(wide);
}

/** Narrows a value that is known to equal a value of type `other`. */
export function narrowToEqual(other: Type): Narrowing {
  const others = membersOf(other);
  return (type) =>
    mapMembers(type, (member) => {
      const matches = others.filter((candidate) => membersMayEqual(member, candidate));
      if (matches.length > 0 && (literalOf(member) !== undefined || !matches.every(hasSingleValue))) return member;
      return unionOf(matches.map((match) => (isNullish(member) ? member : isNullish(match) ? NULL : match)));
    });
}

/** Narrows a value that is known to differ from a value of type `other`. That helps only if `other` has one value. */
function narrowToUnequal(other: Type): Narrowing {
  const others = membersOf(other);
  if (others.length > 0 && others.every(isNullish)) return (type) => filterType(type, (member) => !isNullish(member));
  const value = literalOf(other);
  if (value === undefined) return (type) => type;
  return (type) =>
    mapMembers(
      filterType(type, (member) => literalOf(member) !== value),
      (member) => (member.kind === 'boolean' && typeof value === 'boolean' ? typeOfValue(!value) : member),
    );
}

function hasSingleValue(member: Type): boolean {
  return isNullish(member) || literalOf(member) !== undefined;
}
