import { posix } from 'node:path';
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import type { SourceLocation } from '../../compiler/index.ts';
import { byCodeUnit } from '../../expr/value.ts';
import { type Mention, mentionAt, mentionsIn } from './mentions.ts';
import { isSamePlace, type Subject } from './view.ts';

export async function definitionAt(subject: Subject): Promise<SourceLocation[]> {
  const { view, mention } = await mentionAt(subject);
  return mention?.target ? [view.locate(mention.target)] : [];
}

/** Where the cursor is on no name, it is the file itself that is looked for. */
export async function referencesAt(subject: Subject, withDeclaration: boolean): Promise<SourceLocation[]> {
  const { view, mention } = await mentionAt(subject);
  const target = mention?.target ?? { file: subject.file, path: [] };
  const isOfFile = target.path.length === 0;
  const name = String(
    isOfFile ? posix.parse(target.file).name : target.path.at(-1) === 'id' ? mention?.name : target.path.at(-1),
  );
  const word = name.slice(name.lastIndexOf('/') + 1).normalize('NFC');
  const says = (text: string): boolean => text.normalize('NFC').includes(word);
  const refers = ({ target: other, kind }: Mention): boolean =>
    other !== undefined &&
    (isSamePlace(other, target) || (isOfFile && kind === Kinds.File && other.file === target.file));

  const declaration = view.locate(target);
  const keyOf = ({ file, line, column }: SourceLocation): string => `${file}:${line}:${column}`;
  const mentions = view.neighbours(says).flatMap((other) => mentionsIn(other, (_at, text) => says(text)));
  const found = new Map(mentions.filter(refers).map(({ at }) => [keyOf(at), at]));
  if (withDeclaration) found.set(keyOf(declaration), declaration);
  else found.delete(keyOf(declaration));
  return [...found.values()].sort((a, b) => byCodeUnit(a.file, b.file) || a.line - b.line || a.column - b.column);
}
