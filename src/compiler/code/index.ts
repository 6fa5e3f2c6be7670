// Finds and hashes all the code that a catalog's tools run, without running any of it, and checks it against the lock.
import { serverOf } from '../../plan/settings.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { Reporter } from '../diagnostics/diagnostic.ts';
import type { TrackedCatalog } from '../draft.ts';
import { checkIdleRetries, idleRetryCandidates } from '../failures/retries.ts';
import { checkPackImports } from '../packs/isolation.ts';
import type { ListedPack } from '../packs/open.ts';
import { packOf } from '../packs/pack.ts';
import { packContents } from '../packs/record.ts';
import type { CatalogReader } from '../parse/reader.ts';
import type { CatalogCode, CodeTool } from './catalog-code.ts';
import { checkLock } from './check-lock.ts';
import { checkNodeScripts, type NodeCommand } from './node-scripts.ts';
import { addToolFiles, isCodeBroken } from './tool-files.ts';

interface CodeContext {
  reader: CatalogReader;
  packs: () => ListedPack[];
  /** Whether to check the code against tenon.lock. */
  lock: boolean;
  dependOnDiskPath: (path: string) => void;
}

/** Returns undefined only if the disk cache shows that nothing about the code has changed. */
export function checkCode(
  catalog: TrackedCatalog,
  context: CodeContext,
  report: Reporter,
): Promise<CatalogCode | undefined> {
  const { tracker, origins } = catalog;
  const { reader, packs } = context;
  const { tree } = reader;

  // Following imports is slow. So the task below reads only these narrow views, which most edits leave as they are.
  const codeTool = tracker.define(
    'tool code',
    (key): CodeTool | undefined => {
      const tool = catalog.definition(key);
      if (tool.kind !== 'tool' || isCodeBroken(tool, origins)) return undefined;
      return { name: tool.name, implementation: tool.implementation, files: tool.files };
    },
    { digest: (tool) => JSON.stringify(origins.describe(tool)) },
  );
  const toolKeys = tracker.define(
    'tools with code',
    () => catalog.summaries().flatMap(({ key, runsCode }) => (runsCode ? key : [])),
    { isJson: true },
  );
  const retries = tracker.define('retries of code', () => idleRetryCandidates(catalog.summaries()), { isJson: true });
  const packFiles = tracker.input(
    'files read in packs',
    reader
      .filesRead()
      .filter((file) => packOf(packs(), file))
      .sort(),
  );
  const options = tracker.input('code options', { lock: context.lock });

  return tracker.runAsync('code', async () => {
    const tools = new Map(toolKeys.get().map((key) => [key, codeTool.get(key)]));
    const code = await scanCode(tree, [...tools.values()], catalog, context, report);
    checkIdleRetries(catalog, retries.get(), tools, code, report);
    checkPackImports(code, packs(), report);
    code.packs = packContents(packs(), packFiles(), reader, code);
    code.isComplete &&= packs().every(({ isFound }) => isFound);
    if (options().lock) checkLock(tree, catalog, code, report);
    return code;
  });
}

/** A tool is undefined in `tools` if an error in its file hides what it runs. */
async function scanCode(
  tree: SourceTree,
  tools: (CodeTool | undefined)[],
  catalog: TrackedCatalog,
  { dependOnDiskPath }: CodeContext,
  report: Reporter,
): Promise<CatalogCode> {
  const code: CatalogCode = {
    handlers: [],
    modules: new Map(),
    files: new Map(),
    tools: new Map(),
    packs: [],
    broken: new Set(),
    isComplete: true,
  };
  const hasUnusableServer = (tool: CodeTool): boolean => {
    const server = serverOf(catalog.plan.settings, tool);
    return tool.implementation.via === 'mcp' && (!server || catalog.origins.isBroken(server));
  };
  const commands: NodeCommand[] = [];
  for (const tool of tools) {
    if (!tool || hasUnusableServer(tool)) code.isComplete = false;
    else commands.push(...[addToolFiles(tree, tool, catalog, code, report) ?? []].flat());
  }
  await checkNodeScripts(tree, commands, report);
  code.handlers = [...new Set([...code.tools.values()].flatMap(({ handler }) => handler ?? []))].sort();
  if (code.handlers.length === 0) return code;
  // Loading and starting esbuild takes longer than checking a small catalog.
  const { addHandlerModules } = await import('./handlers.ts');
  await addHandlerModules(tree, catalog, code, dependOnDiskPath, report);
  return code;
}
