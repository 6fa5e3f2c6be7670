import type { Cluster } from '../cluster/cluster.ts';
import { journalBlobNames, storeJournalPart } from '../cluster/journal-blobs.ts';
import { type Activities, COORDINATOR_SIGNAL, RUN_PREFIX, TASK_QUEUE } from '../protocol.ts';
import { fireCronActivity } from '../schedules/wake.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { WorkerInterpreter } from './interpreter.ts';

export function createActivities(
  cluster: Cluster,
  interpreter: WorkerInterpreter,
  log: (text: string) => void,
): Activities {
  const { line, shelves } = cluster;
  return {
    'tenon:advance': (request) => interpreter.advance(request),
    'tenon:shelve': (run, inputs) => storeJournalPart(shelves, run, inputs),
    'tenon:clear': (journal) =>
      withHeartbeat(async () => {
        for (const name of await journalBlobNames(shelves, journal)) await shelves.clear(name);
      }),
    async 'tenon:send'(letters) {
      for (const { desk, message } of letters) {
        const options = {
          workflowId: desk.id,
          taskQueue: TASK_QUEUE,
          signal: COORDINATOR_SIGNAL,
          signalArgs: [message],
        };
        await line.client.workflow.signalWithStart(desk.type, options);
      }
    },
    'tenon:fire': fireCronActivity(cluster, log),
    async 'tenon:ended'(runs) {
      const found = await Promise.all(runs.map((run) => line.describe(RUN_PREFIX + run)));
      return runs.filter((_, place) => found[place]?.status.name !== 'RUNNING');
    },
  };
}
