// Formats the results of `deploy` and `rollout` as text.

import type { RowChange } from '../../runtime/core/releases/changes.ts';
import {
  type Deployment,
  type PinnedRuns,
  type Rollout,
  shortReleaseId,
} from '../../runtime/core/releases/deployment.ts';
import type { RolloutReport } from '../../runtime/core/rollout/report.ts';
import { describeRollout, rolloutRows } from '../../runtime/observe/rollout-wording.ts';
import { indentedTableLines } from './table.ts';

type ReleaseIdentity = Pick<Deployment, 'release' | 'commit' | 'environment'>;

/** What `deploy --json` prints. */
export interface DeployReport extends ReleaseIdentity {
  dry_run: boolean;
  changed: boolean;
  /** Set if the release is a candidate, and `previous` stays active. */
  rollout?: Rollout;
  /** The release that was active before. */
  previous: string | null;
  /** The definitions and settings that would change. Only a dry run reports them. */
  changes?: RowChange[];
  missing_secrets: string[];
  /** The unfinished runs that stay on older releases. */
  staying: PinnedRuns[];
}

/** Gives a text such as `release 3f9c01ab (commit 77e2d4c1, environment prod)`. */
export function describeRelease({ release, commit, environment }: ReleaseIdentity): string {
  const details = [commit && `commit ${shortReleaseId(commit)}`, environment !== null && `environment ${environment}`];
  const known = details.filter(Boolean).join(', ');
  return `release ${shortReleaseId(release)}${known && ` (${known})`}`;
}

export function deployLines(report: DeployReport, commandLine: (...words: string[]) => string): string[] {
  const { changes, missing_secrets: secrets, staying } = report;
  const lines = [headline(report)];
  if (changes && report.changed) {
    const rows = changes.map(({ action, kind, name }) => [action, kind, name]);
    lines.push(
      '',
      ...(rows.length > 0 ? ['Changes:', ...indentedTableLines(rows)] : ['No definition or setting differs.']),
    );
  }
  if (secrets.length > 0) {
    lines.push('', `Secrets that are not set here: ${secrets.join(', ')}. The process that serves needs them.`);
  }
  for (const { release, count, runs } of staying) {
    const subject = count === 1 ? '1 run stays' : `${count} runs stay`;
    lines.push('', `${subject} on release ${shortReleaseId(release)}:`);
    lines.push(...indentedTableLines(runs.map(({ id, status, name }) => [id, status, name])));
    if (count > runs.length) lines.push(`  and more: ${commandLine('runs', '--release', shortReleaseId(release))}`);
  }
  return lines;
}

export function rolloutLines(report: RolloutReport): string[] {
  const table = indentedTableLines([['', 'ACTIVE', 'CANDIDATE'], ...rolloutRows(report)]);
  return [describeRollout(report.candidate.release, report), '', ...table];
}

function headline(report: DeployReport): string {
  const { dry_run, changed, previous, release, rollout } = report;
  if (rollout)
    return `${changed ? (dry_run ? 'Dry run. ' : '') : 'Nothing to do. '}${describeRollout(release, rollout)}`;
  if (!changed) return `Nothing to do: ${describeRelease(report)} is already active.`;
  const replaced = previous === null || previous === release ? '' : ` in place of ${shortReleaseId(previous)}`;
  return `${dry_run ? 'Would activate' : 'Activated'} ${describeRelease(report)}${replaced}.`;
}
