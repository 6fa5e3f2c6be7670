import { showBriefly } from '../../../expr/show.ts';
import { type ChainLink, type Expr, isLink } from '../../../expr/tree.ts';
import { ERROR, hasKind, membersOf, orAbsent, STRING, type Type, typeOfValue } from '../../../types/index.ts';
import { typeOfCall, typeOfMethod } from './calls.ts';
import { branchesOf, isLogic, typeOfConditional, typeOfDefault, typeOfLogic } from './conditions.ts';
import { typeOfField, typeOfIndex } from './field-access.ts';
import { typeOfList, typeOfObject } from './literals.ts';
import { typeOfName, typeOfStep } from './names.ts';
import { typeOfBinary, typeOfUnary } from './operators.ts';
import { checkText, describeAbsence, reportUntyped } from './requirements.ts';
import type { TypeScope } from './scope.ts';
import { isNullish, withoutNullish } from './type-parts.ts';
import { type BranchScopes, type ExpressionContext, quoteExpr, recordType, reportAt, type Typer } from './typer.ts';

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

/** A link's type where it is reached, and whether a `?.` on the way may cut the chain short. */
interface LinkType {
  type: Type;
  mayBeCut: boolean;
}

export function typeOfLink(link: ChainLink, scope: TypeScope, typer: Typer): Type {
  const { type, mayBeCut } = typeInChain(link, scope, typer);
  return mayBeCut ? orAbsent(type) : type;
}

function typeInChain(link: ChainLink, scope: TypeScope, typer: Typer): LinkType {
  const before = typeOfLinkObject(link, scope, typer);
  const mayBeNullish = membersOf(before.type).some(isNullish);
  let object = withoutNullish(before.type);
  if (hasKind(object, 'unknown')) {
    object = reportUntyped(link.object, `Cannot read ${link.t === 'index' ? 'from it' : `\`${link.name}\``}:`, typer);
  } else if (mayBeNullish && !link.optional) {
    const hint = `Read it with \`?.\`, or guard it with \`${showBriefly(link.object)} != null\`.`;
    const message = `${quoteExpr(link.object)} ${describeAbsence(before.type)}.`;
    reportAt(typer, link.object, { code: 'possibly-absent', message, hint });
  }
  const inner = link.optional && link.t !== 'member' ? scope.assume(link.object, withoutNullish) : scope;
  const type = typeOfAccess(link, object, inner, typer);
  return { type, mayBeCut: before.mayBeCut || (mayBeNullish && link.optional === true) };
}

function typeOfLinkObject({ object }: ChainLink, scope: TypeScope, typer: Typer): LinkType {
  if (!isLink(object)) return { type: typer.typeOf(object, scope), mayBeCut: false };
  const { type, mayBeCut } = typeInChain(object, scope, typer);
  return { type: recordType(typer, object, scope.narrow(object, type), scope), mayBeCut };
}

function typeOfAccess(link: ChainLink, object: Type, scope: TypeScope, typer: Typer): Type {
  if (link.t === 'method') return typeOfMethod(link, object, scope, typer);
  if (link.t === 'member') return object.kind === 'error' ? ERROR : typeOfField(object, link.name, link, typer);
  const index = typer.typeOf(link.index, scope);
  return object.kind === 'error' ? ERROR : typeOfIndex(object, index, link, typer);
}
