import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { gunzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { readTraceSettings } from '../../../src/runtime/observe/traces/settings.ts';
import { catalog, node, tenonProcess } from '../../support/command.ts';
import { modelServer } from '../../support/model-server.ts';
import { place } from '../../support/runtime.ts';
import { ADMIN, serve } from '../../support/server.ts';
import { until } from '../../support/wait.ts';
import { pricedRelease } from '../core/cost.ts';
import { observedRelease, SECRET, TURNS } from './catalog.ts';

let release: string;
let model: Awaited<ReturnType<typeof modelServer>>;
beforeAll(async () => {
  [release, model] = await Promise.all([observedRelease(), modelServer()]);
}, 120_000);
afterAll(() => model.close());

const plain = (attributes) => Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));

/** A loopback collector, and a release that sends to it. */
async function traced(answer = (response) => response.end()) {
  const requests = [];
  const server = createServer(async (request, response) => {
    requests.push({ url: request.url, headers: request.headers, body: await buffer(request) });
    answer(response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  const here = place(release);
  const url = `http://127.0.0.1:${server.address().port}`;
  const env = { OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json', MODEL_URL: model.url };
  const batches = () => requests.flatMap(({ body }) => JSON.parse(body).resourceSpans);
  const spans = () =>
    batches()
      .flatMap(({ scopeSpans }) => scopeSpans[0].spans)
      .map((span) => ({ ...span, attributes: plain(span.attributes) }));
  const label = (span) => span.attributes['tenon.step.path'] ?? span.name;
  /** Each span as `parent > span`. */
  const tree = () => {
    const byId = new Map(spans().map((span) => [span.spanId, span]));
    return spans().map((span) => `${span.parentSpanId ? label(byId.get(span.parentSpanId)) : ''} > ${label(span)}`);
  };
  const call = (args, more = {}) => node(here.cwd, [here.bundle, ...args, '--json'], { env: { ...env, ...more } });
  return { here, url, env, requests, batches, spans, tree, call, stop };
}

test('a span has the attempt around it as its parent, through parallel groups, items, calls and fallbacks', async () => {
  const { call, tree, batches } = await traced();
  expect(await call(['run', 'nested'])).toMatchObject({ code: 0, stderr: '' });
  const item = (at) => [
    `both > ${at}`,
    `${at} > ${at}.group`,
    `${at}.group > ${at}.c`,
    `${at}.group > ${at}.c.fallback`,
    `${at}.c.fallback > ${at}.c.fallback/d`,
  ];
  const left = ['both > left', 'left > a', 'left > b'];
  expect(tree().sort()).toEqual(
    [' > workflow nested', 'workflow nested > both', ...left, ...item('right[0]'), ...item('right[1]')].sort(),
  );
  expect(plain(batches()[0].resource.attributes)['service.name']).toBe('tenon');
});

test('a run that waits, is killed and moves between processes is one trace with no span twice', async () => {
  const { here, call, spans, tree } = await traced();
  const { id, waiting } = (await call(['run', 'review'])).json;
  expect(spans().map(({ name }) => name)).toEqual(['fix']);
  here.set('kill-after-fix');
  expect((await call(['approve', waiting[0].id])).signal).toBe('SIGKILL');
  let run = (await call(['resume', id])).json;
  while (run.status === 'waiting') run = (await call(['approve', run.waiting[0].id])).json;

  // The killed process may or may not have sent the span that it ended.
  const sent = tree().filter((line) => line !== 'life > look@1');
  const states = ['fix@1', 'fix@2', 'look@2', 'done@1'].map((state) => `life > ${state}`);
  expect(sent).toEqual([...states, 'workflow review > life', ' > workflow review']);
  expect(new Set(spans().map(({ traceId }) => traceId)).size).toBe(1);
  expect(new Set(spans().map(({ spanId }) => spanId)).size).toBe(spans().length);
  expect(spans().at(-1)).toMatchObject({
    startTimeUnixNano: `${Date.parse(run.started_at)}000000`,
    endTimeUnixNano: `${Date.parse(run.ended_at)}000000`,
    attributes: { 'tenon.run.id': id, 'tenon.run.status': 'completed', 'tenon.release': run.release },
  });
});

test('attempts, model turns and chosen tools are spans that hold no value', async () => {
  const { call, spans, requests } = await traced();
  await call(['run', 'shaky', '--key', SECRET, '--input', JSON.stringify({ who: SECRET })]);
  const attempts = spans().filter(({ name }) => name === 'call');
  expect(
    attempts.map(({ status, attributes }) => [status.code, attributes['tenon.step.attempt'], attributes['error.type']]),
  ).toEqual([
    [2, 1, 'broken'],
    [2, 2, 'broken'],
    [2, 3, 'broken'],
  ]);
  const before = spans().length;
  model.script(...TURNS);
  await call(['run', 'helper']);
  const [first, read, put, second, agent, root] = spans().slice(before);
  expect([first, read, put, second, agent, root].map(({ name }) => name)).toEqual([
    'chat qwen3',
    'execute_tool read',
    'execute_tool put',
    'chat qwen3',
    'invoke_agent helper',
    'agent helper',
  ]);
  expect(second).toMatchObject({
    kind: 3,
    parentSpanId: agent.spanId,
    startTimeUnixNano: put.endTimeUnixNano,
    attributes: { 'gen_ai.operation.name': 'chat', 'gen_ai.usage.input_tokens': 100, 'gen_ai.usage.output_tokens': 10 },
  });
  expect(plain(put.events[0].attributes)).toMatchObject({ 'tenon.policy': 'no_writes', 'tenon.decision': 'deny' });
  expect(requests.map(({ body }) => body).join()).not.toContain(SECRET);
});

test('spans have a cost, and name the model that answered in their environment', async () => {
  const { here, env, spans } = await traced();
  const { bundle } = place(await pricedRelease(model.url));
  model.script({ status: 503, body: {} }, 'From the fallback.');
  await node(here.cwd, [bundle, 'run', 'once', '--env', 'dev'], { env });
  expect(spans()).toMatchObject([
    { name: 'chat small', attributes: { 'gen_ai.response.model': 'small', 'tenon.cost': 0.02 } },
    { attributes: { 'gen_ai.request.model': 'local', 'gen_ai.response.model': 'small', 'tenon.step.cost': 0.02 } },
    { name: 'workflow once', attributes: { 'tenon.run.cost': 0.02 } },
  ]);
});

test('an agent written in place has its calls and its judge inside it, in the trace and in the statistics', async () => {
  const { call, tree } = await traced();
  model.script({ calls: [['plain', {}]] }, 'Done.');
  expect(await call(['run', 'inline'])).toMatchObject({ code: 0, stderr: '' });
  expect(tree().map((line) => line.replaceAll('ask[0].', ''))).toEqual([
    'ask[0] > chat qwen3',
    'ask/plain[0] > ask/plain[0]/d',
    'ask[0] > ask/plain[0]',
    'ask[0] > chat qwen3',
    'ask.judge#0 > ask.judge#0.fine',
    'ask[0] > ask.judge#0',
    'workflow inline > ask[0]',
    ' > workflow inline',
  ]);
  const [{ steps }] = (await call(['stats'])).json.workflows;
  expect(steps.map(({ step }) => step)).toEqual(['ask', 'ask/plain', 'ask/plain/d', 'ask.judge', 'fine']);
});

test('a long run loses no span', async () => {
  const { call, spans } = await traced();
  await call(['run', 'long', '--input', JSON.stringify(Array(1_500).fill(0))]);
  expect(new Set(spans().map(({ spanId }) => spanId)).size).toBe(1_501);
});

test('tenon itself sends protobuf by default, as the standard variables say', async () => {
  const { url, requests } = await traced();
  const env = {
    OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${url}/own`,
    OTEL_EXPORTER_OTLP_HEADERS: 'authorization=Bearer%20abc',
    OTEL_EXPORTER_OTLP_COMPRESSION: 'gzip',
    OTEL_SERVICE_NAME: 'hiring',
    OTEL_RESOURCE_ATTRIBUTES: 'team=people',
  };
  const cwd = catalog({ 'workflows/w.yaml': { steps: [{ id: 'only_step', value: 1 }] } });
  expect(await tenonProcess(cwd, ['run', 'w', '--json'], { env })).toMatchObject({ code: 0, stderr: '' });
  expect(requests).toMatchObject([
    { url: '/own', headers: { authorization: 'Bearer abc', 'content-type': 'application/x-protobuf' } },
  ]);
  for (const text of ['hiring', 'people', 'only_step']) expect(String(gunzipSync(requests[0].body))).toContain(text);
});

test('a server sends as it goes', async () => {
  const { here, env, spans } = await traced();
  const server = await serve(here.cwd, here.bundle, { env: { ...env, TENON_TOKEN: ADMIN } });
  onTestFinished(() => server.stop());
  await server.admin.run('nested');
  await until(() => expect(spans()).toHaveLength(15));
});

test('the runs of a conversation share a hash, and its id, its user and what was said are not sent', async () => {
  const { call, spans, requests } = await traced();
  for (const user of [SECRET, SECRET, 'bob']) {
    const args = ['chat', 'echo', '--user', user, '--conversation', SECRET, '--message', SECRET];
    expect(await call(args)).toMatchObject({ code: 0, stderr: '' });
  }
  const roots = spans().filter(({ name }) => name === 'workflow echo');
  const [first, second, other] = roots.map(({ attributes }) => attributes['gen_ai.conversation.id']);
  expect([second === first, other === first]).toEqual([true, false]);
  expect(roots[2].attributes['user.hash']).toBe(hash('sha256', 'bob'));
  expect(roots[0].events.map(({ name }) => name)).toContain('tenon.said');
  expect(requests.map(({ body }) => body).join()).not.toContain(SECRET);
});

test.each([
  [{ OTEL_SDK_DISABLED: 'TRUE' }, /^$/],
  [{ OTEL_TRACES_EXPORTER: 'none' }, /^$/],
  [{ OTEL_TRACES_SAMPLER: 'parentbased_traceidratio', OTEL_TRACES_SAMPLER_ARG: '0' }, /^$/],
  [{ OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }, /^No traces are sent: the OTLP protocol must be/],
])('nothing is sent with %o', async (env, said) => {
  const { call, requests } = await traced();
  expect(await call(['run', 'nested'], env)).toMatchObject({ code: 0, stderr: expect.stringMatching(said) });
  expect(requests).toEqual([]);
});

test.each([
  ['is down', undefined, 'ECONNREFUSED'],
  ['never answers', () => {}, 'it did not answer in time'],
  ['refuses', (response) => response.writeHead(401).end(), 'it answered 401'],
])('a collector that %s costs one line, and the run completes', async (_, answer, cause) => {
  const { call, url, stop } = await traced(answer);
  if (!answer) stop();
  const { code, json, stderr } = await call(['run', 'nested']);
  expect([code, json.status]).toEqual([0, 'completed']);
  expect(stderr).toBe(`Some spans did not reach the collector at ${url}: ${cause}.\n`);
});

test('an endpoint that is no URL is refused, where the exporter would take its default', () => {
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv('OTEL_EXPORTER_OTLP_ENDPOINT', '127.0.0.1 4318');
  const warn = vi.fn();
  expect(readTraceSettings(warn)).toBeUndefined();
  expect(warn).toHaveBeenCalledWith(expect.stringContaining('must be a URL'));
});
