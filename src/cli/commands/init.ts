// `tenon init`: creates a catalog from a template, with editor settings and a GitHub workflow that checks it.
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

const init: CommandAction<WriteChangesOptions & { template: string }> = async ([target = '.'], options) => {
  const templates = catalogTemplates();
  const template = templates.get(options.template);
  if (!template) {
    const names = [...templates.keys()].join(', ');
    throw new UserError(`There is no template "${options.template}". The templates are: ${names}.`);
  }
  const directory = realPathOf(resolve(target));
  if (existsSync(directory) && !statSync(directory).isDirectory()) throw new UserError(`${target} is not a folder.`);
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

/**
 * Adds a template file's lines to the existing file. A repository may already have a .gitignore, for example, and must
 * still keep the state folder out of git.
 */
function addLines(tree: SourceTree, { path, after }: FileChange, extraLines: string[]): FileChange[] {
  const before = tree.read(path)?.toString() ?? '';
  const present = new Set(before.split('\n').map((line) => line.trim()));
  const missing = [...after.split(/\r?\n/), ...extraLines].filter((line) => line !== '' && !present.has(line));
  if (missing.length === 0) return [];
  const newline = before.includes('\r\n') ? '\r\n' : '\n';
  const start = before === '' || before.endsWith('\n') ? before : before + newline;
  return changeToContent(tree, path, start + missing.join(newline) + newline);
}

/** The path is relative to lib/. The package ships the same workflow that checks Tenon's own repository. */
const WORKFLOW_TEMPLATE = new URL('../.github/workflows/tenon.yml', import.meta.url);

/**
 * Makes the GitHub workflow for the catalog in `folder`. That folder and the result's path are both relative to the
 * repository's root.
 */
function githubWorkflow(folder: string): FileChange {
  const text = readFileSync(WORKFLOW_TEMPLATE, 'utf8');
  if (folder === '.') return { path: '.github/workflows/tenon.yml', after: text };
  if (folder.includes('${{')) throw new UserError(`GitHub would read ${folder} as an expression. Choose another name.`);
  // A repository may hold several catalogs, and a branch protection rule tells their checks apart by name.
  const after = text
    .replace(/^name: .*/m, () => `name: ${JSON.stringify(`Tenon ${folder}`)}`)
    .replace(/(?<=^ {2}CATALOG: ).*/m, () => JSON.stringify(folder));
  return { path: `.github/workflows/tenon-${folder.replace(/[^\p{L}\p{N}_]+/gu, '-')}.yml`, after };
}
