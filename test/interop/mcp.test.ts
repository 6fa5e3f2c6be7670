import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { catalog, folder, tenon, write } from '../support/command.ts';
import { must, ODD_SERVER } from '../support/mcp.ts';

const object = (properties = {}) => ({ type: 'object', properties });
const TOOLS = [
  { name: 'find', inputSchema: object({ q: { type: 'string' } }), annotations: { readOnlyHint: true } },
  {
    name: 'add',
    inputSchema: object({ n: { maximum: 'INT64' } }),
    annotations: { destructiveHint: false, idempotentHint: true },
  },
  { name: 'plain', description: 'Costs ${{ secrets.KEY }}: # no\nsecond line', inputSchema: object() },
  { name: '../../up.test', inputSchema: object(), outputSchema: object({ a: { 'x-sensitive': false } }) },
  { name: 'last', description: 'Uses the-secret-value.', inputSchema: object() },
];

function setUp(tools = TOOLS, files = {}) {
  const outside = folder({ 'tools.json': tools });
  const env = { TOOLS: join(outside, 'tools.json'), KEY: '${{ secrets.KEY }}' };
  const root = catalog({
    'tenon.yaml': { servers: { odd: { command: ['node', './odd.mjs'], env } } },
    'odd.mjs': ODD_SERVER,
    ...files,
  });
  return {
    root,
    offer: (list) => write(outside, { 'tools.json': list }),
    run: (...args) => tenon(root, ['import', 'mcp', 'odd', ...args], { env: { KEY: 'the-secret-value' } }),
    read: (name) => parse(readFileSync(join(root, `tools/odd/${name}.yaml`), 'utf8')),
  };
}

test('it writes every page of tools, then reports and takes their drift', async () => {
  const { root, run, read, offer } = setUp();
  expect((await run('--dry-run', '--only', 'find', '--json')).json.changes.map(({ path }) => path)).toContain(
    'tools/odd/find.yaml',
  );
  expect(existsSync(join(root, 'tools'))).toBe(false);
  expect((await run()).code).toBe(0);
  expect(readdirSync(join(root, 'tools/odd')).sort()).toEqual(
    ['_up_test', 'add', 'find', 'last', 'plain'].map((name) => `${name}.yaml`),
  );
  expect(['find', 'add', 'plain'].map(read)).toMatchObject([
    { effect: 'read', mcp: { server: 'odd', tool: 'find' }, input: TOOLS[0].inputSchema },
    { effect: 'write', idempotent: true },
    { effect: 'destructive', description: TOOLS[2].description },
  ]);
  expect(read('_up_test').output).toEqual(object({ a: {} }));
  expect(read('last').description).toBe('Uses [secret KEY].');
  await must(root, ['validate']);

  // What a team adds to the files is no drift.
  const marked = object({ q: { type: 'string', 'x-sensitive': true } });
  write(root, {
    'tools/odd/find.yaml': { ...read('find'), owner: 'search', input: marked },
    'tools/odd/plain.yaml': { ...read('plain'), effect: 'read', output: { type: 'string' } },
  });
  expect(await run('--check')).toMatchObject({ code: 0, stdout: '0 of 5 tools of odd drifted.\n' });

  offer([
    { name: 'find', inputSchema: object({ q: { type: 'integer' } }) },
    ...TOOLS.slice(1, 4),
    { ...TOOLS[2], name: 'extra' },
  ]);
  const checked = await run('--check', '--json');
  expect(checked.code).toBe(1);
  expect(checked.json).toMatchObject({
    drift: [
      {
        tool: 'find',
        details: [
          { field: 'effect', catalog: '"read"', server: '"destructive"' },
          { field: 'input.properties.q.type', server: '"integer"' },
        ],
      },
      { tool: 'last', action: 'removed' },
    ],
    not_imported: ['extra'],
  });
  expect(await run()).toMatchObject({ code: 2, stderr: expect.stringContaining('tools/odd/find.yaml') });
  expect(existsSync(join(root, 'tools/odd/extra.yaml'))).toBe(false);
  expect(await run('--force')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('no longer has the tool last'),
  });
  expect(read('find')).toMatchObject({
    owner: 'search',
    effect: 'destructive',
    input: object({ q: { type: 'integer', 'x-sensitive': true } }),
  });
  expect(read('plain').effect).toBe('read');
});

test('it writes nothing if a name is taken or a schema is invalid', async () => {
  const bad = { name: 'bad', inputSchema: object({ a: { pattern: '(' } }) };
  const { root, run } = setUp([TOOLS[0], bad], { 'tools/Find.yaml': { http: { url: 'https://example.com' } } });
  expect(await run('--force')).toMatchObject({ code: 2, stderr: expect.stringContaining('--prefix odd_') });
  expect(await run('--prefix', 'odd_')).toMatchObject({ code: 1, stderr: expect.stringContaining('invalid-schema') });
  expect(readdirSync(join(root, 'tools'))).toEqual(['Find.yaml']);
  expect(await tenon(root, ['import', 'mcp', 'odd'])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('needs the secret KEY'),
  });
  expect((await run('--prefix', 'odd_', '--only', 'find')).stdout).toContain('created tools/odd/odd_find.yaml');
});
