import { serverOf } from '../../plan/settings.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import type { CatalogCode } from './catalog-code.ts';
import type { LastScan } from './last-scan.ts';
import { checkNodeScripts, type NodeCommand } from './node-scripts.ts';
import { addToolFiles } from './tool-files.ts';

export type { CatalogCode } from './catalog-code.ts';
export { checkLock } from './check-lock.ts';

export function emptyCatalogCode(): CatalogCode {
  return {
    handlers: [],
    modules: new Map(),
    files: new Map(),
    tools: new Map(),
    packs: [],
    broken: new Set(),
    complete: true,
    inputs: [],
  };
}

/** Finds and hashes everything that the tools run, without running any of it. */
export async function scanCode(
  tree: SourceTree,
  draft: DraftPlan,
  report: Reporter,
  last?: LastScan,
): Promise<CatalogCode> {
  const code = emptyCatalogCode();
  const { plan, origins } = draft;
  const commands: NodeCommand[] = [];
  for (const tool of plan.definitions()) {
    if (tool.kind !== 'tool') continue;
    const server = tool.implementation.via === 'mcp' ? [serverOf(plan.settings, tool)] : [];
    const parts = [tool, tool.implementation, tool.files, ...server];
    if (parts.some((part) => !part || origins.isBroken(part))) code.complete = false;
    else commands.push(...[addToolFiles(tree, tool, draft, code, report) ?? []].flat());
  }
  await checkNodeScripts(tree, commands, report);
  code.handlers = [...new Set([...code.tools.values()].flatMap(({ handler }) => handler ?? []))].sort();
  // Loading and starting esbuild takes longer than checking a small catalog.
  if (code.handlers.length > 0) await (await import('./handlers.ts')).addModules(tree, draft, code, report, last);
  return code;
}
