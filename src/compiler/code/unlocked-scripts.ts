// Finds files of the catalog that a command would run, although neither the lock nor the release includes them.

import { posix } from 'node:path';
import type { Expr } from '../../expr/tree.ts';
import { assertNever } from '../../expr/value.ts';
import type { Settings } from '../../plan/settings.ts';
import { serverOf } from '../../plan/settings.ts';
import { isIgnoredFolder, resolveFrom } from '../../source/paths.ts';
import { type SourceTree, UnreadableFile } from '../../source/tree.ts';
import { childPlace, type Place, type Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import type { CodeTool } from './catalog-code.ts';

const SCRIPT = /\.([cm]?[jt]s|py|sh|bash|rb|pl|php|lua|r|ps1|jar|go)$/i;
const PYTHON_IMPORT = /^(?:from +(\w+)[\w.]* +import\b|import +(\w+))/gm;
const NODE_IMPORT = /(?:^(?:import|export|\}).*\bfrom *|^import *|^[^/*\n]*\brequire\()['"](\.\.?\/[^'"\n]+)['"]/gm;

/**
 * A word of a command line. It is either a file of the catalog or text, and the text is empty if an expression computes
 * it.
 */
export type CommandWord = string | { file: string };

/** Returns the command line of a `command` tool, or that of an `mcp` tool's server. */
export function commandWordsOf(tool: CodeTool, { plan }: DraftPlan): CommandWord[] {
  return commandLineOf(tool, plan.settings).map((word) =>
    typeof word === 'string' || 'file' in word ? word : word.t === 'literal' ? String(word.value) : '',
  );
}

function commandLineOf(tool: CodeTool, settings: Settings): (CommandWord | Expr)[] {
  const { implementation } = tool;
  switch (implementation.via) {
    case 'command':
      return implementation.argv;
    case 'mcp':
      return serverOf(settings, tool)?.command ?? [];
    case 'handler':
    case 'http':
      return [];
    default:
      return assertNever(implementation);
  }
}

/**
 * Reports a script that is written as `tools/x.py`, without `./`. Such a command works only when it is run from the
 * catalog's root, as its author probably does.
 */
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

/**
 * Warns about imports that `files` lacks, in a script that Node does not run directly. They are found with a regular
 * expression, which can be wrong, so this is not an error.
 */
export function checkScriptImports(tree: SourceTree, files: Set<string>, at: Place, report: Reporter): void {
  const seen = new Set(files);
  // The set grows during the loop, so that one pass reports every missing file.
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
    // A folder, or a link that leaves the catalog, does not count as a file of the catalog.
    if (error instanceof UnreadableFile) return false;
    throw error;
  }
}

export function relativePathFrom({ file: referringFile }: Place, file: string): string {
  const path = posix.relative(posix.dirname(referringFile), file);
  return path.startsWith('../') ? path : `./${path}`;
}
