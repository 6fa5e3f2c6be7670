// `tenon lock`: records the hashes of the code that tools run in tenon.lock.
import { type GlobalOptions, printJson } from '../../commands/program.ts';
import type { LockChange } from '../../compiler/index.ts';
import { lockChange } from '../../compiler/index.ts';
import { applyChanges, showChange } from '../../source/changes.ts';
import { compileValidCatalog } from '../catalog.ts';

export default async function lock(_args: string[], options: GlobalOptions & { dryRun?: boolean }): Promise<number> {
  const { tree, code } = await compileValidCatalog({ json: options.json, lock: false });
  const change = lockChange(tree, code);
  const { changes, ...entries } = change;
  const written = changes.length > 0 && !options.dryRun;
  if (written) applyChanges(tree.directory, changes);
  if (options.json) printJson({ ok: true, written, ...entries });
  else if (written) process.stdout.write(summaryOf(change));
  else process.stdout.write(changes.map(showChange).join('') || 'Nothing new to lock.\n');
  return 0;
}

function summaryOf({ changes, added, changed, removed }: LockChange): string {
  const lines = Object.entries({ added, changed, removed }).flatMap(([verb, entries]) =>
    entries.map((entry) => `  ${verb.padEnd(7)}  ${entry}\n`),
  );
  return `Wrote ${changes.map(({ path }) => path).join(' and ')}.\n${lines.join('')}`;
}
