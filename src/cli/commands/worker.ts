// `tenon worker`: uploads a release to Temporal, and executes runs from there until a stop signal.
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
import { openCluster } from '../../temporal/cluster/cluster.ts';
import { requireActive } from '../../temporal/cluster/deployments.ts';
import { resolveSdkPath } from '../../temporal/sdk.ts';
import { startWorker } from '../../temporal/worker/worker.ts';

interface Options {
  temporal: string;
  concurrency: number;
  grace?: number;
  reveal?: boolean;
}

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
    let stopWatching: (() => void) | undefined;
    try {
      const active = await activateOnCluster(cluster, build, release, { actor: administratorName(), via: 'worker' });
      if (active.release !== build.release) {
        const deploy = ['deploy', directory, '--temporal', temporal].map(shellQuote).join(' ');
        printMessage(
          `Another release was deployed since a worker first brought this one. To activate this one: tenon ${deploy}`,
        );
      }
      await cluster.deployments.active(0);
      stopWatching = await watchActiveRelease(
        { active: async () => requireActive(await cluster.deployments.active()), log: printMessage },
        true,
      );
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
      stopWatching?.();
      await running.stop();
    }
  } finally {
    await cluster.close();
  }
  return 0;
};

export default worker;
