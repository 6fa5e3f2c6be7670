import { readdirSync } from 'node:fs';
import { beforeAll, describe, expect, test } from 'vitest';
import { catalog, node, tenon, write } from '../support/command.ts';
import { act, place, releaseOf, step, storeOf } from '../support/runtime.ts';
import { strings } from '../support/schemas.ts';

const ASK = { id: 'ask', approval: { message: 'Ship it?' } };
const CI = { id: 'ci', wait: { event: 'ci_done', key: 'k', schema: strings('sha') } };
let release = '';
beforeAll(async () => {
  release = await releaseOf(
    {
      echo: [{ id: 'a', value: '${{ input }}' }],
      greet: { input: strings('name'), steps: [{ id: 'a', value: '${{ vars.greeting }} ${{ input.name }}' }] },
      gated: [ASK],
      build: [CI],
      story: [
        step('book', { undo: act('unbook') }),
        { id: 'look', ...act('look', { fail: true }, 'read'), retry: { attempts: 2 }, fallback: { value: 'guess' } },
        { id: 'never', enabled: false, value: 1 },
        CI,
        ASK,
      ],
      huge: [{ id: 'a', tool: 'huge' }],
    },
    {
      'tenon.yaml': { vars: { greeting: 'Hello' }, environments: { french: { greeting: 'Bonjour' } } },
      'tools/huge.yaml': { effect: 'read', handler: './huge.js' },
      'tools/huge.js': 'export default () => ({ id: 2n ** 63n });',
    },
  );
});

test('a timeline tells the whole story', async () => {
  const here = place(release);
  const { id, release: hash } = (await here.call('run', 'story', '--key', 'trip-7', '--input', '{"to":"Oslo"}')).json;
  const sent = await here.text('send', 'ci_done', 'k', '--data', '{"sha":"abc"}');
  const wait = /runtime\.mjs reject (\S+)/.exec(sent.stdout)[1];
  await here.text('reject', wait, '--comment', 'Not today');
  const told = (await here.text('runs', id.slice(0, 6))).stdout
    .replaceAll(id, 'RUN')
    .replace(hash, 'RELEASE')
    .replace(/\d{4}-\S+Z/g, 'TIME')
    .replace(/^\d{4}-\d\d-\d\d\n|^[\d:.]{12} {2}| after \d\w*| \(tools\/act\.js:[\d:]+\)/gm, '');
  expect(told).toMatchInlineSnapshot(`
    "run       RUN
    workflow  story
    status    failed
    key       trip-7
    started   TIME by admin
    release   RELEASE
    commit    none: not built from a clean commit

    began with {"to":"Oslo"}
    book: calls tool write with {"name":"book"}
    book: completed: {"name":"book","pad":""}
    look: calls tool read with {"name":"look","fail":true}
    look: failed (broken): look broke
    look: attempt 2 follows in 500ms
    look: calls tool read, attempt 2, with {"name":"look","fail":true}
    look: failed (broken): look broke
    look: falls back after broken
      look.fallback: completed: "guess"
    never: skipped
    ci: waits for ci_done with key "k" (RUN.5)
    ci: completed: {"event":"ci_done","data":{"sha":"abc"}}
    ask: waits for approval (RUN.6): Ship it?
    ask: rejected by admin: Not today
    ask: failed (rejected): Rejected by admin: Not today
    book.undo: calls tool write with {"name":"unbook"}
    book.undo: completed: {"name":"unbook","pad":""}

    Failed at TIME (rejected): Rejected by admin: Not today
    "
  `);
});

test('bad requests name their cause, exit with 2 and change nothing', async () => {
  const here = place(release);
  const tenon = await here.open();
  const done = await tenon.run('greet', { name: 'Ada' }, { key: 'one' });
  const open = await tenon.run('gated');
  const listening = await tenon.run('build');
  const [{ id: decided }] = (await tenon.run('gated')).waiting;
  await tenon.approve(decided, { actor: { name: 'bob' } });
  write(here.cwd, { 'latin.json': Buffer.from('"caf\xe9"', 'latin1') });
  const store = storeOf(here);
  const dump = () =>
    ['runs', 'journal', 'waits', 'events', 'listeners'].map((table) => store.prepare(`SELECT * FROM ${table}`).all());
  const before = dump();

  for (const [cause, ...args] of [
    ['Did you mean greet?', 'run', 'gret'],
    ['Invalid input for workflow greet', 'run', 'greet', '--input', '{"name":1}'],
    ['line 1, column 2', 'run', 'echo', '--input', '{name:1}'],
    ['12345678901234567890', 'run', 'echo', '--input', '{"n":12345678901234567890}'],
    ['Cannot read nowhere.json', 'run', 'echo', '--input', '@nowhere.json'],
    ['not UTF-8', 'run', 'echo', '--input', '@latin.json'],
    ['The release has: french', 'run', 'echo', '--env', 'german'],
    ["A run's key must be", 'run', 'echo', '--key', ''],
    ['has other input', 'run', 'greet', '--key', 'one', '--input', '{"name":"Bob"}'],
    ['There is no run "nope"', 'runs', 'nope'],
    [`To be decided: ${open.waiting[0].id}`, 'approve', open.id],
    ['There is no wait', 'approve', `${open.id}.99`],
    ['has no form', 'approve', open.waiting[0].id, '--data', '{}'],
    ['no person decides', 'approve', listening.waiting[0].id],
    ['already approved by bob', 'reject', decided],
    ['Invalid data for event ci_done', 'send', 'ci_done', 'k', '--data', '{}'],
    ['Invalid data for event ci_done', 'send', 'ci_done', 'early', '--data', '{}'],
    ['Did you mean ci_done?', 'send', 'ci_dne', 'k'],
    ['has already completed', 'cancel', done.id],
    ['either a run or --release', 'cancel'],
  ]) {
    const { code, stdout, stderr } = await here.call(...args);
    expect({ args, code, stdout, stderr }).toEqual({
      args,
      code: 2,
      stdout: '',
      stderr: expect.stringContaining(cause),
    });
    expect(stderr).not.toMatch(/^\s+at /m);
  }
  expect(dump()).toEqual(before);
});

test('looking makes no state folder', async () => {
  const here = place(release);
  expect([(await here.call('runs')).json, (await here.call('resume')).json]).toEqual([[], []]);
  expect((await here.call('approve', 'abc.1')).stderr).toContain('There are no runs in');
  expect(readdirSync(here.cwd)).toEqual([]);
});

test('input comes whole from a file as people save it, and from standard input', async () => {
  const here = place(release);
  const text = '{\r\n"__proto__": {"a": "名\\u0000\\ud800"},\r\n"n": 9007199254740991\r\n}\r\n';
  write(here.cwd, { 'in.json': `\ufeff${text}` });
  const piped = await node(here.cwd, [here.bundle, 'run', 'echo', '--input', '-'], { input: text });
  const filed = await here.text('run', 'echo', '--input', '@in.json');
  for (const { json } of [piped, filed]) expect(JSON.stringify(json)).toBe(JSON.stringify(JSON.parse(text)));
});

test("a tool's integer that is too large to hold arrives as text", async () => {
  expect((await place(release).text('run', 'huge')).json).toEqual({ id: '9223372036854775808' });
});

describe('the library', () => {
  test('gives what the command prints, and lists runs by filter and page', async () => {
    const here = place(release);
    const tenon = await here.open();
    const first = await tenon.run('greet', { name: 'Ada' }, { env: 'french', key: 'a' });
    expect(first.output).toBe('Bonjour Ada');
    const [second, third] = [await tenon.run('gated'), await tenon.run('gated')];
    const listed = async (...args) => (await here.call('runs', ...args)).json;
    expect(await listed()).toEqual([third, second, first]);
    expect(await listed('--status', 'waiting', '--limit', '1', '--before', third.id)).toEqual([second]);
    expect(await listed('--name', 'greet', '--key', 'a')).toEqual([first]);
    expect((await here.text('runs')).stdout).toContain(`approval ${third.waiting[0].id} at ask`);
  });

  test('streams a timeline to its end, and refuses work once closed', async () => {
    const tenon = await place(release).open();
    const run = await tenon.start('gated');
    const seen = [];
    for await (const entry of tenon.subscribe(run.id)) {
      seen.push(entry);
      if (entry.type === 'waiting') await tenon.approve(entry.wait.id);
    }
    expect(seen.map(({ type }) => type)).toEqual(['began', 'started', 'waiting', 'decided', 'completed']);
    await expect(tenon.run('echo', { n: Number.NaN })).rejects.toThrow('found NaN at');
    await tenon.close();
    await expect(tenon.run('echo')).rejects.toThrow('closed');
  });
});

test('the list of runs shows the wait that needs a person, before those that queue behind it', async () => {
  const review = { id: 'review', for_each: [1, 2], concurrency: 2, lock: 'desk', approval: { message: 'Fine?' } };
  const cwd = catalog({ 'workflows/queue.yaml': { steps: [review] } });
  const { waiting } = (await tenon(cwd, ['run', 'queue', '--json'])).json;
  expect(waiting.map(({ kind }) => kind)).toEqual(['lock', 'approval']);
  expect((await tenon(cwd, ['runs'])).stdout).toContain(`approval ${waiting[1].id} at review`);
});
