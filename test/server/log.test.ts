import { expect, onTestFinished, test } from 'vitest';
import { shortReleaseId } from '../../src/runtime/core/releases/deployment.ts';
import { write } from '../support/command.ts';
import { act, place, releaseOf, step } from '../support/runtime.ts';
import { ADMIN, serve } from '../support/server.ts';
import { until } from '../support/wait.ts';

test('the log names each run that is taken over, is interrupted or fails, and a masked failure says how to read it', async () => {
  const input = { type: 'object', required: ['iban'], properties: { iban: { type: 'string', 'x-sensitive': true } } };
  const pay = { input, steps: [{ id: 'wire', ...act(`\${{ input.iban }}`, { fail: true }) }] };
  const here = place(await releaseOf({ pay, fine: [step('fine')], cut: [step('cut')] }));
  write(here.cwd, { 'kill-after-cut': '' });
  await here.text('run', 'cut');

  const server = await serve(here.cwd, here.bundle);
  onTestFinished(() => server.stop());
  await until(() => expect(server.output.stderr).toContain('interrupted'));
  await server.admin.run('fine');
  const { id } = await server.admin.run('pay', { iban: 'DE89370400' });
  await until(() =>
    expect(server.output.stderr.trimEnd().split('\n')).toEqual([
      expect.stringMatching(/^Run \w+ of cut is taken over from a process that stopped\.$/),
      expect.stringMatching(/^Run \w+ of cut waits for a decision on an interrupted call to write\.$/),
      `Run ${id} of pay failed at step wire (broken).`,
    ]),
  );

  expect((await here.text('runs', id)).stdout).toContain(`runs ${id} --reveal`);
  expect((await here.text('resume', id)).stderr).toContain(`runs ${id} --reveal`);
  const revealed = await here.text('runs', id, '--reveal');
  expect(revealed.stdout).toContain('DE89370400 broke');
  expect(revealed.stdout).not.toContain('--reveal');
});

test('the log names each release that another process activates, once', async () => {
  const [first, second] = await Promise.all([1, 2].map((value) => releaseOf({ one: [{ id: 'one', value }] })));
  const here = place(first);
  const server = await serve(here.cwd, here.bundle);
  onTestFinished(() => server.stop());
  let expected = '';
  for (const release of [second, first]) {
    expected += `Activated release ${shortReleaseId((await here.call('deploy', release)).json.release)}.\n`;
    await until(() => expect(server.output.stderr).toBe(expected));
  }
});

test('the log names the secrets that are not set, at the start and for each release that is activated', async () => {
  const needing = (...secrets) => releaseOf({}, { 'tools/pay.yaml': { secrets, command: ['true'] } });
  const [first, second] = await Promise.all([needing('SET_KEY', 'PAY_KEY', 'EMPTY_KEY'), needing('NEW_KEY')]);
  const here = place(first);
  const server = await serve(here.cwd, here.bundle, { env: { TENON_TOKEN: ADMIN, SET_KEY: 'is set', EMPTY_KEY: '' } });
  onTestFinished(() => server.stop());
  await until(() => expect(server.output.stderr).toMatch(/^Secrets that are not set here: EMPTY_KEY, PAY_KEY\. /));
  await here.call('deploy', second);
  await until(() => expect(server.output.stderr).toMatch(/\nActivated .*\nSecrets that are not set here: NEW_KEY\. /));
});
