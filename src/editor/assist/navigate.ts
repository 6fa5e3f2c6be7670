// Answers the editor's requests for hover, go to definition and find references.
import { posix } from 'node:path';
import { CompletionItemKind as Kinds, type MarkupContent } from 'vscode-languageserver';
import type { SourceLocation } from '../../compiler/index.ts';
import { byCodeUnit } from '../../expr/value.ts';
import { type EditorRequest, isSamePlace } from './file-view.ts';
import { type Occurrence, occurrenceAt, occurrencesIn } from './occurrences.ts';

export async function definitionAt(request: EditorRequest): Promise<SourceLocation[]> {
  const { view, occurrence } = await occurrenceAt(request);
  return occurrence?.target ? [view.locate(occurrence.target)] : [];
}

/**
 * Finds the references to the symbol at the cursor. If there is no symbol there, it finds the references to the file.
 */
export async function referencesAt(request: EditorRequest, withDeclaration: boolean): Promise<SourceLocation[]> {
  const { view, occurrence } = await occurrenceAt(request);
  const target = occurrence?.target ?? { file: request.file, path: [] };
  const isOfFile = target.path.length === 0;
  const name = String(
    isOfFile ? posix.parse(target.file).name : target.path.at(-1) === 'id' ? occurrence?.name : target.path.at(-1),
  );
  const word = name.slice(name.lastIndexOf('/') + 1).normalize('NFC');
  const hasName = (text: string): boolean => text.normalize('NFC').includes(word);
  const refers = ({ target: other, kind }: Occurrence): boolean =>
    other !== undefined &&
    (isSamePlace(other, target) || (isOfFile && kind === Kinds.File && other.file === target.file));

  const declaration = view.locate(target);
  const keyOf = ({ file, line, column }: SourceLocation): string => `${file}:${line}:${column}`;
  const occurrences = view
    .filesMatching(hasName)
    .flatMap((other) => occurrencesIn(other, (_at, text) => hasName(text)));
  const found = new Map(occurrences.filter(refers).map(({ at }) => [keyOf(at), at]));
  if (withDeclaration) found.set(keyOf(declaration), declaration);
  else found.delete(keyOf(declaration));
  return [...found.values()].sort((a, b) => byCodeUnit(a.file, b.file) || a.line - b.line || a.column - b.column);
}

export async function hover(
  request: EditorRequest,
): Promise<{ documentation: MarkupContent; at: SourceLocation } | undefined> {
  const { occurrence } = await occurrenceAt(request);
  return occurrence?.documentation && { documentation: occurrence.documentation(), at: occurrence.at };
}
