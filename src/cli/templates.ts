// Reads the templates that `init` and `new` copy into a catalog.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { FileChange } from '../source/changes.ts';
import { folderTree } from '../source/folder-tree.ts';

/** The path is relative to lib/, where the built code runs. */
const TEMPLATES = fileURLToPath(new URL('../templates/', import.meta.url));

export interface CatalogTemplate {
  /** The command that `init` suggests running after `tenon test`. */
  next: string;
  /** Lines to add to .gitignore, for the files that the template's tools write. */
  ignore: string[];
  files: Record<string, string>;
}

/** The templates of `init`, by name. The package's build generates them from templates/catalogs.yaml. */
export function catalogTemplates(): Map<string, CatalogTemplate> {
  return new Map(Object.entries(JSON.parse(readFileSync(new URL('templates.json', import.meta.url), 'utf8'))));
}

/**
 * Returns the files in a folder of templates/ as files to create. `__NAME__` in a path or a text is replaced by `name`.
 * A leading `_` in a path becomes a dot, because npm would leave a `.gitignore` out of the package.
 */
export function templateFiles(folder: string, name = ''): FileChange[] {
  const tree = folderTree(TEMPLATES + folder);
  const fill = (text: string): string => text.split('__NAME__').join(name);
  return tree
    .list('.')
    .map((path) => ({ path: fill(path.replace(/^_(?!_)/, '.')), after: fill(String(tree.read(path))) }));
}
