import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { ENV, FILES, testAuthority, WORKFLOWS } from '../server/authority.ts';
import { folder, TENON } from '../support/command.ts';
import { place, releaseOf } from '../support/runtime.ts';
import { serve } from '../support/server.ts';
import { ADDRESS, openLibrary, startWorker, useNewNamespace } from './support.ts';

let release, here, worker, server;
const start = async () => (worker = await startWorker(release, { cwd: here.cwd }));
beforeAll(async () => {
  [release] = await Promise.all([releaseOf(WORKFLOWS, FILES), useNewNamespace()]);
  here = place(release);
  await start();
  server = await serve(folder(), TENON, { args: ['--temporal', ADDRESS], env: ENV });
});
afterAll(() => Promise.all([worker?.stop(), server?.stop()]));

testAuthority(() => ({
  server,
  here,
  async crash(meanwhile) {
    await worker.stop();
    meanwhile();
    await start();
  },
  async openLibrary() {
    const library = await openLibrary();
    onTestFinished(() => library.close({ grace: 0 }));
    return library;
  },
}));
