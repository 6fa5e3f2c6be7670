import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { button, loseReply } from '../console/page.ts';
import { hasBrowser, openBrowser } from '../support/browser.ts';
import { folder, TENON } from '../support/command.ts';
import { releaseOf, step } from '../support/runtime.ts';
import { strings } from '../support/schemas.ts';
import { ADMIN, serve } from '../support/server.ts';
import { soon } from './soon.ts';
import { ADDRESS, call, startWorker, useNewNamespace } from './support.ts';

const ship = {
  input: strings('to'),
  steps: [step('pack'), { id: 'ok', approval: { message: 'Ship to ${{ input.to }}?' } }, step('post')],
  result: 'Sent to ${{ input.to }}',
};

const spans = [];
const collector = createServer(async (request, response) => {
  spans.push(...(await json(request)).resourceSpans.flatMap(({ scopeSpans }) => scopeSpans[0].spans));
  response.end();
});

let worker, server;
beforeAll(async () => {
  const listening = once(collector.listen(0, '127.0.0.1'), 'listening');
  const [release] = await Promise.all([releaseOf({ ship }), useNewNamespace(), listening]);
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${collector.address().port}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
  };
  worker = await startWorker(release, { env });
  server = await serve(folder(), TENON, { args: ['--temporal', ADDRESS] });
});
afterAll(async () => {
  await Promise.all([worker?.stop(), server?.stop()]);
  collector.close();
});

test('a worker sends one trace for a run that waited', async () => {
  const { waiting } = await server.admin.run('ship', { to: 'Oslo' });
  await call('approve', waiting[0].id);
  await soon(() => expect(spans.map(({ name }) => name).sort()).toEqual(['ok', 'pack', 'post', 'workflow ship']));
  const root = spans.find(({ parentSpanId }) => !parentSpanId);
  for (const span of spans.filter((each) => each !== root)) {
    expect(span).toMatchObject({ traceId: root.traceId, parentSpanId: root.spanId });
  }
});

test('`mcp` starts a run over stdio, and follows it to its end', async () => {
  const client = new Client({ name: 'test', version: '1' });
  const args = [TENON, 'mcp', '--temporal', ADDRESS];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, cwd: folder(), env: process.env }));
  onTestFinished(() => client.close());
  const use = async (name, args) => (await client.callTool({ name, arguments: args })).structuredContent;
  const { id, waiting } = await use('ship', { to: 'Rome' });
  expect(waiting).toMatchObject([{ message: 'Ship to Rome?' }]);
  await call('approve', waiting[0].id);
  expect(await use('tenon_get_run', { run: id })).toEqual({ id, status: 'completed', output: 'Sent to Rome' });
});

test('the API cancels a run, and all the runs of a release', async () => {
  const [first, second] = [await server.admin.run('ship', { to: 'a' }), await server.admin.run('ship', { to: 'b' })];
  expect((await server.admin.post(`/api/runs/${first.id}/resume`)).body.status).toBe('waiting');
  expect((await server.admin.post(`/api/runs/${first.id}/cancel?wait=1m`)).body.status).toBe('cancelled');
  await soon(async () =>
    expect((await server.admin.get('/api/waits')).body).toMatchObject([{ id: second.waiting[0].id }]),
  );
  expect((await server.admin.post(`/api/releases/${first.release}/cancel`)).body).toEqual({
    runs: [second.id],
    problems: [],
  });
  expect((await server.admin.get(`/api/runs/${second.id}?wait=1m`)).body.status).toBe('cancelled');
});

test.skipIf(!hasBrowser)('the console starts a run, shows it live, and takes its approval', async () => {
  const browser = await openBrowser(server.url);
  onTestFinished(() => browser.close());
  const page = await browser.signIn((await server.user('ada')).token);
  await page.getByRole('link', { name: 'Start a run' }).click();
  await page.getByRole('link', { name: 'ship', exact: true }).click();
  await page.getByLabel('to', { exact: true }).fill('Lima');
  await loseReply(page, '**/api/runs');
  await button(page, 'Start').click();
  await page.getByText('The run may have started.').waitFor();
  await button(page, 'Start').click();
  await button(page, 'ok, waiting').waitFor();

  const inbox = await browser.signIn(ADMIN, 'inbox');
  await inbox.getByText('Ship to Lima?').waitFor();
  await button(inbox, 'Approve').press('Enter');
  await button(page, 'post, completed').waitFor();
  await page.getByText('Sent to Lima').waitFor();
  await page.getByRole('article').getByText('Approved by administrator.').waitFor();
  await soon(async () => expect((await server.admin.get('/api/runs?actor=ada')).body).toHaveLength(1));
  for (const [address, text] of [
    ['runs', 'ada'],
    ['releases', 'worker'],
    ['stats', 'ship'],
  ]) {
    await page.goto(`${server.url}/#/${address}`);
    await page.getByRole('main').getByText(text).filter({ visible: true }).first().waitFor();
  }
  expect(browser.faults).toEqual([]);
});
