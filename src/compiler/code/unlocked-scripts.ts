// Code of the catalog that a command would run although the lock and the release leave it out.
import { posix } from 'node:path';
import { serverOf } from '../../plan/settings.ts';
import { isIgnoredFolder, resolveFrom } from '../../source/paths.ts';
import { type SourceTree, UnreadableFile } from '../../source/tree.ts';
import { childPlace, type Place, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import type { CodeTool } from './catalog-code.ts';

const SCRIPT = /\.([cm]?[jt]s|py|sh|bash|rb|pl|php|lua|r|ps1|jar|go)$/i;
const PYTHON_IMPORT = /^(?:from +(\w+)[\w.]* +import\b|import +(\w+))/gm;
const NODE_IMPORT = /(?:^(?:import|export|\}).*\bfrom *|^import *|^[^/*\n]*\brequire\()['"](\.\.?\/[^'"\n]+)['"]/gm;

/** A word of a command line: its text, which is empty if a run computes it, or a file of the catalog. */
export type CommandWord = string | { file: string };

/** The command line of the process that does a tool's work, its own or its server's. */
export function commandWordsOf(tool: CodeTool, { plan }: DraftPlan): CommandWord[] {
  const { implementation } = tool;
  const command = implementation.via === 'command' ? implementation.argv : serverOf(plan.settings, tool)?.command;
  return (command ?? []).map((word) =>
    typeof word === 'string' || 'file' in word ? word : word.t === 'literal' ? String(word.value) : '',
  );
}

/** `tools/x.py` without `./` is found from the catalog's root, so it works for its author and nowhere else. */
export function checkUnprefixedScripts(tree: SourceTree, tool: CodeTool, draft: DraftPlan, report: Reporter): void {
  const { plan, origins } = draft;
  const server = serverOf(plan.settings, tool);
  const { implementation } = tool;
  const words = commandWordsOf(tool, draft).map((word) => (typeof word === 'string' ? word : ''));
  for (const [index, word] of words.entries()) {
    const isModule = words[index - 1] === '-m';
    if (!isModule && !SCRIPT.test(word)) continue;
    const at = childPlace(server ? childPlace(origins.of(server), 'command') : origins.of(implementation), index);
    const written = isModule ? `${word.replaceAll('.', '/')}.py` : word;
    const file = [at.file, ''].map((from) => resolveFrom(from, written)).find((path) => hasFile(tree, path));
    if (file === undefined) continue;
    const path = relativePathFrom(at, file);
    report({
      code: 'unlocked-code',
      at,
      message: `\`${word}\` is passed as plain text, so ${file} would be neither locked nor in the release.`,
      hint: `Write \`${path}\`${isModule ? ' in place of `-m` and the module' : ''}. Only an argument that starts with \`./\` or \`../\` is a file of the catalog.`,
      replacement: isModule ? undefined : path,
    });
  }
}

/** For a script that Node does not run. Its imports are found by their looks alone, so one that `files` lacks is only a warning. */
export function checkScriptImports(tree: SourceTree, files: Set<string>, at: Place, report: Reporter): void {
  const seen = new Set(files);
  // Grows as it is walked, so that one pass names all that is missing.
  for (const script of seen) {
    for (const file of importsOf(tree, script).filter((path) => path !== undefined)) {
      if (seen.has(file) || !hasFile(tree, file)) continue;
      seen.add(file);
      report({
        code: 'unlocked-code',
        severity: 'warning',
        at,
        message: `${script} imports ${file}, which would be neither locked nor in the release.`,
        hint: `List \`${relativePathFrom(at, file.replace(/\/__init__\.py$/, ''))}\` under \`files\`.`,
      });
    }
  }
}

function importsOf(tree: SourceTree, script: string): (string | undefined)[] {
  const isPython = script.endsWith('.py');
  if (!isPython && !/\.[cm]?[jt]s$/.test(script)) return [];
  return [...String(tree.read(script)).matchAll(isPython ? PYTHON_IMPORT : NODE_IMPORT)].flatMap(([, one, other]) =>
    (isPython ? ['.py', '/__init__.py'] : ['', '.js']).map((end) => resolveFrom(script, (one ?? other) + end)),
  );
}

function hasFile(tree: SourceTree, path: string | undefined): boolean {
  if (path === undefined || path.split('/').some(isIgnoredFolder)) return false;
  try {
    return tree.read(path) !== undefined;
  } catch (error) {
    // A folder, or a link that leaves the catalog, is no script of it.
    if (error instanceof UnreadableFile) return false;
    throw error;
  }
}

export function relativePathFrom({ file: holder }: Place, file: string): string {
  const path = posix.relative(posix.dirname(holder), file);
  return path.startsWith('../') ? path : `./${path}`;
}
