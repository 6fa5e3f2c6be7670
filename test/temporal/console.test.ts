import { afterAll, beforeAll } from 'vitest';
import { testRoutes, WORKFLOWS } from '../console/routes.ts';
import { folder, TENON } from '../support/command.ts';
import { releaseOf } from '../support/runtime.ts';
import { serve } from '../support/server.ts';
import { ADDRESS, startWorker, useNewNamespace } from './support.ts';

let worker, server;
beforeAll(async () => {
  const [release] = await Promise.all([releaseOf(WORKFLOWS), useNewNamespace()]);
  worker = await startWorker(release);
  server = await serve(folder(), TENON, { args: ['--temporal', ADDRESS] });
});
afterAll(() => Promise.all([worker?.stop(), server?.stop()]));

testRoutes(() => server);
