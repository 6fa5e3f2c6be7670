import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Snapshot } from '../../../src/runtime/core/releases/snapshot.ts';
import { computeStats } from '../../../src/runtime/observe/stats/compute.ts';
import { traceIfSampled } from '../../../src/runtime/observe/traces/run-trace.ts';
import { formatCost } from '../../../src/runtime/observe/wording.ts';
import { RunReplay } from '../../../src/temporal/replay/run-replay.ts';
import { tenon } from '../../support/command.ts';
import { modelServer } from '../../support/model-server.ts';
import { place, storeOf } from '../../support/runtime.ts';
import { awayFromMidnight, expectCostShown, limitError, pricedRelease } from './cost.ts';

const model = await modelServer();
let unlimited, limited;
beforeAll(async () => {
  unlimited = await pricedRelease(model.url);
  limited = await pricedRelease(model.url, { cost_per_day: 0.3 });
});
afterAll(() => model.close());

test('runs, their turns and stats have a cost, which outlasts pruning', async () => {
  const here = place(unlimited);
  await expectCostShown(here, model);
  const { stdout } = await tenon(here.cwd, ['stats', '--state', here.state]);
  expect(stdout).toContain('Cost: 0.22\n');
  expect(stdout).toMatch(/RELEASE +RUNS +FAILED +COST +COST EACH\n +\w{12} +1 +0 +0\.12 +0\.12\n/);
  expect((await here.call('prune', '--older-than', '0s')).code).toBe(0);
  expect(await (await here.open()).runs({ name: 'twice' })).toMatchObject([
    { pruned_at: expect.any(String), cost: 0.12 },
  ]);
});

test('a turn that is paid for but gets no reply counts in the run, its stats and its trace', async () => {
  // Opening the library loads SQLite.
  await place(unlimited).open();
  const snapshot = new Snapshot(unlimited);
  onTestFinished(() => snapshot.close());
  const { plan } = snapshot;
  const run = { id: 'a', kind: 'workflow', name: 'once', release: 'r', environment: null, actor: '"ada"' };
  const start = { kind: 'start', input: {}, at: 0, format: 2 };
  const replay = new RunReplay({ ...run, started_at: 0 }, { id: 'r', plan }, start);
  const timeline = [];
  replay.listeners.onEntry = (entry) => timeline.push(entry);
  const data = { tokens: { input: 100, output: 10 } };
  const failure = (to, code) => ({ kind: 'answer', to, outcome: { error: { code, message: 'No.', data } }, at: 0 });
  await replay.applyAll([start, failure(1, 'model_unavailable'), failure(2, 'refused')]);
  expect(replay.state).toMatchObject({ status: 'failed', cost: 0.12 });
  expect(timeline.at(-2)).toMatchObject({ type: 'unanswered', turn: 1, model: 'backup', cost: 0.12 });

  const past = { ...run, status: 'failed', started_at: timeline[0].at, ended_at: timeline[0].at, timeline };
  const { workflows } = await computeStats({ runs: () => [past], planOf: () => plan }, {});
  expect(workflows).toMatchObject([{ cost: 0.12, turns: 0, steps: [{ cost: 0.12 }] }]);
  const trace = traceIfSampled(replay.instance, 1);
  for (const entry of timeline) trace.add(entry);
  expect(trace.end(replay.state.ending, 0).attributes['tenon.run.cost']).toBe(0.12);
});

test('a cost is shown to the hundredth, or with three digits if it is small', () => {
  const costs = [0, 0.1, 0.125, 0.00012345, 0.0000002, 0.9999, 12.3456, 1200];
  expect(costs.map(formatCost).join(' ')).toBe('0.00 0.10 0.125 0.000123 0.0000002 1.00 12.35 1200.00');
});

describe('limits.cost_per_day', () => {
  beforeAll(awayFromMidnight);

  test('counts each reply once over processes, crashes and replays, and stops only paid requests', async () => {
    const here = place(limited);
    const library = await here.open();
    model.script('One.');
    const { id, waiting } = await library.run('twice');
    const approving = here.launch('approve', waiting[0].id);
    model.script(() => approving.stop().then(() => 'Lost.'), 'Two.');
    await approving.ended;
    expect(await library.resume(id)).toMatchObject({ status: 'completed', cost: 0.2 });
    model.script('Three.');
    expect((await here.call('run', 'once')).json.status).toBe('completed');

    const requests = model.script('Free.');
    const refused = await library.run('stubborn');
    expect(refused.error).toMatchObject(limitError('limits.cost_per_day', 0.3));
    expect(refused).not.toHaveProperty('cost');
    const masked = await library.get((await library.run('confidential', { name: 'Ada' })).id, { maskOutcome: true });
    expect(masked.error).toMatchObject(limitError('limits.cost_per_day', 0.3));
    expect(requests).toEqual([]);
    expect((await library.run('gratis')).output).toBe('Free.');

    const store = storeOf(here);
    expect(store.prepare('SELECT cost FROM daily_costs').all()).toEqual([{ cost: 0.3 }]);
    store.exec("UPDATE daily_costs SET day = date(day, '-1 day')");
    model.script('A new day.');
    expect((await library.run('once')).output).toBe('A new day.');
  });

  test('of the active release binds the runs of an older one, and counts what the day cost before', async () => {
    const here = place(unlimited);
    const library = await here.open();
    model.script('One.', 'Two.', 'Three.');
    const { waiting } = await library.run('twice');
    await Promise.all([library.run('once'), library.run('once')]);
    expect((await tenon(here.cwd, ['deploy', limited, '--state', here.state])).code).toBe(0);
    expect(await library.approve(waiting[0].id)).toMatchObject({
      error: limitError("the active release's limits.cost_per_day", 0.3),
      cost: 0.1,
    });
  });
});
