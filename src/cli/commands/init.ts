import { existsSync, readFileSync, statSync } from 'node:fs';
import { posix, resolve } from 'node:path';
import type { CommandAction } from '../../commands/program.ts';
import { updateSchemaFiles, vscodeSettings, withSchemaLine } from '../../editor/schema-files.ts';
import { UserError } from '../../plan/user-error.ts';
import { changeToContent, checkChanges, type FileChange, realPathOf } from '../../source/changes.ts';
import { folderTree } from '../../source/folder-tree.ts';
import { memoryTree } from '../../source/memory-tree.ts';
import { locateInRepository, SETTINGS_FILE } from '../../source/root.ts';
import type { SourceTree } from '../../source/tree.ts';
import { withGeneratedFiles } from '../generated-files.ts';
import { catalogTemplates, templateFiles } from '../templates.ts';
import { type WriteChangesOptions, writeChanges } from '../write-changes.ts';

const init: CommandAction<WriteChangesOptions & { template: string }> = async ([where = '.'], options) => {
  const templates = catalogTemplates();
  const template = templates.get(options.template);
  if (!template) {
    const names = [...templates.keys()].join(', ');
    throw new UserError(`There is no template "${options.template}". The templates are: ${names}.`);
  }
  const directory = realPathOf(resolve(where));
  if (existsSync(directory) && !statSync(directory).isDirectory()) throw new UserError(`${where} is not a folder.`);
  const tree = existsSync(directory) ? folderTree(directory) : memoryTree({});
  if (tree.read(SETTINGS_FILE)) throw new UserError(`${directory} is a catalog already. Add to it with \`tenon new\`.`);

  const files = Object.entries(template.files).map(([path, after]) => withSchemaLine({ path, after }));
  checkChanges(directory, files);
  const changes = [
    ...(await withGeneratedFiles(tree, files, options.json)),
    ...updateSchemaFiles(tree),
    ...vscodeSettings(tree),
    ...templateFiles('repository').flatMap((file) =>
      addLines(tree, file, file.path === '.gitignore' ? template.ignore : []),
    ),
  ];
  // GitHub reads workflows only at the repository's root, which may be above the catalog.
  const { root, folder } = locateInRepository(directory);
  const fromRoot = changes.map((change) => ({ ...change, path: posix.join(folder, change.path) }));
  writeChanges(root, [...fromRoot, githubWorkflow(folder)], options);
  if (!options.dryRun && !options.json)
    process.stderr.write(`\nNext, in ${directory}: tenon test, then ${template.next}\n`);
  return 0;
};
export default init;

/** A repository may have a .gitignore already, and must still keep run state out of git. */
function addLines(tree: SourceTree, { path, after }: FileChange, more: string[]): FileChange[] {
  const before = tree.read(path)?.toString() ?? '';
  const present = new Set(before.split('\n').map((line) => line.trim()));
  const missing = [...after.split(/\r?\n/), ...more].filter((line) => line !== '' && !present.has(line));
  if (missing.length === 0) return [];
  const newline = before.includes('\r\n') ? '\r\n' : '\n';
  const start = before === '' || before.endsWith('\n') ? before : before + newline;
  return changeToContent(tree, path, start + missing.join(newline) + newline);
}

/** From lib/. The package ships the very file that gates its own repository. */
const SOURCE = new URL('../.github/workflows/tenon.yml', import.meta.url);

/** The GitHub workflow for the catalog in this folder of a repository. Both paths are from the repository's root. */
function githubWorkflow(folder: string): FileChange {
  const text = readFileSync(SOURCE, 'utf8');
  if (folder === '.') return { path: '.github/workflows/tenon.yml', after: text };
  if (folder.includes('${{')) throw new UserError(`GitHub would read ${folder} as an expression. Choose another name.`);
  // A repository may hold several catalogs, and a branch rule tells their gates apart by name.
  const after = text
    .replace(/^name: .*/m, () => `name: ${JSON.stringify(`Tenon ${folder}`)}`)
    .replace(/(?<=^ {2}CATALOG: ).*/m, () => JSON.stringify(folder));
  return { path: `.github/workflows/tenon-${folder.replace(/[^\p{L}\p{N}_]+/gu, '-')}.yml`, after };
}
