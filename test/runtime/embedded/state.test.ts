import { spawnSync } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, test } from 'vitest';
import { folder, git, node, tenon, write } from '../../support/command.ts';
import { hashesBelow } from '../../support/release.ts';
import { act, catalogOf, place, releaseOf, step, storeOf, tool } from '../../support/runtime.ts';

const ASK = { id: 'ask', approval: {} };
let release = '';
beforeAll(async () => {
  release = await releaseOf(
    {
      gated: [step('a'), ASK, step('b')],
      bulky: [
        {
          id: 'each',
          repeat: { max: 60 },
          steps: [{ id: 'a', ...act('${{ `${index}` }}', { pad: 50_000 }, 'put') }],
          result: null,
        },
      ],
      secretive: [
        { id: 'echoed', tool: 'leak', with: { fail: false } },
        { id: 'thrown', tool: 'leak', with: { fail: true } },
      ],
    },
    {
      'tools/leak.yaml': tool({ handler: './leak.js', secrets: ['TOKEN'] }),
      'tools/leak.js': `export default ({ fail }, { secrets, log }) => {
        log(secrets.TOKEN);
        if (fail) throw new Error('Bad token ' + secrets.TOKEN);
        return { token: secrets.TOKEN };
      };`,
    },
  );
});

const below = (directory) => readdirSync(directory, { recursive: true }).map((path) => join(directory, path));

test('a run ends on the release that it began on, whatever becomes of the working tree', async () => {
  const version = (name) => ({
    'tools/version.yaml': { effect: 'read', handler: './version.js' },
    'tools/version.js': `export default () => 'code ${name}';`,
    'workflows/pinned.yaml': {
      steps: [ASK, { id: 'code', tool: 'version' }],
      result: [`plan ${name}`, '${{ steps.code }}'],
    },
    'workflows/listening.yaml': { steps: [ASK, { id: 'heard', wait: { event: name, key: 'k' } }] },
  });
  const cwd = catalogOf({}, version('one'));
  const call = async (...args) => (await tenon(cwd, [...args, '--json'])).json;
  await tenon(cwd, ['lock']);
  git(cwd, 'init');
  git(cwd, 'add', '.');
  git(cwd, 'commit', '-m', 'One');
  const [first, listening] = [await call('run', 'pinned'), await call('run', 'listening')];
  expect(first.commit).toBe(git(cwd, 'rev-parse', 'HEAD'));
  expect(git(cwd, 'status', '--porcelain')).toBe('');

  await tenon(write(cwd, version('two')), ['lock']);
  expect((await call('send', 'two', 'k')).delivery).toBe('kept');
  const second = await call('run', 'pinned');
  expect(second).toMatchObject({ commit: null, release: expect.not.stringContaining(first.release) });
  expect((await call('send', 'one', 'k')).delivery).toBe('kept');

  rmSync(join(cwd, 'tools'), { recursive: true });
  expect((await call('approve', first.waiting[0].id)).output).toEqual(['plan one', 'code one']);
  expect((await call('approve', listening.waiting[0].id)).output).toEqual({ event: 'one', data: null });
  const byAnotherBundle = await place(release, cwd).call('approve', second.waiting[0].id);
  expect(byAnotherBundle.json.output).toEqual(['plan two', 'code two']);
});

describe('an altered release', () => {
  test.each(['tenon.db', 'runtime.mjs'])('is refused for its %s, before a state folder is made', async (file) => {
    const copy = folder();
    cpSync(release, copy, { recursive: true });
    appendFileSync(join(copy, file), '\n');
    const here = place(copy);
    const { code, stderr } = await here.call('run', 'gated');
    expect([code, stderr]).toEqual([2, expect.stringContaining(`was altered: ${file}`)]);
    expect(readdirSync(here.cwd)).toEqual([]);
  });

  test('is refused in the state folder too, and can be restored', async () => {
    const here = place(release);
    const run = (await here.call('run', 'gated')).json;
    const kept = join(here.state, 'releases', run.release);
    appendFileSync(join(kept, 'runtime.mjs'), '\n');
    expect((await here.call('approve', run.waiting[0].id)).stderr).toContain('was altered');
    rmSync(kept, { recursive: true });
    await here.call('run', 'gated');
    expect((await here.call('approve', run.waiting[0].id)).json.status).toBe('completed');
  });
});

describe('the store', () => {
  async function edited(sql) {
    const here = place(release);
    const run = (await here.call('run', 'gated')).json;
    await here.race(
      1,
      `new globalThis[Symbol.for('tenon.sqlite')].DatabaseSync('.tenon/store.db').exec('${sql}'); return 0;`,
    );
    return { here, run };
  }

  test('in a newer format is refused untouched', async () => {
    const { here, run } = await edited('PRAGMA user_version = 999');
    const before = hashesBelow(here.cwd);
    for (const args of [['run', 'gated'], ['runs'], ['cancel', run.id]]) {
      expect(await here.call(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining('has format 999') });
    }
    expect(hashesBelow(here.cwd)).toEqual(before);
  });

  test('with a gap in a journal stops that run, and repeats nothing', async () => {
    const { here, run } = await edited('DELETE FROM journal WHERE key IS NOT NULL');
    const { code, stderr } = await here.call('approve', run.waiting[0].id);
    expect([code, stderr]).toEqual([2, expect.stringContaining('does not match its journal')]);
    expect(here.names()).toEqual(['a']);
  });

  test('that is no database is named, and left alone', async () => {
    const here = place(release, folder({ '.tenon/store.db': 'My notes. '.repeat(100) }));
    const before = hashesBelow(here.cwd);
    expect(await here.call('run', 'gated')).toMatchObject({ code: 2, stderr: expect.stringContaining(here.state) });
    expect(hashesBelow(here.cwd)).toEqual(before);
  });

  test('can be read by its owner alone', async () => {
    const here = place(release);
    await here.call('run', 'gated');
    const library = await here.open();
    await library.resume((await library.runs())[0].id);
    expect(existsSync(join(here.state, 'store.db-wal'))).toBe(true);
    expect([here.state, ...below(here.state)].filter((path) => statSync(path).mode & 0o077)).toEqual([]);
  });

  test('on a full disk stops work with the cause, and loses nothing', async () => {
    const here = place(release);
    await here.call('run', 'gated');
    // No file may pass about a megabyte: writes fail part of the way, as they do when the disk fills.
    const command = ['-c', 'ulimit -f 2000; exec "$@"', 'sh', process.execPath, here.bundle, 'run', 'bulky'];
    const { status, stderr } = spawnSync('sh', command, { cwd: here.cwd, encoding: 'utf8' });
    expect([status, stderr]).toEqual([2, expect.stringContaining('The disk may be full')]);
    const made = here.names().slice(1);
    expect(made.length).toBeGreaterThan(1);

    expect((await here.call('resume')).json).toMatchObject([{ status: 'completed' }]);
    const all = Array.from({ length: 60 }, (_, index) => String(index));
    expect(here.names().slice(1)).toEqual([...made, ...all.slice(made.length - 1)]);
    await here.open();
    expect(storeOf(here).prepare('PRAGMA integrity_check').get()).toEqual({ integrity_check: 'ok' });
  });

  test('holds no secret, and neither do the logs and errors', async () => {
    const here = place(release);
    const TOKEN = 'hunter2-hunter2';
    const { stdout, stderr, json } = await node(here.cwd, [here.bundle, 'run', 'secretive', '--json'], {
      env: { TOKEN },
    });
    expect(json.error.message).toContain('Bad token [secret TOKEN]');
    const files = below(here.state).filter((path) => statSync(path).isFile());
    const stored = files.map((path) => readFileSync(path, 'latin1')).join();
    expect(stored).toContain('"token":"[secret TOKEN]"');
    expect((stored + stdout + stderr).includes(TOKEN)).toBe(false);
  });
});
