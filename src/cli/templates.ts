import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { FileChange } from '../source/changes.ts';
import { folderTree } from '../source/folder-tree.ts';

/** From lib/, where this code is once built. */
const TEMPLATES = fileURLToPath(new URL('../templates/', import.meta.url));

export interface CatalogTemplate {
  /** What to try after `tenon test`. */
  next: string;
  /** Lines for .gitignore: where its tools write. */
  ignore: string[];
  files: Record<string, string>;
}

/** By name. The package's build makes them from templates/catalogs.yaml. */
export function catalogTemplates(): Map<string, CatalogTemplate> {
  return new Map(Object.entries(JSON.parse(readFileSync(new URL('templates.json', import.meta.url), 'utf8'))));
}

/**
 * The files of a folder of templates/, as files to make. `__NAME__` in a path or a text stands for `name`. A leading
 * `_` stands for a dot, since npm leaves a `.gitignore` out of a package.
 */
export function templateFiles(folder: string, name = ''): FileChange[] {
  const tree = folderTree(TEMPLATES + folder);
  const fill = (text: string): string => text.split('__NAME__').join(name);
  return tree
    .list('.')
    .map((path) => ({ path: fill(path.replace(/^_(?!_)/, '.')), after: fill(String(tree.read(path))) }));
}
