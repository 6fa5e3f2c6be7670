// The sentences and the table in which the commands and the console describe a rollout.
import { pluralize } from '../../plan/wording.ts';
import { type Rollout, shortReleaseId } from '../core/releases/deployment.ts';
import type { FeedbackTotals, ReleaseResults, RolloutReport } from '../core/rollout/report.ts';
import { formatCost, formatElapsed, formatPercent } from './wording.ts';

export function describeRollout(release: string, rollout: Rollout & { undecided?: boolean }): string {
  const { status, share, runs, until, reason, undecided } = rollout;
  const name = `Release ${shortReleaseId(release)}`;
  if (status === 'withdrawn') return `${name} was withdrawn. ${reason} Its policies hold until the next deploy.`;
  const outlook = undecided
    ? 'It looks worse, but for too few users to be sure, and is not promoted meanwhile.'
    : `Unless it is clearly worse, it is promoted after ${pluralize(runs, 'run')}, or at ${until.slice(0, 19)}Z.`;
  return `${name} is the candidate for ${share}% of new runs. ${outlook}`;
}

export function formatFeedback(feedback: FeedbackTotals | undefined): string {
  return feedback ? `${formatPercent(feedback.mean, 1)} from ${feedback.count}` : '-';
}

const ROWS: Record<string, (results: ReleaseResults) => string> = {
  Release: ({ release }) => shortReleaseId(release),
  Commit: ({ commit }) => shortReleaseId(commit ?? '-'),
  'Ended runs': ({ runs }) => String(runs),
  Failed: ({ runs, failed }) => (runs > 0 ? `${failed} (${formatPercent(failed, runs)})` : '-'),
  Feedback: ({ feedback }) => formatFeedback(feedback),
  'Mean time': ({ runs, elapsed }) => formatElapsed(runs > 0 ? elapsed / runs : null),
  'Mean cost': ({ runs, cost }) => (cost === undefined ? '-' : formatCost(cost / runs)),
};

/** Each row has a label, the active release's value and the candidate's. */
export function rolloutRows({ active, candidate }: RolloutReport): [string, string, string][] {
  return Object.entries(ROWS).map(([label, show]) => [label, show(active), show(candidate)]);
}
