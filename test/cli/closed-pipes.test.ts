import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { catalog, TENON } from '../support/command.ts';

test.each([
  ['test', 1],
  ['run no --json', 1],
  ['run yes', 0],
  ['run nowhere', 2],
])('`%s` exits with %i although nobody reads its output', async (command, code) => {
  const cwd = catalog({
    'workflows/yes.yaml': { steps: [{ id: 'one', value: 1 }] },
    'workflows/yes.test.yaml': [{ name: 'wrong', expect: { output: 2 } }],
    'workflows/no.yaml': { steps: [{ id: 'never', check: 'run.id == ""' }] },
  });
  const child = spawn(process.execPath, [TENON, ...command.split(' ')], { cwd });
  child.stdout.destroy();
  child.stderr.destroy();
  expect(await once(child, 'exit')).toEqual([code, null]);
});
