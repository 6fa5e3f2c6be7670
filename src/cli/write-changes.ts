// Writes or previews the changes that a command makes to a catalog's files.
import { type GlobalOptions, printJson } from '../commands/program.ts';
import { applyChanges, checkChanges, type FileChange, showChange } from '../source/changes.ts';

export interface WriteChangesOptions extends GlobalOptions {
  dryRun?: boolean;
}

/**
 * The last step of every command that edits the catalog. It writes the changes and lists them, or with `--dry-run`
 * prints them as diffs. `extraFields` are added to the output of `--json`.
 */
export function writeChanges(
  directory: string,
  changes: FileChange[],
  { dryRun = false, json }: WriteChangesOptions,
  extraFields: object = {},
): void {
  (dryRun ? checkChanges : applyChanges)(directory, changes);
  const entries = changes.map((change) => ({
    path: change.path,
    action: change.before === undefined ? 'created' : 'updated',
    ...(dryRun && { diff: showChange(change) }),
  }));
  if (json) printJson({ ok: true, dry_run: dryRun, changes: entries, ...extraFields });
  else if (entries.length === 0) process.stderr.write('Nothing to change.\n');
  else process.stdout.write(entries.map(({ path, action, diff }) => diff ?? `${action} ${path}\n`).join(''));
}
