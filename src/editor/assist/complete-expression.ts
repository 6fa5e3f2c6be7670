// Completes inside an expression. It compiles the file with a marker at the cursor, and reads the scope and the types
// at the marker from the type checker.
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import type { TypeScope } from '../../compiler/index.ts';
import { isNullish, withoutNullish } from '../../compiler/index.ts';
import { type BuiltinTable, FUNCTIONS, isReceiver, METHODS } from '../../expr/functions/table.ts';
import { isIdentifier, quote } from '../../expr/show.ts';
import type { Expr } from '../../expr/tree.ts';
import { hasKind, INTEGER, literalOf, membersOf, showType, type Type } from '../../types/index.ts';
import { CURSOR_MARKER } from './cursor-scalar.ts';
import { signatureOf, valueDoc } from './documentation.ts';
import { type EditorRequest, FileView, type TypeTrace, traceTypes } from './file-view.ts';
import { finishExpression, type PartialExpression } from './partial-expression.ts';
import { type CatalogSymbol, fieldsOf } from './symbols.ts';

/** A symbol to suggest. `newText` replaces `charsBefore` characters before the cursor and `charsAfter` after it. */
export type Suggestion = CatalogSymbol & {
  newText: string;
  charsBefore: number;
  charsAfter: number;
  filterText?: string;
};

export async function completeExpression(request: EditorRequest, partial: PartialExpression): Promise<Suggestion[]> {
  const [word = ''] = /(?<![\p{L}\p{M}\p{N}_$])[\p{L}\p{M}\p{N}_$]*$/u.exec(partial.before) ?? [];
  const [wordAfter = ''] = /^[\p{L}\p{M}\p{N}_]*/u.exec(partial.after) ?? [];
  const head = partial.before.slice(0, partial.before.length - word.length);
  const suggest = (symbol: CatalogSymbol): Suggestion => ({
    ...symbol,
    newText: symbol.name,
    charsBefore: word.length,
    charsAfter: wordAfter.length,
  });

  const [, namespace] = /(?<![\w.])(\w+\.)$/.exec(head) ?? [];
  const inNamespace = namespace ? functionsIn(FUNCTIONS).filter(({ name }) => name.startsWith(namespace)) : [];
  if (inNamespace.length > 0)
    return inNamespace.map((one) => suggest({ ...one, name: one.name.slice(namespace?.length) }));

  const text = partial.rewrite(finishExpression(head + CURSOR_MARKER, partial.after.slice(wordAfter.length)));
  const [view] = new FileView(request.file, text, await request.compile(text), request.tree).expressionOwners();
  if (!view) return [];
  let inScope: CatalogSymbol[] = [];
  const trace = traceTypes(view, (expr, scope) => {
    if (expr.t === 'step' && expr.id === CURSOR_MARKER) inScope = stepsIn(scope);
    else if (expr.t === 'name' && expr.name === CURSOR_MARKER) inScope = namesIn(scope);
  });
  const memberAccess = [...trace.keys()].find(
    (expr) => 'object' in expr && 'name' in expr && expr.name === CURSOR_MARKER,
  );
  const object = memberAccess && 'object' in memberAccess && trace.get(memberAccess.object)?.type;
  if (!object) return [...inScope, ...comparedValues(trace)].map(suggest);

  // A value that may be absent needs `?.`, and a name that is not an identifier needs brackets. In both cases the
  // suggestion replaces the dot too.
  const [dot = ''] = /\??\.$/.exec(head) ?? [];
  const access = membersOf(object).some(isNullish) ? '?.' : dot;
  return memberSymbols(view, withoutNullish(object)).map((symbol) => {
    const newText = isIdentifier(symbol.name)
      ? access + symbol.name
      : `${access === '?.' ? access : ''}[${quote(symbol.name)}]`;
    if (newText === dot + symbol.name) return suggest(symbol);
    const written = partial.isInSingleQuotes ? newText.replaceAll("'", "''") : newText;
    return {
      ...suggest(symbol),
      newText: written,
      charsBefore: dot.length + word.length,
      filterText: dot + symbol.name,
    };
  });
}

function valueSymbol(name: string, type: Type, kind: Kinds = Kinds.Variable): CatalogSymbol {
  return { name, kind, detail: showType(type, 1), documentation: () => valueDoc(name, type) };
}

function functionsIn(table: BuiltinTable): CatalogSymbol[] {
  return [...table].map(([name, builtin]) => ({ name, kind: Kinds.Method, detail: signatureOf(name, builtin) }));
}

function stepsIn({ steps }: TypeScope): CatalogSymbol[] {
  return [...steps.ids()].filter(isIdentifier).flatMap((id) => {
    const type = steps.find(id);
    return type && type.kind !== 'unreadable' ? valueSymbol(id, type) : [];
  });
}

function namesIn(scope: TypeScope): CatalogSymbol[] {
  const names = [...scope.names].flatMap(([name, type]) => (type.kind === 'unreadable' ? [] : valueSymbol(name, type)));
  const steps = stepsIn(scope).length > 0 ? [{ name: 'steps', kind: Kinds.Variable }] : [];
  return [...names, ...steps, ...functionsIn(FUNCTIONS)];
}

function memberSymbols(view: FileView, object: Type): CatalogSymbol[] {
  const kinds = [...new Set(membersOf(object).map(({ kind }) => kind))];
  const length =
    hasKind(object, 'list') || hasKind(object, 'string') ? [valueSymbol('length', INTEGER, Kinds.Field)] : [];
  const [first = [], ...others] = kinds.map((kind) => (isReceiver(kind) ? functionsIn(METHODS[kind]) : []));
  const shared = first.filter(({ name }) => others.every((methods) => methods.some((one) => one.name === name)));
  return [...fieldsOf(view.compilation, object), ...length, ...shared];
}

/** When the cursor is inside the quotes of `kind == '…'`, lists the values that `kind` can have. */
function comparedValues(trace: TypeTrace): CatalogSymbol[] {
  const isMarked = (expr: Expr): boolean => expr.t === 'literal' && expr.value === CURSOR_MARKER;
  const comparison = [...trace.keys()].find((expr) => expr.t === 'binary' && isMarked(expr.right));
  const type = comparison?.t === 'binary' ? trace.get(comparison.left)?.type : undefined;
  const values = (type ? membersOf(type) : []).flatMap((member) => member.samples ?? literalOf(member) ?? []);
  return values.filter((value) => typeof value === 'string').map((name) => ({ name, kind: Kinds.EnumMember }));
}
