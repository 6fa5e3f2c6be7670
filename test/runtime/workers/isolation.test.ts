import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { buildTools, callTools, runBundle } from '../../support/tools.ts';

const IMPORTS = `import fs from 'node:fs';
  import { writeSync } from 'node:fs';
  import { execFileSync, execSync, spawn } from 'node:child_process';
  import { once } from 'node:events';
  import { setTimeout as sleep } from 'node:timers/promises';
  const until = async (holds) => { while (!holds()) await sleep(5); };`;
const handler = (body, more = {}) => ({
  ...more,
  code: `${IMPORTS}\nexport default async (input, ctx) => { ${body} };`,
});

/** Notes each call's key, and stays in flight for as long as the worker that it first ran in lives. */
const BYSTANDER = `const again = fs.existsSync(input.file);
  fs.appendFileSync(input.file, ctx.idempotencyKey + '\\n');
  globalThis.bystanders = (globalThis.bystanders ?? 0) + 1;
  return again ? 'again' : new Promise(() => {});`;
const afterBystanders = (body, timeout) =>
  handler(`await until(() => globalThis.bystanders === 2); ${body}`, { timeout });

const FATAL = {
  spin: [afterBystanders('for (;;);', '2s'), 'timeout', 'within 2s'],
  spin_async: [afterBystanders('for (;;) await null;', '2s'), 'timeout', 'within 2s'],
  spin_printing: [afterBystanders("for (;;) console.log('x');", '2s'), 'timeout', 'within 2s'],
  exit: [afterBystanders('process.exit(0);', '60s'), 'crashed', 'exited with code 0'],
  hog: [afterBystanders('for (const all = []; ; ) all.push(new Array(2e7).fill(0.5));', '90s'), 'crashed', 'memory'],
};

let directory: string;
const read = (file) => readFileSync(join(directory, file), 'utf8');

beforeAll(async () => {
  directory = await buildTools({
    ...Object.fromEntries(Object.entries(FATAL).map(([name, [tool]]) => [name, tool])),
    reader: handler(BYSTANDER, { effect: 'read', timeout: '100s' }),
    writer: handler(BYSTANDER, { timeout: '100s' }),
    fine: handler("return 'fine';"),
    slow: handler("await sleep(input.ms); return 'slow';"),
    computing: handler("await sleep(50); for (const end = Date.now() + 2000; Date.now() < end; ); return 'computed';"),
    polite: handler("await once(ctx.signal, 'abort'); fs.writeFileSync('reason', ctx.signal.reason.name);", {
      timeout: '500ms',
    }),
    deaf: handler("for (;;) { fs.appendFileSync('ticks', '.'); await sleep(10); }", { timeout: '500ms' }),
    quiet: handler(
      `for (let size = -1; size !== (size = fs.statSync('ticks').size); ) await sleep(500); return 'quiet';`,
    ),
    late: handler("setTimeout(() => Promise.reject(new Error('too late')), 20); setInterval(() => {}, 1e3); return 1;"),
    leaves_spinning: handler("setTimeout(() => { fs.writeFileSync('spun', ''); for (;;); }); return 1;"),
    after_spin: handler("await until(() => fs.existsSync('spun')); return 'after';", { effect: 'read' }),
    blocking: handler("execFileSync('sleep', ['600']);", { timeout: '500ms' }),
    noisy: handler(`console.log('by console');
      process.stdout.write('by stream\\n');
      writeSync(1, 'by descriptor\\n');
      fs.writeFileSync(1, 'by file\\n');
      await new Promise((done) => fs.createWriteStream('', { fd: 1, autoClose: false }).end('by file stream\\n', done));
      execSync('echo by waiting child', { stdio: 'inherit' });
      await once(spawn('echo', ['by child'], { stdio: ['ignore', 'inherit', 'inherit'] }), 'close');
      return execFileSync('echo', ['kept'], { encoding: 'utf8' });`),
  });
});

test.each(Object.entries(FATAL))('%s harms only the calls in flight', async (name, [, code, words]) => {
  const [reads, writes] = [`${name}.reads`, `${name}.writes`];
  const stage = [['reader', { file: reads }], ['writer', { file: writes }], [name]];
  const { runs } = await callTools(directory, [stage, [['fine']]]);
  const [reader, writer, culprit, next] = runs;
  expect(culprit.error).toMatchObject({ code, message: expect.stringContaining(words) });
  expect(reader.output).toBe('again');
  expect(read(reads)).toMatch(/^(\w+\n)\1$/);
  expect(writer).toMatchObject({ status: 'waiting', waiting: [{ kind: 'interrupted' }] });
  expect(read(writes)).toMatch(/^\w+\n$/);
  expect(next.output).toBe('fine');
});

test('a timeout aborts the signal, and stops a handler that ignores it without harming a write beside it', async () => {
  const { runs } = await callTools(directory, [[['polite'], ['deaf'], ['slow', { ms: 2000 }]], [['quiet']]]);
  expect(runs.map((run) => run.error?.code ?? run.output)).toEqual(['timeout', 'timeout', 'slow', 'quiet']);
  expect(read('reason')).toBe('TimeoutError');
});

test("a handler may compute through another's timeout", async () => {
  const { runs } = await callTools(directory, [[['polite'], ['computing']]]);
  expect(runs.map((run) => run.error?.code ?? run.output)).toEqual(['timeout', 'computed']);
});

test('what a handler leaves behind fails no later call', async () => {
  const stages = [[['late']], [['slow', { ms: 200 }]], [['leaves_spinning']], [['after_spin']]];
  const { runs, log } = await callTools(directory, stages);
  expect(runs.map((run) => run.output)).toEqual([1, 'slow', 1, 'after']);
  expect(log).toContain('too late (tools/late.ts:');
  expect(existsSync(join(directory, 'spun'))).toBe(true);
});

test('a handler that waits on a child cannot keep the process from ending', async () => {
  const result = await runBundle(directory, ['run', 'blocking', '--kind', 'tool', '--json']);
  expect([result.code, result.json.error.code]).toEqual([1, 'timeout']);
});

test('no way of printing reaches --json', async () => {
  const result = await runBundle(directory, ['run', 'noisy', '--kind', 'tool', '--json']);
  expect(result.json.output).toBe('kept\n');
  for (const way of ['console', 'stream', 'descriptor', 'file', 'file stream', 'waiting child', 'child']) {
    expect(result.stderr).toContain(`by ${way}\n`);
  }
});
