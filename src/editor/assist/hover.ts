import type { MarkupContent } from 'vscode-languageserver';
import type { SourceLocation } from '../../compiler/index.ts';
import { mentionAt } from './mentions.ts';
import type { Subject } from './view.ts';

export async function hover(subject: Subject): Promise<{ about: MarkupContent; at: SourceLocation } | undefined> {
  const { mention } = await mentionAt(subject);
  return mention?.about && { about: mention.about(), at: mention.at };
}
