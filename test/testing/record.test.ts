import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { beforeAll, expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseYaml } from '../../src/compiler/parse/yaml.ts';
import { appendListItem } from '../../src/yaml-edit/append.ts';
import { catalog, readYaml, tenon, write } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';
import { PERSON, SECRETS, withRuns } from './past-runs.ts';

const SALARIES = Array.from({ length: 1000 }, (_, n) => 10_007 + ((n * 7919) % 80_000));

let directory;
let runs;
beforeAll(async () => {
  const model = await modelServer();
  model.script({ calls: [['look', { give: 1 }]] }, 'Pay it.');
  process.env.MODEL_URL = model.url;
  ({ directory, runs } = await withRuns(async (library) => {
    const [done, cancelled, waiting] = await Promise.all([1, 2, 3].map(() => library.run('slow', {})));
    await library.approve(done.waiting[0].id, { comment: 'Send it to 12 Elm Street' });
    await library.send('shipped', done.id, { data: '12 Elm Street' });
    await library.cancel(cancelled.id);
    const [hire, riddle] = [await library.run('hire', PERSON), await library.run('riddle', { word: 'swordfish' })];
    const advised = await library.run('advised', {});
    await library.approve(advised.waiting[0].id);
    return { done, cancelled, waiting, hire, riddle, advised, payroll: await library.run('payroll', SALARIES) };
  }));
  model.close();
});

const read = (name) => readFileSync(join(directory, `workflows/${name}.test.yaml`), 'utf8');
const record = (run, ...args) => tenon(directory, ['record', run.id.slice(0, 10), ...args]);

test('a recording takes the same route with stand-ins, and is added to a file that stays as it was', async () => {
  const dry = await record(runs.hire, '--dry-run');
  expect(dry.stdout).toContain('+++ b/workflows/hire.test.yaml');
  expect(dry.stdout + dry.stderr).not.toMatch(SECRETS);
  expect(existsSync(join(directory, 'workflows/hire.test.yaml'))).toBe(false);

  const mine = '\uFEFF# Mine.\r\n- name:   empty   # stays\r\n  expect: { error: invalid_input }';
  write(directory, { 'workflows/hire.test.yaml': mine });
  expect((await record(runs.hire, '--json', '--name', 'a hire')).json).toMatchObject({ ok: true, warnings: [] });
  const text = read('hire');
  expect(text.startsWith(mine)).toBe(true);
  expect(text).not.toMatch(SECRETS);
  expect(text).not.toMatch(/[^\r]\n/);
  const [, { input, mocks, expect: expected }] = parse(text);
  expect(input.ssn).toMatch(/^\d{3}-\d{2}-\d{4}$/);
  expect(new Set(input.referees).size).toBe(3);
  expect(mocks.ask.map(({ output }) => output)).toEqual(input.referees);
  expect(expected.ran).toEqual(['check', 'ask', 'pick', mocks.pick.arm, 'inside', 'invite', 'send', 'send.fallback']);
  expect(expected.calls['send.fallback']).toEqual([{ to: input.email }]);

  const again = await record(runs.hire, '--name', 'a hire');
  expect([again.code, read('hire')]).toEqual([2, text]);
  expect((await tenon(directory, ['test', 'hire', '--json'])).json).toMatchObject({ passed: 2, failed: 0 });
});

test('timeouts, decisions, events and a cancellation are recorded', async () => {
  for (const run of [runs.done, runs.cancelled]) expect((await record(run, '--json')).json.warnings).toEqual([]);
  expect(read('slow')).not.toMatch(SECRETS);
  const [done, cancelled] = parse(read('slow'));
  expect(done.mocks.hang).toEqual({ after: 'never' });
  expect(done.expect).toMatchObject({ status: 'completed', output: { event: 'shipped' } });
  expect(cancelled.expect).toMatchObject({ status: 'cancelled', calls: { 'pay.undo': [{ give: -1 }] } });
  expect((await tenon(directory, ['test', 'slow', '--json'])).json).toMatchObject({ passed: 2, failed: 0 });
});

test("an agent's turns and a policy's approval are mocks, without which the test fails", async () => {
  expect((await record(runs.advised, '--json')).json.warnings).toEqual([]);
  const [recorded] = parse(read('advised'));
  expect(recorded.expect).toMatchObject({ output: 'Pay it.', ran: expect.arrayContaining(['pay.approval']) });
  expect(recorded.mocks['pay.approval'].output).toMatchObject({
    by: expect.not.stringMatching(/^text/),
    comment: null,
  });
  const without = Object.keys(recorded.mocks).map((name) => ({
    name,
    mocks: { ...recorded.mocks, [name]: undefined },
  }));
  write(directory, { 'workflows/advised.test.yaml': [recorded, ...without] });
  const { json } = await tenon(directory, ['test', 'advised', '--json']);
  expect(json.tests.map(({ failures }) => failures[0]?.message)).toEqual([
    undefined,
    expect.stringContaining('`advice/model`, which asks the model default'),
    undefined,
    expect.stringContaining('`pay.approval`, which is asked for by the policy second_look'),
    expect.stringContaining('calls the write tool wire'),
  ]);
});

test('each item of a long list keeps its route', async () => {
  expect((await record(runs.payroll, '--json')).json.warnings).toEqual([]);
  const [{ input, expect: expected }] = parse(read('payroll'));
  expect(expected.output).toEqual(SALARIES.map((salary) => salary > 50_000 || null));
  expect(input.filter((salary, n) => salary === SALARIES[n])).toEqual([]);
});

test('where only the real text takes the route, the text still stays out', async () => {
  const { code, stderr } = await record(runs.riddle);
  expect(code).toBe(0);
  expect(stderr).toContain('takes another route at right');
  expect(read('riddle')).not.toMatch(SECRETS);
  expect(parse(read('riddle'))[0].expect.ran).toEqual(['guess', 'wrong']);
});

test('a run that has not ended, or is not there, is refused', async () => {
  const results = await Promise.all([
    record(runs.waiting),
    record({ id: 'nothing' }),
    record(runs.hire, '--state', 'none'),
  ]);
  expect(results.map(({ code, stderr }) => `${code} ${stderr}`)).toEqual([
    expect.stringMatching(/^2 .* is waiting/),
    expect.stringMatching(/^2 .*There is no run/),
    expect.stringMatching(/^2 .*There are no runs in/),
  ]);
});

test('any value reads back as it was written, after any layout of list', () => {
  const layouts = [
    '',
    '# None.',
    '[]',
    '[{ "name": "a" },\n]',
    '---\n  - name: a\n...\n',
    '- name: |+\n    a\n',
    '- name: a\n# End.',
  ];
  const tricky = fc.constantFrom(
    '<<',
    '__proto__',
    '${{ a }}',
    'a #${{ b }}',
    '! a',
    'no',
    '1e999',
    '12e03456',
    '0o7',
    'a\r\nb',
    ' a\n\n',
    '\u2028',
    '\u0085',
    '\0',
    '\uFEFF',
    '\ud800',
    '2030-01-01',
  );
  const text = fc.oneof(tricky, fc.string({ unit: 'binary', maxLength: 8 }));
  const scalar = fc.oneof(text, fc.integer(), fc.constantFrom(1e-7, 0.1, null, true));
  const input = fc
    .array(fc.tuple(text, fc.oneof(scalar, fc.array(scalar, { maxLength: 3 }))), { maxLength: 4 })
    .map(Object.fromEntries);
  fc.assert(
    fc.property(fc.constantFrom(...layouts), input, (before, value) => {
      const { value: after, problems } = parseYaml(appendListItem(before, { name: 'b', input: value }));
      expect(problems).toEqual([]);
      expect(JSON.stringify(after)).toBe(
        JSON.stringify([...(parseYaml(before).value ?? []), { name: 'b', input: value }]),
      );
    }),
    { seed: 1, numRuns: 400 },
  );
});

test('each cancellation of a run is recorded', async () => {
  const cwd = catalog({
    'workflows/close.yaml': {
      steps: [{ id: 'review', approval: { message: 'Close it?' } }],
      finally: [{ id: 'confirmed', wait: 'closed' }],
    },
  });
  const { id } = (await tenon(cwd, ['run', 'close', '--json'])).json;
  for (const status of ['waiting', 'cancelled']) {
    expect((await tenon(cwd, ['cancel', id, '--json'])).json.status).toBe(status);
  }
  expect((await tenon(cwd, ['record', id, '--json'])).json.warnings).toEqual([]);
  const [recorded] = readYaml(cwd, 'workflows/close.test.yaml');
  expect(recorded.cancel_after).toHaveLength(2);
  expect(recorded.expect.status).toBe('cancelled');
});

test('the catalog is not blamed where mocks cannot play what the run met', async () => {
  const cwd = catalog({
    'workflows/hold.yaml': { steps: [{ id: 'hold', lock: 'stock', approval: { message: 'Done?' } }] },
    'workflows/twice.yaml': {
      steps: [
        { id: 'first', lock: 'stock', value: 1 },
        { id: 'review', approval: { message: 'Go on?' } },
        { id: 'second', lock: 'stock', value: 2 },
      ],
    },
  });
  const { id, waiting } = (await tenon(cwd, ['run', 'twice', '--json'])).json;
  await tenon(cwd, ['run', 'hold']);
  await tenon(cwd, ['approve', waiting[0].id]);
  await tenon(cwd, ['cancel', id]);
  expect((await tenon(cwd, ['record', id, '--json'])).json.warnings).toEqual([
    'Mocks cannot repeat all that the run met: the test takes another route at second.',
  ]);
});
