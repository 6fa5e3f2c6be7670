// `tenon import json`: adds the files and settings that `tenon export --format json` wrote in another catalog.
import { relative, sep } from 'node:path';
import type { CommandAction } from '../../commands/program.ts';
import type { Pack } from '../../compiler/index.ts';
import { compile, normalizeAndHash, packOf } from '../../compiler/index.ts';
import { pathProblem, readExport } from '../../interop/json/format.ts';
import { UserError } from '../../plan/user-error.ts';
import { realPathOf } from '../../source/changes.ts';
import type { SourceTree } from '../../source/tree.ts';
import { currentCatalogTree } from '../catalog.ts';
import { mergeSettings } from '../edit-settings.ts';
import { type ImportCommandOptions, printOmissions, printTitledTable, writeImports } from '../write-imports.ts';

const importJson: CommandAction<ImportCommandOptions> = async ([source = ''], options) => {
  const tree = currentCatalogTree();
  const { files, settings, requires } = readExport(source);
  const { packs } = await compile(tree, { lock: false });
  checkPaths([...files.keys()], tree, packs);
  for (const name of requires.packs.filter((required) => !packs.some((pack) => pack.name === required))) {
    throw new UserError(
      `Nothing was written: it needs the pack ${JSON.stringify(name)}. List that under \`packs\` first.`,
    );
  }
  const isUnchanged = (path: string, bytes: Buffer): boolean => {
    const existing = tree.read(path);
    return existing !== undefined && normalizeAndHash(existing).hash === normalizeAndHash(bytes).hash;
  };
  const shared = Object.fromEntries([...files].filter(([path, bytes]) => !isUnchanged(path, bytes)));
  const { changes, omissions } = mergeSettings(tree, settings);
  if (!options.json) {
    printTitledTable('It needs', [
      ...requires.packages.map((name) => ['npm package', name]),
      ...requires.secrets.map((name) => ['secret', name]),
    ]);
    printOmissions(omissions);
  }
  await writeImports(tree, [], options, { requires, left_out: omissions }, { shared, settings: changes });
  return 0;
};
export default importJson;

/**
 * Refuses paths that an import may not write to, also by way of a symbolic link, and paths that differ only in case.
 */
function checkPaths(paths: string[], { directory }: SourceTree, packs: Pack[]): void {
  const seen = new Set<string>();
  const problemWith = (path: string): string | undefined =>
    pathProblem(path) ?? (packOf(packs, path) && 'lies in a pack of this catalog');
  for (const path of paths) {
    const caseFolded = path.normalize('NFC').toLowerCase();
    const resolvedPath = (): string => relative(directory, realPathOf(`${directory}/${path}`)).replaceAll(sep, '/');
    const problem =
      problemWith(path) ??
      (problemWith(resolvedPath()) && 'is behind a link to where an import may not write') ??
      (seen.has(caseFolded) ? 'differs from another only in letter case' : undefined);
    if (problem) throw new UserError(`Nothing was written: the path ${JSON.stringify(path)} ${problem}.`);
    seen.add(caseFolded);
  }
}
