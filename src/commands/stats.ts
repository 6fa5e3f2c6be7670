import { storedStats } from '../runtime/stats/stored.ts';
import { type StatsFilter, windowOf } from '../runtime/stats/window.ts';
import { printJson } from './program.ts';
import { inFolder, stateFolder } from './release-source.ts';
import { onRemote } from './remote.ts';
import { statsLines } from './render/stats.ts';
import { print, showProgress } from './render/terminal.ts';
import { type RunCommand, requireRuns } from './session.ts';

export const stats: RunCommand<StatsFilter> = (home) => async (_, options) => {
  const window = windowOf(options);
  const { temporal } = options;
  const state = stateFolder(home, options.state);
  if (temporal === undefined) requireRuns(state);
  if (process.stderr.isTTY) showProgress('Reading the timelines…');
  const counting =
    temporal === undefined
      ? inFolder(home, state, ({ store }) => storedStats(store, window))
      : onRemote(home, temporal, (remote) => remote.stats(window));
  const figures = await counting.finally(() => showProgress(''));
  if (options.json) printJson(figures);
  else print(statsLines(figures));
  return 0;
};
