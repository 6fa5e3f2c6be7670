// What the `import` commands share: writing the imported definitions, and reporting what was left out.
import { indentedTableLines } from '../commands/render/table.ts';
import { hasSchemaFiles, withSchemaLine } from '../editor/schema-files.ts';
import { type ImportedDefinition, type ImportOptions, importChanges } from '../interop/definitions.ts';
import type { Omission } from '../interop/omission.ts';
import { checkChanges, type FileChange } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { withGeneratedFiles } from './generated-files.ts';
import { type WriteChangesOptions, writeChanges } from './write-changes.ts';

export interface ImportCommandOptions extends WriteChangesOptions {
  force?: boolean;
  only?: string[];
}

/**
 * Writes all of the imported definitions or none of them, and only if the catalog is valid afterwards. `shared` holds
 * the other files that they need, such as schemas, and `settings` the changes to tenon.yaml.
 */
export async function writeImports(
  tree: SourceTree,
  imports: ImportedDefinition[],
  options: ImportCommandOptions,
  extraFields?: object,
  { shared, settings = [] }: { shared?: ImportOptions['shared']; settings?: FileChange[] } = {},
): Promise<void> {
  const finish = hasSchemaFiles(tree) ? withSchemaLine : undefined;
  const changes = [...importChanges(tree, imports, { force: options.force, finish, shared }), ...settings];
  checkChanges(tree.directory, changes);
  writeChanges(tree.directory, await withGeneratedFiles(tree, changes, options.json), options, extraFields);
}

/** Prints a table under a title to standard error. Prints nothing if there are no rows. */
export function printTitledTable(title: string, rows: string[][]): void {
  if (rows.length > 0) process.stderr.write(`\n${title}:\n${indentedTableLines(rows).join('\n')}\n`);
}

/** Prints the parts of the source that were not imported, each with the reason. */
export function printOmissions(omissions: Omission[]): void {
  printTitledTable(
    'Left out',
    omissions.map(({ at, reason }) => [at, reason]),
  );
}
