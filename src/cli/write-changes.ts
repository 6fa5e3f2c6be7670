import { type GlobalOptions, printJson } from '../commands/program.ts';
import { applyChanges, checkChanges, type FileChange, showChange } from '../source/changes.ts';

export interface WriteChangesOptions extends GlobalOptions {
  dryRun?: boolean;
}

/** How every command that edits the catalog ends: it makes the changes, or with --dry-run shows them, and reports. */
export function writeChanges(
  directory: string,
  changes: FileChange[],
  { dryRun = false, json }: WriteChangesOptions,
  more: object = {},
): void {
  (dryRun ? checkChanges : applyChanges)(directory, changes);
  const entries = changes.map((change) => ({
    path: change.path,
    action: change.before === undefined ? 'created' : 'updated',
    ...(dryRun && { diff: showChange(change) }),
  }));
  if (json) printJson({ ok: true, dry_run: dryRun, changes: entries, ...more });
  else if (entries.length === 0) process.stderr.write('Nothing to change.\n');
  else process.stdout.write(entries.map(({ path, action, diff }) => diff ?? `${action} ${path}\n`).join(''));
}
