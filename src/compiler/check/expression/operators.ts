// Types the arithmetic and comparison operators.
import { quote } from '../../../expr/show.ts';
import type { Expr, ExprOf } from '../../../expr/tree.ts';
import { suggest } from '../../../plan/suggest.ts';
import {
  BOOLEAN,
  ERROR,
  hasKind,
  INTEGER,
  isInteger,
  literalOf,
  membersOf,
  NEVER,
  NUMBER,
  objectsIn,
  STRING,
  showType,
  type Type,
  typeOfValue,
  unionOf,
} from '../../../types/index.ts';
import { typeOfField } from './field-access.ts';
import { mayEqual } from './guards.ts';
import { checkHyphenated, suggestionOrHint } from './names.ts';
import { meetsRequirement, REQUIREMENTS, requireType } from './requirements.ts';
import type { TypeScope } from './scope.ts';
import { withoutNullish } from './type-parts.ts';
import { quoteExpr, reportAt, type Typer } from './typer.ts';

type Binary = ExprOf<'binary'>;

const TYPE_NAMES = unionOf(['string', 'number', 'boolean', 'object', 'undefined'].map(typeOfValue));

export function typeOfUnary({ op, value }: ExprOf<'unary'>, scope: TypeScope, typer: Typer): Type {
  const type = typer.typeOf(value, scope);
  return op === 'typeof'
    ? TYPE_NAMES
    : numericResultType([requireType(type, REQUIREMENTS.number, value, 'after `-`', typer)]);
}

export function typeOfBinary(expr: Binary, scope: TypeScope, typer: Typer): Type {
  const hyphenated = expr.op === '-' ? checkHyphenated(expr, scope, typer) : undefined;
  if (hyphenated) return hyphenated;
  const [left, right] = [typer.typeOf(expr.left, scope), typer.typeOf(expr.right, scope)];
  if (left.kind === 'never' || right.kind === 'never') return NEVER;
  switch (expr.op) {
    case '==':
    case '!=':
      if (expr.left.t === 'literal') checkComparable(right, expr.right, left, expr.left, typer);
      else checkComparable(left, expr.left, right, expr.right, typer);
      return BOOLEAN;
    case 'in':
      checkIn(expr, left, right, typer);
      return BOOLEAN;
    case '<':
    case '<=':
    case '>':
    case '>=':
      checkNumbersOrStrings(expr, left, right, typer);
      return BOOLEAN;
    case '+':
      return checkNumbersOrStrings(expr, left, right, typer);
    default: {
      const result = numericResultType(checkOperands(expr, left, right, 'number', typer));
      const mayBeFraction = expr.op === '/' || (expr.op === '**' && !(Number(literalOf(right)) >= 0));
      return mayBeFraction && result === INTEGER ? NUMBER : result;
    }
  }
}

/** Returns the result type of an operation that gives an integer whenever all its operands are integers. */
export function numericResultType(types: Type[]): Type {
  if (types.some((type) => type.kind === 'error')) return ERROR;
  return types.flatMap(membersOf).every(isInteger) ? INTEGER : NUMBER;
}

function checkOperands(expr: Binary, left: Type, right: Type, kind: 'string' | 'number', typer: Typer): Type[] {
  const where = `on each side of \`${expr.op}\``;
  return [
    requireType(left, REQUIREMENTS[kind], expr.left, where, typer),
    requireType(right, REQUIREMENTS[kind], expr.right, where, typer),
  ];
}

/**
 * Requires two numbers or two strings. Given one of each, the message assumes that `+` was meant to join text and that
 * a comparison was meant to order numbers.
 */
function checkNumbersOrStrings(expr: Binary, left: Type, right: Type, typer: Typer): Type {
  if (left.kind === 'error' || right.kind === 'error') return ERROR;
  const either = (kind: Type['kind']): boolean => hasKind(left, kind) || hasKind(right, kind);
  if (expr.op === '+' && hasKind(left, 'list') && hasKind(right, 'list')) {
    return reportAt(typer, expr, {
      code: 'type-mismatch',
      message: '`+` does not join lists.',
      hint: 'Write `[...a, ...b]`.',
    });
  }
  const isText = either('string') && (expr.op === '+' || !either('number'));
  const checked = checkOperands(expr, left, right, isText ? 'string' : 'number', typer);
  return isText && checked.every((type) => type.kind !== 'error') ? STRING : numericResultType(checked);
}

/** Reports `other` if it can never equal the subject. An unnecessary null check is harmless, so it is allowed. */
export function checkComparable(type: Type, subject: Expr, otherType: Type, other: Expr, typer: Typer): void {
  const [left, right] = [withoutNullish(type), withoutNullish(otherType)];
  if (left.kind === 'never' || right.kind === 'never' || mayEqual(left, right)) return;
  const choices = membersOf(left)
    .map(literalOf)
    .filter((value) => typeof value === 'string');
  const suggestion =
    other.t === 'literal' && typeof other.value === 'string' ? suggest(other.value, choices) : undefined;
  const found = other.t === 'literal' ? quoteExpr(other) : `${quoteExpr(other)}, which is ${showType(otherType)}`;
  const isConvertible =
    meetsRequirement(left, REQUIREMENTS.scalar) &&
    meetsRequirement(right, REQUIREMENTS.scalar) &&
    !hasKind(left, right.kind);
  reportAt(typer, other, {
    code: 'impossible-comparison',
    message: `${quoteExpr(subject)} is ${showType(type)}, so it never equals ${found}.`,
    ...suggestionOrHint(
      suggestion && quote(suggestion),
      isConvertible ? 'Values of different types are never equal.' : '',
    ),
  });
}

function checkIn(expr: Binary, key: Type, object: Type, typer: Typer): void {
  if (hasKind(object, 'list') || hasKind(object, 'string')) {
    const message = `\`in\` asks for a field of an object, but ${quoteExpr(expr.right)} is ${showType(object)}.`;
    reportAt(typer, expr.right, { code: 'type-mismatch', message, hint: 'To look for a value, use `.includes(…)`.' });
    return;
  }
  requireType(key, REQUIREMENTS.string, expr.left, 'before `in`', typer);
  const objects = objectsIn(requireType(object, REQUIREMENTS.object, expr.right, 'after `in`', typer));
  const name = literalOf(key);
  if (
    typeof name !== 'string' ||
    objects.length === 0 ||
    objects.some((member) => member.rest || member.fields.has(name))
  )
    return;
  typeOfField(object, name, { t: 'index', object: expr.right, index: expr.left }, typer);
}
