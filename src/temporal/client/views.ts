import { mayApprove } from '../../runtime/core/authorization.ts';
import { type RunState, toRun } from '../../runtime/core/run-record.ts';
import { hasEnded, type Run, type RunFilter, type Wait } from '../../runtime/core/runtime.ts';
import { validateFilter } from '../../runtime/core/validation.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { LocksMemo, Requester } from '../protocol.ts';
import { LOCK_COORDINATOR } from '../workflow-ids.ts';
import { findRun, IS_OPEN, type RunDescription, scanRuns } from './descriptions.ts';
import { TimelineReader } from './timeline-reader.ts';

/** It also loads the run's plan, which masking needs. */
export async function toRunView(cluster: Cluster, seen: RunDescription): Promise<Run> {
  const { head, posted } = seen;
  await cluster.releases.load(head.release, 'plan');
  const details = posted.details ?? (await stateByReplay(cluster, seen));
  const { holders } = details.waiting.some(({ lock }) => lock !== undefined) ? await describeLocks(cluster) : {};
  const waiting = details.waiting.map((wait): Wait => {
    const holder = wait.lock !== undefined && holders?.get(wait.lock);
    return holder ? { ...wait, holder: holder.run } : wait;
  });
  const ending = hasEnded(posted.status) ? details.ending : null;
  return toRun(
    { ...head, ended_at: posted.ended_at, pruned_at: null },
    { ...details, status: posted.status, waiting, ending },
  );
}

async function stateByReplay(cluster: Cluster, seen: RunDescription): Promise<RunState> {
  const replay = new TimelineReader(cluster);
  await replay.catchUp(seen);
  return replay.course?.standing ?? { status: 'running', ending: null, waiting: [], uncertain: [] };
}

export async function describeLocks({
  line,
}: Cluster): Promise<{ holders?: Map<string, Requester>; hasMail?: boolean }> {
  const desk = await line.describe(LOCK_COORDINATOR.id);
  return { holders: new Map((desk?.memo as LocksMemo | undefined)?.holders), hasMail: !!desk?.raw.pendingWorkflowTask };
}

const newestFirst = ({ head: a }: RunDescription, { head: b }: RunDescription): number =>
  b.started_at - a.started_at || (a.id < b.id ? 1 : a.id > b.id ? -1 : 0);

export async function listRuns(cluster: Cluster, filter: RunFilter): Promise<Run[]> {
  const { status, approver, due, before, limit } = validateFilter(filter);
  // Temporal leaves no run unattended.
  if (due) return [];
  const last = before === undefined ? undefined : await findRun(cluster.line, before);
  const isWanted = async (seen: RunDescription): Promise<boolean> => {
    if (!matchesFilter(seen, filter) || (last && newestFirst(last, seen) >= 0)) return false;
    const run = approver && (await toRunView(cluster, seen));
    return !run || run.waiting.some((wait) => mayApprove(approver, run.actor, wait));
  };

  let found: RunDescription[] = [];
  let oldest = Number.NEGATIVE_INFINITY;
  for await (const seen of scanRuns(cluster.line, approver || (status && !hasEnded(status)) ? [IS_OPEN] : [])) {
    // All that follow closed earlier still, and so started earlier.
    if (seen.closedAt !== null && seen.closedAt < oldest) break;
    if (!(await isWanted(seen)) || found.push(seen) < 2 * limit) continue;
    found = found.sort(newestFirst).slice(0, limit);
    oldest = (found.at(-1) as RunDescription).head.started_at;
  }
  const runs: Run[] = [];
  for (const seen of found.sort(newestFirst).slice(0, limit)) runs.push(await toRunView(cluster, seen));
  return runs;
}

export function matchesFilter(
  { head, posted }: RunDescription,
  { status, name, key, release, actor }: RunFilter,
): boolean {
  return (
    (status ?? posted.status) === posted.status &&
    (name ?? head.name) === head.name &&
    (key === undefined || JSON.stringify(key) === head.key) &&
    (actor === undefined || JSON.stringify(actor) === head.actor) &&
    head.release.startsWith(release ?? '')
  );
}
