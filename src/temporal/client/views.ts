// Reads and lists the runs on Temporal, in the form that users see.
import { mayApprove } from '../../runtime/core/authorization.ts';
import { type RunState, toRun } from '../../runtime/core/run-record.ts';
import { hasEnded, type Run, type RunFilter, type Wait } from '../../runtime/core/runtime.ts';
import { validateFilter } from '../../runtime/core/validation.ts';
import type { Cluster } from '../cluster/cluster.ts';
import type { LocksMemo, Requester } from '../protocol.ts';
import { LOCK_COORDINATOR } from '../workflow-ids.ts';
import { findRun, IS_OPEN, type RunDescription, scanRuns } from './descriptions.ts';
import { TimelineReader } from './timeline-reader.ts';

/** Converts a description to a `Run`. It also loads the run's plan, which masking needs. */
export async function toRunView(cluster: Cluster, description: RunDescription): Promise<Run> {
  const { head, posted } = description;
  await cluster.releases.load(head.release, 'plan');
  const details = posted.details ?? (await stateByReplay(cluster, description));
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

async function stateByReplay(cluster: Cluster, description: RunDescription): Promise<RunState> {
  const reader = new TimelineReader(cluster);
  await reader.readNew(description);
  return reader.replay?.state ?? { status: 'running', ending: null, waiting: [], uncertain: [] };
}

export async function describeLocks({
  connection,
}: Cluster): Promise<{ holders?: Map<string, Requester>; hasPendingSignals?: boolean }> {
  const coordinator = await connection.describe(LOCK_COORDINATOR.id);
  return {
    holders: new Map((coordinator?.memo as LocksMemo | undefined)?.holders),
    hasPendingSignals: !!coordinator?.raw.pendingWorkflowTask,
  };
}

const newestFirst = ({ head: a }: RunDescription, { head: b }: RunDescription): number =>
  b.started_at - a.started_at || (a.id < b.id ? 1 : a.id > b.id ? -1 : 0);

export async function listRuns(cluster: Cluster, filter: RunFilter): Promise<Run[]> {
  const { status, approver, due, before, limit } = validateFilter(filter);
  // No run on Temporal ever needs `resume`.
  if (due) return [];
  const last = before === undefined ? undefined : await findRun(cluster.connection, before);
  const isWanted = async (description: RunDescription): Promise<boolean> => {
    if (!matchesFilter(description, filter) || (last && newestFirst(last, description) >= 0)) return false;
    const run = approver && (await toRunView(cluster, description));
    return !run || run.waiting.some((wait) => mayApprove(approver, run, wait));
  };

  let found: RunDescription[] = [];
  let oldest = Number.NEGATIVE_INFINITY;
  for await (const description of scanRuns(
    cluster.connection,
    approver || (status && !hasEnded(status)) ? [IS_OPEN] : [],
  )) {
    // Every later result closed even earlier, and so also started earlier.
    if (description.closedAt !== null && description.closedAt < oldest) break;
    if (!(await isWanted(description)) || found.push(description) < 2 * limit) continue;
    found = found.sort(newestFirst).slice(0, limit);
    oldest = (found.at(-1) as RunDescription).head.started_at;
  }
  const runs: Run[] = [];
  for (const description of found.sort(newestFirst).slice(0, limit)) runs.push(await toRunView(cluster, description));
  return runs;
}

export function matchesFilter(
  { head, posted }: RunDescription,
  { status, name, key, release, actor, user, conversation }: RunFilter,
): boolean {
  return (
    (status ?? posted.status) === posted.status &&
    (name ?? head.name) === head.name &&
    (key === undefined || JSON.stringify(key) === head.key) &&
    (actor === undefined || JSON.stringify(actor) === head.actor) &&
    (user === undefined || JSON.stringify(user) === (head.user ?? head.actor)) &&
    (conversation === undefined || JSON.stringify(conversation) === head.conversation) &&
    head.release.startsWith(release ?? '')
  );
}
