import { afterAll, beforeAll, expect, test } from 'vitest';
import { node } from '../support/command.ts';
import { place, releaseOf } from '../support/runtime.ts';
import { serve } from '../support/server.ts';
import { testRoutes, WORKFLOWS } from './routes.ts';

let here, server;
beforeAll(async () => {
  here = place(await releaseOf(WORKFLOWS));
  server = await serve(here.cwd, here.bundle);
});
afterAll(() => server?.stop());

testRoutes(() => server);

test('the command line gives the deadline of a wait', async () => {
  const { id, waiting } = await server.admin.run('hurry');
  expect((await node(here.cwd, [here.bundle, 'runs', id])).stdout).toContain(`times out: ${waiting[0].deadline}\n`);
});
