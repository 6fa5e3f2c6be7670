// `tenon new`: adds one definition to the catalog, from a template.
import { posix } from 'node:path';
import { stringify } from 'yaml';
import type { CommandAction } from '../../commands/program.ts';
import { hasSchemaFiles, withSchemaLine } from '../../editor/schema-files.ts';
import { caseFoldName, folderOf, NAME_PATTERN } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { checkChanges, type FileChange } from '../../source/changes.ts';
import type { SourceTree } from '../../source/tree.ts';
import { currentCatalogTree } from '../catalog.ts';
import { addToSettingsSection, readSettingsSection } from '../edit-settings.ts';
import { withGeneratedFiles } from '../generated-files.ts';
import { parseKind } from '../lookup.ts';
import { templateFiles } from '../templates.ts';
import { type WriteChangesOptions, writeChanges } from '../write-changes.ts';

const DEFAULT_MODELS = {
  default: {
    provider: 'openai-compatible',
    model: `\${{ env.MODEL_NAME }}`,
    url: `\${{ env.MODEL_URL }}`,
    api_key: `\${{ secrets.MODEL_KEY }}`,
  },
};

/**
 * Makes sure that a new agent has a model. It uses the model named `default`, else the catalog's first model. If the
 * catalog has no models, a `default` one is added to tenon.yaml.
 */
function withModel(tree: SourceTree, files: FileChange[]): FileChange[] {
  const names = Object.keys(readSettingsSection(tree, 'models'));
  if (names.length === 0) return [...files, ...addToSettingsSection(tree, 'models', DEFAULT_MODELS)];
  if (names.includes('default')) return files;
  const line = stringify({ model: names[0] });
  return files.map((file) => ({ ...file, after: file.after.replace(/^instructions:/m, (key) => line + key) }));
}

const newDefinition: CommandAction<WriteChangesOptions> = async ([kindArgument = '', typedName = ''], options) => {
  const kind = parseKind(kindArgument);
  const name = typedName.normalize('NFC');
  if (!NAME_PATTERN.test(name)) {
    throw new UserError(`${JSON.stringify(name)} cannot be a name. A name is made of letters, digits, _ and -.`);
  }
  const tree = currentCatalogTree();
  const folder = folderOf(kind);
  const sameName = ['yaml', 'yml'].map((extension) => caseFoldName(`${name}.${extension}`));
  const taken = tree.list(folder).find((path) => sameName.includes(caseFoldName(posix.basename(path))));
  if (taken) throw new UserError(`There is a ${kind} of that name already: ${taken}.`);

  const template = templateFiles(`definitions/${kind}`, name).map((file) => ({
    ...file,
    path: `${folder}/${file.path}`,
  }));
  const files = hasSchemaFiles(tree) ? template.map(withSchemaLine) : template;
  checkChanges(tree.directory, files);
  const changes = kind === 'agent' ? withModel(tree, files) : files;
  writeChanges(tree.directory, await withGeneratedFiles(tree, changes, options.json), options);
  return 0;
};
export default newDefinition;
