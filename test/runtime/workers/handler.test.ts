import { beforeAll, describe, expect, test } from 'vitest';
import { node, write } from '../../support/command.ts';
import { buildTools, callEach, callTools } from '../../support/tools.ts';

const giving = (value) => ({ code: `export default async () => { ${value} };` });

const OUTPUTS = {
  nothing: ['', null],
  absent_field: ['return { a: 1, b: undefined, c: null }', { a: 1, c: null }],
  date: ['return [new Date(0)]', ['1970-01-01T00:00:00.000Z']],
  bigint: ['return [12n, 2n ** 64n]', [12, '18446744073709551616']],
  instance: ['return new (class { a = 1 })()', { a: 1 }],
  shared: ['const a = [1]; return [a, a]', [[1], [1]]],
  proto: [`return JSON.parse('{"__proto__":{"a":1}}')`, JSON.parse('{"__proto__":{"a":1}}')],
};

const FAILURES = {
  nan: ['return { a: [1, NaN] }', 'invalid_output', 'NaN at a[1]'],
  hole: ['return [1, undefined]', 'invalid_output', 'undefined at [1]'],
  map: ['return { a: new Map([[1, 2]]) }', 'invalid_output', 'Map at a'],
  promise: ['return { a: Promise.resolve(1) }', 'invalid_output', 'Promise at a'],
  bytes: ["return Buffer.from('a')", 'invalid_output', 'base64'],
  bad_date: ["return new Date('never')", 'invalid_output', 'invalid Date'],
  cycle: ['const a = { b: {} }; a.b.c = a; return a', 'invalid_output', 'circular reference at b.c.'],
  deep: ['let a = []; for (let i = 0; i < 1e5; i++) a = [a]; return a', 'limit', '256 levels'],
  large: ["return 'é'.repeat(9 * 2 ** 20)", 'limit', '16 MiB'],
  doubling: ["let a = ['x'.repeat(999)]; for (let i = 0; i < 99; i++) a = [a, a]; return a", 'limit', '16 MiB'],
  text_thrown: ["throw 'plain words'", 'error', 'plain words'],
  null_thrown: ['throw null', 'error', 'threw null'],
  object_thrown: ["throw { code: 'mine', message: 'my words' }", 'mine', 'my words'],
  bad_data: ["throw Object.assign(new Error('mine'), { code: 'kept', data: NaN })", 'kept', 'NaN'],
  in_timer: ["await new Promise(() => setTimeout(() => { throw new Error('from a timer') }))", 'error', 'from a timer'],
};

let directory: string;
beforeAll(async () => {
  const cases = Object.entries({ ...OUTPUTS, ...FAILURES }).map(([name, [body]]) => [name, giving(body)]);
  directory = await buildTools(
    {
      ...Object.fromEntries(cases),
      thrower: { code: "import { fail } from './lib/fail.ts';\nexport default () => fail();" },
      on_import: { code: "\nif (Date.now() > 0) throw new Error('at import');\nexport default () => 1;" },
      no_function: { code: 'export default 1;' },
      context: {
        files: ['./data/rates.csv'],
        idempotent: true,
        retry: { attempts: 2, delay: '1ms' },
        code: `import { readFileSync } from 'node:fs';
          const keys = [];
          export default (input, { idempotencyKey, attempt, runId, log, file, signal }) => {
            keys.push(idempotencyKey);
            if (attempt === 1) throw new Error('again');
            log('rates: %d', 2);
            const rates = readFileSync(file(input.file), 'utf8');
            return { keys: keys.splice(0), attempt, runId, aborted: signal.aborted, rates };
          };`,
      },
      gather: {
        effect: 'read',
        code: `import { threadId } from 'node:worker_threads';
          const waiting = [];
          export default ({ n, of }) => new Promise((resolve) => {
            if (waiting.push(() => resolve([n, threadId])) === of) for (const release of waiting) release();
          });`,
      },
    },
    {
      'tools/data/rates.csv': 'a,1\n',
      'tools/lib/fail.ts': `export function fail(): never {\n  // A line.\n  throw Object.assign(new Error('No stock.'), { code: 'sold_out', data: { left: 0 } });\n}`,
    },
  );
});

describe('what a handler gives', () => {
  let runs: Awaited<ReturnType<typeof callEach>>['runs'];
  beforeAll(async () => {
    ({ runs } = await callEach(directory, [...Object.keys({ ...OUTPUTS, ...FAILURES }), 'thrower', 'no_function']));
  });

  test.each(Object.entries(OUTPUTS))('%s is kept', (name, [, output]) => {
    expect(runs[name].status).toBe('completed');
    expect(JSON.stringify(runs[name].output)).toBe(JSON.stringify(output));
  });

  test.each(Object.entries(FAILURES))('%s fails', (name, [, code, words]) => {
    expect(runs[name].error).toMatchObject({ code, message: expect.stringContaining(words) });
  });

  test('an error keeps its code and data, and names its line', () => {
    const message = expect.stringMatching(/^No stock\. \(tools\/lib\/fail\.ts:3:\d+\)$/);
    expect(runs.thrower.error).toMatchObject({ code: 'sold_out', data: { left: 0 }, message });
    expect(runs.no_function.error.message).toContain('tools/no_function.ts must export a function');
  });
});

test('an error on import fails each call alike, and no other tool', async () => {
  const { runs } = await callTools(directory, [[['on_import'], ['date']], [['on_import']]]);
  expect(runs[0].error.message).toContain('at import (tools/on_import.ts:2:');
  expect(runs[1].status).toBe('completed');
  expect(runs[2].error.message).toBe(runs[0].error.message);
});

test('the context has one key a call, the log and the listed files', async () => {
  const stages = ['./data/rates.csv', 'tools/data/rates.csv', '../tenon.db'].map((file) => [['context', { file }]]);
  const { runs, log } = await callTools(directory, stages);
  const [first, second, unlisted] = runs;
  expect(first.output).toMatchObject({ attempt: 2, runId: first.id, aborted: false, rates: 'a,1\n' });
  expect(first.output.keys).toEqual([expect.stringMatching(/^[0-9a-f]{32}$/), first.output.keys[0]]);
  expect(second.output.keys[0]).not.toBe(first.output.keys[0]);
  expect(unlisted.error.message).toContain('It lists tools/data/rates.csv');
  expect(log).toContain('rates: 2');
});

test('one worker holds two thousand calls at once', async () => {
  const { runs } = await callTools(directory, [Array.from({ length: 2000 }, (_, n) => ['gather', { n, of: 2000 }])]);
  expect(runs.map((run) => run.output)).toEqual(runs.map((_, n) => [n, runs[0].output[1]]));
});

test("the bundle is a library in a user's own worker thread", async () => {
  write(directory, {
    'threaded.mjs': `import { isMainThread, Worker } from 'node:worker_threads';
      if (isMainThread) new Worker(new URL(import.meta.url), { workerData: { tenon: true } });
      else {
        const tenon = await (await import('./dist/runtime.mjs')).open({ state: './state' });
        console.log(JSON.stringify(await tenon.run('instance', {}, { kind: 'tool' })));
        await tenon.close();
      }`,
  });
  expect((await node(directory, ['threaded.mjs'])).json.output).toEqual({ a: 1 });
});
