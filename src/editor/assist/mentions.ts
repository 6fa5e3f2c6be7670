import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import type { Place, SourceLocation } from '../../compiler/index.ts';
import { keyPlace, LineIndex } from '../../compiler/index.ts';
import { about } from './about.ts';
import { expressionMentions } from './expression-mentions.ts';
import type { Named } from './named.ts';
import { namesDeclared, namesOfKey, namesOfValue } from './roles.ts';
import { scalarsIn, type Written } from './scalars.ts';
import { propertyOf, type Slot, slotAt } from './slot.ts';
import { covers, type Subject, View } from './view.ts';

/** A name where it is written, with what it stands for. */
export interface Mention extends Named {
  at: SourceLocation;
}

/** The mentions in a file, and in the texts that it takes in, that pass a test of their place and their text. */
export function mentionsIn(view: View, isWanted: (at: SourceLocation, text: string) => boolean): Mention[] {
  const lines = new LineIndex(view.text);
  const inYaml = scalarsIn(view.text).flatMap((written): Mention[] => {
    const [start, end] = written.node.range;
    const at = { file: view.file, ...lines.positionOf([start, end]) };
    const named = isWanted(at, written.text) ? meaningOf(view, written) : undefined;
    return named ? [{ ...named, at }] : [];
  });
  return [...expressionMentions(view, isWanted), ...inYaml];
}

export async function mentionAt(subject: Subject): Promise<{ view: View; mention: Mention | undefined }> {
  const view = await View.of(subject);
  const [mention] = view.readers().flatMap((reader) => mentionsIn(reader, (at) => covers(at, subject)));
  return { view, mention };
}

function meaningOf(view: View, { text, path, isKey }: Written): Named | undefined {
  const slot = slotAt(view, path);
  const name = text.normalize('NFC');
  const find = (names: Named[]): Named | undefined => names.find((one) => one.name === text || one.name === name);
  const own: Place = keyPlace({ file: view.file, path: [...path, text] });
  if (isKey) {
    const found = find(namesOfKey(view, slot, text)) ?? find(namesDeclared(view, slot, text));
    if (found) return found;
    if (slot.role === 'a JSON Schema.properties') return { name, kind: Kinds.Field, target: own };
    const description = propertyOf(slot.format, text)?.description;
    return description ? { name, kind: Kinds.Property, about: () => about(undefined, description) } : undefined;
  }
  return find(namesOfValue(view, slot, text)) ?? (isStepId(slot) ? find(namesDeclared(view, slot, text)) : undefined);
}

function isStepId({ role }: Slot): boolean {
  return role === 'a step.id';
}
