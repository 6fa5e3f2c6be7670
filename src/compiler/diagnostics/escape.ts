// Escapes text from a catalog, which may be hostile, before it goes into a terminal, a CI log or Markdown.
import { unicodeEscape } from '../../plan/wording.ts';

/** Replaces the characters that could move the cursor, hide text or reverse its direction with visible escapes. */
export function escapeControlCharacters(text: string): string {
  return text.replace(/[\p{Cc}\u2028-\u202E\u2066-\u2069]/gu, (character) =>
    character === '\t' ? '  ' : unicodeEscape(character),
  );
}

/** Returns the text as one line that neither a terminal nor a CI log interprets as a command. */
export function escapeLogLine(text: string): string {
  return escapeControlCharacters(text.replaceAll('\n', '\\n')).replaceAll('##[', '## [');
}

/**
 * Turns prose into Markdown. Code between backticks stays code, and nothing else can become markup, a link or a
 * mention.
 */
export function escapeMarkdownProse(prose: string): string {
  // Splitting on a capturing group puts the captured code at the odd indexes.
  const parts = escapeLogLine(prose).split(/(`[^`]+`(?!`))/);
  return parts.map((part, index) => (index % 2 === 1 ? part : escaped(part))).join('');
}

/**
 * GitHub looks for mentions, references, emoji and URLs after it has removed backslash escapes, so a zero-width space
 * is put inside those.
 */
function escaped(text: string): string {
  return text.replace(/[\\`*_[\]<>&|~$!#]/g, '\\$&').replace(/([@#:]|www(?=\.)|GH(?=-))(?=\S)/gi, '$1&#8203;');
}

/** Returns a Markdown code block whose fence is too long for anything in the text to close. */
export function fencedCodeBlock(language: string, text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}
