import type { Expr } from '../../../expr/tree.ts';
import { ERROR, STRING, type Type, typeOfValue } from '../../../types/index.ts';
import { typeOfCall } from './calls.ts';
import { branchesOf, isLogic, typeOfConditional, typeOfDefault, typeOfLogic } from './conditions.ts';
import { typeOfLink } from './links.ts';
import { typeOfList, typeOfObject } from './literals.ts';
import { typeOfName, typeOfStep } from './names.ts';
import { typeOfBinary, typeOfUnary } from './operators.ts';
import { checkText } from './requirements.ts';
import type { TypeScope } from './scope.ts';
import { type BranchScopes, type ExpressionContext, recordType, type Typer } from './typer.ts';

export { checkText } from './requirements.ts';
export { TypeScope, type Unreadable } from './scope.ts';
export type { ExpressionContext } from './typer.ts';

/** The type of an expression. Each mistake in it is reported once, and has the type `error`. */
export function typeOfExpr(expr: Expr, scope: TypeScope, context: ExpressionContext): Type {
  return typerFor(context).typeOf(expr, scope);
}

/** Checks that an expression is a boolean, and gives the scope that each outcome leaves. */
export function checkCondition(expr: Expr, scope: TypeScope, context: ExpressionContext): BranchScopes {
  return branchesOf(expr, scope, typerFor(context));
}

function typerFor({ origins, report, onNode }: ExpressionContext): Typer {
  return {
    origins,
    report,
    onNode,
    types: new Map(),
    folds: 0,
    typeOf(expr: Expr, scope: TypeScope): Type {
      const type = origins.isBroken(expr) ? ERROR : scope.narrow(expr, typeOfNode(expr, scope, this));
      return recordType(this, expr, type, scope);
    },
  };
}

function typeOfNode(expr: Expr, scope: TypeScope, typer: Typer): Type {
  switch (expr.t) {
    case 'literal':
      return typeOfValue(expr.value);
    case 'name':
      return typeOfName(expr, scope, typer);
    case 'step':
      return typeOfStep(expr, scope, typer);
    case 'member':
    case 'index':
    case 'method':
      return typeOfLink(expr, scope, typer);
    case 'chain':
      return typer.typeOf(expr.value, scope);
    case 'call':
      return typeOfCall(expr, scope, typer);
    case 'unary':
      return isLogic(expr) ? typeOfLogic(expr, scope, typer) : typeOfUnary(expr, scope, typer);
    case 'logical':
      return isLogic(expr) ? typeOfLogic(expr, scope, typer) : typeOfDefault(expr, scope, typer);
    case 'binary':
      return typeOfBinary(expr, scope, typer);
    case 'conditional':
      return typeOfConditional(expr, scope, typer);
    case 'template':
      for (const part of expr.parts) if (typeof part !== 'string') checkText(typer.typeOf(part, scope), part, typer);
      return STRING;
    case 'list':
      return typeOfList(expr.items, scope, typer);
    case 'object':
      return typeOfObject(expr.entries, scope, typer);
    case 'arrow':
    case 'spread':
      throw new Error(`The parser lets no ${expr.t} stand alone`);
  }
}
