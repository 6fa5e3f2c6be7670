import { truncate, unicodeEscape } from '../../plan/wording.ts';
import type { LogEntry } from '../../runtime/calls/context.ts';

/** Control characters but the tab and the line feed, and the marks that reverse the direction of text. */
const CONTROL_CHARACTERS = /[^\P{Cc}\t\n]|[\u202a-\u202e\u2066-\u2069]/gu;
const CLEAR_LINE = '\r\u001b[K';

let showsProgress = false;

/** Text from a run can neither move the cursor nor hide other text. JSON stays valid, and means the same. */
function escapeControls(text: string): string {
  return text.replace(CONTROL_CHARACTERS, unicodeEscape);
}

/** For a place where a second line could pass for another entry. */
export function oneLine(text: string, width = Number.POSITIVE_INFINITY): string {
  return truncate(text.replace(/\r?\n/g, '\\n'), width);
}

/** A word as a shell needs it. */
export function shellQuote(word: string): string {
  return /^[\p{L}\d_./:@=+-]+$/u.test(word) ? word : `'${oneLine(word).replaceAll("'", "'\\''")}'`;
}

export function printLines(lines: string[]): void {
  process.stdout.write(`${escapeControls(lines.join('\n'))}\n`);
}

/** To standard error, which is for all that is not a result. */
export function printMessage(text: string): void {
  showProgress('');
  process.stderr.write(`${escapeControls(text)}\n`);
}

export function printLog({ tool, text }: LogEntry): void {
  printMessage(tool === undefined ? text : `[${tool}] ${text}`);
}

/** One line on a terminal, which the next line replaces. */
export function showProgress(text: string): void {
  if (text || showsProgress)
    process.stderr.write(CLEAR_LINE + oneLine(escapeControls(text), (process.stderr.columns || 80) - 1));
  showsProgress = text !== '';
}
