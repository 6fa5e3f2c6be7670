// Types the names and the `steps.ID` that an expression reads, and suggests a fix for one that does not exist.
import { FUNCTIONS } from '../../../expr/functions/table.ts';
import { showExpr } from '../../../expr/show.ts';
import { ABSENT_NAME, type Expr, type ExprOf, isLink } from '../../../expr/tree.ts';
import { suggest } from '../../../plan/suggest.ts';
import { listFirstFew } from '../../../plan/wording.ts';
import { ABSENT, ERROR, type Type } from '../../../types/index.ts';
import type { DiagnosticCode } from '../../diagnostics/codes.ts';
import { type Suggestion, suggestReplacement } from '../../diagnostics/diagnostic.ts';
import type { TypeScope, Unreadable } from './scope.ts';
import { reportAt, type Typer } from './typer.ts';

/** Names from other languages and common typos, with what to write instead. */
const FOREIGN_NAMES = new Map([
  ['True', 'true'],
  ['False', 'false'],
  ['None', 'null'],
  ['nil', 'null'],
  ['step', 'steps'],
]);

export function typeOfName(expr: ExprOf<'name'>, scope: TypeScope, typer: Typer): Type {
  const { name } = expr;
  if (name === ABSENT_NAME) return ABSENT;
  const found = scope.names.get(name);
  if (found) return typeIfReadable(found, expr, 'unknown-name', typer);
  if ([...FUNCTIONS.keys()].some((known) => known.startsWith(`${name}.`))) {
    const message = `\`${name}\` is no value: only its functions can be used, by calling them.`;
    return reportAt(typer, expr, { code: 'unknown-name', message });
  }
  const names = [...scope.names].filter(([, type]) => type.kind !== 'unreadable').map(([known]) => known);
  const isStep = scope.steps.find(name) !== undefined;
  const suggestion = isStep ? `steps.${name}` : (FOREIGN_NAMES.get(name) ?? suggest(name, [...names, 'steps']));
  return reportAt(typer, expr, {
    code: 'unknown-name',
    message: `There is no \`${name}\` here.`,
    ...suggestionOrHint(suggestion, `${listNames('The names here are', names)} Text needs quotes: '${name}'.`.trim()),
  });
}

export function typeOfStep(expr: ExprOf<'step'>, scope: TypeScope, typer: Typer): Type {
  const found = scope.steps.find(expr.id, expr);
  if (found) return typeIfReadable(found, expr, 'unknown-step', typer);
  const ids = [...scope.steps.ids()];
  const id = suggest(expr.id, ids);
  return reportAt(typer, expr, {
    code: 'unknown-step',
    message: `There is no step \`${expr.id}\`.`,
    ...suggestionOrHint(id && showExpr({ t: 'step', id }), listNames('The steps here are', ids)),
  });
}

function typeIfReadable(found: Type | Unreadable, expr: Expr, usualCode: DiagnosticCode, typer: Typer): Type {
  if (found.kind !== 'unreadable') return found;
  return reportAt(typer, expr, { code: found.code ?? usualCode, message: found.message, hint: found.hint });
}

/** Returns a "did you mean" if there is a suggestion, and otherwise the given hint. */
export function suggestionOrHint(suggestion: string | undefined, otherwise: string): Suggestion {
  if (suggestion) return suggestReplacement(suggestion);
  return otherwise ? { hint: otherwise } : {};
}

const MAX_LISTED = 12;

/** Returns a sentence such as "Its fields are `a` and `b`.", or an empty string if there are no names. */
export function listNames(prefix: string, names: string[]): string {
  if (names.length === 0) return '';
  const quoted = names.map((name) => `\`${name}\``);
  return `${prefix} ${listFirstFew(quoted, MAX_LISTED)}.`;
}

/**
 * `steps.my-step` and `headers.content-type` parse as subtractions. This reports such a name as one mistake, instead of
 * one for each half. Returns undefined for a real subtraction.
 */
export function checkHyphenated(expr: ExprOf<'binary'>, scope: TypeScope, typer: Typer): Type | undefined {
  const words: string[] = [];
  let left: Expr = expr;
  let end = 0;
  while (left.t === 'binary' && left.op === '-') {
    const operand = leftmostOperand(left.right);
    const [before, word] = [typer.origins.of(left.left).span, typer.origins.of(operand).span];
    if (operand.t !== 'name' || !before || !word || before[1] + 1 !== word[0]) return undefined;
    words.unshift(operand.name);
    end ||= word[1];
    left = left.left;
  }
  while (left.t === 'binary' || left.t === 'unary') left = left.t === 'binary' ? left.right : left.value;
  if (left.t === 'chain') left = left.value;
  if (left.t !== 'step' && left.t !== 'member') return undefined;
  const isSubtraction =
    words.every((word) => scope.names.has(word)) && (left.t !== 'step' || scope.steps.find(left.id));
  if (isSubtraction) return undefined;
  const name = [left.t === 'step' ? left.id : left.name, ...words].join('-');
  const id = suggest(name, scope.steps.ids());
  const suggestion = showExpr(
    left.t === 'step'
      ? { t: 'step', id: id ?? name.replaceAll('-', '_') }
      : { t: 'index', object: left.object, index: { t: 'literal', value: name }, optional: left.optional },
  );
  const place = typer.origins.of(left);
  const at = { ...place, span: [place.span?.[0] ?? 0, end] satisfies [number, number] };
  const message = `\`${name}\` reads as a subtraction.`;
  typer.report({ code: 'invalid-expression', at, message, ...suggestionOrHint(suggestion, '') });
  return ERROR;
}

function leftmostOperand(expr: Expr): Expr {
  if (expr.t === 'chain') return leftmostOperand(expr.value);
  return isLink(expr) ? leftmostOperand(expr.object) : expr.t === 'binary' ? leftmostOperand(expr.left) : expr;
}
