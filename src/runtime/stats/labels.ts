import { groupBy } from '../../plan/collections.ts';
import { listFirstFew } from '../../plan/wording.ts';
import { shortId } from '../deployment.ts';
import type { StepStats } from './figures.ts';

const MOST_RELEASES = 2;

export const actionOf = ({ kind, target }: StepStats): string => (target === null ? kind : `${kind} ${target}`);

/** For each step that shares its name with another row, the releases that tell it apart. */
export function releaseNotes(steps: StepStats[]): Map<StepStats, string> {
  const alike = [...groupBy(steps, ({ step }) => step).values()].filter((rows) => rows.length > 1).flat();
  return new Map(alike.map((row) => [row, `on ${listFirstFew(row.releases.map(shortId), MOST_RELEASES)}`]));
}
