import { releaseAt } from '../../commands/deploy.ts';
import type { Action } from '../../commands/program.ts';
import { describeRelease } from '../../commands/render/deploy.ts';
import { print, printLog, quoted, say } from '../../commands/render/terminal.ts';
import { watchActive } from '../../commands/serve-log.ts';
import { GRACE, nextSignal } from '../../commands/session.ts';
import { installedAddon } from '../../compiler/emit/addon.ts';
import { showDuration } from '../../plan/duration.ts';
import { administratorName } from '../../runtime/library.ts';
import { activate } from '../../temporal/client/deploy.ts';
import { required } from '../../temporal/cluster/deployments.ts';
import { openCluster } from '../../temporal/cluster/index.ts';
import { locate } from '../../temporal/sdk.ts';
import { startWorker } from '../../temporal/worker/index.ts';

interface Options {
  temporal: string;
  concurrency: number;
  grace?: number;
  reveal?: boolean;
}

const worker: Action<Options> = async ([directory = ''], { temporal, concurrency, grace = GRACE, reveal, json }) => {
  const keep = releaseAt(directory);
  locate('worker');
  const cluster = await openCluster(temporal, { addon: installedAddon, log: printLog, reveal });
  try {
    const { build, release } = await cluster.releases.admit(keep);
    const signalled = nextSignal();
    const running = await startWorker(cluster, { concurrency, grace, log: say });
    let stopWatching: (() => void) | undefined;
    try {
      const active = await activate(cluster, build, release, { actor: administratorName(), via: 'worker' });
      if (active.release !== build.release) {
        const deploy = ['deploy', directory, '--temporal', temporal].map(quoted).join(' ');
        say(
          `Another release was deployed since a worker first brought this one. To activate this one: tenon ${deploy}`,
        );
      }
      await cluster.deployments.active(0);
      stopWatching = await watchActive(
        { active: async () => required(await cluster.deployments.active()), log: say },
        true,
      );
      const { namespace } = cluster.line;
      const { commit, environment } = active;
      // One line, since whoever reads it cannot wait for the output to end.
      if (json) print([JSON.stringify({ namespace, release: active.release, commit, environment })]);
      else
        print([`Working for the namespace ${namespace} at ${temporal}. New runs start on ${describeRelease(active)}.`]);
      await Promise.race([signalled, running.stopped]);
      say(`Stopping. Calls get ${showDuration(grace)} to finish.`);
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
