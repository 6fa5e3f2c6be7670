import { pathToFileURL } from 'node:url';
import { beforeAll, describe, expect, test } from 'vitest';
import { node, write } from '../../support/command.ts';
import { act, place, releaseOf, step, storeOf } from '../../support/runtime.ts';
import { stateOf, until } from '../../support/wait.ts';

const around = (using) => [step('a'), { id: 'b', ...act('b', {}, using) }, step('c')];
let release = '';
beforeAll(async () => {
  release = await releaseOf({
    write: around('write'),
    read: around('read'),
    put: around('put'),
    refused: [{ id: 'b', ...act('b', { fail: true }, 'put') }],
    order: {
      steps: [
        { id: 'both', parallel: ['slow', 'fast'].map((id) => step(id, { undo: act(`undo-${id}`) })) },
        { id: 'ask', approval: {} },
      ],
    },
    undone: [
      step('a', { undo: act('undo-a', {}, 'put') }),
      step('b', { undo: act('undo-b') }),
      { id: 'c', ...act('c', { fail: true }) },
    ],
    retried: [{ id: 'a', ...act('a', { fail: true }, 'read'), retry: { attempts: 2, delay: '9s' } }],
    napping: [step('a'), { id: 'nap', sleep: '9s' }, step('b')],
    timed: [step('a', { timeout: '1s', retry: { attempts: 3 }, fallback: act('instead') })],
    items: [{ id: 'each', for_each: [1, 2, 3, 4], ...act('item-${{ item }}', {}, 'put') }],
  });
});

describe('killed inside a call', () => {
  test.each([
    ['read', 'before', ['a', 'b', 'c']],
    ['read', 'after', ['a', 'b', 'b', 'c']],
    ['put', 'before', ['a', 'b', 'c']],
    ['put', 'after', ['a', 'b', 'b', 'c']],
  ])('a %s tool, %s its effect, is called again with the same key', async (using, when, names) => {
    const here = place(release);
    here.set(`kill-${when}-b`);
    expect((await here.call('run', using)).signal).toBe('SIGKILL');
    expect((await here.call('resume')).json).toMatchObject([{ status: 'completed', uncertain: [] }]);
    expect(here.names()).toEqual(names);
    expect(new Set(here.effects().map(({ key }) => key)).size).toBe(3);
  });

  test.each([
    ['before', 'approve', 0, ['a', 'b', 'c']],
    ['after', 'approve', 0, ['a', 'b', 'b', 'c']],
    ['after', 'reject', 1, ['a', 'b']],
  ])('a write, %s its effect, waits for a person to %s', async (when, decision, code, names) => {
    const here = place(release);
    here.set(`kill-${when}-b`);
    await here.call('run', 'write');
    const before = here.names();
    const resumed = await here.call('resume');
    expect(resumed.code).toBe(3);
    const [{ waiting }] = resumed.json;
    expect(waiting).toMatchObject([{ kind: 'interrupted', step: 'b', tool: 'write', input: { name: 'b' } }]);
    expect(here.names()).toEqual(before);

    const decided = await here.call(decision, waiting[0].id);
    expect(decided.code).toBe(code);
    expect(decided.json.uncertain).toEqual([{ step: 'b', path: 'b', tool: 'write' }]);
    expect(here.names()).toEqual(names);
    expect(new Set(here.effects().map(({ key }) => key)).size).toBe(new Set(names).size);
  });

  test('an idempotent write whose repeat is refused is listed, since the first call may have had its effect', async () => {
    const here = place(release);
    here.set('kill-after-b');
    await here.call('run', 'refused');
    expect((await here.call('resume')).json).toMatchObject([{ error: { code: 'broken' }, uncertain: [{ step: 'b' }] }]);
  });

  test('a loop goes on at its item, and each item has its own key', async () => {
    const here = place(release);
    here.set('kill-before-item-3');
    await here.call('run', 'items');
    const [run] = (await here.call('resume')).json;
    expect(run.output.map(({ name }) => name)).toEqual(['item-1', 'item-2', 'item-3', 'item-4']);
    await here.call('run', 'items');
    expect(here.effects()).toHaveLength(8);
    expect(new Set(here.effects().map(({ key }) => key)).size).toBe(8);
  });

  test('an undo that was recorded is not run again', async () => {
    const here = place(release);
    here.set('kill-before-undo-a');
    await here.call('run', 'undone');
    expect((await here.call('resume')).json).toMatchObject([{ status: 'failed', error: { code: 'broken' } }]);
    expect(here.names()).toEqual(['a', 'b', 'c', 'undo-b', 'undo-a']);
  });
});

describe('at the disk', () => {
  /** Notes each sync of the store's log among the effects, and dies just before the one that `DIE_AT` counts. */
  const WATCH = `
    const fs = require('node:fs');
    const { fdatasyncSync } = fs;
    let count = 0;
    fs.fdatasyncSync = (file) => {
      if (++count === Number(process.env.DIE_AT)) process.kill(process.pid, 'SIGKILL');
      fdatasyncSync(file);
      fs.appendFileSync('effects', '{"name":"sync"}\\n');
    };`;
  const watched = (here, args, env = {}) =>
    node(write(here.cwd, { 'watch.cjs': WATCH }), ['--require', './watch.cjs', ...args], { env });

  test('the log is synced before each effect and each acknowledgement, and not for a read', async () => {
    const here = place(release);
    const script = `
      import { appendFileSync } from 'node:fs';
      const tenon = await (await import('${pathToFileURL(here.bundle)}')).open();
      const acknowledge = () => appendFileSync('effects', '{"name":"ack"}\\n');
      await tenon.run('read').then(acknowledge);
      await tenon.start('retried').then(acknowledge);
      process.exit();`;
    await watched(here, ['--input-type=module', '-e', script]);
    const names = here.names().join(' ');
    expect(names).toMatch(/^sync a b sync c sync ack sync (a )?ack/);
  });

  test.each([
    [1, 'the start', [], 'waiting'],
    [2, "a call's result", ['a'], 'waiting'],
    [4, 'the end', ['a', 'b', 'c'], 'completed'],
  ])('killed after commit %i, of %s, nothing recorded runs again', async (count, _what, names, status) => {
    const here = place(release);
    const command = ['run', 'write', '--key', 'k', '--json'];
    expect((await watched(here, [here.bundle, ...command], { DIE_AT: String(count) })).signal).toBe('SIGKILL');
    const made = () => here.names().filter((name) => name !== 'sync');
    const run = (await here.text(...command)).json;
    expect([run.status, made()]).toEqual([status, names]);
    if (status === 'waiting') await here.call('approve', run.waiting[0].id);
    expect(made()).toEqual(['a', 'b', 'c']);
  });

  test('a decision that was committed stands', async () => {
    const here = place(release);
    const { id, waiting } = (await here.call('run', 'order')).json;
    expect((await watched(here, [here.bundle, 'approve', waiting[0].id], { DIE_AT: '1' })).signal).toBe('SIGKILL');
    expect((await here.call('reject', waiting[0].id)).stderr).toContain('already');
    expect((await here.call('resume', id)).json.status).toBe('completed');
  });
});

test('a replay sees completions in the order of the journal', async () => {
  const here = place(release);
  here.set('hold-slow');
  const first = here.launch('run', 'order');
  const tenon = await here.open();
  await until(async () => {
    const [{ id }] = await tenon.runs();
    expect(await tenon.timeline(id)).toContainEqual(expect.objectContaining({ type: 'completed', step: 'fast' }));
  });
  here.clear('hold-slow');
  const { id } = JSON.parse((await first.ended).stdout);
  await here.call('cancel', id);
  expect(here.names().slice(2)).toEqual(['undo-slow', 'undo-fast']);
});

describe('time across restarts', () => {
  const DIE_AT_TIMER = `
    const set = setTimeout;
    globalThis.setTimeout = (fire, delay) =>
      delay > 1000 && delay <= 9000 ? process.kill(process.pid, 'SIGKILL') : set(fire, delay);`;

  /** Kills the run as its nine seconds of waiting begin, and resumes it eight seconds later by the clock. */
  async function restarted(here, name) {
    write(here.cwd, { 'die.cjs': DIE_AT_TIMER });
    expect((await node(here.cwd, ['--require', './die.cjs', here.bundle, 'run', name])).signal).toBe('SIGKILL');
    const [[run]] = await here.race(1, 'const now = Date.now; Date.now = () => now() + 8000; return tenon.resume();');
    return run;
  }

  test('a sleep is not cut short, nor begun again', async () => {
    const here = place(release);
    const { timeline } = (await here.call('runs', (await restarted(here, 'napping')).id)).json;
    const [began, ended] = timeline.filter(({ step }) => step === 'nap').map(({ at }) => Date.parse(at));
    expect(ended - began).toBeGreaterThanOrEqual(9000);
    expect(ended - began).toBeLessThan(17_000);
    expect(here.names()).toEqual(['a', 'b']);
  });

  test('attempts that were spent stay spent', async () => {
    const here = place(release);
    expect((await restarted(here, 'retried')).status).toBe('failed');
    expect(here.effects().map(({ attempt }) => attempt)).toEqual([1, 2]);
  });
});

test('a write that timed out is not retried; its fallback runs, and the run lists it', async () => {
  const here = place(release);
  here.set('hold-a');
  const { code, stderr } = await here.text('run', 'timed');
  expect(code).toBe(0);
  expect(stderr).toContain('may or may not have had their effect: write at a.');
  expect(here.names().filter((name) => name === 'a').length).toBeLessThan(2);
  expect(here.names()).toContain('instead');
});

test('SIGTERM lets a write finish, so that nothing is left in doubt', async () => {
  const here = place(release);
  here.set('hold-b');
  const first = here.launch('run', 'write');
  await until(() => expect(here.names()).toContain('b'));
  first.child.stderr.once('data', () => here.clear('hold-b'));
  expect((await first.stop('SIGTERM')).code).toBe(143);
  expect(here.names()).toEqual(['a', 'b']);
  expect((await here.call('resume')).json).toMatchObject([{ status: 'completed', uncertain: [] }]);
  expect(here.names()).toEqual(['a', 'b', 'c']);
});

describe('one owner a run', () => {
  test('a living owner keeps its run, and of those that race for a dead one, one gets it', async () => {
    const here = place(release);
    here.set('hold-b');
    const first = here.launch('run', 'put');
    await until(() => expect(here.names()).toContain('b'));
    expect((await here.call('resume')).json).toEqual([]);
    await first.stop();
    here.clear('hold-b');
    await here.race(3, 'return tenon.resume();');
    expect(here.names()).toEqual(['a', 'b', 'b', 'c']);
  });

  test('a process that lost its lease commits nothing', async () => {
    const here = place(release);
    here.set('hold-b');
    const first = here.launch('run', 'put');
    await until(() => expect(here.names()).toContain('b'));
    await here.open();
    const store = storeOf(here);
    // Holding the store's lock makes sure that the owner is not frozen while it has it.
    store.exec('PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE');
    first.child.kill('SIGSTOP');
    await until(() => expect(stateOf(first.child.pid)).toBe('T'));
    store.exec('UPDATE owners SET expires = 0; COMMIT');
    here.clear('hold-b');
    const [run] = (await here.call('resume')).json;
    const journal = store.prepare('SELECT * FROM journal').all();

    const woken = await first.stop('SIGCONT');
    expect(JSON.parse(woken.stdout)).toEqual(run);
    expect(store.prepare('SELECT * FROM journal').all()).toEqual(journal);
    expect(here.names()).toEqual(['a', 'b', 'b', 'c']);
  });
});
