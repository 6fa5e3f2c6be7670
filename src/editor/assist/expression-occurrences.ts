// Finds where names occur inside expressions, and what each one refers to.
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import type { SourceLocation } from '../../compiler/index.ts';
import { FUNCTIONS, isReceiver, METHODS } from '../../expr/functions/table.ts';
import { showBriefly } from '../../expr/show.ts';
import type { Expr } from '../../expr/tree.ts';
import { membersOf, showType, type Type } from '../../types/index.ts';
import { markdownDoc, signatureOf, valueDoc } from './documentation.ts';
import type { FileView } from './file-view.ts';
import { type TypeTrace, traceTypes } from './file-view.ts';
import type { Occurrence } from './occurrences.ts';
import { type CatalogSymbol, fieldsOf, stepsOf, variablesOf } from './symbols.ts';

type Span = [number, number];

/** The names, steps, fields and functions in a file's expressions. */
export function expressionOccurrences(
  view: FileView,
  isWanted: (at: SourceLocation, text: string) => boolean,
): Occurrence[] {
  const { origins } = view.compilation;
  const trace = traceTypes(view);
  return [...trace].flatMap(([expr, { type }]) => {
    const name = nameIn(expr);
    const place = name === undefined ? undefined : origins.of(expr);
    if (name === undefined || !place?.span) return [];
    const at = view.locate({ ...place, span: spanOfName(view, expr, name, place.span) });
    if (!isWanted(at, name)) return [];
    return {
      name,
      kind: Kinds.Variable,
      documentation: () => valueDoc(showBriefly(expr), type),
      ...symbolOf(view, expr, type, trace),
      at,
    };
  });
}

function nameIn(expr: Expr): string | undefined {
  if (expr.t === 'index')
    return expr.index.t === 'literal' && typeof expr.index.value === 'string' ? expr.index.value : undefined;
  return expr.t === 'step' ? expr.id : 'name' in expr ? expr.name : undefined;
}

function spanOfName(view: FileView, expr: Expr, name: string, [start, end]: Span): Span {
  const { origins } = view.compilation;
  if (expr.t === 'member') return [end - name.length, end];
  if (expr.t === 'call') return [start, start + name.length];
  if (expr.t === 'index') return origins.of(expr.index).span ?? [start, end];
  if (expr.t !== 'method') return [start, end];
  const from = view.stringAt(origins.of(expr)).indexOf(name, origins.of(expr.object).span?.[1]);
  return [from, from + name.length];
}

function symbolOf(view: FileView, expr: Expr, type: Type, trace: TypeTrace): Partial<CatalogSymbol> {
  const { compilation, definition } = view;
  const targetAmong = (names: CatalogSymbol[]): Partial<CatalogSymbol> => ({
    target: names.find(({ name }) => name === nameIn(expr))?.target,
  });
  const object = 'object' in expr ? trace.get(expr.object)?.type : undefined;
  if (expr.t === 'step') return targetAmong(definition ? stepsOf(compilation, definition) : []);
  if (expr.t === 'call' || expr.t === 'method') {
    const tables = object
      ? membersOf(object).flatMap(({ kind }) => (isReceiver(kind) ? METHODS[kind] : []))
      : [FUNCTIONS];
    const [builtin] = tables.flatMap((table) => table.get(expr.name) ?? []);
    return builtin ? { documentation: () => markdownDoc(signatureOf(expr.name, builtin, showType(type))) } : {};
  }
  if (!object || !('object' in expr)) return {};
  if (expr.object.t !== 'name' || expr.object.name !== 'vars') return targetAmong(fieldsOf(compilation, object));
  return variablesOf(compilation).find(({ name }) => name === nameIn(expr)) ?? {};
}
