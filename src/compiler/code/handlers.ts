import type { SourceTree } from '../../source/tree.ts';
import type { Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import type { CatalogCode } from './catalog-code.ts';
import type { LastScan } from './last-scan.ts';
import { moduleGraph } from './modules.ts';
import { scanHandlers } from './scan.ts';
import { usageFinder } from './usage.ts';

/** Adds to `code` all that its handlers import, and reports the mistakes in it. */
export async function addModules(
  tree: SourceTree,
  draft: DraftPlan,
  code: CatalogCode,
  report: Reporter,
  last?: LastScan,
): Promise<void> {
  const scan = await (last ? last.of(tree, code.handlers, scanHandlers) : scanHandlers(tree, code.handlers));
  const { modules, ids } = moduleGraph(scan, code.handlers);
  code.modules = modules;
  code.inputs = [...scan.sources.installed.inputs].sort();
  if (scan.problems.length === 0 && scan.withoutDefault.size === 0) return;

  const usageOf = usageFinder(draft, code);
  for (const { file, position, ...complaint } of scan.problems) {
    const id = ids.get(file) ?? file;
    const module = modules.get(id);
    code.complete = false;
    code.broken.add(id);
    if (position && !scan.sources.loaded.get(file)?.inPackage && ids.has(file)) {
      report({ ...complaint, at: { file: id, ...position } });
    } else if (module) {
      // A package's file is not in the catalog, so the finding stands at a tool that uses it.
      const { at, sentence } = usageOf(module.npm?.entry ?? id);
      const where = position ? `${id}:${position.line}:${position.column}` : id;
      report({ ...complaint, at, message: `${where}: ${complaint.message} ${sentence}` });
    }
  }
  for (const path of scan.withoutDefault) {
    if (code.broken.has(path)) continue;
    code.broken.add(path);
    report({
      code: 'missing-export',
      at: usageOf(path).at,
      message: `The handler ${path} has no default export.`,
      hint: 'Export the function that the tool runs: `export default async function (input, ctx) { … }`.',
    });
  }
}
