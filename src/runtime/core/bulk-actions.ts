// Applies an action, such as cancel or resume, to many runs. The commands and the server both use this.
import { Refusal } from './refusal.ts';
import type { Run, RunFilter, Runtime } from './runtime.ts';

const BATCH_SIZE = 100;

/** Returns every run that matches one of the filters. The matches of each filter come oldest first. */
export async function listAllRuns(runtime: Runtime, filters: RunFilter[]): Promise<Run[]> {
  const lists = filters.map((filter) => runtime.list({ ...filter, limit: Number.MAX_SAFE_INTEGER }));
  return (await Promise.all(lists)).flat().reverse();
}

/** Returns the running and waiting runs of a release, which is given by its id or by a prefix of the id. */
export async function listUnfinishedRuns(runtime: Runtime, release: string): Promise<Run[]> {
  const runs = await listAllRuns(runtime, [
    { release, status: 'waiting' },
    { release, status: 'running' },
  ]);
  if (new Set(runs.map((run) => run.release)).size <= 1) return runs;
  throw new Refusal('invalid', `Several releases begin with ${JSON.stringify(release)}. Give more of the id.`);
}

/**
 * Applies the actions to each run in order. A run whose action fails does not hold back the others. `succeeded` has the
 * runs for which every action succeeded, and `problems` has the error messages.
 */
export async function applyToRuns(
  runs: Run[],
  ...actions: ((run: Run) => Promise<Run>)[]
): Promise<{ succeeded: Run[]; problems: string[] }> {
  const problems = new Set<string>();
  const succeeded: Run[] = [];
  for (let from = 0; from < runs.length; from += BATCH_SIZE) {
    let batch = runs.slice(from, from + BATCH_SIZE);
    for (const action of actions) {
      const results = await Promise.allSettled(batch.map(action));
      for (const result of results) if (result.status === 'rejected') problems.add(result.reason.message);
      batch = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
    }
    succeeded.push(...batch);
  }
  return { succeeded, problems: [...problems] };
}
