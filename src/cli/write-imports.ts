import { tableLines } from '../commands/render/table.ts';
import { hasSchemaFiles, withSchemaLine } from '../editor/schema-files.ts';
import { type Imported, type ImportOptions, importChanges } from '../interop/imported.ts';
import type { Omission } from '../interop/omission.ts';
import { checkChanges, type FileChange } from '../source/changes.ts';
import type { SourceTree } from '../source/tree.ts';
import { withGeneratedFiles } from './generated-files.ts';
import { type WriteChangesOptions, writeChanges } from './write-changes.ts';

export interface ImportCommandOptions extends WriteChangesOptions {
  force?: boolean;
  only?: string[];
}

/** How every import ends: it writes all of the definitions or none, and leaves a catalog that validates. */
export async function writeImports(
  tree: SourceTree,
  imports: Imported[],
  options: ImportCommandOptions,
  more?: object,
  { shared, settings = [] }: { shared?: ImportOptions['shared']; settings?: FileChange[] } = {},
): Promise<void> {
  const finish = hasSchemaFiles(tree) ? withSchemaLine : undefined;
  const changes = [...importChanges(tree, imports, { force: options.force, finish, shared }), ...settings];
  checkChanges(tree.directory, changes);
  writeChanges(tree.directory, await withGeneratedFiles(tree, changes, options.json), options, more);
}

/** A titled table on standard error, unless it is empty. */
export function printTitledTable(title: string, rows: string[][]): void {
  if (rows.length > 0)
    process.stderr.write(
      `\n${title}:\n${tableLines(rows)
        .map((line) => `  ${line}\n`)
        .join('')}`,
    );
}

export function printOmissions(omissions: Omission[]): void {
  printTitledTable(
    'Left out',
    omissions.map(({ at, reason }) => [at, reason]),
  );
}
