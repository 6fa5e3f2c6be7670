// Finds and hashes the files that one tool names: its handler, the files in its command, and those under `files`.
import type { Tool, ToolKind } from '../../plan/definition.ts';
import { commandFiles, serverOf } from '../../plan/settings.ts';
import { PACK_RECORD_FILE } from '../../source/pack-record.ts';
import { type SourceTree, UnreadableFile } from '../../source/tree.ts';
import type { Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import type { Origins } from '../origins.ts';
import { type CatalogCode, type CodeTool, normalizeAndHash } from './catalog-code.ts';
import { LOCK_FILE } from './lock-file.ts';
import { type NodeCommand, nodeEntries } from './node-scripts.ts';
import { similarFileHint } from './resolve-import.ts';
import { checkScriptImports, checkUnprefixedScripts, commandWordsOf } from './unlocked-scripts.ts';

/** Other programs leave these files in folders, and they differ from machine to machine. */
const IGNORED_FILES = /(^|\/)(__pycache__\/|\.DS_Store$|Thumbs\.db$|\.tenon\/)/;

/** Whether a kind of tool can run files of the catalog, itself or through its server. */
const RUNS_CODE: Record<ToolKind, boolean> = { handler: true, command: true, mcp: true, http: false };

/** Tells whether an error in a tool's file hides which code the tool runs. */
export function isCodeBroken(tool: Tool, origins: Origins): boolean {
  return origins.isBroken(tool) || origins.isBroken(tool.implementation) || origins.isBroken(tool.files);
}

export function runsCode(tool: Tool, origins: Origins): boolean {
  return RUNS_CODE[tool.implementation.via] || isCodeBroken(tool, origins);
}

/**
 * Adds a tool's handler to `code`, along with the files named by `command` and `files` of the tool or its MCP server.
 * If Node runs that command, the result describes it, so that its imports can be checked.
 */
export function addToolFiles(
  tree: SourceTree,
  tool: CodeTool,
  draft: DraftPlan,
  code: CatalogCode,
  report: Reporter,
): NodeCommand | undefined {
  const { plan, origins } = draft;
  const { implementation } = tool;
  const files = new Set<string>();

  /** Calls `find` on a path that the tool names at `node`, and reports an error if the path is not found. */
  function findOrReport(path: string, node: object, what: string, find: (path: string) => boolean): boolean {
    try {
      if (find(path)) return true;
      const message = `Expected the ${what} ${path}, but the catalog has none.`;
      report({ code: 'missing-code', at: origins.of(node), message, hint: similarFileHint(tree, path) });
    } catch (error) {
      if (!(error instanceof UnreadableFile)) throw error;
      report({ code: 'invalid-code', at: origins.of(node), message: `Cannot read ${error.path}: ${error.message}.` });
    }
    code.isComplete = false;
    return false;
  }

  function addFile(path: string): boolean {
    if (!code.files.has(path)) {
      const raw = tree.read(path);
      if (!raw) return false;
      code.files.set(path, normalizeAndHash(raw).hash);
    }
    files.add(path);
    return true;
  }

  function addFileOrFolder(path: string): boolean {
    const below = tree
      .list(path)
      .filter((file) => file !== LOCK_FILE && file !== PACK_RECORD_FILE && !IGNORED_FILES.test(file));
    return below.length > 0 ? below.every(addFile) : addFile(path);
  }

  for (const argument of commandFiles(plan.settings, tool)) {
    if (argument) findOrReport(argument.file, argument, 'file', addFileOrFolder);
  }
  const { files: listed } = serverOf(plan.settings, tool) ?? tool;
  for (const path of listed) findOrReport(path, listed, 'file or non-empty folder', addFileOrFolder);
  checkUnprefixedScripts(tree, tool, draft, report);
  const script = commandFiles(plan.settings, tool).find(Boolean);
  const entries = nodeEntries(tree, commandWordsOf(tool, draft), files);
  if (script && entries.length === 0) checkScriptImports(tree, files, origins.of(script), report);
  const hasHandler =
    implementation.via === 'handler' &&
    findOrReport(implementation.path, implementation, 'handler', (path) => !!tree.read(path));
  const handler = hasHandler ? implementation.path : undefined;
  if (handler || files.size > 0) code.tools.set(tool.name, { handler, files: [...files].sort() });
  return script && entries.length > 0 ? { entries, files, at: origins.of(script) } : undefined;
}
