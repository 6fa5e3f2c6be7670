import { showBriefly } from '../../../expr/show.ts';
import { type ChainLink, isLink } from '../../../expr/tree.ts';
import { ERROR, hasKind, membersOf, orAbsent, type Type } from '../../../types/index.ts';
import { typeOfMethod } from './calls.ts';
import { typeOfField, typeOfIndex } from './field-access.ts';
import { describeAbsence, reportUntyped } from './requirements.ts';
import type { TypeScope } from './scope.ts';
import { isNullish, withoutNullish } from './type-parts.ts';
import { quoteExpr, recordType, reportAt, type Typer } from './typer.ts';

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
