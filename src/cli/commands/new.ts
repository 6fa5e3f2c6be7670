import { posix } from 'node:path';
import type { Action } from '../../commands/program.ts';
import { hasSchemaFiles, withSchemaLine } from '../../editor/schema-files.ts';
import { folderOf, foldName, NAME_PATTERN } from '../../plan/format/names.ts';
import { UserError } from '../../plan/user-error.ts';
import { checkChanges } from '../../source/changes.ts';
import { treeHere } from '../compiled.ts';
import { type EditOptions, edit } from '../edit.ts';
import { kindNamed } from '../lookup.ts';
import { withGeneratedFiles } from '../scaffold/generated.ts';
import { withModel } from '../scaffold/model.ts';
import { templateFiles } from '../scaffold/templates.ts';

const newDefinition: Action<EditOptions> = async ([word = '', typed = ''], options) => {
  const kind = kindNamed(word);
  const name = typed.normalize('NFC');
  if (!NAME_PATTERN.test(name)) {
    throw new UserError(`${JSON.stringify(name)} cannot be a name. A name is made of letters, digits, _ and -.`);
  }
  const tree = treeHere();
  const folder = folderOf(kind);
  const sameName = ['yaml', 'yml'].map((ending) => foldName(`${name}.${ending}`));
  const taken = tree.list(folder).find((path) => sameName.includes(foldName(posix.basename(path))));
  if (taken) throw new UserError(`There is a ${kind} of that name already: ${taken}.`);

  const plain = templateFiles(`definitions/${kind}`, name).map((file) => ({ ...file, path: `${folder}/${file.path}` }));
  const files = hasSchemaFiles(tree) ? plain.map(withSchemaLine) : plain;
  checkChanges(tree.directory, files);
  const changes = kind === 'agent' ? withModel(tree, files) : files;
  edit(tree.directory, await withGeneratedFiles(tree, changes, options.json), options);
  return 0;
};
export default newDefinition;
