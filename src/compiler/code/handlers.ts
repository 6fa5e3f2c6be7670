// Follows the imports of a catalog's handlers. This module loads esbuild, so it is imported only when there are any.
import type { SourceTree } from '../../source/tree.ts';
import type { Reporter } from '../diagnostics/diagnostic.ts';
import type { TrackedCatalog } from '../draft.ts';
import type { DependencyTracker } from '../incremental/tracker.ts';
import type { CatalogCode } from './catalog-code.ts';
import { moduleGraph } from './modules.ts';
import { type HandlerScan, scanHandlers } from './scan.ts';
import { usageFinder } from './usage.ts';

/** Adds every module that the handlers import to `code`, and reports the errors in those modules. */
export async function addHandlerModules(
  tree: SourceTree,
  catalog: TrackedCatalog,
  code: CatalogCode,
  dependOnDiskPath: (path: string) => void,
  report: Reporter,
): Promise<void> {
  const scan = await scanOrReuse(tree, code.handlers, catalog.tracker, dependOnDiskPath);
  const { modules, ids } = moduleGraph(scan, code.handlers);
  code.modules = modules;
  if (scan.problems.length === 0 && scan.withoutDefault.size === 0) return;

  const usageOf = usageFinder(catalog, code);
  for (const { file, position, ...error } of scan.problems) {
    const id = ids.get(file) ?? file;
    const module = modules.get(id);
    code.isComplete = false;
    code.broken.add(id);
    if (position && !scan.sources.loaded.get(file)?.inPackage && ids.has(file)) {
      report({ ...error, at: { file: id, ...position } });
    } else if (module) {
      // A package's file is not in the catalog, so the error is shown at a tool that uses the package.
      const { at, sentence } = usageOf(module.npm?.entry ?? id);
      const where = position ? `${id}:${position.line}:${position.column}` : id;
      report({ ...error, at, message: `${where}: ${error.message} ${sentence}` });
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

/** The scan is a task of its own, so that an editor does not run esbuild again when only a tool's YAML changes. */
async function scanOrReuse(
  tree: SourceTree,
  handlers: string[],
  tracker: DependencyTracker,
  dependOnDiskPath: (path: string) => void,
): Promise<HandlerScan> {
  const scanAndRecord = async (): Promise<HandlerScan> => {
    const scan = await scanHandlers(tree, handlers);
    const { loaded, installed } = scan.sources;
    // Describing a file reads its package.json, which the result depends on too.
    for (const { path, inPackage } of loaded.values()) if (inPackage) installed.describe(path);
    for (const path of [...installed.inputs].sort()) dependOnDiskPath(path);
    return scan;
  };
  const coversHandlers = (scan: HandlerScan | undefined): boolean => {
    if (!scan || !handlers.every((path) => scan.handlers.has(path))) return false;
    // A half-typed tool drops out of the list. A scan without errors is still right for the remaining handlers.
    return handlers.length === scan.handlers.size || (scan.problems.length === 0 && scan.withoutDefault.size === 0);
  };
  return (await tracker.runAsync('scan handlers', scanAndRecord, coversHandlers)) as HandlerScan;
}
