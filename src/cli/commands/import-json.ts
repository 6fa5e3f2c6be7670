import { relative, sep } from 'node:path';
import type { CommandAction } from '../../commands/program.ts';
import { normalizeAndHash } from '../../compiler/code/content.ts';
import { compile } from '../../compiler/compile.ts';
import { type Pack, packOf } from '../../compiler/packs/pack.ts';
import { readExport } from '../../interop/json/format.ts';
import { faultOfPath } from '../../interop/json/paths.ts';
import { UserError } from '../../plan/user-error.ts';
import { realPathOf } from '../../source/changes.ts';
import type { SourceTree } from '../../source/tree.ts';
import { currentCatalogTree } from '../catalog.ts';
import { mergeSettings } from '../merge-settings.ts';
import { type ImportCommandOptions, printOmissions, printTitledTable, writeImports } from '../write-imports.ts';

const importJson: CommandAction<ImportCommandOptions> = async ([source = ''], options) => {
  const tree = currentCatalogTree();
  const { files, settings, requires } = readExport(source);
  const { packs } = await compile(tree, { lock: false });
  checkPaths([...files.keys()], tree, packs);
  for (const name of requires.packs.filter((one) => !packs.some((pack) => pack.name === one))) {
    throw new UserError(
      `Nothing was written: it needs the pack ${JSON.stringify(name)}. List that under \`packs\` first.`,
    );
  }
  const isThere = (path: string, bytes: Buffer): boolean => {
    const there = tree.read(path);
    return there !== undefined && normalizeAndHash(there).hash === normalizeAndHash(bytes).hash;
  };
  const shared = Object.fromEntries([...files].filter(([path, bytes]) => !isThere(path, bytes)));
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

function checkPaths(paths: string[], { directory }: SourceTree, packs: Pack[]): void {
  const seen = new Set<string>();
  const faultOf = (path: string): string | undefined =>
    faultOfPath(path) ?? (packOf(packs, path) && 'lies in a pack of this catalog');
  for (const path of paths) {
    const folded = path.normalize('NFC').toLowerCase();
    const real = (): string => relative(directory, realPathOf(`${directory}/${path}`)).replaceAll(sep, '/');
    const fault =
      faultOf(path) ??
      (faultOf(real()) && 'is behind a link to where an import may not write') ??
      (seen.has(folded) ? 'differs from another only in letter case' : undefined);
    if (fault) throw new UserError(`Nothing was written: the path ${JSON.stringify(path)} ${fault}.`);
    seen.add(folded);
  }
}
