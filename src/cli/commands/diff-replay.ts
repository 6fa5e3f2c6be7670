// The `--replay` option of `tenon diff`.
import { resolveStateFolder } from '../../commands/release-source.ts';
import { UserError } from '../../plan/user-error.ts';
import type { DiffSides } from '../../review/diff/index.ts';
import { replay } from '../../review/replay/index.ts';
import type { ReplayReport } from '../../review/replay/report.ts';
import { hasStore } from '../../runtime/embedded/store/folder.ts';
import { RunHistory } from '../../testing/run-history.ts';
import { catalogReleaseSource } from '../release-source.ts';

/**
 * Implements `tenon diff --replay`, which plays tests and recent runs on both versions of the catalog. It is loaded
 * only for that option. A state folder that the user names must exist, while the default one may be missing.
 */
export async function replayForDiff(
  sides: DiffSides,
  options: { state?: string; runs?: string },
): Promise<ReplayReport> {
  const { runs = '100' } = options;
  if (!/^\d{1,9}$/.test(runs)) throw new UserError(`--runs takes a whole number, not "${runs}".`);
  const state = resolveStateFolder(catalogReleaseSource, options.state);
  const isNamed = options.state !== undefined || Boolean(process.env.TENON_STATE);
  const history =
    Number(runs) > 0 && (isNamed || hasStore(state)) ? new RunHistory(state, catalogReleaseSource.addon) : undefined;
  try {
    return await replay(sides, { history, runs: Number(runs) });
  } finally {
    await history?.close();
  }
}
