// Checks that an operand or an argument is of the kind that its position requires, and explains how to fix it if not.
import { PARAMETERS } from '../../../expr/functions/builtin.ts';
import { showBriefly, showExpr } from '../../../expr/show.ts';
import type { Expr } from '../../../expr/tree.ts';
import { hasKind, membersOf, showType, type Type } from '../../../types/index.ts';
import { isNullish, withoutNullish } from './type-parts.ts';
import { type ExpressionContext, quoteExpr, reportAt } from './typer.ts';

/** The kinds of value that a position in an expression accepts, and how messages describe them. */
export interface TypeRequirement {
  description: string;
  kinds: Type['kind'][];
}

export const REQUIREMENTS = {
  string: { description: PARAMETERS.string.description, kinds: ['string'] },
  number: { description: PARAMETERS.number.description, kinds: ['number'] },
  boolean: { description: 'a boolean', kinds: ['boolean'] },
  scalar: { description: PARAMETERS.scalar.description, kinds: ['string', 'number', 'boolean'] },
  null: { description: PARAMETERS.null.description, kinds: ['null'] },
  list: { description: PARAMETERS.list.description, kinds: ['list'] },
  object: { description: PARAMETERS.object.description, kinds: ['object'] },
  json: {
    description: PARAMETERS.json.description,
    kinds: ['string', 'number', 'boolean', 'null', 'list', 'object', 'unknown'],
  },
} satisfies Record<string, TypeRequirement>;

export function meetsRequirement(type: Type, requirement: TypeRequirement): boolean {
  return membersOf(type).every((member) => member.kind === 'error' || requirement.kinds.includes(member.kind));
}

/**
 * Returns `type` if it meets the requirement, and otherwise reports why not and returns `error`. `where` continues the
 * message, as in "Expected a number" + "as the index".
 */
export function requireType(
  type: Type,
  requirement: TypeRequirement,
  expr: Expr,
  where: string,
  context: ExpressionContext,
): Type {
  if (meetsRequirement(type, requirement)) return type;
  const expected = `Expected ${requirement.description} ${where}`;
  const present = withoutNullish(type);
  if (present.kind !== 'never' && meetsRequirement(present, requirement)) {
    const message = `${expected}, but ${quoteExpr(expr)} ${describeAbsence(type)}.`;
    const hint = `Give it a default with \`??\`, or guard it with \`${showBriefly(expr)} != null\`.`;
    return reportAt(context, expr, { code: 'possibly-absent', message, hint });
  }
  if (hasKind(type, 'unknown')) return reportUntyped(expr, `${expected}, but`, context);
  const converter = converterFor(type, requirement);
  const conversionHint = converter && { hint: `Nothing is converted unasked: use \`${converter}(…)\`.` };
  const replacement = converter && context.origins.of(expr).span && { replacement: `${converter}(${showExpr(expr)})` };
  return reportAt(context, expr, {
    code: 'type-mismatch',
    message: `${expected}, ${describeFound(expr, type)}.`,
    ...conversionHint,
    ...replacement,
  });
}

/** Returns the end of a message, such as "but `x` is string". */
export function describeFound(expr: Expr, type: Type): string {
  return expr.t === 'literal' ? `found ${quoteExpr(expr)}` : `but ${quoteExpr(expr)} is ${showType(type)}`;
}

/** Names the built-in function that would convert the value to the required kind, if there is one. */
function converterFor(type: Type, requirement: TypeRequirement): string | undefined {
  if (requirement === REQUIREMENTS.scalar)
    return hasKind(type, 'list') || hasKind(type, 'object') ? 'JSON.stringify' : undefined;
  if (!meetsRequirement(type, REQUIREMENTS.scalar)) return undefined;
  return requirement === REQUIREMENTS.string ? 'String' : requirement === REQUIREMENTS.number ? 'Number' : undefined;
}

/** Reports the use of a value of type `unknown`. `prefix` starts the message. */
export function reportUntyped(expr: Expr, prefix: string, context: ExpressionContext): Type {
  return reportAt(context, expr, {
    code: 'untyped-value',
    message: `${prefix} the type of ${quoteExpr(expr)} is unknown.`,
    hint:
      quoteExpr(expr) === '`event.body`'
        ? 'Give the `webhook` a `schema`.'
        : 'Declare it in the schema that it comes from, or put `expect` on a step that gives it.',
  });
}

/** Returns a phrase such as "may be absent" or "is always null". */
export function describeAbsence(type: Type): string {
  const kinds = (['absent', 'null'] as const).filter((kind) => hasKind(type, kind));
  return `${membersOf(type).every(isNullish) ? 'is always' : 'may be'} ${kinds.join(' or ')}`;
}

/** Whether a value of this type can be written into text. Reports it if not. */
export function checkText(type: Type, expr: Expr, context: ExpressionContext): boolean {
  return requireType(type, REQUIREMENTS.scalar, expr, 'to write into text', context).kind !== 'error';
}
