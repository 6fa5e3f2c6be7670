import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { computeStats } from '../../../src/runtime/observe/stats/compute.ts';
import { Histogram } from '../../../src/runtime/observe/stats/totals.ts';
import { parseStatsWindow } from '../../../src/runtime/observe/stats/window.ts';
import { node, tenon } from '../../support/command.ts';
import { modelServer } from '../../support/model-server.ts';
import { place } from '../../support/runtime.ts';
import { observedRelease, SECRET, TURNS } from './catalog.ts';

let release: string;
let here: ReturnType<typeof place>;
let model: Awaited<ReturnType<typeof modelServer>>;
let all: Awaited<ReturnType<typeof node>>;
const workflow = (name) => all.json.workflows.find((each) => each.name === name);
const stepsOf = (name) => Object.fromEntries(workflow(name).steps.map((each) => [each.step, each]));

beforeAll(async () => {
  [release, model] = await Promise.all([observedRelease(), modelServer()]);
  here = place(release);
  model.script(...TURNS, ...TURNS, ...TURNS, { status: 400, body: {} });
  const script = `
    const tenon = await (await import(${JSON.stringify(here.bundle)})).open();
    for (const who of ['bob', '${SECRET}']) await tenon.run('shaky', { who });
    let run = await tenon.run('review');
    while (run.waiting[0]?.kind === 'approval') {
      await new Promise((done) => setTimeout(done, 50));
      run = await tenon.approve(run.waiting[0].id);
    }
    await tenon.run('review');
    await tenon.run('trial');
    await tenon.run('trial');
    await tenon.run('long', Array(300).fill(0));
    await tenon.close();`;
  const made = await node(here.cwd, ['--input-type=module', '-e', script], { env: { MODEL_URL: model.url } });
  expect(made.stderr).toBe('');
  all = await here.call('stats');
}, 120_000);
afterAll(() => model.close());

test('counts failures, retries, fallbacks, rollbacks and undos where they happened', () => {
  expect(workflow('shaky')).toMatchObject({
    runs: 2,
    statuses: { completed: 1, failed: 1 },
    retries: 6,
    fallbacks: 4,
    rollbacks: 4,
    undos: 2,
    checks_never_failed: [{ step: 'sane', passed: 2 }],
  });
  const steps = stepsOf('shaky');
  expect(Object.keys(steps).join(' ')).toBe(
    'sane never call call.fallback guarded guarded/try guarded/back guarded/further guarded.fallback each each.undo polite',
  );
  expect(steps).toMatchObject({
    never: { attempts: 0, skipped: 2, time: { count: 0, median: null } },
    call: { attempts: 6, failed: 6, retries: 4, fallbacks: 2, errors: [{ code: 'broken', count: 6 }] },
    guarded: { kind: 'skill', attempts: 2, retries: 2, rollbacks: 4, fallbacks: 2 },
    each: { attempts: 4, completed: 4, undos: 2 },
    polite: { completed: 1, failed: 1 },
  });
  expect(stepsOf('long').each.completed).toBe(300);
});

test('counts reopened states, and the time that people took', () => {
  expect(workflow('review')).toMatchObject({ reopened: 2, statuses: { completed: 1, waiting: 1 } });
  const { fix, look, done } = stepsOf('review');
  expect([fix.reopened, look.reopened, done.reopened]).toEqual([1, 1, 0]);
  expect(look).toMatchObject({ attempts: 3, completed: 2, people: { count: 2 } });
  const { elapsed, people } = workflow('review').time;
  expect(elapsed.count).toBe(1);
  expect(people.total).toBe(look.people.total);
  expect(people.total).toBeGreaterThanOrEqual(98);
});

test('sets the arms of a split side by side, with what their agents used and were allowed', async () => {
  const tokens = { input: 600, output: 60 };
  expect(workflow('trial')).toMatchObject({
    turns: 6,
    tokens,
    splits: [
      {
        step: 'pick',
        arms: [
          { arm: 'old', runs: 0, taken: 0, tokens: { input: 0 } },
          { arm: 'new', runs: 2, failed_runs: 1, taken: 4, failed: 1, time: { count: 4 }, tokens },
        ],
      },
    ],
    policies: [
      { policy: 'no_writes', tool: 'put', allow: 0, deny: 3 },
      { policy: null, tool: 'read', allow: 3, deny: 0 },
    ],
  });
  const runs = (await here.call('runs')).json;
  expect(runs.slice(0, 3).map((run) => run.tokens)).toEqual([
    undefined,
    { input: 200, output: 20 },
    { input: 400, output: 40 },
  ]);
  expect((await here.text('runs')).stdout).toContain('440 tokens');
  expect((await here.text('runs', runs[2].id)).stdout).toContain('tokens    400 in, 40 out');
});

test('says in text what it covers, and shows no value of any run', async () => {
  const { stdout } = await tenon(here.cwd, ['stats', '--state', here.state]);
  expect(stdout).toMatch(/^Window: runs that started until \S+\nCounted: 7 runs, started from \S+ to \S+\n/);
  expect(stdout).toContain(
    'workflow shaky: 2 runs (1 completed, 1 failed)\n  6 retries, 4 fallbacks, 4 rollbacks, 2 undos',
  );
  expect(stdout).toMatch(/new +2 +1 \(50%\) +4 \(100%\) +1 \(25%\) .* 165\n/);
  expect(stdout + all.stdout).not.toContain(SECRET);
});

test('filters by workflow, release and time', async () => {
  const { first, last } = all.json;
  const { release: id } = (await here.call('runs')).json[0];
  const counted = async (...filter) => (await here.call('stats', ...filter)).json.runs;
  expect(await counted('--name', 'shaky', '--release', id.slice(0, 8), '--since', '1h')).toBe(2);
  expect(await counted('--release', 'x')).toBe(0);
  expect(await counted('--since', last)).toBe(1);
  expect(await counted('--since', first, '--until', last)).toBe(6);
  const refused = await here.text('stats', '--since', 'monday');
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('Invalid since: "monday"') });
});

test('leaves out the runs that were pruned or have lost their release, and says so', async () => {
  expect((await here.text('prune', '--older-than', '0s')).code).toBe(0);
  expect((await here.call('stats')).json).toMatchObject({ runs: 1, left_out: { pruned: 6, unreadable: 0 } });
  rmSync(join(here.state, 'releases'), { recursive: true });
  expect((await here.text('stats')).stdout).toContain(
    'Counted: 0 runs\nLeft out: 6 pruned runs\nLeft out: 1 run whose release cannot be read',
  );
});

test('reads a window in each of its forms', () => {
  const now = Date.parse('2027-03-10T12:00Z');
  const since = (text) => parseStatsWindow({ since: text }, now).since;
  expect(['2d', '2027-03-01', '2027-03-01 09:30', '2027-03-01T09:30:00+02:00', '999999999d'].map(since)).toEqual([
    '2027-03-08T12:00:00.000Z',
    '2027-03-01T00:00:00.000Z',
    '2027-03-01T09:30:00.000Z',
    '2027-03-01T07:30:00.000Z',
    '1970-01-01T00:00:00.000Z',
  ]);
  for (const text of ['', '7', '2027-02-30', '2027-13-01', '1/2/2027'])
    expect(() => since(text)).toThrow('Invalid since');
  expect(() => parseStatsWindow({ since: '1d', until: '2d' }, now)).toThrow('after its end');
});

test('a median and a p95 are within half a percent of the exact ones', () => {
  const durations = fc.array(fc.integer({ min: 0, max: 1e10 }), { minLength: 1, size: 'medium' });
  const property = fc.property(durations, (values) => {
    const histogram = new Histogram();
    for (const value of values) histogram.add(value);
    const { median, p95 } = histogram.summary();
    for (const [found, percent] of [
      [median, 50],
      [p95, 95],
    ]) {
      const exact = values.toSorted((a, b) => a - b)[Math.ceil((values.length * percent) / 100) - 1];
      expect(Math.abs(found - exact)).toBeLessThanOrEqual(exact * 0.005);
    }
  });
  fc.assert(property, { seed: 1 });
});

/** A history with no store behind it: a tool and an approval side by side, then a sleep. */
function history(count) {
  const steps = [
    { id: 'work', action: { kind: 'call', target: { kind: 'tool', name: 't' } } },
    { id: 'ask', action: { kind: 'approval' } },
    { id: 'rest', action: { kind: 'sleep' } },
  ];
  const definition = { kind: 'workflow', name: 'w', body: { steps } };
  const at = (time) => new Date(time).toISOString();
  const entry = (time, step, type, more = {}) => ({ at: at(time), step, path: step, depth: 0, type, ...more });
  return {
    planOf: () => ({ find: () => definition }),
    *runs() {
      for (let run = 0; run < count; run++) {
        const timeline = [
          entry(0, 'work', 'started'),
          entry(0, 'ask', 'started'),
          entry(0, 'ask', 'waiting', { wait: { kind: 'approval' } }),
          entry(30, 'work', 'failed', { error: { code: `code_${run}` } }),
          entry(500, 'ask', 'decided'),
          entry(500, 'ask', 'completed'),
          entry(500, 'rest', 'started'),
          entry(507, 'rest', 'completed'),
        ];
        yield { ...definition, release: 'r', status: 'completed', started_at: at(0), ended_at: at(507), timeline };
      }
    },
  };
}

test('gives each moment to work, people or other waits, and keeps only so many error codes', async () => {
  const [{ time, steps }] = (await computeStats(history(30), parseStatsWindow({}))).workflows;
  expect(Object.values(time).map(({ median }) => median)).toEqual([507, 30, 470, 7]);
  expect(steps[1].people.p95).toBe(500);
  expect(steps[0].errors).toHaveLength(21);
  expect(steps[0].errors[0]).toEqual({ code: '(other)', count: 10 });
});

test('lets timers run while it folds, and stops when it is told to', async () => {
  await expect(
    computeStats(history(Number.POSITIVE_INFINITY), parseStatsWindow({}), AbortSignal.timeout(20)),
  ).rejects.toThrow('timeout');
});
