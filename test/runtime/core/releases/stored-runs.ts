// What must become of the runs that 0.1.0 left, on either host. scripts/state-fixture/scenarios.ts says where each one is.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { FIXTURE, TOKEN_FILE, unpack } from '../../../../scripts/state-fixture/files.ts';
import { proposes, says, startMockServer } from '../../../../scripts/state-fixture/mock-server.ts';
import { folder, read, write } from '../../../support/command.ts';

const list = (...items) => ({ body: items });
const soon = (check) => vi.waitFor(check, { timeout: 60_000, interval: 100 });
const inAnyOrder = (...wanted) => expect.toSatisfy((calls) => String(calls.toSorted()) === String(wanted.toSorted()));
/** Gives a step that wrongly shares the lock the time to show itself. */
const slowly = () => sleep(1_000, 200);
const creditsOf = (calls) => calls.flatMap(({ what }) => (what.startsWith('gate') ? [] : what)).join(', ');
const REJECTED = { status: 'failed', error: { code: 'rejected', step: 'review' } };
const CANCELLED = { status: 'cancelled' };
const UNSAFE = { status: 'failed', error: { code: 'unsafe_retry' } };
const ACCOUNT = 'DE02-1203-0000';

/** A token without a role neither sees the run's wait nor decides it. The one that `holder` gives approves it. */
const approvedOnlyBy = (key, holder) => async (runs, server) => {
  const { id } = await runs[key].waitsFor({ tool: 'wire' });
  const nobody = await server.user(`nobody-${key}`);
  expect(JSON.stringify((await nobody.get('/api/waits')).body)).not.toContain(runs[key].id);
  expect((await nobody.post(`/api/waits/${id}/approve`, {})).status).toBe(403);
  expect((await (await holder(server)).post(`/api/waits/${id}/approve`, {})).status).toBeLessThan(300);
};

/**
 * For each run, by its key: the world's `answers`, what a person `does`, all the `calls` that follow the upgrade, how
 * the run `ends`, which is `completed` by default, and the tools that it then lists as `uncertain`. A call is marked
 * `again` if it has the key of an earlier one. An act is a function, or a verb and the kind of wait that must be open
 * for it. The cases run in this order.
 */
const CASES = {
  // What was in flight at the kill.
  killed_read: { calls: ['read', 'put', 'write', 'post', 'script'] },
  killed_put: { calls: ['put again', 'write', 'post', 'script'] },
  killed_write: { does: ['approve interrupted'], calls: ['write again', 'post', 'script'], uncertain: ['write'] },
  killed_post: { does: ['reject interrupted'], calls: [], ends: { status: 'failed' }, uncertain: ['post'] },
  killed_script: { does: ['approve interrupted'], calls: ['script again'], uncertain: ['script'] },
  interrupted_write: { does: ['approve interrupted'], calls: ['write again', 'post', 'script'], uncertain: ['write'] },
  // 0.1.0 stored this wait without approvers, and let any token decide it.
  interrupted_wire: {
    does: [approvedOnlyBy('interrupted_wire', (server) => server.user('operator', '--can', 'cancel'))],
    calls: ['wire again', 'b'],
    uncertain: ['wire'],
  },

  // Retries and fallbacks.
  retry_delay: { calls: ['check', 'b'] },
  retry_second_attempt: { answers: { check: [500] }, calls: ['check', 'check', 'b'] },
  retry_undone: { answers: { check: [500] }, calls: ['check', 'undo a', 'a', 'check'] },
  retry_tool_second: { answers: { a: [500] }, calls: ['a again', 'a again', 'b'] },
  retry_tool_delay: { calls: ['b'] },
  retry_writes_repeated: { calls: ['last'], ends: { output: ['did request', 'did handler', 'did command'] } },
  retry_approved: { calls: ['gate', 'check'] },
  retry_rollback: { calls: ['unbook again', 'book', 'check'] },
  fallback_after_write: { calls: ['gate', 'b'] },
  retry_list_ahead: { answers: { list: [list(3, 2, 1)] }, calls: ['list', 'pay 3', 'check'] },
  // 0.1.0 had paid 2 twice, and had lost sight of 1.
  retry_list_shifted: {
    answers: { check: [500], list: [list(3, 1, 4, 2)] },
    calls: ['check', 'list', 'pay 4', 'check'],
  },
  retry_list_doubt: { answers: { list: [list(2, 3, 1)] }, calls: ['list', 'pay 3', 'check'], uncertain: ['write'] },
  retry_list_cut_off: { does: ['approve interrupted'], calls: ['pay 2 again', 'check'], uncertain: ['write'] },
  retry_list_put: { calls: ['put 2 again', 'check'] },
  // The journal has the 504 as a failure without effect, and that stands.
  retry_list_failed: { answers: { list: [list(2, 1)] }, calls: ['list', 'pay 2 again', 'check'] },
  // 0.1.0 had asked for approval of a wire that it had made already.
  retry_list_held: { does: ['approve approval'], calls: ['check'] },
  fallback_message: { calls: ['gate'] },
  // Today's `validate` refuses these workflows, and a run of one stops before it relies on the pause.
  retry_finally_first: { answers: { check: [500] }, calls: ['check', 'resume', 'resume'], ends: UNSAFE },
  retry_finally_inside: { calls: ['resume again', 'resume'], ends: UNSAFE },
  retry_finally_delay: { calls: ['resume'], ends: UNSAFE },
  retry_finally_second: { calls: ['check', 'resume'] },
  retry_wait: { answers: { check: [500] }, does: ['send event'], calls: ['check', 'check'] },
  // The journal holds the decision to try again after the first 504.
  retry_tool_delay_504: {
    answers: { b: [504] },
    calls: ['b'],
    ends: { status: 'failed' },
    uncertain: ['post_retried'],
  },
  // The handler runs in 0.1.0's bundle, which knows nothing of today's rule for failures.
  retry_writes_ahead: {
    answers: { request: [504], handler: [504], command: [504] },
    calls: ['gate', 'request', 'handler', 'command', 'last'],
    ends: { output: ['http_504', 'status_504', 'exit_28'] },
    uncertain: ['post', 'script', 'write'],
  },

  // Locks.
  lock_held: {
    does: [(runs) => runs.lock_queued.waitsFor({ kind: 'lock', holder: runs.lock_held.id }), 'approve approval'],
    calls: ['b'],
  },
  lock_queued: {
    does: [(runs) => runs.lock_queued_last.waitsFor({ kind: 'lock', holder: runs.lock_queued.id }), 'approve approval'],
    calls: ['a', 'b'],
  },
  lock_queued_last: { does: ['approve approval'], calls: ['a', 'b'] },
  lock_of_tool: { calls: ['print 1 again', 'print 2'] },
  lock_before_reentry: {
    calls: inAnyOrder(...['gate', 'get', 'set'].flatMap((what) => [`${what} 1`, `${what} 2`, `${what} 3`])),
    check: (calls) => expect(creditsOf(calls)).toMatch(/^(get (\d), set \2(, |$)){3}$/),
  },
  // 0.1.0 had let two items in. The third waits for both.
  lock_reentered: {
    answers: { 'get 1': [slowly], 'get 2': [slowly] },
    calls: inAnyOrder('gate 3', 'get 1', 'get 2', 'get 3', 'set 1', 'set 2', 'set 3'),
    check: (calls) => expect(creditsOf(calls)).toMatch(/, get 3, set 3$/),
  },

  // Undos.
  undo_registered: { does: ['cancel approval'], calls: ['undo c', 'undo b', 'undo a'], ends: CANCELLED },
  undo_in_lock: { does: ['reject approval'], calls: ['undo a'], ends: REJECTED },
  undo_needs_lock: {
    does: [
      'reject approval',
      (runs) => runs.undo_needs_lock.waitsFor({ kind: 'lock', holder: runs.undo_lock_holder.id }),
      (runs) => expect(runs.undo_needs_lock.calls).toEqual([]),
      (runs) => runs.undo_lock_holder.act('approve approval'),
    ],
    calls: ['undo a'],
    ends: REJECTED,
  },
  undo_lock_holder: { calls: [] },
  undo_midway: { calls: ['undo b again', 'undo a'], ends: REJECTED },
  undo_cut_off: {
    does: ['approve interrupted'],
    calls: ['undo c again', 'undo b', 'undo a'],
    ends: CANCELLED,
    uncertain: ['write'],
  },
  cancelled_once: { does: ['send event'], calls: ['close'], ends: CANCELLED },
  cancelled_to_end: { does: ['cancel event'], calls: [], ends: CANCELLED },
  // 0.1.0 ignored the second cancel, and that stands.
  cancelled_twice: { does: ['send event'], calls: ['close'], ends: CANCELLED },

  // Held calls.
  held_by_policy: {
    does: [approvedOnlyBy('held_by_policy', (server) => server.as(server.storedToken))],
    calls: ['wire', 'b'],
    check: ([wire]) => expect(wire.account).toBe(ACCOUNT),
  },
  held_destructive: { does: ['approve approval'], calls: ['all', 'model'] },
  held_first: { does: ['approve approval'], calls: ['gate', 'wipe', 'model'] },
  held_between: { calls: ['gate', 'wipe', 'model'] },
  held_second: { does: ['approve approval'], calls: ['wipe', 'model'] },
  held_past_both: { calls: ['model'] },

  // Agents.
  agent_turn: {
    answers: { model: [proposes('write mail'), says('Refunded.')] },
    calls: ['model', 'mail', 'model'],
    ends: { output: 'Refunded.' },
    check: ([turn], before) => expect(turn.messages).toEqual(before.at(-1).messages),
  },
  agent_reads: {
    calls: ['stock', 'model'],
    check: ([, turn]) =>
      expect(turn.messages.slice(-2)).toMatchObject([{ content: 'did order' }, { content: 'did stock' }]),
  },
  agent_doubt: { answers: { model: [proposes('write refund')] }, calls: ['model', 'model'], uncertain: ['write'] },
  agent_retry: { answers: { model: [proposes('write refund', 'write mail')] }, calls: ['model', 'mail', 'model'] },
  agent_unfit_output: {
    answers: { model: [proposes('charge card')] },
    calls: ['model', 'model'],
    uncertain: ['charge'],
  },
  agent_before_fallback: {
    answers: { model: [proposes('stop_and_report'), proposes('write refund', 'write mail')] },
    calls: ['model', 'model', 'mail', 'model'],
  },
  agent_in_fallback: {
    answers: { model: [proposes('write refund', 'write mail')] },
    calls: ['model', 'mail', 'model'],
  },
  agent_repeated: { calls: ['model'] },

  // Long runs, timers, and values that a replay must pass on to the letter.
  long_loop: { calls: ['a 11000 again', 'b 17000'] },
  many_calls: { does: ['approve approval'], calls: ['b'] },
  timers: { calls: ['second'], ends: { output: 'timeout' } },
  machine: { does: ['approve approval', 'approve approval'], calls: ['draft 3'], ends: { output: 'early' } },
  open_input: { calls: ['gate'] },
  secret_in_result: { calls: ['gate'] },
};

const UNDO_PAUSE = ['{ what: pause }', '{ what: pause }, undo: { tool: put, with: { what: resume } }'];
/** The edits that today's `validate` asks of the catalog. The stored release stays as it was built. */
const UPGRADE_STEPS = {
  'workflows/pass_on.yaml': ['type: object,', 'type: object, additionalProperties: false,'],
  'workflows/retry_finally.yaml': UNDO_PAUSE,
  'workflows/retry_finally_delay.yaml': UNDO_PAUSE,
};

/** An upgraded copy of the catalog, with the lock and the recorded tests that 0.1.0 wrote. */
export function storedCatalog() {
  const cwd = folder();
  cpSync(join(FIXTURE, 'catalog'), cwd, { recursive: true });
  for (const [file, [from, to]] of Object.entries(UPGRADE_STEPS))
    write(cwd, { [file]: read(cwd, file).replace(from, to) });
  return cwd;
}

function namesOf(calls, before) {
  const all = [...before, ...calls];
  return calls.map((call) => {
    const first = all.find(({ key }) => key === call.key);
    if (!call.key || first === call) return call.what;
    return first.what === call.what ? `${call.what} again` : `${call.what} under the key of ${first.what}`;
  });
}

function storedRun(id, calls, admin) {
  const decided = new Set();
  const get = async (path = '') => (await admin().get(`/api/runs/${id}${path}`)).body;
  const waitsFor = (wanted) =>
    soon(async () => {
      const open = (await get()).waiting.filter((wait) => !decided.has(wait.id));
      expect(open).toMatchObject([wanted]);
      return open[0];
    });
  async function act(text) {
    const [verb, kind] = text.split(' ');
    const wait = await waitsFor({ kind });
    const path = { send: 'events', cancel: `runs/${id}/cancel` }[verb] ?? `waits/${wait.id}/${verb}`;
    const reply = await admin().post(`/api/${path}`, verb === 'send' ? { event: 'done', key: id } : {});
    expect(reply.status, JSON.stringify(reply.body)).toBeLessThan(300);
    decided.add(wait.id);
  }
  return { id, calls, get, waitsFor, act };
}

/** `start(cwd, env)` starts the current build on the state in that folder, and gives its server and how to stop it all. */
export function testStoredRuns(host, start) {
  const cwd = folder();
  const seen = unpack(host, cwd);
  const runs = {};
  let world, started;
  beforeAll(async () => {
    world = await startMockServer();
    for (const [key, { run }] of Object.entries(seen)) {
      runs[key] = storedRun(run.id, world.script(run.id, CASES[key]?.answers), () => started.server.admin);
    }
    started = await start(cwd, world.env);
  });
  afterAll(async () => {
    await started?.stop();
    world.close();
  });

  test.for(Object.keys(CASES))('%s goes on', async (key) => {
    const [{ does = [], calls, ends, uncertain = [], check }, run, before] = [CASES[key], runs[key], seen[key]];
    const server = { ...started.server, storedToken: read(cwd, TOKEN_FILE) };
    for (const act of does) await (typeof act === 'string' ? run.act(act) : act(runs, server));
    await soon(async () => expect(await run.get()).toMatchObject({ ended_at: expect.any(String) }));
    expect(namesOf(run.calls, before.calls)).toEqual(calls);
    const ended = await run.get();
    expect(ended).toMatchObject({ status: 'completed', release: before.run.release, ...ends });
    expect(ended.uncertain.map(({ tool }) => tool).sort()).toEqual(uncertain);
    expect((await run.get('/timeline')).slice(0, before.timeline.length)).toMatchObject(before.timeline);
    check?.(run.calls, before.calls);
  });

  test('each unfinished run has its case', () => {
    const unfinished = Object.keys(seen).filter((key) => !seen[key].run.ended_at);
    expect(Object.keys(CASES).sort()).toEqual(unfinished.sort());
  });

  test('the runs that had ended show as they did, and call nothing', async () => {
    const ended = Object.keys(seen).filter((key) => seen[key].run.ended_at);
    expect(ended).toHaveLength(11);
    for (const key of ended) {
      expect(await runs[key].get(), key).toMatchObject(seen[key].run);
      expect(await runs[key].get('/timeline'), key).toMatchObject(seen[key].timeline);
      expect(runs[key].calls, key).toEqual([]);
    }
  });

  test('stats count the runs from before and across the upgrade', async () => {
    await soon(async () => {
      const { body } = await started.server.admin.get('/api/stats?since=36500d');
      expect(body).toMatchObject({ runs: Object.keys(seen).length, left_out: { unreadable: 0 } });
      const byName = Object.fromEntries(body.workflows.map((workflow) => [workflow.name, workflow]));
      expect(byName.each_tool).toMatchObject({ statuses: { completed: 6, failed: 1 } });
      expect(byName.retry_group).toMatchObject({ runs: 2, retries: 3 });
      expect(byName.undo_three).toMatchObject({ runs: 4, undos: 12 });
    });
  });
}
