import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import type { TypeScope } from '../../compiler/index.ts';
import { isNullish, withoutNullish } from '../../compiler/index.ts';
import { type BuiltinTable, FUNCTIONS, isReceiver, METHODS } from '../../expr/functions/table.ts';
import { isIdentifier, quote } from '../../expr/show.ts';
import type { Expr } from '../../expr/tree.ts';
import { hasKind, INTEGER, literalOf, membersOf, showType, type Type } from '../../types/index.ts';
import { aboutValue, signatureOf } from './about.ts';
import { fieldsOf, type Named } from './named.ts';
import { MARK } from './probe.ts';
import { type Trace, traceOf } from './trace.ts';
import { finished, type Typed } from './typed.ts';
import { type Subject, View } from './view.ts';

/** `newText` takes the place of so many characters before and after the cursor. */
export type Offer = Named & { newText: string; back: number; forth: number; filterText?: string };

export async function completeExpression(subject: Subject, typed: Typed): Promise<Offer[]> {
  const [word = ''] = /(?<![\p{L}\p{M}\p{N}_$])[\p{L}\p{M}\p{N}_$]*$/u.exec(typed.before) ?? [];
  const [ahead = ''] = /^[\p{L}\p{M}\p{N}_]*/u.exec(typed.after) ?? [];
  const head = typed.before.slice(0, typed.before.length - word.length);
  const offer = (named: Named): Offer => ({ ...named, newText: named.name, back: word.length, forth: ahead.length });

  const [, namespace] = /(?<![\w.])(\w+\.)$/.exec(head) ?? [];
  const inNamespace = namespace ? functionsIn(FUNCTIONS).filter(({ name }) => name.startsWith(namespace)) : [];
  if (inNamespace.length > 0)
    return inNamespace.map((one) => offer({ ...one, name: one.name.slice(namespace?.length) }));

  const text = typed.rewrite(finished(head + MARK, typed.after.slice(ahead.length)));
  const [view] = new View(subject.file, text, await subject.compile(text), subject.tree).readers();
  if (!view) return [];
  let inScope: Named[] = [];
  const trace = traceOf(view, (expr, scope) => {
    if (expr.t === 'step' && expr.id === MARK) inScope = stepsIn(scope);
    else if (expr.t === 'name' && expr.name === MARK) inScope = namesIn(scope);
  });
  const link = [...trace.keys()].find((expr) => 'object' in expr && 'name' in expr && expr.name === MARK);
  const object = link && 'object' in link && trace.get(link.object)?.type;
  if (!object) return [...inScope, ...comparedWith(trace)].map(offer);

  // What may be absent is read with `?.`, and an odd name in brackets, so then the dot is replaced too.
  const [dot = ''] = /\??\.$/.exec(head) ?? [];
  const access = membersOf(object).some(isNullish) ? '?.' : dot;
  return partsOf(view, withoutNullish(object)).map((named) => {
    const newText = isIdentifier(named.name)
      ? access + named.name
      : `${access === '?.' ? access : ''}[${quote(named.name)}]`;
    if (newText === dot + named.name) return offer(named);
    const written = typed.isInSingleQuotes ? newText.replaceAll("'", "''") : newText;
    return { ...offer(named), newText: written, back: dot.length + word.length, filterText: dot + named.name };
  });
}

function valueNamed(name: string, type: Type, kind: Kinds = Kinds.Variable): Named {
  return { name, kind, detail: showType(type, 1), about: () => aboutValue(name, type) };
}

function functionsIn(table: BuiltinTable): Named[] {
  return [...table].map(([name, builtin]) => ({ name, kind: Kinds.Method, detail: signatureOf(name, builtin) }));
}

function stepsIn({ steps }: TypeScope): Named[] {
  return [...steps.ids()].filter(isIdentifier).flatMap((id) => {
    const type = steps.find(id);
    return type && type.kind !== 'unreadable' ? valueNamed(id, type) : [];
  });
}

function namesIn(scope: TypeScope): Named[] {
  const names = [...scope.names].flatMap(([name, type]) => (type.kind === 'unreadable' ? [] : valueNamed(name, type)));
  const steps = stepsIn(scope).length > 0 ? [{ name: 'steps', kind: Kinds.Variable }] : [];
  return [...names, ...steps, ...functionsIn(FUNCTIONS)];
}

function partsOf(view: View, object: Type): Named[] {
  const kinds = [...new Set(membersOf(object).map(({ kind }) => kind))];
  const length =
    hasKind(object, 'list') || hasKind(object, 'string') ? [valueNamed('length', INTEGER, Kinds.Field)] : [];
  const [first = [], ...others] = kinds.map((kind) => (isReceiver(kind) ? functionsIn(METHODS[kind]) : []));
  const shared = first.filter(({ name }) => others.every((methods) => methods.some((one) => one.name === name)));
  return [...fieldsOf(view.compilation, object), ...length, ...shared];
}

/** Inside the quotes of `kind == '…'`: the values that it can have. */
function comparedWith(trace: Trace): Named[] {
  const isMarked = (expr: Expr): boolean => expr.t === 'literal' && expr.value === MARK;
  const comparison = [...trace.keys()].find((expr) => expr.t === 'binary' && isMarked(expr.right));
  const type = comparison?.t === 'binary' ? trace.get(comparison.left)?.type : undefined;
  const values = (type ? membersOf(type) : []).flatMap((member) => member.samples ?? literalOf(member) ?? []);
  return values.filter((value) => typeof value === 'string').map((name) => ({ name, kind: Kinds.EnumMember }));
}
