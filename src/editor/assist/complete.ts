// Answers the editor's completion requests. It suggests keys and values itself, and delegates expressions.
import { type CompletionItem, CompletionItemTag, CompletionItemKind as Kinds } from 'vscode-languageserver';
import { stringify } from 'yaml';
import type { SourceLocation } from '../../compiler/index.ts';
import { REQUIRED_PARENT_KEY, REQUIRED_SIBLING_KEYS, STEP_KINDS } from '../../compiler/index.ts';
import { isObject } from '../../expr/value.ts';
import { type RawStep, StepFormat } from '../../plan/format/step.ts';
import { literalOf, membersOf } from '../../types/index.ts';
import { completeExpression, type Suggestion } from './complete-expression.ts';
import { CURSOR_MARKER, scalarAtCursor } from './cursor-scalar.ts';
import { markdownDoc } from './documentation.ts';
import { expectedTypeAt } from './expected-type.ts';
import { type EditorRequest, FileView, isDataFile, type Path } from './file-view.ts';
import { type FormatPosition, positionInFormat } from './format-position.ts';
import { expressionInText, expressionInValue } from './partial-expression.ts';
import type { CatalogSymbol } from './symbols.ts';
import { keySymbols, valueSymbols } from './symbols-by-key.ts';

export type Completion = CompletionItem & { replaces: SourceLocation; newText: string };

export async function complete(request: EditorRequest): Promise<Completion[]> {
  const suggestions = await suggestionsAt(request);
  const { file, cursor } = request;
  const width = String(suggestions.length).length;
  return suggestions
    .filter(({ name }) => !name.includes(CURSOR_MARKER))
    .map(
      (
        { name, kind, detail, documentation, isDeprecated, isRequired, newText, charsBefore, charsAfter, filterText },
        at,
      ) => ({
        label: name,
        kind,
        detail,
        documentation: documentation?.(),
        tags: isDeprecated ? [CompletionItemTag.Deprecated] : undefined,
        sortText: `${isRequired ? 0 : isDeprecated ? 2 : 1}${String(at).padStart(width, '0')}`,
        filterText,
        newText,
        replaces: {
          file,
          line: cursor.line,
          column: Math.max(1, cursor.column - charsBefore),
          length: charsBefore + charsAfter,
        },
      }),
    );
}

async function suggestionsAt(request: EditorRequest): Promise<Suggestion[]> {
  if (!isDataFile(request.file)) {
    const partial = expressionInText(request);
    return partial ? completeExpression(request, partial) : [];
  }
  const found = scalarAtCursor(request);
  if (!found) return [];
  const view = new FileView(request.file, found.source, await request.compile(found.source), request.tree);
  const partial = expressionInValue(view, found);
  if (partial) return completeExpression(request, partial);

  const { before, after, isKey, needsColon, node, path } = found;
  if (node.type?.startsWith('BLOCK')) return [];
  const position = positionInFormat(view, path);
  const suggest = (symbol: CatalogSymbol, newText: string): Suggestion => ({
    ...symbol,
    newText,
    charsBefore: before.length,
    charsAfter: after.length,
  });
  const quoted = ({ name }: CatalogSymbol): string =>
    node.type === 'PLAIN' ? stringify(name, { lineWidth: 0 }).trimEnd() : name;
  const values = (): Suggestion[] => [
    ...constantsOf(view, position).map((value) => {
      const symbol = { name: String(value), kind: Kinds.EnumMember };
      return suggest(symbol, typeof value === 'string' ? quoted(symbol) : symbol.name);
    }),
    ...valueSymbols(view, position, before).map((symbol) => suggest(symbol, quoted(symbol))),
  ];
  if (!isKey) return values();

  const mapping = view.valueAt(path);
  const present = Object.keys(isObject(mapping) ? mapping : {});
  const keys = [...formatKeys(position, path, present), ...keySymbols(view, position, before)]
    .filter(({ name }) => !present.includes(name))
    .map((symbol) => suggest(symbol, quoted(symbol) + (needsColon ? ': ' : '')));
  // A single word without a colon may be the start of a value as well as of a key.
  return present.length === 1 && needsColon ? [...values(), ...keys] : keys;
}

function constantsOf(view: FileView, position: FormatPosition): unknown[] {
  const { enum: listed = [], type } = position.format;
  const expected = expectedTypeAt(view, position);
  const members = expected ? membersOf(expected) : [];
  const isFlag = type === 'boolean' || type?.[0] === 'boolean' || members.some(({ kind }) => kind === 'boolean');
  return [
    ...new Set([...listed, ...members.flatMap((member) => literalOf(member) ?? []), ...(isFlag ? [true, false] : [])]),
  ];
}

function formatKeys({ format }: FormatPosition, path: Path, present: string[]): CatalogSymbol[] {
  return Object.entries(format.properties ?? {})
    .filter(([name]) => format.title !== StepFormat.title || appliesToStep(name as keyof RawStep, path, present))
    .map(([name, { description }]) => ({
      name,
      kind: Kinds.Property,
      documentation: description ? () => markdownDoc(undefined, description) : undefined,
      isRequired: format.required?.includes(name),
    }));
}

/** Whether a key would have any effect in the step at this path, given the keys that the step already has. */
function appliesToStep(key: keyof RawStep, path: Path, present: string[]): boolean {
  const parentKey = path.findLast((segment) => typeof segment === 'string');
  if (key === 'id') return typeof path.at(-1) === 'number';
  if (STEP_KINDS.some((kind) => kind === key)) return !STEP_KINDS.some((kind) => present.includes(kind));
  return (
    (REQUIRED_SIBLING_KEYS[key]?.some((other) => present.includes(other)) ?? true) &&
    (REQUIRED_PARENT_KEY[key] ?? parentKey) === parentKey
  );
}
