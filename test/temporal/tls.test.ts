import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { folder, tenonProcess } from '../support/command.ts';
import { releaseOf } from '../support/runtime.ts';
import { startWorker, useNewNamespace } from './support.ts';
import { startFront } from './tls-proxy.ts';

const KEY = 'the-key-to-temporal';
const FILES = {
  'tools/peek.yaml': { handler: './peek.js' },
  'tools/peek.js': "export default () => process.env.TEMPORAL_API_KEY ?? 'hidden';",
};

let release, front;
beforeAll(async () => {
  [release, front] = await Promise.all([releaseOf({}, FILES), startFront(KEY), useNewNamespace()]);
});
afterAll(() => front?.stop());

const trusting = (env) => ({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: front.ca, ...env });
const run = (env) => tenonProcess(folder(), ['run', 'peek', '--temporal', front.address, '--json'], { env });

test.each([
  ['an API key', () => ({ TEMPORAL_API_KEY: KEY })],
  [
    'a client certificate',
    () => ({ TEMPORAL_TLS_CLIENT_CERT_PATH: front.cert, TEMPORAL_TLS_CLIENT_KEY_PATH: front.key }),
  ],
])('a worker and a command get through TLS with %s', async (_, credentials) => {
  const env = trusting(credentials());
  const worker = await startWorker(release, { address: front.address, env });
  onTestFinished(() => worker.stop('SIGTERM'));
  expect((await run(env)).json).toMatchObject({ status: 'completed', output: 'hidden' });
});

// Side by side, since a connection is tried for ten seconds.
test.concurrent.each([
  ['a wrong key', () => trusting({ TEMPORAL_API_KEY: 'not-the-key' }), /Request unauthorized.*TEMPORAL_API_KEY/],
  ['an unknown authority', () => ({ TEMPORAL_API_KEY: KEY }), /Cannot reach Temporal.*certificate/],
  ['no TLS', () => ({}), /Cannot reach Temporal.*TEMPORAL_TLS/],
  ['a missing file', () => ({ TEMPORAL_TLS_SERVER_CA_CERT_PATH: 'absent.pem' }), /settings.*absent\.pem/],
])('%s is named', async (_, env, message) => {
  const { code, stderr } = await run(env());
  expect({ code, stderr }).toEqual({ code: 2, stderr: expect.stringMatching(message) });
  expect(stderr).not.toMatch(/\n\s+at |the-key/);
});
