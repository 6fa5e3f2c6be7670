import { caseFoldName, NAME_PATTERN, refKey } from '../../plan/reference.ts';
import type { Reporter, TextPosition } from '../diagnostics/finding.ts';
import { type Pack, packOf, showPack } from '../packs/pack.ts';
import type { DefinitionFile } from '../parse/discover.ts';

/** Names must be well formed, and must stay distinct on a file system that ignores letter case. */
export function checkNames(files: DefinitionFile[], packs: Pack[], report: Reporter): void {
  const seen = new Map<string, DefinitionFile>();
  for (const current of files) {
    const { kind, name } = current;
    if (!NAME_PATTERN.test(name)) {
      const hint = 'Rename the file. A name has letters, digits, `_` and `-`, and does not start with `-`.';
      report({
        code: 'invalid-name',
        at: topOf(current),
        message: `\`${name}\` is not a valid name for a ${kind}.`,
        hint,
      });
    }
    const key = refKey({ kind, name: caseFoldName(name) });
    const first = seen.get(key);
    if (!first) seen.set(key, current);
    else {
      const pack = packOf(packs, first.file);
      const where = pack ? `The pack ${showPack(pack)}, in ${first.file},` : first.file;
      const message = `${where} already defines the ${kind} \`${first.name}\`${pack ? `, as ${current.file} does` : ''}.`;
      const hint = 'Rename one of them. Subfolders, endings and letter case do not set names apart.';
      report({ code: 'duplicate-name', at: topOf(current), message, hint });
    }
  }
}

function topOf({ file }: DefinitionFile): TextPosition {
  return { file, line: 1, column: 1 };
}
