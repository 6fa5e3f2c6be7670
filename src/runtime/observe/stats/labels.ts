import { groupBy } from '../../../plan/collections.ts';
import { listFirstFew } from '../../../plan/wording.ts';
import { shortReleaseId } from '../../core/releases/deployment.ts';
import type { StepStats } from './types.ts';

const MAX_LISTED_RELEASES = 2;

export const stepActionLabel = ({ kind, target }: StepStats): string => (target === null ? kind : `${kind} ${target}`);

/** For each step that shares its name with another row, the releases that tell it apart. */
export function releaseLabels(steps: StepStats[]): Map<StepStats, string> {
  const alike = [...groupBy(steps, ({ step }) => step).values()].filter((rows) => rows.length > 1).flat();
  return new Map(
    alike.map((row) => [row, `on ${listFirstFew(row.releases.map(shortReleaseId), MAX_LISTED_RELEASES)}`]),
  );
}
