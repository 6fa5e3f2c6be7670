// `stats`: reads the timelines of the matching runs, and prints where time, money and failures go.
import { stateFolderStats } from '../../runtime/embedded/stats.ts';
import { parseStatsWindow, type StatsFilter } from '../../runtime/observe/stats/window.ts';
import { printJson } from '../program.ts';
import { resolveStateFolder, withRemote, withStateFolder } from '../release-source.ts';
import { statsLines } from '../render/stats.ts';
import { printLines, showProgress } from '../render/terminal.ts';
import { type RunCommand, requireRunStore } from '../session.ts';

export const stats: RunCommand<StatsFilter> = (source) => async (_, options) => {
  const window = parseStatsWindow(options);
  const { temporal } = options;
  const state = resolveStateFolder(source, options.state);
  if (temporal === undefined) requireRunStore(state);
  if (process.stderr.isTTY) showProgress('Reading the timelines…');
  const pending =
    temporal === undefined
      ? withStateFolder(source, state, ({ store }) => stateFolderStats(store, window))
      : withRemote(source, temporal, (remote) => remote.stats(window));
  const result = await pending.finally(() => showProgress(''));
  if (options.json) printJson(result);
  else printLines(statsLines(result));
  return 0;
};
