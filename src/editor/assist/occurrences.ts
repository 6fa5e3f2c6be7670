// Finds where names occur in a file, and what each one refers to.
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import type { Place, SourceLocation } from '../../compiler/index.ts';
import { keyPlace, LineIndex } from '../../compiler/index.ts';
import { markdownDoc } from './documentation.ts';
import { expressionOccurrences } from './expression-occurrences.ts';
import { containsCursor, type EditorRequest, FileView } from './file-view.ts';
import { type FormatPosition, positionInFormat, propertyOf } from './format-position.ts';
import { scalarsIn, type YamlScalar } from './scalars.ts';
import type { CatalogSymbol } from './symbols.ts';
import { declaredSymbols, keySymbols, valueSymbols } from './symbols-by-key.ts';

/** One occurrence of a symbol's name in a file. */
export interface Occurrence extends CatalogSymbol {
  at: SourceLocation;
}

/** The occurrences that `isWanted` accepts, in a file and in the text files that it includes. */
export function occurrencesIn(view: FileView, isWanted: (at: SourceLocation, text: string) => boolean): Occurrence[] {
  const lines = new LineIndex(view.text);
  const inYaml = scalarsIn(view.text).flatMap((scalar): Occurrence[] => {
    const [start, end] = scalar.node.range;
    const at = { file: view.file, ...lines.positionOf([start, end]) };
    const symbol = isWanted(at, scalar.text) ? symbolOf(view, scalar) : undefined;
    return symbol ? [{ ...symbol, at }] : [];
  });
  return [...expressionOccurrences(view, isWanted), ...inYaml];
}

export async function occurrenceAt(
  request: EditorRequest,
): Promise<{ view: FileView; occurrence: Occurrence | undefined }> {
  const view = await FileView.of(request);
  const [occurrence] = view
    .expressionOwners()
    .flatMap((owner) => occurrencesIn(owner, (at) => containsCursor(at, request)));
  return { view, occurrence };
}

function symbolOf(view: FileView, { text, path, isKey }: YamlScalar): CatalogSymbol | undefined {
  const position = positionInFormat(view, path);
  const name = text.normalize('NFC');
  const find = (names: CatalogSymbol[]): CatalogSymbol | undefined =>
    names.find((one) => one.name === text || one.name === name);
  const declaration: Place = keyPlace({ file: view.file, path: [...path, text] });
  if (isKey) {
    const found = find(keySymbols(view, position, text)) ?? find(declaredSymbols(view, position, text));
    if (found) return found;
    if (position.formatKey === 'a JSON Schema.properties') return { name, kind: Kinds.Field, target: declaration };
    const description = propertyOf(position.format, text)?.description;
    return description
      ? { name, kind: Kinds.Property, documentation: () => markdownDoc(undefined, description) }
      : undefined;
  }
  return (
    find(valueSymbols(view, position, text)) ??
    (isStepId(position) ? find(declaredSymbols(view, position, text)) : undefined)
  );
}

function isStepId({ formatKey }: FormatPosition): boolean {
  return formatKey === 'a step.id';
}
