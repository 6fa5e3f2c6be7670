// `tenon list`: prints the catalog's definitions as a table, optionally filtered.
import { type CommandAction, printJson } from '../../commands/program.ts';
import { tableLines } from '../../commands/render/table.ts';
import { caseFoldName } from '../../plan/reference.ts';
import { compileValidCatalog } from '../catalog.ts';
import { listingOf, parseKind } from '../lookup.ts';

const list: CommandAction<{ category?: string; status?: string }> = async (
  [kindArgument],
  { category, status, json },
) => {
  const kind = kindArgument === undefined ? undefined : parseKind(kindArgument);
  const compilation = await compileValidCatalog({ json, lock: false });
  const found = compilation.plan
    .definitions()
    .map((definition) => listingOf(definition, compilation))
    .filter((entry) => kind === undefined || entry.kind === kind)
    .filter((entry) => status === undefined || entry.status === status)
    .filter((entry) => category === undefined || caseFoldName(entry.category ?? '') === caseFoldName(category));
  if (json) printJson(found);
  else if (found.length === 0) process.stderr.write('No definitions.\n');
  else {
    const hasPacks = found.some((entry) => entry.pack);
    const rows = found.map((entry) => [
      entry.chat ? `${entry.kind} (chat)` : entry.kind,
      entry.name,
      entry.category ?? '',
      entry.status,
      ...(hasPacks ? [entry.pack ?? ''] : []),
      entry.description?.trim().split('\n')[0] ?? '',
    ]);
    process.stdout.write(
      `${tableLines([['KIND', 'NAME', 'CATEGORY', 'STATUS', ...(hasPacks ? ['PACK'] : []), 'DESCRIPTION'], ...rows]).join('\n')}\n`,
    );
  }
  return 0;
};
export default list;
