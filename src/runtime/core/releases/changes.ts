// Compares the snapshots of two releases, to report what a deployment changes.
import { byCodeUnit } from '../../../expr/value.ts';
import { KINDS, type Kind } from '../../../plan/reference.ts';
import { type SnapshotRow, TABLES } from '../../../plan/snapshot/tables.ts';
import type { Snapshot } from './snapshot.ts';

export interface RowChange {
  kind: Kind | 'setting' | 'environment';
  name: string;
  action: 'added' | 'removed' | 'changed';
}

/**
 * Lists the definitions and settings that differ between two snapshots. A tool's row holds a hash of its code, so code
 * changes count.
 */
export function diffSnapshots(before: Snapshot | undefined, after: Snapshot): RowChange[] {
  return ([...KINDS, 'setting', 'environment'] as const).flatMap((kind) => {
    const [old, now] = [before ? rowsByName(before, kind) : new Map<string, string>(), rowsByName(after, kind)];
    const names = [...new Set([...old.keys(), ...now.keys()])].sort(byCodeUnit);
    // Every snapshot has every setting, so a first deployment does not report them as added.
    if (kind === 'setting' && !before) return [];
    return names.flatMap((name): RowChange | [] => {
      if (old.get(name) === now.get(name)) return [];
      return { kind, name, action: old.has(name) ? (now.has(name) ? 'changed' : 'removed') : 'added' };
    });
  });
}

function rowsByName(snapshot: Snapshot, kind: RowChange['kind']): Map<string, string> {
  const texts = new Map<string, string>();
  const add = (name: string, row: SnapshotRow): unknown =>
    texts.set(name, (texts.get(name) ?? '') + JSON.stringify(row));
  for (const row of snapshot.query<SnapshotRow>(`SELECT * FROM ${kind}s`)) add(row.name as string, row);
  if (`${kind}_steps` in TABLES) {
    for (const row of snapshot.query<SnapshotRow>(`SELECT * FROM ${kind}_steps ORDER BY step_order`))
      add(row[kind] as string, row);
  }
  return texts;
}
