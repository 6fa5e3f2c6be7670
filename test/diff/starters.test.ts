import { expect, test } from 'vitest';
import { tenon } from '../support/command.ts';
import { reportOf, repository, shown } from './support.ts';

const main = (fields) => ({ 'workflows/main.yaml': { ...fields, steps: [{ id: 'a', value: 1 }] } });

test('`starters` is described, and compared as a set', async () => {
  const before = main({ starters: ['ops', 'cfo'] });
  const { stdout } = await tenon(repository({ 'tenon.yaml': '', ...before }), ['describe', 'workflow', 'main']);
  expect(stdout).toMatch(/starters +ops, cfo/);
  expect((await reportOf(before, main({ starters: ['cfo', 'ops'] }))).changes).toEqual([]);
  const { changes } = await reportOf(before, main({ starters: ['ops'] }));
  expect(shown(changes[0].details)).toEqual(['starters: [cfo, ops] > [ops]']);
});
