import { randomUUID } from 'node:crypto';
import { appendFileSync } from 'node:fs';
import { posix } from 'node:path';
import { stripVTControlCharacters } from 'node:util';
import { locateInRepository } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { Diagnostic, ValidationResult } from '../diagnostics/diagnostic.ts';
import { escapeControlCharacters } from '../diagnostics/escape.ts';
import { renderDiagnostics } from '../diagnostics/render.ts';

/** GitHub shows this many annotations of each severity for a step. */
const MAX_ANNOTATIONS = 10;
/** GitHub drops a summary of more than 1 MiB whole. A UTF-16 unit takes at most 3 bytes. */
const MAX_SUMMARY_LENGTH = 300_000;

/**
 * Prints a result for GitHub Actions. The log gets every diagnostic, the first few become annotations, and the step's
 * summary gets as many as fit.
 */
export function printForGithub({ diagnostics }: ValidationResult, tree: SourceTree, conclusion: string): void {
  const { folder } = locateInRepository(tree.directory);
  const text = renderDiagnostics(diagnostics, tree, process.stdout);
  const annotations = ['error', 'warning']
    .flatMap((severity) => diagnostics.filter((one) => one.severity === severity).slice(0, MAX_ANNOTATIONS))
    .map((diagnostic) => annotationOf(diagnostic, folder));
  // Workflow commands are switched off around the log, because it quotes the catalog and the runner obeys `##[`
  // anywhere in a line.
  const token = randomUUID();
  const log = text && `::stop-commands::${token}\n${text}::${token}::\n`;
  process.stdout.write(`${log}${annotations.join('')}${conclusion}\n`);

  const { GITHUB_STEP_SUMMARY: summary } = process.env;
  if (summary) appendFileSync(summary, `**${conclusion}**\n\n${codeBlock(stripVTControlCharacters(text))}`);
}

function annotationOf(diagnostic: Diagnostic, folder: string): string {
  const { severity, code, file, line, column, length, message, related = [], hint } = diagnostic;
  const place = { file: posix.join(folder, file), line, endLine: line, col: column, endColumn: column + length };
  const properties = Object.entries({ ...place, title: code }).map(
    ([name, value]) => `${name}=${String(value).replace(/[%\r\n:,]/g, encodeURIComponent)}`,
  );
  const notes = related.map((note) => `${posix.join(folder, note.file)}:${note.line}: ${note.message}`);
  const lines = [message, ...notes, ...(hint ? [hint] : [])]
    .flatMap((part) => part.split('\n'))
    .map(escapeControlCharacters);
  return `::${severity} ${properties.join(',')}::${lines.join('\n').replace(/[%\n]/g, encodeURIComponent)}\n`;
}

/** The block is indented and not fenced, so that nothing in the text can end it. */
function codeBlock(text: string): string {
  const block = text.replace(/^(?=.)/gm, '    ');
  if (block.length <= MAX_SUMMARY_LENGTH) return block;
  return `${block.slice(0, block.lastIndexOf('\n', MAX_SUMMARY_LENGTH) + 1)}\nThe rest is in the step's log.\n`;
}
