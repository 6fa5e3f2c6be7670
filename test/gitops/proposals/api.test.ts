import { readFileSync, renameSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { git, TENON, write } from '../../support/command.ts';
import { checkReplies } from '../../support/openapi.ts';
import { serve } from '../../support/server.ts';
import { ORDER, repository } from './repository.ts';

const { top, root } = repository();
const FLOW = { kind: 'workflow', name: 'order' };
const OFF = { ...FLOW, step: 'review', field: 'enabled', text: 'false' };
const head = () => git(top, 'rev-parse', 'HEAD');
const branches = () => git(top, 'for-each-ref', '--format=%(refname:short) %(objectname)');
let server;
let ada;

const preview = async (...edits) => (await ada.post('/api/proposals/preview', { base: head(), edits })).body;
const save = (branch, edits, base = head()) => ada.post('/api/proposals', { base, edits, branch, message: 'Ändern' });

beforeAll(async () => {
  server = await serve(root, TENON, { args: ['--watch'] });
  ada = await server.user('ada', '--can', 'read,propose');
});
afterAll(() => server.stop('SIGTERM'));

test('proposing needs its own right, and a server that watches', async () => {
  const [eve, plain] = await Promise.all([server.user('eve'), serve(root, TENON)]);
  const [absent, document] = [await plain.admin.get('/api/proposals/base'), await plain.admin.get('/api/openapi.json')];
  await plain.stop();
  expect([absent.status, JSON.stringify(document.body.paths).includes('proposals')]).toEqual([404, false]);
  const refused = [
    await eve.get('/api/proposals/base'),
    await eve.get(`/api/proposals/base/${head()}/workflow/order`),
    await eve.post('/api/proposals/preview'),
    await eve.post('/api/proposals'),
  ];
  expect(refused.map(({ status }) => status)).toEqual([403, 403, 403, 403]);
  expect((await server.admin.get('/api/proposals/base')).body).toEqual({
    commit: head(),
    uncommitted: [],
    variables: [{ variable: 'limit', text: '100' }],
  });
});

test('a preview has the findings, the risks and the patch', async () => {
  const { body } = await ada.get(`/api/proposals/base/${head()}/workflow/order`);
  expect(body.lists[0].steps[0]).toEqual({
    id: 'review',
    kind: 'approval',
    fields: { enabled: '', if: 'input.amount > vars.limit', timeout: '', fallback: '' },
    lists: [],
  });
  const off = await preview(OFF);
  expect(off).toMatchObject({ ok: true, findings: [], verdict: '1 change, none breaking, 1 risk' });
  expect(off.sections[0].entries[0].text).toContain('guard-removed');
  expect(off.files[0].patch).toContain('   - id: review\n+    enabled: false\n');
  const early = await preview({ ...FLOW, order: ['total', 'review', 'tax'] });
  expect(early).toMatchObject({ ok: false, findings: [{ file: 'workflows/order.yaml', line: 8, step: 'total' }] });
  expect(await preview({ variable: 'limit', text: 'much' })).toMatchObject({ ok: false, findings: [{ line: 9 }] });
});

test('the branch holds just the change, and the checkout stays as it was', async () => {
  write(top, { 'README.md': 'Staged\n' });
  git(top, 'add', 'README.md');
  write(root, { 'workflows/order.yaml': `${ORDER}description: Not committed.\n`, 'notes.txt': 'New' });
  const files = ['.git/index', '.git/HEAD', 'büro/agents/workflows/order.yaml', 'büro/agents/tenon.yaml'];
  const checkout = () => [head(), ...files.map((file) => readFileSync(join(top, file), 'hex'))];
  const before = checkout();
  expect((await ada.get('/api/proposals/base')).body.uncommitted).toEqual(['workflows/order.yaml', 'notes.txt']);

  const { body } = await save('größer', [OFF, { variable: 'limit', text: '500' }]);
  expect(body).toEqual({ branch: 'proposal/größer', commit: git(top, 'rev-parse', 'proposal/größer') });
  expect(checkout()).toEqual(before);
  expect(git(top, 'log', '-1', '--format=%P %an %s', body.branch)).toBe(`${head()} ada Ändern`);
  const lines = git(top, 'diff', '-U0', 'main', body.branch).match(/^[+-] .*/gm);
  expect(lines).toEqual(['-  limit: 100 # euros', '+  limit: 500 # euros', '+    enabled: false']);
  expect(git(top, 'diff', '--shortstat', 'main', body.branch)).toMatch(/^2 files changed/);
  git(top, 'fsck', '--strict');
});

test('a save that is sent again gives the same branch, but only for the same author and change', async () => {
  const [first, second] = await Promise.all([save('twice', [OFF]), save('twice', [OFF])]);
  expect([first.status, second.body]).toEqual([200, first.body]);
  const request = { base: head(), edits: [OFF], branch: 'twice', message: 'Ändern' };
  const others = [
    await server.admin.post('/api/proposals', request),
    await ada.post('/api/proposals', { ...request, message: 'Other' }),
    await save('twice', [{ variable: 'limit', text: '1' }]),
  ];
  expect(others.map(({ status }) => status)).toEqual([409, 409, 409]);
});

test('what cannot be saved leaves no branch, and moves none', async () => {
  const [old, first] = [head(), await save('taken', [OFF])];
  expect(first.status).toBe(200);
  renameSync(join(root, 'workflows/order.yaml'), join(root, 'order.yaml'));
  write(root, { 'workflows/plain.yaml': ORDER });
  symlinkSync('../order.yaml', join(root, 'workflows/order.yaml'));
  git(top, 'add', '.');
  git(top, 'commit', '-m', 'Link');
  const before = branches();
  const plain = { ...OFF, name: 'plain' };
  const cases = [
    [409, 'already a branch proposal/taken', 'taken', [plain]],
    [409, 'There is a branch proposal/taken, and git cannot have', 'taken/below', [plain]],
    [409, 'too long', '語'.repeat(100), [plain]],
    [409, 'A newer commit has changed `limit`', 'new', [{ variable: 'limit', was: '50', text: '60' }]],
    [400, 'does not take', 'two words', [plain]],
    [400, 'does not take', '../main', [plain]],
    [400, 'change nothing', 'new', []],
    [400, 'workflows/plain.yaml:11', 'new', [{ ...plain, field: 'timeout', text: '5' }]],
    [400, 'no step `gone`', 'new', [plain, { ...plain, step: 'gone' }]],
    [400, 'Invalid body', 'new', [{ ...plain, file: 'x' }]],
    [409, 'HEAD is now at', 'new', [OFF], old],
    [409, 'through a link', 'new', [OFF]],
  ];
  for (const [status, cause, ...request] of cases) {
    const reply = await save(...request);
    expect([reply.status, reply.body.error?.message]).toEqual([status, expect.stringContaining(cause)]);
  }
  expect(branches()).toBe(before);
  expect((await ada.get(`/api/proposals/base/${head()}/skill/none`)).status).toBe(404);
});

test('without a repository, it says that one is needed', async () => {
  renameSync(join(top, '.git'), join(top, 'moved'));
  const { status, body } = await ada.get('/api/proposals/base');
  expect([status, body.error.message]).toEqual([409, expect.stringContaining('committed to a git repository')]);
});

test('the OpenAPI document has the routes, and each reply fits it', async () => {
  const document = (await ada.get('/api/openapi.json')).body;
  const unseen = await checkReplies(document, server.replies);
  expect(unseen.filter((id) => /Proposal|Editable/.test(id))).toEqual([]);
  expect(Object.keys(document.paths).filter((path) => path.includes('proposals'))).toHaveLength(4);
});
