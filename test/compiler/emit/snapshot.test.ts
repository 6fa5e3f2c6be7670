import initSqlJs from 'sql.js';
import { beforeAll, expect, test } from 'vitest';
import { codeHasher } from '../../../src/compiler/code/hashes.ts';
import { compile } from '../../../src/compiler/compile.ts';
import { snapshotBytes } from '../../../src/compiler/emit/snapshot.ts';
import { readPlan } from '../../../src/plan/snapshot/read.ts';
import { snapshotRows } from '../../../src/plan/snapshot/write.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';

const FILES = {
  'tenon.yaml': 'vars: { limit: 1, __proto__: 2 }\nenvironments: { constructor: { limit: 3 } }',
  'tools/send.yaml': 'description: Sends.\ncategory: mail\ninput: { type: object }\noutput: true\nhandler: ./send.ts',
  'tools/send.ts': "export { default } from './shared.ts'",
  'tools/shared.ts': 'export default () => 1',
  'tools/other.yaml': 'handler: ./other.ts\ndescription: "a\\0b \\ud800"\ndeprecated: { use: send }',
  'tools/other.ts': 'export default () => 2',
  'tools/get.yaml': 'http: { method: GET, url: "https://example.com" }\nrate: 10/s',
  'skills/main.yaml': 'steps:\n  - { id: first, tool: get }',
  'workflows/main.yaml': `
steps:
  - id: first
    if: vars.limit > 0
    skill: main
    timeout: 2s
    fallback: { tool: send, errors: [timeout] }
    undo: { tool: send }
  - id: group
    steps:
      - id: both
        parallel:
          - { id: nap, sleep: 1s }
          - { id: late, value: 1, after: [nap] }
    finally:
      - { id: tidy, tool: get }
  - id: machine
    max: 3
    states:
      - { id: start, value: 1, next: [{ to: stop }] }
      - { id: stop, approval: { message: Go? } }
finally:
  - { id: last, check: vars.limit > 0 }
result: 1`,
};

async function compiled(files) {
  const compilation = await compile(memoryTree(files), { lock: false });
  expect(compilation.diagnostics.filter(({ severity }) => severity === 'error')).toEqual([]);
  return { plan: compilation.plan, rows: snapshotRows(compilation.plan, codeHasher(compilation.code)) };
}

async function open(rows) {
  const database = new (await initSqlJs()).Database(await snapshotBytes(rows));
  return (sql, ...params) => {
    const [{ columns, values } = { columns: [], values: [] }] = database.exec(sql, params);
    return values.map((row) => Object.fromEntries(columns.map((column, index) => [column, row[index]])));
  };
}

let plan;
let rows;
let query;
beforeAll(async () => {
  ({ plan, rows } = await compiled(FILES));
  query = await open(rows);
});

test('the rows give back the plan', () => {
  const read = readPlan(query);
  expect(read.definitions()).toEqual(plan.definitions());
  expect(JSON.stringify(read.settings.vars)).toBe(JSON.stringify(plan.settings.vars));
  expect(read.settings).toEqual(JSON.parse(JSON.stringify(plan.settings)));
  expect(read.find({ kind: 'tool', name: 'main' })).toBeUndefined();
});

test('fields that no column knows pass through', async () => {
  const step = { id: 'a', later: 1, action: { kind: 'steps', steps: [], finally: [], extra: [2] } };
  const definitions = [
    { kind: 'workflow', name: 'w', triggers: [{ cron: '*' }], body: { steps: [step], finally: [] } },
  ];
  const settings = { ...plan.settings, policies: [{ name: 'p' }] };
  const read = readPlan(await open(snapshotRows({ settings, definitions: () => definitions }, () => null)));
  expect(read.definitions()).toEqual(definitions);
  expect(read.settings.policies).toEqual(settings.policies);
});

test('one definition is read alone, once, and by index', () => {
  const asked = [];
  const read = readPlan((...request) => asked.push(request) && query(...request));
  asked.length = 0;
  expect(read.find({ kind: 'workflow', name: 'main' })).toBe(read.find({ kind: 'workflow', name: 'main' }));
  const plans = asked.map(([sql, ...params]) => query(`EXPLAIN QUERY PLAN ${sql}`, ...params)[0].detail);
  expect(plans).toEqual([expect.stringContaining('USING INDEX'), expect.stringContaining('USING INDEX')]);
});

test('it can be queried by hand', () => {
  const table = (sql) => query(sql).map(Object.values);
  expect(table('SELECT name, category, input_schema, code_path, length(code_hash), is_active FROM tools')).toEqual([
    ['get', null, null, null, null, 1],
    ['other', null, null, 'tools/other.ts', 64, 0],
    ['send', 'mail', '{"type":"object"}', 'tools/send.ts', 64, 1],
  ]);
  expect(
    table('SELECT step_order, id, kind, target, condition, timeout, fallback FROM workflow_steps LIMIT 2'),
  ).toEqual([
    [1, 'first', 'skill', 'main', 'vars.limit > 0', 2000, 'first.fallback'],
    [2, 'first.fallback', 'tool', 'send', null, null, null],
  ]);
  expect(table("SELECT kind, name FROM dependencies WHERE target = 'get'")).toEqual([
    ['skill', 'main'],
    ['workflow', 'main'],
  ]);
  for (const [name, expected] of Object.entries(rows)) expect(query(`SELECT * FROM ${name}`)).toEqual(expected);
});

test("a tool's code hash follows its imports and no others", async () => {
  const edited = await compiled({ ...FILES, 'tools/shared.ts': 'export default () => 3' });
  const changed = edited.rows.tools.filter((row, index) => row.code_hash !== rows.tools[index].code_hash);
  expect(changed.map(({ name }) => name)).toEqual(['send']);
});

test('another format is refused', async () => {
  const newer = await open({ ...rows, snapshot: [{ format: 2 }] });
  expect(() => readPlan(newer)).toThrow('format 2');
});
