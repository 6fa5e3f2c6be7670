import { expect, test } from 'vitest';
import { catalog, tenon } from '../support/command.ts';

const SSN = '078-05-1120';
const input = { type: 'object', required: ['ssn'], properties: { ssn: { type: 'string', 'x-sensitive': true } } };
const nested = (outer, inner, ...before) => ({
  steps: [{ id: 'outer', lock: outer, steps: [...before, { id: 'inner', lock: inner, value: 1 }] }],
});

test("a deadlock does not quote the names of other runs' locks", async () => {
  const cwd = catalog({
    'workflows/first.yaml': nested('a', 'b', { id: 'review', approval: { message: 'Go on?' } }),
    'workflows/second.yaml': { input, ...nested('${{ input.ssn }}', 'a') },
    'workflows/third.yaml': { input, ...nested('b', '${{ input.ssn }}') },
  });
  const { id, waiting } = (await tenon(cwd, ['run', 'first', '--json'])).json;
  for (const name of ['second', 'third']) await tenon(cwd, ['run', name, '--input', JSON.stringify({ ssn: SSN })]);
  const { error } = (await tenon(cwd, ['approve', waiting[0].id, '--json'])).json;
  expect(error.message).toContain('the lock "b", whose holder waits for another, whose holder waits for "a"');
  expect((await tenon(cwd, ['runs', id])).stdout).not.toContain(SSN);
});
