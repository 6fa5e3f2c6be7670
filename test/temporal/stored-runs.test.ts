import { join } from 'node:path';
import { WORKER_ENV, withTemporal } from '../../scripts/temporal-server.ts';
import { storedCatalog, testStoredRuns } from '../runtime/core/releases/stored-runs.ts';
import { TENON } from '../support/command.ts';
import { lockAndBuild } from '../support/release.ts';
import { ADMIN, serve } from '../support/server.ts';
import { startWorker } from './support.ts';

// A server of its own opens the database that 0.1.0's worker filled. The new worker brings a new release, as after
// any upgrade, and has to replay every open history before it can move a run.
testStoredRuns('temporal', async (cwd, worldEnv) => {
  const catalog = storedCatalog();
  await lockAndBuild(catalog);
  const env = { ...worldEnv, ...WORKER_ENV, TEMPORAL_NAMESPACE: 'stored', TENON_TOKEN: ADMIN };
  return new Promise((started, failed) => {
    async function work(address) {
      const worker = await startWorker(join(catalog, 'dist'), { address, env });
      let server;
      try {
        server = await serve(cwd, TENON, { args: ['--temporal', address], env });
        await new Promise<void>((finish) => started({ server, stop: () => Promise.all([finish(), ended]) }));
      } finally {
        const [{ stderr }] = await Promise.all([worker.stop(), server?.stop()]);
        // A history that does not replay leaves its run stuck, and only the worker says why.
        process.stderr.write(stderr);
      }
    }
    const ended = withTemporal(work, { folder: cwd }).catch(failed);
  });
});
