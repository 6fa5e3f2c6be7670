// Moving many runs, for the commands and the server alike.
import { Refusal } from './refusal.ts';
import type { Run, RunFilter, Runtime } from './runtime.ts';

const BATCH_SIZE = 100;

/** Oldest first. */
export async function listAllRuns(runtime: Runtime, filters: RunFilter[]): Promise<Run[]> {
  const lists = filters.map((filter) => runtime.list({ ...filter, limit: Number.MAX_SAFE_INTEGER }));
  return (await Promise.all(lists)).flat().reverse();
}

/** The release is named by its id, or by a start of it. */
export async function listUnfinishedRuns(runtime: Runtime, release: string): Promise<Run[]> {
  const runs = await listAllRuns(runtime, [
    { release, status: 'waiting' },
    { release, status: 'running' },
  ]);
  if (new Set(runs.map((run) => run.release)).size <= 1) return runs;
  throw new Refusal('invalid', `Several releases begin with ${JSON.stringify(release)}. Give more of the id.`);
}

/** Takes each run through the moves in turn. One that cannot be moved does not hold back the others. */
export async function applyToRuns(
  runs: Run[],
  ...moves: ((run: Run) => Promise<Run>)[]
): Promise<{ moved: Run[]; problems: string[] }> {
  const problems = new Set<string>();
  const moved: Run[] = [];
  for (let from = 0; from < runs.length; from += BATCH_SIZE) {
    let batch = runs.slice(from, from + BATCH_SIZE);
    for (const move of moves) {
      const results = await Promise.allSettled(batch.map(move));
      for (const result of results) if (result.status === 'rejected') problems.add(result.reason.message);
      batch = results.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
    }
    moved.push(...batch);
  }
  return { moved, problems: [...problems] };
}
