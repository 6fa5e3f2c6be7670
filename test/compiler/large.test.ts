import { expect, test } from 'vitest';
import { object, repository } from '../review/diff/support.ts';
import { catalog, tenonProcess } from '../support/command.ts';

const times = (count, make) => Array.from({ length: count }, (_, at) => make(at));
const VIEWS = [['validate'], ['diff'], ['viz', 'w0'], ['describe', 'w0']];

/** The first workflow is `w0`, and the change is to the variable that the last step reads. */
function changed(files) {
  const tests = { 'workflows/w0.test.yaml': [{ name: 'gives the variable', expect: { output: 2 } }] };
  return repository({ 'tenon.yaml': { vars: { n: 1 } }, ...files, ...tests }, { 'tenon.yaml': { vars: { n: 2 } } });
}
const chain = (length) =>
  Object.fromEntries(
    times(length, (at) => {
      const action = at < length - 1 ? { workflow: `w${at + 1}` } : { value: '${{ vars.n }}' };
      return [`workflows/w${at}.yaml`, { steps: [{ id: 'next', ...action }] }];
    }),
  );

async function expectToWork(directory, commands) {
  for (const args of commands) expect([args, (await tenonProcess(directory, args)).code]).toEqual([args, 0]);
}

test('one workflow may make 2,000 calls', async () => {
  const steps = times(2000, (at) => ({ id: `s${at}`, workflow: 'leaf' }));
  const leaf = { steps: [{ id: 'read', value: '${{ vars.n }}' }] };
  const directory = changed({ 'workflows/w0.yaml': { steps }, 'workflows/leaf.yaml': leaf });
  await expectToWork(directory, [...VIEWS, ['test'], ['run', 'w0']]);
}, 240_000);

test('calls nest 250 deep, and a deeper run fails with the limit in plain sight', async () => {
  await expectToWork(changed(chain(250)), [['test'], ['run', 'w0']]);
  const directory = changed(chain(2000));
  await expectToWork(directory, VIEWS);
  for (const args of [['test'], ['run', 'w0']]) {
    const { code, stdout, stderr } = await tenonProcess(directory, args);
    expect(code).toBe(1);
    expect(stdout + stderr).toMatch(/[ `](next\/){3}…(\/next){3}.{0,20}Steps and calls are nested more than 250 deep/);
  }
}, 240_000);

test('a list with more items than a call can take arguments builds', async () => {
  const directory = catalog({ 'workflows/w.yaml': `steps:\n  - id: a\n    value: [${'1,'.repeat(200_000)}]\n` });
  expect(await tenonProcess(directory, ['build'])).toMatchObject({ code: 0 });
}, 120_000);

test('diff finds the one value that an enum of 20,000 has lost', async () => {
  const names = times(20_000, (at) => `n${at}`);
  const taking = (values) => ({
    'workflows/w.yaml': { input: object({ name: { enum: values } }), steps: [{ id: 'a', value: 1 }] },
  });
  const directory = repository({ 'tenon.yaml': '', ...taking(names) }, taking(names.toSpliced(9000, 1)));
  const { changes } = (await tenonProcess(directory, ['diff', '--json'])).json;
  expect(changes[0].contract).toMatchObject([{ level: 'breaking', example: { name: 'n9000' } }]);
}, 120_000);
