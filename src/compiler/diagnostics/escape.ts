import { unicodeEscape } from '../../plan/wording.ts';

/** Shows the characters that could move the cursor, hide text or turn it around, in place of obeying them. */
export function escapeControlCharacters(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202E\u2066-\u2069]/gu, (character) =>
    character === '\t' ? '  ' : unicodeEscape(character),
  );
}

/** Text on one line that neither a terminal nor a CI log takes as a command. */
export function escapeLogLine(text: string): string {
  return escapeControlCharacters(text.replaceAll('\n', '\\n')).replaceAll('##[', '## [');
}

/** Prose with code between backticks, as Markdown in which nothing else is markup, a link or a mention. */
export function escapeMarkdownProse(prose: string): string {
  // Splitting on a group leaves what it captured at the odd places.
  const parts = escapeLogLine(prose).split(/(`[^`]+`(?!`))/);
  return parts.map((part, index) => (index % 2 === 1 ? part : escaped(part))).join('');
}

/** GitHub finds mentions, references, emoji and addresses after it has undone escapes, so a zero-width space parts them. */
function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>&|~$!#]/g, '\\$&').replace(/([@#:]|www(?=\.)|GH(?=-))(?=\S)/gi, '$1&#8203;');
}

/** A code block that nothing in it can close. */
export function fencedCodeBlock(language: string, text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
