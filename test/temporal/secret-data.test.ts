import { afterAll, beforeAll, expect, test } from 'vitest';
import { WORKER_ENV } from '../../scripts/temporal-server.ts';
import { KEY, PART_OF_KEY, ROW, SECRETS, SHOWN, secretData } from '../runtime/secrets/secret-data.ts';
import { folder, tenonProcess } from '../support/command.ts';
import { releaseOf } from '../support/runtime.ts';
import { soon } from './soon.ts';
import { ADDRESS, call, deploy, openClient, startWorker, text, useNewNamespace } from './support.ts';

const { release, received, model, login, close } = await secretData();
let worker;
beforeAll(async () => {
  await useNewNamespace();
  worker = await startWorker(release, { env: SECRETS });
});
afterAll(async () => {
  await worker.stop();
  close();
});

async function historyOf(id) {
  const client = await openClient();
  const history = await client.workflow.getHandle(`tenon/run/${id}`).fetchHistory();
  await client.connection.close();
  const textsIn = (part) =>
    part instanceof Uint8Array
      ? Buffer.from(part).toString()
      : typeof part === 'object'
        ? Object.values(part ?? {})
            .map(textsIn)
            .join()
        : part;
  return textsIn(history);
}

test('another worker goes on with the real data, which no history or client has', async () => {
  model.script('Hello.');
  const [word, key, unused] = await Promise.all(
    ['word', 'key', 'unused_key'].map(async (name) => (await call('run', name)).json),
  );
  await worker.stop('SIGTERM');
  worker = await startWorker(release, { env: SECRETS });

  expect((await call('approve', word.waiting[0].id)).json).toMatchObject({ status: 'completed', output: SHOWN });
  expect(received).toMatchObject({ '/save': { data: ROW }, '/post': { data: SHOWN } });
  expect((await call('approve', key.waiting[0].id)).json.status).toBe('completed');
  expect(received['/save']).toEqual({ data: login, cut: [KEY.slice(5, 25), KEY.toUpperCase()] });
  expect(await historyOf(word.id)).toContain(SHOWN.email);
  expect(await historyOf(word.id)).not.toContain(ROW.email);
  expect(await historyOf(key.id)).not.toMatch(PART_OF_KEY);

  // This client has no secret. It shows a timeline only if a stand-in gives the same one.
  expect((await text('runs', unused.id)).stdout).toContain('[secret API_KEY]');
  expect(await text('runs', word.id)).toMatchObject({ code: 2, stderr: expect.stringContaining('variable DB_USER') });
  expect((await call('stats')).code).toBe(0);
  const knowing = await tenonProcess(folder(), ['runs', word.id, '--temporal', ADDRESS], {
    env: { ...WORKER_ENV, ...SECRETS },
  });
  expect(knowing.stdout).toContain(SHOWN.email);
});

test('a worker names the secrets that it lacks when a release is activated', async () => {
  await deploy(await releaseOf({}, { 'tools/pay.yaml': { secrets: ['NEW_KEY', 'API_KEY'], command: ['true'] } }));
  await soon(() => expect(worker.output.stderr).toMatch(/Activated .*\nSecrets that are not set here: NEW_KEY\. /));
});
