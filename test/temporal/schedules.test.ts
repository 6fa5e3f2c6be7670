import { afterAll, beforeAll, expect, test } from 'vitest';
import { Schedule } from '../../src/plan/schedule.ts';
import { toScheduleSpec } from '../../src/temporal/schedules/schedules.ts';
import { releaseOf } from '../support/runtime.ts';
import { soon } from './soon.ts';
import { deploy, openClient, openLibrary, startWorker, useNewNamespace } from './support.ts';

const on = (...triggers) => ({
  triggers: triggers.map((trigger) => ({ with: { time: '${{ event.time }}' }, ...trigger })),
  steps: [{ id: 'a', value: '${{ input }}' }],
});
const OFTEN = { cron: '*/2 * * * * *' };
const DIGEST = { cron: '30 9 29 2 *', timezone: 'Europe/Berlin' };

let one, two, none, workers, tenon, client;
beforeAll(async () => {
  [one, two, none] = await Promise.all([
    releaseOf({ tick: on({ ...OFTEN, key: 'at-${{ event.time }}' }), digest: on(DIGEST) }),
    releaseOf({ digest: on(DIGEST, { ...DIGEST, timezone: 'asia/tokyo' }), tock: on(OFTEN) }),
    releaseOf({}),
    useNewNamespace(),
  ]);
  workers = await Promise.all([startWorker(one), startWorker(one)]);
  [tenon, client] = await Promise.all([openLibrary(), openClient()]);
});
afterAll(() =>
  Promise.all([tenon?.close({ grace: 0 }), client?.connection.close(), ...(workers ?? []).map(({ stop }) => stop())]),
);

async function scheduleIds() {
  const ids = [];
  for await (const { scheduleId } of client.schedule.list()) ids.push(scheduleId);
  return ids.filter((id) => id.startsWith('tenon/')).sort();
}
const scheduled = async () => (await scheduleIds()).map((id) => id.split('/')[2]);
const handleOf = async (workflow) =>
  client.schedule.getHandle((await scheduleIds()).find((id) => id.includes(`/${workflow}/`)));
const runsOf = (name) => tenon.runs({ name, status: 'completed', limit: 500 });
const timesOf = async (name) => (await runsOf(name)).map(({ output }) => Date.parse(output.time));
const firesAfter = (name, time) => soon(async () => expect(Math.max(...(await timesOf(name)))).toBeGreaterThan(time));

test('a cron trigger is a schedule, and each time starts one run with only workers there', async () => {
  await soon(async () => expect(await scheduled()).toEqual(['digest', 'tick']));
  await soon(async () => expect((await runsOf('tick')).length).toBeGreaterThan(1));
  const runs = await runsOf('tick');
  for (const run of runs) {
    expect(run).toMatchObject({
      actor: 'cron:tick',
      key: `at-${run.output.time}`,
      release: workers[0].started.release,
    });
    expect(Date.parse(run.output.time) % 2_000).toBe(0);
  }
  expect(new Set(runs.map(({ key }) => key)).size).toBe(runs.length);
});

test('of the times that no worker saw, the latest fires', async () => {
  await Promise.all(workers.splice(0).map(({ stop }) => stop('SIGTERM')));
  const stopped = Date.now();
  const tick = await handleOf('tick');
  const overlaps = async () => (await tick.describe()).info.numActionsSkippedOverlap;
  const before = await overlaps();
  await soon(async () => expect(await overlaps()).toBeGreaterThan(before + 1));
  const back = Date.now();
  workers.push(await startWorker(one));
  await firesAfter('tick', back);
  expect((await timesOf('tick')).filter((time) => time > stopped && time <= back - 2_000)).toEqual([]);
  await soon(() => expect(workers[0].output.stderr).toContain('The schedule "*/2 * * * * *" of tick missed its times'));
});

test("a time that Temporal's calendar lacks fires all the same", async () => {
  const tick = await handleOf('tick');
  await tick.update((schedule) => ({ ...schedule, spec: { calendars: [{ year: 2099 }] } }));
  await soon(async () => expect((await tick.describe()).info.nextActionTimes[0].getUTCFullYear()).toBe(2099));
  await tick.trigger();
  await firesAfter('tick', Date.now() + 4_000);
});

test('a deploy adds and removes schedules, and leaves the others as they are', async () => {
  const digest = await handleOf('digest');
  await digest.pause();
  const began = Date.now();
  const { release } = await deploy(two);
  await soon(async () => expect(await scheduled()).toEqual(['digest', 'digest', 'tock']));
  expect((await digest.describe()).state.paused).toBe(true);
  await firesAfter('tock', began);
  for (const run of await runsOf('tock')) expect(run.release).toBe(release);
  expect(Math.min(...(await timesOf('tock')))).toBeGreaterThan(began);
});

test('a schedule that was deleted in Temporal comes back', async () => {
  const tock = await handleOf('tock');
  await tock.delete();
  expect(await deploy(two)).toMatchObject({ changed: false });
  expect((await tock.describe()).action.workflowType).toBe('tenon:cron');
});

test('deploys that race leave the schedules of the one that came last', async () => {
  const deployed = await Promise.all([one, none, two].map(deploy));
  const last = deployed.indexOf(deployed.toSorted((a, b) => b.number - a.number)[0]);
  await soon(async () =>
    expect(await scheduled()).toEqual([['digest', 'tick'], [], ['digest', 'digest', 'tock']][last]),
  );
  await deploy(none);
  await soon(async () => expect(await scheduled()).toEqual([]));
});

test.each([
  ['30 9 * * MON-FRI', 'Europe/Berlin'],
  ['0 0 1,15 * MON', 'UTC'],
  ['0 0 1-7 * +MON', 'America/New_York'],
  ['15,45 */20 3 */10 MAY,JUL *', 'Asia/Kolkata'],
  ['0 12 * * 7', 'Australia/Lord_Howe'],
  ['@monthly', 'UTC'],
])('Temporal shows the times of %s in %s', async (cron, timezone) => {
  const [start, end] = ['2090-05-01T00:00:01Z', '2090-08-02T00:00:01Z'].map(Date.parse);
  const scheduleId = `${cron} ${timezone}`;
  const action = { type: 'startWorkflow', workflowType: 'none', taskQueue: 'none' };
  await client.schedule.create({
    scheduleId,
    spec: toScheduleSpec({ cron, timezone }),
    action,
    state: { paused: true },
  });
  const { startTime } = await client.workflowService.listScheduleMatchingTimes({
    namespace: process.env.TEMPORAL_NAMESPACE,
    scheduleId,
    startTime: { seconds: start / 1_000 },
    endTime: { seconds: end / 1_000 },
  });
  const [schedule, times] = [new Schedule({ cron, timezone }), []];
  for (let time = schedule.after(start); time < end; time = schedule.after(time)) times.push(time);
  expect(times.length).toBeGreaterThan(2);
  expect(startTime.map(({ seconds }) => Number(seconds) * 1_000)).toEqual(times);
});
