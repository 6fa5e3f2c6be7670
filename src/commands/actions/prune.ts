// `prune`: erases the payloads of runs that ended long ago, old conversations, and events that no run received.
import { pluralize } from '../../plan/wording.ts';
import { pruneStore } from '../../runtime/embedded/prune.ts';
import { hasStore } from '../../runtime/embedded/store/folder.ts';
import { printJson } from '../program.ts';
import { resolveStateFolder, withStateFolder } from '../release-source.ts';
import { printLines } from '../render/terminal.ts';
import type { RunCommand } from '../session.ts';

const THIRTY_DAYS = 30 * 86_400_000;

export const prune: RunCommand<{ olderThan?: number; dryRun?: boolean }> =
  (source) =>
  async (_, { olderThan = THIRTY_DAYS, dryRun = false, json, ...options }) => {
    const state = resolveStateFolder(source, options.state);
    const until = Math.max(0, Date.now() - olderThan);
    const { runs, conversations, events, rewritten } = hasStore(state)
      ? await withStateFolder(source, state, ({ store }) => pruneStore(store, until, dryRun))
      : { runs: 0, conversations: 0, events: 0, rewritten: false };
    const before = new Date(until).toISOString();
    const whole = conversations > 0 ? `${pluralize(conversations, 'conversation')}, and ` : '';
    const summary = `${whole}the payloads of ${pluralize(runs, 'ended run')} and ${pluralize(events, 'unclaimed event')}`;
    if (json) printJson({ dry_run: dryRun, before, runs, conversations, events, rewritten });
    else printLines([`${dryRun ? 'Would erase' : 'Erased'} ${summary} from before ${before.slice(0, 19)}Z.`]);
    return 0;
  };
