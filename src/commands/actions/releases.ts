// `releases`: lists the deployments, newest first, with the unfinished runs of each release.
import { pluralize } from '../../plan/wording.ts';
import {
  type DeploymentHistoryEntry,
  type PinnedRuns,
  shortReleaseId,
} from '../../runtime/core/releases/deployment.ts';
import { listPinnedRuns, releaseHistory } from '../../runtime/embedded/activation.ts';
import { hasStore } from '../../runtime/embedded/store/folder.ts';
import { printJson } from '../program.ts';
import { type ReleaseSource, resolveStateFolder, withRemote, withStateFolder } from '../release-source.ts';
import { rolloutLines } from '../render/deploy.ts';
import { tableLines } from '../render/table.ts';
import { printLines, printMessage } from '../render/terminal.ts';
import type { RunCommand, StateOptions } from '../session.ts';
import { readRollout } from './rollout.ts';

const DEFAULT_LIMIT = 50;
const HEADER = ['#', 'RELEASE', 'COMMIT', 'ENV', 'DEPLOYED', 'BY', 'VIA', ''];

export const releases: RunCommand<{ limit?: number }> =
  (source) =>
  async (_, { limit = DEFAULT_LIMIT, json, ...options }) => {
    const [history, pinned] = await readHistory(source, options, limit + 1);
    const entries = history.slice(0, limit);

    if (json) printJson(entries);
    else if (entries.length > 0) printLines(tableLines([HEADER, ...entries.map(rowOf)]));
    else printMessage('Nothing has been deployed.');
    const rollout = !json && history[0]?.rollout && (await readRollout(source, options));
    if (rollout) printLines(['', ...rolloutLines(rollout)]);
    if (history.length > limit) printMessage('There are more. Raise --limit.');
    for (const { release, count } of json ? [] : pinned) {
      if (!entries.some((entry) => entry.release === release))
        printMessage(`Release ${shortReleaseId(release)} has ${pluralize(count, 'unfinished run')}.`);
    }
    return 0;
  };

async function readHistory(
  source: ReleaseSource,
  options: StateOptions,
  limit: number,
): Promise<[DeploymentHistoryEntry[], PinnedRuns[]]> {
  if (options.temporal !== undefined) {
    return withRemote(source, options.temporal, (remote) => Promise.all([remote.history(limit), remote.pinned()]));
  }
  const state = resolveStateFolder(source, options.state);
  if (!hasStore(state)) return [[], []];
  return withStateFolder(source, state, async ({ store }) => {
    const pinned = listPinnedRuns(store);
    return [releaseHistory(store, limit, pinned), pinned];
  });
}

function rowOf({
  number,
  release,
  commit,
  environment,
  at,
  actor,
  via,
  active,
  rollout,
  unfinished_runs,
}: DeploymentHistoryEntry): string[] {
  const notes = [
    active && 'active',
    rollout && (rollout.status === 'candidate' ? `candidate for ${rollout.share}%` : 'withdrawn'),
    unfinished_runs > 0 && pluralize(unfinished_runs, 'unfinished run'),
  ]
    .filter(Boolean)
    .join(', ');
  const deployedAt = `${at.slice(0, 19)}Z`;
  return [
    String(number),
    shortReleaseId(release),
    shortReleaseId(commit ?? '-'),
    environment ?? '-',
    deployedAt,
    actor,
    via,
    notes,
  ];
}
