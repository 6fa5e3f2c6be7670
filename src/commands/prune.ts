import { counted } from '../plan/wording.ts';
import { prune as pruneStore } from '../runtime/prune.ts';
import { hasStore } from '../runtime/store/folder.ts';
import { printJson } from './program.ts';
import { inFolder, stateFolder } from './release-source.ts';
import { print } from './render/terminal.ts';
import type { RunCommand } from './session.ts';

const THIRTY_DAYS = 30 * 86_400_000;

export const prune: RunCommand<{ olderThan?: number; dryRun?: boolean }> =
  (home) =>
  async (_, { olderThan = THIRTY_DAYS, dryRun = false, json, ...options }) => {
    const state = stateFolder(home, options.state);
    const until = Math.max(0, Date.now() - olderThan);
    const { runs, events, rewritten } = hasStore(state)
      ? await inFolder(home, state, ({ store }) => pruneStore(store, until, dryRun))
      : { runs: 0, events: 0, rewritten: false };
    const before = new Date(until).toISOString();
    const what = `the payloads of ${counted(runs, 'ended run')} and ${counted(events, 'unclaimed event')}`;
    if (json) printJson({ dry_run: dryRun, before, runs, events, rewritten });
    else print([`${dryRun ? 'Would erase' : 'Erased'} ${what} from before ${before.slice(0, 19)}Z.`]);
    return 0;
  };
