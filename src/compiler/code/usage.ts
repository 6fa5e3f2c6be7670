import { byCodeUnit } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { listFirstFew } from '../../plan/wording.ts';
import type { Place } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import type { CatalogCode } from './catalog-code.ts';

/** Says which tools run a file or an npm package, for use in a diagnostic about it. */
export interface CodeUsage {
  /**
   * The place where the nearest tool names its code. The nearest tool is the one with the shortest chain of imports.
   */
  at: Place;
  /** A sentence that names the tools, and the chain of imports from the nearest one. */
  sentence: string;
}

const MAX_NAMES_SHOWN = 5;

/** Returns a function that finds the tools that use a lock entry, which is a catalog path or `npm:NAME@VERSION`. */
export function usageFinder(draft: DraftPlan, code: CatalogCode): (entry: string) => CodeUsage {
  const importers = new Map<string, Set<string>>();
  const toolsByPath = new Map<string, Set<string>>();
  const add = (map: Map<string, Set<string>>, key: string, value: string): unknown =>
    map.get(key)?.add(value) ?? map.set(key, new Set([value]));
  const entryOf = (id: string): string => code.modules.get(id)?.npm?.entry ?? id;
  for (const { id, imports } of code.modules.values()) {
    for (const imported of imports.values()) add(importers, entryOf(imported), entryOf(id));
  }
  for (const [name, { handler, files }] of code.tools) {
    for (const path of handler ? [handler, ...files] : files) add(toolsByPath, path, name);
  }

  return (entry) => {
    // Maps each file that leads to the entry, nearest first, to the next file on the way.
    const nextImport = new Map<string, string | undefined>([[entry, undefined]]);
    const tools = new Map<string, string>();
    for (const path of nextImport.keys()) {
      for (const name of toolsByPath.get(path) ?? []) if (!tools.has(name)) tools.set(name, path);
      for (const importer of importers.get(path) ?? []) if (!nextImport.has(importer)) nextImport.set(importer, path);
    }
    const [name, start] = tools.entries().next().value as [string, string];
    const chain: string[] = [];
    for (let path: string | undefined = start; path !== undefined; path = nextImport.get(path)) chain.push(path);
    const tool = draft.plan.find({ kind: 'tool', name }) as Tool;
    const isListed = tool.files.some((path) => path === '.' || `${start}/`.startsWith(`${path}/`));
    const importChain = chain.length > 1 ? `, through ${chain.join(' -> ')}` : '';
    return {
      at: draft.origins.of(isListed && chain.length === 1 ? tool.files : tool.implementation),
      sentence: `It is used by ${showTools([...tools.keys()].sort(byCodeUnit))}${importChain}.`,
    };
  };
}

function showTools(names: string[]): string {
  return `${names.length > 1 ? 'the tools' : 'the tool'} ${listFirstFew(names, MAX_NAMES_SHOWN)}`;
}
