import type { Pack, PackContent } from '../../compiler/index.ts';
import { isMountPath } from '../../source/mounts.ts';
import { SETTINGS_FILE } from '../../source/root.ts';
import { compareFacets } from './facets.ts';
import { type CatalogChange, changeActionOf } from './report.ts';
import type { DiffSide, DiffSides } from './sides.ts';

/**
 * Lists the packs that were added, removed or changed. The definitions inside a pack are reported as changes of their
 * own.
 */
export function comparePacks({ base, head }: DiffSides): CatalogChange[] {
  const names = new Set([...head.packs, ...base.packs].map(({ name }) => name));
  return [...names].flatMap((name) => {
    const [before, after] = [base, head].map(({ packs }) => packs.find((pack) => pack.name === name));
    // A pack that neither version can find is an error in the head, not a change.
    if (before?.isFound === false && after?.isFound === false) return [];
    const isUnknown = !!before && isContentMissing(before, base);
    const oldFacets = isUnknown ? { content: 'not recorded' } : facetsOf(before, base);
    const details = compareFacets(oldFacets, facetsOf(after, head));
    if (details.length === 0) return [];
    const action = changeActionOf(before, after);
    return { kind: 'pack', name, action, breaking: isUnknown, file: SETTINGS_FILE, details, steps: [], contract: [] };
  });
}

export function notesOnPacks({ base }: DiffSides): string[] {
  return base.packs
    .filter((pack) => isContentMissing(pack, base))
    .map(
      ({ name }) =>
        `The base does not hold the pack \`${name}\` as it was locked, so what changed in it is not known and counts as breaking.`,
    );
}

/** Whether a version lacks the content of a pack that its lock file records. */
function isContentMissing(pack: Pack, side: DiffSide): boolean {
  const content = contentOf(pack, side);
  const mustMatchLock = isMountPath(pack.root) && !side.tree.onDisk;
  return !content || (mustMatchLock && side.lockedHashes.get(content.entry) !== content.hash);
}

function contentOf(pack: Pack | undefined, { code }: DiffSide): PackContent | undefined {
  return code.packs.find((content) => content.pack === pack);
}

function facetsOf(pack: Pack | undefined, side: DiffSide): Record<string, string | undefined> {
  return { version: pack?.version, content: pack && (contentOf(pack, side)?.hash.slice(0, 8) ?? 'missing') };
}
