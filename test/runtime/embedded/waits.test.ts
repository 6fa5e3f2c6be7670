import { beforeAll, describe, expect, test } from 'vitest';
import { act, place, releaseOf, step, tool } from '../../support/runtime.ts';
import { strings } from '../../support/schemas.ts';
import { until } from '../../support/wait.ts';

const ASK = { id: 'ask', approval: {} };
const RESULT = { type: 'object', required: ['ok'], properties: { ok: { type: 'boolean' } } };
const CI = { id: 'ci', wait: { event: 'ci_done', key: '${{ input.key }}', schema: RESULT } };
const FORM = {
  type: 'object',
  required: ['amount'],
  properties: { amount: { type: 'number' }, unit: { type: 'string', default: 'EUR' } },
};

let release = '';
beforeAll(async () => {
  release = await releaseOf(
    {
      once: { input: strings('key'), steps: [{ id: 'a', ...act('${{ input.key }}') }] },
      gated: [ASK, { id: 'a', ...act('${{ run.id }}') }],
      review: [{ id: 'ask', approval: { message: 'Pay?', approvers: ['hr', 'cfo'], form: FORM } }],
      shown: [
        { id: 'draft', ...act('draft', {}, 'read') },
        { id: 'ask', approval: { message: 'Send ${{ run.started_at }}?' } },
        { id: 'send', ...act('${{ run.started_at }}') },
      ],
      build: { input: strings('key'), steps: [CI] },
      twice: { input: strings('key'), steps: [ASK, { id: 'both', for_each: [1, 2], steps: [CI] }] },
      hurried: [{ ...ASK, timeout: '300ms', fallback: { value: 'too late' } }],
      patient: [{ id: 'group', timeout: '1h', steps: [ASK] }],
      asleep: [{ id: 'nap', sleep: '2d' }],
      held: [{ id: 'guard', lock: 'door', steps: [ASK, { id: 'again', lock: 'door', value: 1 }] }],
      queued: { input: strings('name'), steps: [{ id: 'a', lock: 'door', ...act('${{ input.name }}') }] },
      section: [{ id: 'guard', lock: 'door', steps: [step('in'), step('out')] }],
      crossed: {
        input: strings('outer', 'inner'),
        steps: [
          { id: 'a', lock: '${{ input.outer }}', steps: [ASK, { id: 'b', lock: '${{ input.inner }}', value: 1 }] },
        ],
      },
      paced: [{ id: 'each', for_each: [1, 2, 3], concurrency: 3, ...act('paced', {}, 'paced') }],
      booking: {
        steps: [step('a', { undo: act('undo-a') }), step('b', { undo: act('undo-b') }), ASK],
        finally: [step('last')],
      },
      stubborn: [step('a', { undo: act('undo-a') }), step('b', { undo: act('undo-b', { fail: true }) }), ASK],
    },
    { 'tools/paced.yaml': tool({ effect: 'read', rate: '2/s' }) },
  );
});

const waitOf = (run) => run.waiting[0].id;
const times = (count, make) => Promise.all(Array.from({ length: count }, (_, at) => make(at)));

describe('processes that race', () => {
  test('on keys, in a new state folder, start one run for each', async () => {
    const here = place(release);
    const ids = await here.race(
      3,
      `const ids = [];
       for (let n = 0; n < 20; n++) ids.push((await tenon.run('once', { key: 'k' + n }, { key: 'k' + n })).id);
       return ids;`,
    );
    expect(ids).toEqual([ids[0], ids[0], ids[0]]);
    expect(here.names()).toEqual(Array.from({ length: 20 }, (_, n) => `k${n}`));
  });

  test('on approvals make one decision for each', async () => {
    const here = place(release);
    const tenon = await here.open();
    const runs = await times(20, () => tenon.run('gated'));
    const [approvals, rejections] = await here.race(
      2,
      `const results = [];
       for (const wait of ${JSON.stringify(runs.map(waitOf))})
         results.push(await tenon[me === '0' ? 'approve' : 'reject'](wait).catch(refused));
       return results;`,
    );
    for (const [at, { id }] of runs.entries()) {
      const isApproved = !approvals[at].refused;
      expect([approvals[at].refused, rejections[at].refused].sort()).toEqual(['conflict', undefined]);
      expect((await tenon.get(id)).status).toBe(isApproved ? 'completed' : 'failed');
      expect(here.names().filter((name) => name === id)).toHaveLength(isApproved ? 1 : 0);
    }
  });

  test('on events deliver each once, whether the wait or the event comes first', async () => {
    const here = place(release);
    const [, ...senders] = await here.race(
      3,
      `const results = [];
       for (let n = 0; n < 20; n++)
         results.push(await (me === '0'
           ? tenon.run('build', { key: 'k' + n })
           : tenon.send('ci_done', 'k' + n, { id: 'e', data: { ok: true } })));
       return results;`,
    );
    const duplicates = senders.flat().filter(({ delivery }) => delivery === 'duplicate');
    expect(duplicates).toHaveLength(20);
    const tenon = await here.open();
    expect(await tenon.runs({ status: 'completed' })).toHaveLength(20);
    const late = await times(20, (n) => tenon.run('build', { key: `k${n}` }));
    expect(late.map(({ status }) => status)).toEqual(Array(20).fill('waiting'));
  });

  test('on a lock never hold it together', async () => {
    const here = place(release);
    await here.race(3, "return Promise.all(Array.from({ length: 5 }, () => tenon.run('section')));");
    expect(here.names().join()).toBe(Array(15).fill('in,out').join());
    const effects = here.effects();
    for (let at = 0; at < 30; at += 2) expect(effects[at].run).toBe(effects[at + 1].run);
  });

  test("share a tool's rate", async () => {
    const here = place(release);
    const runs = await here.race(2, "return tenon.run('paced');");
    // A busy machine can delay an effect, but none can come before its turn.
    const began = Math.min(...runs.map((run) => Date.parse(run.started_at)));
    const delays = here.effects().map(({ at }) => at - began);
    expect(delays).toHaveLength(6);
    for (const [at, delay] of delays.sort((a, b) => a - b).entries()) {
      expect(delay).toBeGreaterThanOrEqual(Math.floor(at / 2) * 1000);
    }
  });
});

describe('approvals', () => {
  test('need a role, another person than the starter, and a valid form', async () => {
    const tenon = await place(release).open();
    const ada = { name: 'ada', roles: ['hr'] };
    const bob = { name: 'bob', roles: ['cfo'] };
    const run = await tenon.run('review', {}, { actor: ada });
    const data = { amount: 5 };
    expect(run.waiting).toMatchObject([{ kind: 'approval', message: 'Pay?', approvers: ['hr', 'cfo'], form: FORM }]);
    for (const [move, decision, reason] of [
      ['approve', { actor: ada, data }, 'forbidden'],
      ['approve', { actor: { name: 'eve', roles: ['dev'] }, data }, 'forbidden'],
      ['reject', { actor: { name: 'eve' } }, 'forbidden'],
      ['approve', { actor: bob }, 'invalid'],
      ['approve', { actor: bob, data: { amount: '5' } }, 'invalid'],
    ]) {
      await expect(tenon[move](waitOf(run), decision)).rejects.toMatchObject({ reason });
    }
    expect(await tenon.get(run.id)).toEqual(run);
    const { output } = await tenon.approve(waitOf(run), { actor: bob, data, comment: 'Fine' });
    expect(output).toEqual({ by: 'bob', comment: 'Fine', data: { amount: 5, unit: 'EUR' } });
  });

  test('cover what was shown: nothing before them is worked out anew', async () => {
    const here = place(release);
    const run = (await here.call('run', 'shown')).json;
    expect(run.waiting[0].message).toBe(`Send ${run.started_at}?`);
    await here.call('approve', waitOf(run));
    expect(here.names()).toEqual(['draft', run.started_at]);
  });

  test('come too late after a deadline that passed while no process ran', async () => {
    const here = place(release);
    const run = (await here.call('run', 'hurried')).json;
    const deadline = Date.now() + 300;
    await until(() => expect(Date.now()).toBeGreaterThan(deadline));
    expect(await here.call('approve', waitOf(run))).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('no longer open'),
    });
    expect((await here.call('runs', run.id)).json).toMatchObject({ status: 'completed', output: 'too late' });
  });

  test('stop the clock of a timeout further out', async () => {
    const here = place(release);
    const run = (await here.call('run', 'patient')).json;
    const inTwoHours = `const now = Date.now; Date.now = () => now() + 2 * 3_600_000;
      return [await tenon.resume(), await tenon.approve('${waitOf(run)}')];`;
    const [[resumed, approved]] = await here.race(1, inTwoHours);
    expect(resumed).toEqual([]);
    expect(approved.status).toBe('completed');
  });
});

describe('events', () => {
  test('that come early are kept in order, and count once for an id', async () => {
    const here = place(release);
    const send = async (id, ok) =>
      (await here.call('send', 'ci_done', 'k', '--id', id, '--data', JSON.stringify({ ok }))).json.delivery;
    expect([await send('1', false), await send('1', true), await send('2', true)]).toEqual([
      'kept',
      'duplicate',
      'kept',
    ]);
    const tenon = await here.open();
    const { output } = await tenon.approve(waitOf(await tenon.run('twice', { key: 'k' })));
    expect(output.map(({ data }) => data.ok)).toEqual([false, true]);
  });

  test('go to the oldest wait, which is named as an error would name it', async () => {
    const tenon = await place(release).open();
    const first = await tenon.approve(waitOf(await tenon.run('twice', { key: 'k' })));
    expect(first.waiting).toMatchObject([{ kind: 'event', step: 'ci', path: 'both[0].ci' }]);
    const second = await tenon.run('build', { key: 'k' });
    const send = () => tenon.send('ci_done', 'k', { data: { ok: true } });
    expect([(await send()).id, (await send()).id, (await send()).id]).toEqual([first.id, second.id, first.id]);
  });
});

test('a long sleep leaves the process, and is not due early', async () => {
  const here = place(release);
  const { code, json } = await here.call('run', 'asleep');
  expect(code).toBe(3);
  expect(Date.parse(json.waiting[0].until) - Date.parse(json.started_at)).toBe(2 * 86_400_000);
  expect((await here.call('resume')).json).toEqual([]);
  const inThreeDays = `const now = Date.now; Date.now = () => now() + 3 * 86_400_000; return tenon.resume();`;
  expect(await here.race(1, inThreeDays)).toMatchObject([[{ id: json.id, status: 'completed' }]]);
});

describe('locks', () => {
  test('are held through waits and restarts, may be re-entered, and go first come first served', async () => {
    const here = place(release);
    const holder = (await here.call('run', 'held')).json;
    const tenon = await here.open();
    for (const name of ['1', '2', '3', '4']) {
      const { waiting } = await tenon.run('queued', { name });
      expect(waiting).toMatchObject([{ kind: 'lock', lock: 'door', holder: holder.id }]);
    }
    await tenon.cancel((await tenon.runs())[2].id);
    expect((await here.call('approve', waitOf(holder))).json.status).toBe('completed');
    expect(here.names()).toEqual(['1', '3', '4']);
  });

  test('are held through a crash', async () => {
    const here = place(release);
    here.set('kill-before-out');
    await here.call('run', 'section');
    expect((await here.call('run', 'queued', '--input', '{"name":"next"}')).code).toBe(3);
    await here.call('approve', waitOf((await here.call('resume')).json[0]));
    expect(here.names()).toEqual(['in', 'out', 'next']);
  });

  test('fail the step that closes a cycle, and the other run goes on', async () => {
    const tenon = await place(release).open();
    const first = await tenon.run('crossed', { outer: 'x', inner: 'y' });
    const second = await tenon.run('crossed', { outer: 'y', inner: 'x' });
    expect((await tenon.approve(waitOf(first))).waiting).toMatchObject([{ kind: 'lock' }]);
    expect((await tenon.approve(waitOf(second))).error).toMatchObject({ code: 'deadlock', step: 'b' });
    expect((await tenon.follow(first.id)).status).toBe('completed');
  });
});

describe('cancel', () => {
  test('undoes last first, then runs finally, once', async () => {
    const here = place(release);
    const run = (await here.call('run', 'booking')).json;
    for (const _ of [1, 2]) {
      expect(await here.call('cancel', run.id)).toMatchObject({ code: 0, json: { status: 'cancelled', waiting: [] } });
    }
    expect((await here.call('approve', waitOf(run))).code).toBe(2);
    expect(here.names()).toEqual(['a', 'b', 'undo-b', 'undo-a', 'last']);
  });

  test('reaches a run in another process, whose call in flight finishes and is undone', async () => {
    const here = place(release);
    here.set('hold-a');
    const owner = here.launch('run', 'booking');
    await until(() => expect(here.names()).toEqual(['a']));
    const [{ id }] = (await here.call('runs')).json;
    await here.call('cancel', id);
    here.clear('hold-a');
    expect(JSON.parse((await owner.ended).stdout).status).toBe('cancelled');
    expect(here.names()).toEqual(['a', 'undo-a', 'last']);
  });

  test('reports an undo that failed, and still runs the others', async () => {
    const here = place(release);
    const run = (await here.call('run', 'stubborn')).json;
    const { code, json } = await here.call('cancel', '--release', run.release.slice(0, 8));
    expect(code).toBe(1);
    expect(json[0].error.failedUndos).toMatchObject([{ code: 'broken', step: 'b.undo' }]);
    expect(here.names()).toEqual(['a', 'b', 'undo-b', 'undo-a']);
  });
});
