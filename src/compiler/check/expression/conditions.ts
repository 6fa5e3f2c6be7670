// Types the logical operators (`!`, `&&`, `||`, `??` and `? :`), and checks that a condition is a boolean.
import { showExpr } from '../../../expr/show.ts';
import type { Expr, ExprOf } from '../../../expr/tree.ts';
import { BOOLEAN, ERROR, hasKind, membersOf, NULL, showType, type Type, unionOf } from '../../../types/index.ts';
import type { RawDiagnostic } from '../../diagnostics/diagnostic.ts';
import { branchesOfGuard, narrowToEqual } from './guards.ts';
import { describeAbsence, describeFound, meetsRequirement, REQUIREMENTS, reportUntyped } from './requirements.ts';
import type { TypeScope } from './scope.ts';
import { isNullish, withoutNullish } from './type-parts.ts';
import { type BranchScopes, quoteExpr, recordType, reportAt, type Typer } from './typer.ts';

/** Checks a condition, and returns the narrowed scope for each of its outcomes. */
export function branchesOf(test: Expr, scope: TypeScope, typer: Typer): BranchScopes {
  if (!isLogic(test)) {
    const type = typer.typeOf(test, scope);
    if (meetsRequirement(type, REQUIREMENTS.boolean)) return branchesOfGuard(test, scope, typer);
    reportNonBoolean(test, type, typer);
    // Narrow as JavaScript's truthiness would, so that the guarded code does not get a second diagnostic.
    return { whenTrue: scope.assume(test, withoutNullish), whenFalse: scope };
  }
  const branches = branchesOfLogic(test, scope, typer);
  recordType(typer, test, BOOLEAN, scope);
  return branches;
}

/** Whether the expression is a `!`, `&&` or `||`. */
export function isLogic(expr: Expr): boolean {
  return (expr.t === 'unary' && expr.op === '!') || (expr.t === 'logical' && expr.op !== '??');
}

function branchesOfLogic(test: Expr, scope: TypeScope, typer: Typer): BranchScopes {
  if (test.t !== 'logical') {
    const { whenTrue, whenFalse } = branchesOf((test as ExprOf<'unary'>).value, scope, typer);
    return { whenTrue: whenFalse, whenFalse: whenTrue };
  }
  const left = branchesOf(test.left, scope, typer);
  const right = branchesOf(test.right, test.op === '&&' ? left.whenTrue : left.whenFalse, typer);
  if (test.op === '&&') return { whenTrue: right.whenTrue, whenFalse: left.whenFalse.join(right.whenFalse) };
  return { whenTrue: left.whenTrue.join(right.whenTrue), whenFalse: right.whenFalse };
}

/**
 * Types `!`, `&&` or `||` used as a value. JavaScript idioms such as `name || 'none'` and `user && user.name` get one
 * diagnostic each, not one per operand.
 */
export function typeOfLogic(expr: Expr, scope: TypeScope, typer: Typer): Type {
  const diagnostics: RawDiagnostic[] = [];
  branchesOfLogic(expr, scope, { ...typer, report: (diagnostic) => diagnostics.push(diagnostic) });
  const last = expr.t === 'logical' ? typer.types.get(expr.right) : undefined;
  if (
    expr.t !== 'logical' ||
    !last ||
    meetsRequirement(withoutNullish(last), REQUIREMENTS.boolean) ||
    hasKind(last, 'unknown')
  ) {
    for (const diagnostic of diagnostics) typer.report(diagnostic);
    return BOOLEAN;
  }
  for (const diagnostic of diagnostics) if (diagnostic.code !== 'type-mismatch') typer.report(diagnostic);
  reportAt(typer, expr, {
    code: 'type-mismatch',
    message: `\`${expr.op}\` takes booleans, ${describeFound(expr.right, last)}.`,
    hint:
      expr.op === '||' ? 'For a default, write `??`.' : 'To choose a value, write `condition ? a : b`, or use `?.`.',
  });
  return ERROR;
}

/** Types `left ?? right`. */
export function typeOfDefault({ left, right }: ExprOf<'logical'>, scope: TypeScope, typer: Typer): Type {
  const type = typer.typeOf(left, scope);
  const otherwise = typer.typeOf(right, scope.assume(left, narrowToEqual(NULL)));
  const mayDefault = membersOf(type).some((member) => isNullish(member) || member.kind === 'unknown');
  return mayDefault ? unionOf([withoutNullish(type), otherwise]) : type;
}

export function typeOfConditional({ test, yes, no }: ExprOf<'conditional'>, scope: TypeScope, typer: Typer): Type {
  const { whenTrue, whenFalse } = branchesOf(test, scope, typer);
  return unionOf([typer.typeOf(yes, whenTrue), typer.typeOf(no, whenFalse)]);
}

function reportNonBoolean(test: Expr, type: Type, typer: Typer): void {
  if (hasKind(type, 'unknown')) {
    reportUntyped(test, 'Expected a boolean as a condition, but', typer);
    return;
  }
  const present = withoutNullish(type);
  const isOptionalBoolean = present.kind !== 'never' && meetsRequirement(present, REQUIREMENTS.boolean);
  const suggestion = explicitTest(test, type, isOptionalBoolean);
  reportAt(typer, test, {
    code: isOptionalBoolean ? 'possibly-absent' : 'type-mismatch',
    message: `Expected a boolean as a condition, but ${quoteExpr(test)} ${isOptionalBoolean ? describeAbsence(type) : `is ${showType(type)}`}.`,
    hint: suggestion && `No value counts as true or false by itself: write \`${showExpr(suggestion)}\`.`,
  });
}

/** Returns the comparison that the author probably meant by using a non-boolean as a condition. */
function explicitTest(left: Expr, type: Type, isOptionalBoolean: boolean): Expr | undefined {
  const comparison = (op: '==' | '!=', value: null | boolean | number | string, subject: Expr = left): Expr => ({
    t: 'binary',
    op,
    left: subject,
    right: { t: 'literal', value },
  });
  if (left.t === 'literal') return undefined;
  if (isOptionalBoolean) return comparison('==', true);
  if (membersOf(type).some(isNullish)) return comparison('!=', null);
  if (meetsRequirement(type, REQUIREMENTS.list))
    return comparison('!=', 0, { t: 'member', object: left, name: 'length' });
  return meetsRequirement(type, REQUIREMENTS.string)
    ? comparison('!=', '')
    : meetsRequirement(type, REQUIREMENTS.number)
      ? comparison('!=', 0)
      : undefined;
}
