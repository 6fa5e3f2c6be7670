// Most tests call commands in their own process. This file runs each command as a user does, so that it is known to
// load, print and exit in a process of its own.
import { expect, test } from 'vitest';
import { catalog, folder, git, tenon, tenonProcess, write } from '../support/command.ts';
import { ODD_SERVER } from '../support/mcp.ts';

/** These go on until they are stopped. Their own tests always start them as processes. */
const LONG_RUNNING = ['lsp', 'mcp', 'serve', 'worker'];

const http = { url: 'https://example.com/' };
const FILES = {
  'tools/old.yaml': { deprecated: { use: 'current' }, http },
  'tools/current.yaml': { http },
  'workflows/ask.yaml': { steps: [{ id: 'ok', approval: {} }] },
  'workflows/welcome.yaml': { chat: true, steps: [{ id: 'greet', say: 'Welcome, ${{ input.message }}.' }] },
  'workflows/await_payment.yaml': { steps: [{ id: 'paid', wait: { event: 'paid', key: 'k' } }] },
  'tools/twice.ts': '/** Doubles. */\nexport default (input: { n: number }): { n: number } => ({ n: input.n * 2 });\n',
};
const SOURCES = {
  'tools.json': [{ name: 'about', inputSchema: { type: 'object' } }],
  'api.json': {
    openapi: '3.1.0',
    info: { title: 'Shop', version: '1' },
    servers: [http],
    paths: { '/ping': { get: { operationId: 'ping', responses: { 204: { description: 'Fine.' } } } } },
  },
  'tidy/SKILL.md': '---\nname: tidy\ndescription: Tidies.\n---\nPut things away.\n',
};

test('each command works in a process of its own', async () => {
  const [directory, sources] = [folder(), folder(SOURCES)];
  const used = new Set(LONG_RUNNING);
  async function expectOutput(args, text, { code = 0, cwd = directory } = {}) {
    used.add(args[0]);
    const result = await tenonProcess(cwd, args);
    expect([args, result.code, result.stdout + result.stderr]).toEqual([args, code, expect.stringContaining(text)]);
    return result;
  }
  const start = async (name) => (await expectOutput(['run', name, '--json'], 'waiting', { code: 3 })).json;

  await expectOutput(['init'], 'tenon.yaml');
  git(write(directory, FILES), 'init');
  git(directory, 'add', '.');
  git(directory, 'commit', '-m', 'Start');
  await expectOutput(['new', 'skill', 'fresh'], 'skills/fresh.yaml');
  await expectOutput(['import', 'openapi', `${sources}/api.json`, '--dry-run'], 'ping');
  await expectOutput(['import', 'skill', `${sources}/tidy`, '--dry-run'], 'Put things away.');
  await expectOutput(['import', 'handler', 'tools/twice.ts', '--dry-run'], 'Doubles.');
  const settings = { servers: { odd: { command: ['node', './server.mjs'], env: { TOOLS: `${sources}/tools.json` } } } };
  const withServer = folder({ 'tenon.yaml': settings, 'server.mjs': ODD_SERVER });
  const withHandler = catalog({
    'tools/one.yaml': { handler: './one.ts' },
    'tools/one.ts': 'export default () => 1;\n',
  });
  await expectOutput(['lock'], 'tenon.lock', { cwd: withHandler });
  await expectOutput(['import', 'mcp', 'odd', '--dry-run'], 'server: odd', { cwd: withServer });
  const exported = await expectOutput(['export', 'workflow', 'ask', '--format', 'json'], 'approval');
  write(sources, { 'ask.json': exported.stdout });
  await expectOutput(['import', 'json', `${sources}/ask.json`], 'workflows/ask.yaml', { cwd: withServer });
  await expectOutput(['types'], 'tenon.d.ts', { cwd: withHandler });
  await expectOutput(['list'], 'fresh');
  await expectOutput(['describe', 'hello'], 'greet');
  const withModel = folder({
    'tenon.yaml': { models: { a: { provider: 'openai-compatible', model: 'm', url: '${{ env.UNSET_URL }}' } } },
  });
  await expectOutput(['models', '--check'], 'reads env.UNSET_URL', { code: 1, cwd: withModel });
  await expectOutput(['viz', 'hello'], 'flowchart');

  await expectOutput(['validate'], 'The catalog is valid');
  await expectOutput(['diff'], 'fresh');
  await expectOutput(['audit'], 'old');
  await expectOutput(['migrate', 'old', 'current', '--json'], '"ok": true');
  await expectOutput(['build'], 'Built release');
  await expectOutput(['deploy', 'dist', '--json'], '"changed": true');
  await expectOutput(['releases'], 'deploy');
  await expectOutput(['rollout', 'status', '--json'], 'null');

  const [approved, rejected, cancelled] = [await start('ask'), await start('ask'), await start('ask')];
  await expectOutput(['approve', approved.waiting[0].id], 'completed');
  await expectOutput(['reject', rejected.waiting[0].id], 'Rejected', { code: 1 });
  await expectOutput(['cancel', cancelled.id], 'cancelled');
  await start('await_payment');
  await expectOutput(['send', 'paid', 'k'], 'completed');
  await expectOutput(['chat', 'welcome', '--message', 'Ada'], 'Welcome, Ada.');
  await expectOutput(['resume', '--json'], '[]');
  await expectOutput(['runs'], 'await_payment');
  await expectOutput(['stats'], 'await_payment');
  await expectOutput(['record', approved.id, '--name', 'approved'], 'ask.test.yaml');
  await expectOutput(['test', '--json'], '"approved"');
  write(directory, { 'workflows/scored.yaml': { steps: [{ id: 'one', value: 1 }] } });
  write(directory, { 'workflows/scored.eval.yaml': { cases: [{}], scores: [{ id: 'same', value: '${{ result }}' }] } });
  await expectOutput(['eval'], 'same  100%');
  await expectOutput(['token', 'create', 'ada', '--json'], '"token"');
  await expectOutput(['prune', '--older-than', '30d', '--json'], '"runs"');

  const { stdout } = await tenon(directory, ['--help']);
  const commands = [...stdout.matchAll(/^ {2}(?!help)([a-z]+)/gm)].map(([, name]) => name);
  expect([...used].sort()).toEqual(commands.sort());
});
