// `tenon worker`: uploads a release to Temporal, and executes runs from there until a stop signal.

import { setTimeout as sleep } from 'node:timers/promises';
import { verifiedReleaseAt } from '../../commands/actions/deploy.ts';
import type { CommandAction } from '../../commands/program.ts';
import { watchActiveRelease } from '../../commands/release-log.ts';
import { describeRelease } from '../../commands/render/deploy.ts';
import { printLines, printLog, printMessage, shellQuote } from '../../commands/render/terminal.ts';
import { DEFAULT_GRACE_MS, waitForStopSignal } from '../../commands/session.ts';
import { installedAddon } from '../../compiler/lazy.ts';
import { showDuration } from '../../plan/duration.ts';
import { administratorName } from '../../runtime/core/library.ts';
import { activateOnCluster } from '../../temporal/client/deploy.ts';
import { ClusterRollout } from '../../temporal/client/rollout.ts';
import { type Cluster, openCluster } from '../../temporal/cluster/cluster.ts';
import { requireActive } from '../../temporal/cluster/deployments.ts';
import { resolveSdkPath } from '../../temporal/sdk.ts';
import { startWorker } from '../../temporal/worker/worker.ts';

interface Options {
  temporal: string;
  concurrency: number;
  grace?: number;
  reveal?: boolean;
}

const REVIEW_INTERVAL = 1_000;

const worker: CommandAction<Options> = async (
  [directory = ''],
  { temporal, concurrency, grace = DEFAULT_GRACE_MS, reveal, json },
) => {
  const storeRelease = verifiedReleaseAt(directory);
  resolveSdkPath('worker');
  const cluster = await openCluster(temporal, { addon: installedAddon, log: printLog, reveal });
  try {
    const { build, release } = await cluster.releases.install(storeRelease);
    const signalled = waitForStopSignal();
    const running = await startWorker(cluster, { concurrency, grace, log: printMessage });
    const stopping = new AbortController();
    let stopWatching: (() => void) | undefined;
    try {
      await activateOnCluster(cluster, build, release, { actor: administratorName(), via: 'worker' });
      const active = requireActive(await cluster.deployments.active(0));
      if (active.release !== build.release && active.candidate?.release !== build.release) {
        const deploy = ['deploy', directory, '--temporal', temporal].map(shellQuote).join(' ');
        printMessage(
          `Another release was deployed since a worker first brought this one. To activate this one: tenon ${deploy}`,
        );
      }
      stopWatching = await watchActiveRelease(
        { active: async () => requireActive(await cluster.deployments.active()), log: printMessage },
        true,
      );
      void reviewRollouts(cluster, stopping.signal);
      const { namespace } = cluster.connection;
      const { commit, environment } = active;
      // The JSON is on one line, because the process keeps running and a reader cannot wait for the output to end.
      if (json) printLines([JSON.stringify({ namespace, release: active.release, commit, environment })]);
      else
        printLines([
          `Working for the namespace ${namespace} at ${temporal}. New runs start on ${describeRelease(active)}.`,
        ]);
      await Promise.race([signalled, running.stopped]);
      printMessage(`Stopping. Calls get ${showDuration(grace)} to finish.`);
    } finally {
      stopping.abort();
      stopWatching?.();
      await running.stop();
    }
  } finally {
    await cluster.close();
  }
  return 0;
};

async function reviewRollouts(cluster: Cluster, signal: AbortSignal): Promise<void> {
  const rollout = new ClusterRollout(cluster);
  for (let lastProblem: string | undefined; !signal.aborted; await sleep(REVIEW_INTERVAL, undefined, { ref: false })) {
    const problem = await rollout.review().then(
      () => undefined,
      (error: Error) => error.message,
    );
    if (problem && problem !== lastProblem && !signal.aborted) printMessage(`Cannot review a rollout: ${problem}`);
    lastProblem = problem;
  }
}

export default worker;
