// Writes to the terminal. Text from runs and tools is untrusted, so control characters in it are escaped.
import { truncate, unicodeEscape } from '../../plan/wording.ts';
import type { LogEntry } from '../../runtime/calls/context.ts';

/** Matches control characters other than tab and line feed, and the marks that change the direction of text. */
const CONTROL_CHARACTERS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;
const CLEAR_LINE = '\r\u001b[K';

let showsProgress = false;

/** Escapes what could move the cursor or hide other text. Escaped JSON is still valid, and has the same value. */
function escapeControls(text: string): string {
  return text.replace(CONTROL_CHARACTERS, unicodeEscape);
}

/** Escapes line breaks and cuts the text to a width. Use it where a second line would look like another entry. */
export function oneLine(text: string, width = Number.POSITIVE_INFINITY): string {
  return truncate(text.replace(/\r?\n/g, '\\n'), width);
}

/** Quotes a word for a POSIX shell, if it needs quoting. */
export function shellQuote(word: string): string {
  return /^[\p{L}\d_./:@=+-]+$/u.test(word) ? word : `'${oneLine(word).replaceAll("'", "'\\''")}'`;
}

/** Prints a command's result to standard output. */
export function printLines(lines: string[]): void {
  process.stdout.write(`${escapeControls(lines.join('\n'))}\n`);
}

/** Prints a piece of a command's result, without ending the line. */
export function printText(text: string): void {
  showProgress('');
  process.stdout.write(escapeControls(text));
}

/** Prints to standard error, where everything but the command's result goes. */
export function printMessage(text: string): void {
  showProgress('');
  process.stderr.write(`${escapeControls(text)}\n`);
}

export function printLog({ tool, text }: LogEntry): void {
  printMessage(tool === undefined ? text : `[${tool}] ${text}`);
}

/** Shows a progress line, which the next progress line or message replaces. An empty text clears the line. */
export function showProgress(text: string): void {
  if (text || showsProgress)
    process.stderr.write(CLEAR_LINE + oneLine(escapeControls(text), (process.stderr.columns || 80) - 1));
  showsProgress = text !== '';
}
