import { storedStats } from '../../runtime/stats/stored.ts';
import { type StatsFilter, windowOf } from '../../runtime/stats/window.ts';
import { printJson } from '../program.ts';
import { resolveStateFolder, withRemote, withStateFolder } from '../release-source.ts';
import { statsLines } from '../render/stats.ts';
import { printLines, showProgress } from '../render/terminal.ts';
import { type RunCommand, requireRunStore } from '../session.ts';

export const stats: RunCommand<StatsFilter> = (home) => async (_, options) => {
  const window = windowOf(options);
  const { temporal } = options;
  const state = resolveStateFolder(home, options.state);
  if (temporal === undefined) requireRunStore(state);
  if (process.stderr.isTTY) showProgress('Reading the timelines…');
  const counting =
    temporal === undefined
      ? withStateFolder(home, state, ({ store }) => storedStats(store, window))
      : withRemote(home, temporal, (remote) => remote.stats(window));
  const figures = await counting.finally(() => showProgress(''));
  if (options.json) printJson(figures);
  else printLines(statsLines(figures));
  return 0;
};
