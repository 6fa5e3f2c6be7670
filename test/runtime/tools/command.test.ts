import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { buildTools, callEach, callTools } from '../../support/tools.ts';
import { isAlive, until } from '../../support/wait.ts';

const shell = (script, more = {}) => ({ ...more, command: ['sh', '-c', script] });

const FAILURES = {
  failing: [shell('yes early | head -n 99999 >&2; echo last words >&2; echo 1; exit 3'), 'exit_3', 'last words'],
  killed: [shell('kill -9 $$'), 'crashed', 'SIGKILL'],
  missing: [{ command: ['no-such-program'] }, 'missing_program', 'no-such-program: it is not on the PATH'],
  chatty: [shell('echo Starting; echo 1'), 'invalid_output', 'Starting'],
  binary: [shell(`printf '"\\377"'`), 'invalid_output', 'not utf-8'],
  endless: [{ command: ['yes'] }, 'limit', '16 MiB'],
};

let directory: string;
const read = (file) => readFileSync(join(directory, file), 'utf8');

beforeAll(async () => {
  directory = await buildTools(
    {
      ...Object.fromEntries(Object.entries(FAILURES).map(([name, [tool]]) => [name, tool])),
      echo: { command: ['node', './echo.cjs', '$HOME; *', './data.txt'] },
      large_id: shell(`echo '{"id": 12345678901234567890}'; echo working >&2`),
      silent: { command: ['true'] },
      leaves_child: shell('sleep 600 & echo 1'),
      family: shell('sleep 600 & echo $! > child; echo waiting >&2; wait', { timeout: '1s' }),
      // The first 32 wait for each other, and then leave a 33rd a moment in which to begin wrongly.
      counted: shell(
        'echo + >> turns; until [ $(wc -l < turns) -ge 32 ]; do sleep 0.2; done; sleep 0.2; echo - >> turns',
      ),
      bad_write: shell('echo . >> writes; echo done', { retry: { attempts: 3, delay: '1ms' } }),
    },
    {
      'tools/data.txt': 'data',
      'tools/echo.cjs': `const { readFileSync } = require('node:fs');
        const { TENON_IDEMPOTENCY_KEY: key, TENON_RUN_ID: run, TENON_ATTEMPT: attempt } = process.env;
        const [word, file] = process.argv.slice(2);
        const input = JSON.parse(readFileSync(0, 'utf8'));
        console.log(JSON.stringify({ input, word, data: readFileSync(file, 'utf8'), key, run, attempt }));`,
    },
  );
});

test('a command gets JSON, its files and its key, and no shell', async () => {
  const input = { text: 'é漢'.repeat(100_000) };
  const stage = [['echo', input], ['large_id'], ['silent', input], ['leaves_child']];
  const { runs, log } = await callTools(directory, [stage]);
  const key = expect.stringMatching(/^[0-9a-f]{32}$/);
  expect(runs[0].output).toEqual({ input, word: '$HOME; *', data: 'data', key, run: runs[0].id, attempt: '1' });
  expect(runs[1].output).toEqual({ id: '12345678901234567890' });
  expect(runs[2]).toMatchObject({ status: 'completed', output: null });
  expect(runs[3].output).toBe(1);
  expect(log).toContain('working');
});

test('each failure has its code and its cause', async () => {
  const { runs } = await callEach(directory, Object.keys(FAILURES));
  for (const [name, [, code, words]] of Object.entries(FAILURES)) {
    expect(runs[name].error, name).toMatchObject({ code, message: expect.stringContaining(words) });
  }
  expect(runs.failing.error.data.stderr).toHaveLength(2000);
});

test('a write whose output is refused is not retried', async () => {
  const { runs } = await callEach(directory, ['bad_write']);
  expect([runs.bad_write.error.code, read('writes')]).toEqual(['invalid_output', '.\n']);
});

test('a timeout ends the whole process group', async () => {
  const { runs } = await callEach(directory, ['family']);
  expect(runs.family.error).toMatchObject({ code: 'timeout', data: { stderr: 'waiting' } });
  await until(() => expect(isAlive(read('child').trim())).toBe(false));
});

test('at most 32 run at once, and the rest wait their turn', async () => {
  const { runs } = await callTools(directory, [Array.from({ length: 50 }, () => ['counted'])]);
  expect(runs.filter((run) => run.status === 'completed')).toHaveLength(50);
  let running = 0;
  const counts = read('turns')
    .trim()
    .split('\n')
    .map((turn) => (turn === '+' ? ++running : --running));
  expect(Math.max(...counts)).toBeGreaterThan(1);
  expect(Math.max(...counts)).toBeLessThanOrEqual(32);
});
