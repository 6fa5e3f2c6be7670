import { UserError } from '../../plan/user-error.ts';
import { changeToContent, type FileChange } from '../../source/changes.ts';
import { PACK_RECORD_FILE, renderPackRecord } from '../../source/pack-record.ts';
import type { SourceTree } from '../../source/tree.ts';
import { packRecordFiles } from '../packs/record.ts';
import type { CatalogCode } from './catalog-code.ts';
import { lockEntries } from './hashes.ts';
import { LOCK_FILE, parseLock, renderLock } from './lock-file.ts';

export interface LockChange {
  /** Empty if the lock is already up to date. */
  changes: FileChange[];
  added: string[];
  changed: string[];
  removed: string[];
}

/** Works out what `tenon lock` must write. A catalog without code does not get a tenon.lock. */
export function lockChange(tree: SourceTree, code: CatalogCode): LockChange {
  const bytes = tree.read(LOCK_FILE);
  const lock = bytes && parseLock(bytes);
  if (lock?.error?.isNewerFormat) throw new UserError(`${lock.error.message} Upgrade Tenon.`);
  const before = new Map(lock?.lines.map(({ entry, hash }) => [entry, hash]));
  const after = lockEntries(code);
  const record = packRecordFiles(code.packs);
  return {
    changes: [
      ...(lock || after.size > 0 ? changeToContent(tree, LOCK_FILE, renderLock(code)) : []),
      ...(record.size > 0 || tree.read(PACK_RECORD_FILE)
        ? changeToContent(tree, PACK_RECORD_FILE, renderPackRecord(record))
        : []),
    ],
    added: [...after.keys()].filter((entry) => !before.has(entry)),
    changed: [...after.keys()].filter((entry) => before.has(entry) && before.get(entry) !== after.get(entry)),
    removed: [...before.keys()].filter((entry) => !after.has(entry)),
  };
}
