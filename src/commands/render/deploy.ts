import { type Deployment, shortId } from '../../runtime/deployment.ts';
import type { RowChange } from '../../runtime/releases/changes.ts';
import type { Pinned } from '../../runtime/releases/pinned.ts';
import type { CommandSession } from '../session.ts';
import { tableLines } from './table.ts';

type ReleaseIdentity = Pick<Deployment, 'release' | 'commit' | 'environment'>;

/** What `deploy --json` prints. */
export interface DeployReport extends ReleaseIdentity {
  dry_run: boolean;
  changed: boolean;
  /** The release that was active before. */
  previous: string | null;
  /** Only in a dry run. */
  changes?: RowChange[];
  missing_secrets: string[];
  staying: Pinned[];
}

export function describeRelease({ release, commit, environment }: ReleaseIdentity): string {
  const details = [commit && `commit ${shortId(commit)}`, environment !== null && `environment ${environment}`];
  const known = details.filter(Boolean).join(', ');
  return `release ${shortId(release)}${known && ` (${known})`}`;
}

export function deployLines(report: DeployReport, commandLine: CommandSession['commandLine']): string[] {
  const { changes, missing_secrets: secrets, staying } = report;
  const lines = [headline(report)];
  if (changes && report.changed) {
    const rows = changes.map(({ action, kind, name }) => [action, kind, name]);
    lines.push('', ...(rows.length > 0 ? ['Changes:', ...indented(rows)] : ['No definition or setting differs.']));
  }
  if (secrets.length > 0) {
    lines.push('', `Secrets that are not set here: ${secrets.join(', ')}. The process that serves needs them.`);
  }
  for (const { release, count, runs } of staying) {
    const subject = count === 1 ? '1 run stays' : `${count} runs stay`;
    lines.push('', `${subject} on release ${shortId(release)}:`);
    lines.push(...indented(runs.map(({ id, status, name }) => [id, status, name])));
    if (count > runs.length) lines.push(`  and more: ${commandLine('runs', '--release', shortId(release))}`);
  }
  return lines;
}

function headline(report: DeployReport): string {
  const { dry_run, changed, previous, release } = report;
  if (!changed) return `Nothing to do: ${describeRelease(report)} is already active.`;
  const replaced = previous === null || previous === release ? '' : ` in place of ${shortId(previous)}`;
  return `${dry_run ? 'Would activate' : 'Activated'} ${describeRelease(report)}${replaced}.`;
}

function indented(rows: string[][]): string[] {
  return tableLines(rows).map((line) => `  ${line}`);
}
