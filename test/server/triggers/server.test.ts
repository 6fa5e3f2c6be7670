import { request } from 'node:http';
import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { node } from '../../support/command.ts';
import { place, releaseOf } from '../../support/runtime.ts';
import { strings } from '../../support/schemas.ts';
import { ADMIN, refusal, serve } from '../../support/server.ts';
import { until } from '../../support/wait.ts';
import { asGithub, asStandard, GITHUB_SECRET, STANDARD_SECRET } from '../../support/webhooks.ts';

const LIMIT = 50_000;
const ENV = { TENON_TOKEN: ADMIN, HUB: GITHUB_SECRET, STD: STANDARD_SECRET, EMPTY: '', NO_KEY: 'whsec_', REGION: 'eu' };
const hook = (signature, secret, schema?) => ({ signature, secret: `\${{ secrets.${secret} }}`, schema });
const echo = (...triggers) => ({ triggers, steps: [{ id: 'same', value: '${{ input }}' }] });
const PRIVATE = { ...strings('email'), properties: { email: { type: 'string', 'x-sensitive': true } } };

const WORKFLOWS = {
  hub: echo({ webhook: hook('github', 'HUB') }),
  grüße: echo({ webhook: hook('standard', 'STD') }),
  headed: echo({
    webhook: hook('github', 'HUB'),
    key: "${{ event.headers['x-github-delivery'] ?? 'none' }}",
    with: { headers: '${{ event.headers }}', region: '${{ env.REGION }}', env: '${{ Object.keys(env) }}' },
  }),
  private: echo({ webhook: hook('github', 'HUB', PRIVATE), with: { to: '${{ event.body.email }}' } }),
  unset: echo(...['MISSING', 'EMPTY'].map((name) => ({ webhook: hook('github', name) })), {
    webhook: hook('standard', 'NO_KEY'),
  }),
  order: {
    input: strings('id', 'item'),
    triggers: [
      {
        webhook: hook('github', 'HUB', strings('action', 'id', 'item')),
        if: "event.headers['x-github-event'] == 'issues' && event.body.action == 'opened'",
        key: '${{ event.body.id }}',
        with: { id: '${{ event.body.id }}', item: '${{ event.body.item }}' },
      },
      {
        webhook: hook('standard', 'STD', strings('id', 'sum')),
        send: 'paid',
        key: '${{ event.body.id }}',
        with: { sum: '${{ event.body.sum }}' },
      },
    ],
    steps: [{ id: 'paid', wait: { event: 'paid', key: '${{ input.id }}', schema: strings('sum') } }],
  },
  look: [{ id: 'look', tool: 'environment' }],
};
const FILES = {
  'tenon.yaml': { limits: { value_bytes: LIMIT } },
  'tools/environment.yaml': { effect: 'read', handler: './environment.js' },
  'tools/environment.js': 'export default () => Object.keys(process.env);',
};

let here, one, two;
beforeAll(async () => {
  here = place(await releaseOf(WORKFLOWS, FILES));
  one = await serve(here.cwd, here.bundle, { env: ENV });
  two = await serve(here.cwd, here.bundle, { env: ENV });
});
afterAll(() => Promise.all([one?.stop(), two?.stop()]));

const post = (workflow, [body, headers], server = one) => server.as().post(`/hooks/${workflow}`, body, headers);
const ended = async (id) => (await one.admin.get(`/api/runs/${id}?wait=1m`)).body;
const outputOf = async (reply) => (await ended((await reply).body.run)).output;
const runsOf = async (name) => (await one.admin.get(`/api/runs?name=${name}&limit=200`)).body;
const outcome = (status, name) => ({ status, body: { outcome: name } });

describe('webhooks', () => {
  test('the signature is of the bytes as they came, in JSON or in a form', async () => {
    const { status, body } = await post('hub', asGithub('\ufeff{ "a":  "ü 😀",\r\n"n": 12345678901234567890 }'));
    expect(status).toBe(202);
    const output = { a: 'ü 😀', n: '12345678901234567890' };
    expect(await ended(body.run)).toMatchObject({ actor: 'webhook:hub', key: null, output });
    const form = new URLSearchParams({ payload: '{"a":"b + c & ü"}' }).toString();
    expect(await outputOf(post('hub', asGithub(form)))).toEqual({ a: 'b + c & ü' });
  });

  test("GitHub's published example passes the signature check", async () => {
    const signature = 'sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17';
    expect(await post('hub', ['Hello, World!', { 'x-hub-signature-256': signature }])).toMatchObject(
      refusal(400, 'not JSON'),
    );
  });

  test('any of several standard signatures will do', async () => {
    const [body, headers] = asStandard({ n: 1 });
    const rotated = { ...headers, 'webhook-signature': `v1,AAAA v1a,BBBB ${headers['webhook-signature']}` };
    expect(await outputOf(post(encodeURI('grüße'.normalize('NFD')), [body, rotated]))).toEqual({ n: 1 });
  });

  test('what is refused or ignored changes nothing', async () => {
    const before = (await one.admin.get('/api/runs')).body.map(({ id }) => id);
    const now = Math.floor(Date.now() / 1000);
    const [, signed] = asGithub({ n: 1 });
    const [text, standard] = asStandard({ n: 1 });
    const cases = [
      ['hub', ['{}', {}], refusal(401, 'x-hub-signature-256')],
      ['hub', ['{"n":2}', signed], refusal(401, 'does not match')],
      ['hub', ['{}', { 'x-hub-signature-256': 'sha256=' }], refusal(401, 'does not match')],
      ['hub', asGithub({}, { secret: 'another' }), refusal(401, 'does not match')],
      ['hub', asGithub({ zen: 'Hi' }, { event: 'ping', secret: 'another' }), refusal(401, 'does not match')],
      ['hub', asGithub({ zen: 'Hi' }, { event: 'ping' }), outcome(200, 'ignored')],
      ['hub', asGithub(''), refusal(400, 'not JSON')],
      ['grüße', asGithub({}), refusal(401, 'webhook-signature')],
      ['grüße', [text, { ...standard, 'webhook-id': 'other' }], refusal(401, 'does not match')],
      ['grüße', asStandard({}, { time: now - 400 }), refusal(401, '5 minutes')],
      ['grüße', asStandard({}, { time: now + 400 }), refusal(401, '5 minutes')],
      ['grüße', asStandard({}, { time: 'soon' }), refusal(401, '5 minutes')],
      ['unset', asGithub({}, { secret: '' }), refusal(503, 'no usable secret')],
      ['unset', asGithub({}, { secret: 'undefined' }), refusal(503, 'no usable secret')],
      ['unset', asStandard({}, { key: '' }), refusal(503, 'no usable secret')],
      ['look', asGithub({}), refusal(404, 'no webhook')],
      ['constructor', asGithub({}), refusal(404, 'no webhook')],
      ['order', asGithub({ action: 'opened', id: 'x' }), refusal(400, 'item')],
      ['order', asGithub([]), refusal(400, 'Invalid body')],
      ['order', asGithub({ ref: 'main' }, { event: 'push' }), outcome(200, 'ignored')],
      ['order', asGithub({ action: 'edited', id: 'x', item: 'a' }), outcome(200, 'ignored')],
      ['order', asGithub({ action: 'opened', id: '', item: 'a' }), refusal(400, 'key')],
      // One sender's signature does not open another's trigger.
      ['order', asStandard({ action: 'opened', id: 'x', item: 'a' }), refusal(400, 'sum')],
    ];
    for (const [workflow, sent, reply] of cases) expect(await post(workflow, sent), sent[0]).toMatchObject(reply);
    expect((await one.admin.get('/api/runs')).body.map(({ id }) => id)).toEqual(before);
    for (const cause of ['MISSING is not set', 'EMPTY is not set', 'NO_KEY must be base64'])
      expect(one.output.stderr).toContain(cause);
  });

  test.each([{ 'content-length': LIMIT + 1 }, {}])(
    'a large body is refused before its end, with %j',
    async (length) => {
      const sending = request(`${one.url}/hooks/hub`, { method: 'POST', headers: { ...asGithub({})[1], ...length } });
      const status = new Promise((done) => sending.on('response', ({ statusCode }) => done(statusCode)));
      sending.on('error', () => {}).write('x'.repeat('content-length' in length ? 1 : LIMIT + 1));
      expect(await status).toBe(413);
      sending.destroy();
    },
  );

  test('a delivery counts once across two servers, whatever its unsigned headers say', async () => {
    const deliveries = [
      ['headed', () => asGithub({ race: true })],
      ['grüße', (n) => asStandard({ race: true }, { id: 'raced', time: Math.floor(Date.now() / 1000) - n })],
    ];
    for (const [workflow, sign] of deliveries) {
      const replies = await Promise.all([one, two, one, two].map((server, n) => post(workflow, sign(n), server)));
      expect(replies.map(({ body }) => body.outcome).sort()).toEqual([...Array(3).fill('duplicate'), 'started']);
      expect(new Set(replies.map(({ body }) => body.run)).size).toBe(1);
    }
  });

  test('a key has one run, and `send` reaches it early or late', async () => {
    const opened = { action: 'opened', id: 'o1', item: 'tea' };
    const { run } = (await post('order', asGithub(opened))).body;
    expect((await post('order', asGithub({ ...opened, more: 1 }))).body).toEqual({ outcome: 'duplicate', run });
    expect(await post('order', asGithub({ ...opened, item: 'rum' }))).toMatchObject(refusal(409, 'other input'));
    expect((await ended(run)).status).toBe('waiting');
    const paid = asStandard({ id: 'o1', sum: '3' });
    expect(await post('order', paid, two)).toMatchObject({ status: 202, body: { outcome: 'delivered', run } });
    expect(await post('order', paid)).toMatchObject({ status: 200, body: { outcome: 'duplicate', run } });
    expect((await ended(run)).output).toEqual({ event: 'paid', data: { sum: '3' } });

    expect(await post('order', asStandard({ id: 'o2', sum: '4' }))).toMatchObject(outcome(202, 'kept'));
    expect((await outputOf(post('order', asGithub({ ...opened, id: 'o2' })))).data).toEqual({ sum: '4' });
  });

  test('secrets reach neither handlers nor expressions, and sensitive fields are masked', async () => {
    const [body, headers] = asGithub({ look: true });
    const seen = await outputOf(post('headed', [body, { ...headers, authorization: 'Basic eDp5' }]));
    expect(seen).toMatchObject({ region: 'eu', headers: { 'x-github-event': 'issues' } });
    expect(JSON.stringify(seen.headers)).not.toMatch(/sha256=|Basic/);
    for (const names of [seen.env, (await one.admin.run('look')).output])
      expect(names.filter((name) => name in ENV)).toEqual(['REGION']);
    const { run } = (await post('private', asGithub({ email: 'ada@example.com' }))).body;
    expect(await ended(run)).toMatchObject({ status: 'completed', output: { to: expect.not.stringContaining('ada') } });
  });
});

test('a deploy changes the triggers of both servers, and each time fires once', async () => {
  const tick = echo({ cron: '* * * * * *', timezone: 'Asia/Kathmandu', with: '${{ event.time }}' });
  const next = place(await releaseOf({ tick }));
  const deploy = async ({ bundle }) =>
    expect((await node(here.cwd, [here.bundle, 'deploy', dirname(bundle)], { env: ENV })).code).toBe(0);
  const early = asGithub({ early: true });
  await outputOf(post('hub', early));
  await deploy(next);
  expect(await post('hub', asGithub({ late: true }))).toMatchObject(refusal(404, 'no webhook'));
  await until(async () => expect((await runsOf('tick')).length).toBeGreaterThan(2));
  await deploy(here);
  expect(await post('hub', asGithub({ late: true }), two)).toMatchObject(outcome(202, 'started'));
  expect(await post('hub', early, two)).toMatchObject(outcome(200, 'duplicate'));
  const runs = await Promise.all((await runsOf('tick')).map(({ id }) => ended(id)));
  expect(runs[0]).toMatchObject({ actor: 'cron:tick', output: expect.stringMatching(/:\d\d\.000Z$/) });
  expect(new Set(runs.map(({ output }) => output)).size).toBe(runs.length);
  expect((await one.stop('SIGTERM')).code).toBe(0);
});
