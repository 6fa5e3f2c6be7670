import { type Action, printJson } from '../../commands/program.ts';
import { tableLines } from '../../commands/render/table.ts';
import { foldName } from '../../plan/format/names.ts';
import { compileHere } from '../compiled.ts';
import { kindNamed } from '../lookup.ts';
import { summaryOf } from '../summary.ts';

const list: Action<{ category?: string; status?: string }> = async ([word], { category, status, json }) => {
  const kind = word === undefined ? undefined : kindNamed(word);
  const compilation = await compileHere({ json, lock: false });
  const found = compilation.plan
    .definitions()
    .map((definition) => summaryOf(definition, compilation))
    .filter((entry) => kind === undefined || entry.kind === kind)
    .filter((entry) => status === undefined || entry.status === status)
    .filter((entry) => category === undefined || foldName(entry.category ?? '') === foldName(category));
  if (json) printJson(found);
  else if (found.length === 0) process.stderr.write('No definitions.\n');
  else {
    const hasPacks = found.some((entry) => entry.pack);
    const rows = found.map((entry) => [
      entry.kind,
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
