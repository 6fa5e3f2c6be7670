// `rollout`: compares the candidate with the active release, and promotes or withdraws it by hand.
import { administratorName } from '../../runtime/core/library.ts';
import { type RolloutEnding, requireCandidate } from '../../runtime/core/rollout/decision.ts';
import type { RolloutReport } from '../../runtime/core/rollout/report.ts';
import { FolderRollout } from '../../runtime/embedded/rollout.ts';
import { hasStore } from '../../runtime/embedded/store/folder.ts';
import { describeRollout } from '../../runtime/observe/rollout-wording.ts';
import { printJson } from '../program.ts';
import { type ReleaseSource, resolveStateFolder, withRemote, withStateFolder } from '../release-source.ts';
import { describeRelease, rolloutLines } from '../render/deploy.ts';
import { printLines, printMessage } from '../render/terminal.ts';
import type { RunCommand, StateOptions } from '../session.ts';

export async function readRollout(source: ReleaseSource, options: StateOptions): Promise<RolloutReport | null> {
  if (options.temporal !== undefined) return withRemote(source, options.temporal, async (remote) => remote.rollout());
  const state = resolveStateFolder(source, options.state);
  return hasStore(state)
    ? withStateFolder(source, state, async ({ store }) => new FolderRollout(store).report())
    : null;
}

export const status: RunCommand<object> = (source) => async (_, options) => {
  const report = await readRollout(source, options);
  if (options.json) printJson(report);
  else if (report) printLines(rolloutLines(report));
  else printMessage('No release is being rolled out.');
  return 0;
};

const endWith =
  (ending: RolloutEnding): RunCommand<object> =>
  (source) =>
  async (_, options) => {
    const [state, actor] = [resolveStateFolder(source, options.state), administratorName()];
    if (options.temporal === undefined && !hasStore(state)) requireCandidate(undefined);
    const deployment = await (options.temporal === undefined
      ? withStateFolder(source, state, ({ store }) => new FolderRollout(store).endByHand(ending, actor))
      : withRemote(source, options.temporal, (remote) => remote.endRollout(ending, actor)));
    const { release, rollout } = deployment;
    if (options.json) printJson(deployment);
    else printLines([rollout ? describeRollout(release, rollout) : `Activated ${describeRelease(deployment)}.`]);
    return 0;
  };

export const promote = endWith({ isPromoted: true });
export const abort = endWith({ isPromoted: false, reason: 'Its rollout was aborted.' });
