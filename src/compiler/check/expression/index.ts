// Infers the type of an expression and reports its mistakes. This folder knows nothing of steps' order: the caller's
// `TypeScope` says what each name and step gives.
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

/** Returns an expression's type. Each mistake is reported once, and the part that has it gets the type `error`. */
export function typeOfExpr(expr: Expr, scope: TypeScope, context: ExpressionContext): Type {
  return typerFor(context).typeOf(expr, scope);
}

/** Checks that an expression is a boolean, and returns the narrowed scopes for when it is true and false. */
export function checkCondition(expr: Expr, scope: TypeScope, context: ExpressionContext): BranchScopes {
  return branchesOf(expr, scope, typerFor(context));
}

function typerFor({ origins, report, onNode }: ExpressionContext): Typer {
  return {
    origins,
    report,
    onNode,
    types: new Map(),
    reduceDepth: 0,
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

/** The type of one link in a chain such as `a?.b.c` if it is evaluated, and whether an earlier `?.` may skip it. */
interface LinkType {
  type: Type;
  mayShortCircuit: boolean;
}

function typeOfLink(link: ChainLink, scope: TypeScope, typer: Typer): Type {
  const { type, mayShortCircuit } = typeInChain(link, scope, typer);
  return mayShortCircuit ? orAbsent(type) : type;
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
  return { type, mayShortCircuit: before.mayShortCircuit || (mayBeNullish && link.optional === true) };
}

function typeOfLinkObject({ object }: ChainLink, scope: TypeScope, typer: Typer): LinkType {
  if (!isLink(object)) return { type: typer.typeOf(object, scope), mayShortCircuit: false };
  const { type, mayShortCircuit } = typeInChain(object, scope, typer);
  return { type: recordType(typer, object, scope.narrow(object, type), scope), mayShortCircuit };
}

function typeOfAccess(link: ChainLink, object: Type, scope: TypeScope, typer: Typer): Type {
  if (link.t === 'method') return typeOfMethod(link, object, scope, typer);
  if (link.t === 'member') return object.kind === 'error' ? ERROR : typeOfField(object, link.name, link, typer);
  const index = typer.typeOf(link.index, scope);
  return object.kind === 'error' ? ERROR : typeOfIndex(object, index, link, typer);
}
