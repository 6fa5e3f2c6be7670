import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { unpack } from '../../../../scripts/state-fixture/files.ts';
import { folder, git, read, TENON, tenon, write } from '../../../support/command.ts';
import { ADMIN, serve } from '../../../support/server.ts';
import { storedCatalog, testStoredRuns } from './stored-runs.ts';

// If these fail, users' runs would too. scripts/make-state-fixture.ts says when the fixture may be remade.
describe('in a state folder of 0.1.0', () => {
  testStoredRuns('embedded', async (cwd, env) => {
    const server = await serve(cwd, TENON, { env: { ...env, TENON_TOKEN: ADMIN } });
    return { server, stop: () => server.stop() };
  });
});

describe('in a catalog of 0.1.0', () => {
  /** The catalog as a repository, beside a state folder that no command has opened since the kill. */
  function restore() {
    const [cwd, home] = [storedCatalog(), folder()];
    const ended = Object.values(unpack('embedded', home)).filter(({ run }) => run.ended_at);
    git(cwd, 'init');
    git(cwd, 'add', '.');
    git(cwd, 'commit', '-m', 'Start');
    const call = (...args) => tenon(cwd, [...args, '--json'], { env: { TENON_STATE: join(home, '.tenon') } });
    return { cwd, call, runs: ended.map(({ run }) => run) };
  }

  test('the lock holds, and the recorded tests pass unless they expect a second hold after an approval', async () => {
    const { call } = restore();
    expect((await call('lock')).json).toMatchObject({ ok: true, written: false });
    const { tests } = (await call('test')).json;
    expect(tests).toHaveLength(6);
    expect(tests.filter(({ status }) => status !== 'passed')).toMatchObject([
      { name: 'ended_agent', failures: [{ message: expect.stringContaining('`ask/guarded/wipe.approval`') }] },
    ]);
  });

  test('`diff --replay` plays the runs that had ended', async () => {
    const { cwd, call, runs } = restore();
    const file = 'workflows/pay.yaml';
    write(cwd, { [file]: read(cwd, file).replace('what: b', 'what: c') });
    const { replay } = (await call('diff', 'HEAD', '--replay')).json;
    expect(replay.runs).toEqual({ total: runs.length, changed: 1, unevaluated: 0 });
    expect(
      replay.definitions.flatMap(({ source, differences }) => (source === 'runs' ? differences : [])),
    ).toMatchObject([{ type: 'arguments', step: 'b', cases: [runs.find(({ key }) => key === 'ended_held').id] }]);
  });

  test('`record` makes a test that passes of each run that had ended', async () => {
    const { call, runs } = restore();
    for (const { id, key } of runs) {
      const { code, stderr } = await call('record', id, '--name', `${key} again`);
      expect(code, `${key}: ${stderr}`).toBe(0);
    }
    const recorded = (await call('test')).json.tests.filter(({ name }) => name.endsWith(' again'));
    expect(recorded.map(({ status }) => status)).toEqual(runs.map(() => 'passed'));
  });
});
