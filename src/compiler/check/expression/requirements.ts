import { PARAMETERS } from '../../../expr/functions/builtin.ts';
import { showBriefly, showExpr } from '../../../expr/show.ts';
import type { Expr } from '../../../expr/tree.ts';
import { hasKind, membersOf, showType, type Type } from '../../../types/index.ts';
import { isNullish, withoutNullish } from './type-parts.ts';
import { type ExpressionContext, quoteExpr, reportAt } from './typer.ts';

/** What a place in an expression takes. */
export interface TypeRequirement {
  wanted: string;
  kinds: Type['kind'][];
}

export const REQUIREMENTS = {
  string: { wanted: PARAMETERS.string.wanted, kinds: ['string'] },
  number: { wanted: PARAMETERS.number.wanted, kinds: ['number'] },
  boolean: { wanted: 'a boolean', kinds: ['boolean'] },
  scalar: { wanted: PARAMETERS.scalar.wanted, kinds: ['string', 'number', 'boolean'] },
  null: { wanted: PARAMETERS.null.wanted, kinds: ['null'] },
  list: { wanted: PARAMETERS.list.wanted, kinds: ['list'] },
  object: { wanted: PARAMETERS.object.wanted, kinds: ['object'] },
  json: { wanted: PARAMETERS.json.wanted, kinds: ['string', 'number', 'boolean', 'null', 'list', 'object', 'unknown'] },
} satisfies Record<string, TypeRequirement>;

export function meetsRequirement(type: Type, need: TypeRequirement): boolean {
  return membersOf(type).every((member) => member.kind === 'error' || need.kinds.includes(member.kind));
}

/** Gives `type` back if it meets the need, and otherwise says why not. `where` reads on from "Expected a number". */
export function requireType(
  type: Type,
  need: TypeRequirement,
  expr: Expr,
  where: string,
  context: ExpressionContext,
): Type {
  if (meetsRequirement(type, need)) return type;
  const expected = `Expected ${need.wanted} ${where}`;
  const present = withoutNullish(type);
  if (present.kind !== 'never' && meetsRequirement(present, need)) {
    const message = `${expected}, but ${quoteExpr(expr)} ${describeAbsence(type)}.`;
    const hint = `Give it a default with \`??\`, or guard it with \`${showBriefly(expr)} != null\`.`;
    return reportAt(context, expr, { code: 'possibly-absent', message, hint });
  }
  if (hasKind(type, 'unknown')) return reportUntyped(expr, `${expected}, but`, context);
  const converter = converterFor(type, need);
  const mend = converter && { hint: `Nothing is converted unasked: use \`${converter}(…)\`.` };
  const replacement = converter && context.origins.of(expr).span && { replacement: `${converter}(${showExpr(expr)})` };
  return reportAt(context, expr, {
    code: 'type-mismatch',
    message: `${expected}, ${describeFound(expr, type)}.`,
    ...mend,
    ...replacement,
  });
}

export function describeFound(expr: Expr, type: Type): string {
  return expr.t === 'literal' ? `found ${quoteExpr(expr)}` : `but ${quoteExpr(expr)} is ${showType(type)}`;
}

function converterFor(type: Type, need: TypeRequirement): string | undefined {
  if (need === REQUIREMENTS.scalar)
    return hasKind(type, 'list') || hasKind(type, 'object') ? 'JSON.stringify' : undefined;
  if (!meetsRequirement(type, REQUIREMENTS.scalar)) return undefined;
  return need === REQUIREMENTS.string ? 'String' : need === REQUIREMENTS.number ? 'Number' : undefined;
}

export function reportUntyped(expr: Expr, lead: string, context: ExpressionContext): Type {
  return reportAt(context, expr, {
    code: 'untyped-value',
    message: `${lead} the type of ${quoteExpr(expr)} is unknown.`,
    hint:
      quoteExpr(expr) === '`event.body`'
        ? 'Give the `webhook` a `schema`.'
        : 'Declare it in the schema that it comes from, or put `expect` on a step that gives it.',
  });
}

/** "may be absent", "is null" and so on. */
export function describeAbsence(type: Type): string {
  const kinds = (['absent', 'null'] as const).filter((kind) => hasKind(type, kind));
  return `${membersOf(type).every(isNullish) ? 'is always' : 'may be'} ${kinds.join(' or ')}`;
}

/** Whether a value of this type can be written into text. If not, it is reported. */
export function checkText(type: Type, expr: Expr, context: ExpressionContext): boolean {
  return requireType(type, REQUIREMENTS.scalar, expr, 'to write into text', context).kind !== 'error';
}
