import { expect, onTestFinished, test, vi } from 'vitest';
import { installedAddon } from '../../../src/compiler/emit/addon.ts';
import { Schedule } from '../../../src/plan/schedule.ts';
import { Refusal } from '../../../src/runtime/core/refusal.ts';
import { loadSqlite } from '../../../src/runtime/core/sqlite.ts';
import { Store } from '../../../src/runtime/embedded/store/store.ts';
import { CronScheduler } from '../../../src/server/triggers/cron-scheduler.ts';
import { folder } from '../../support/command.ts';

const at = (text) => Date.parse(`2027-${text}Z`);
const shown = (time) => new Date(time).toISOString().slice(5, 16);

test.each([
  ['a skipped time fires after the gap', '30 2 * * *', 'America/New_York', '03-13T07:30 03-14T07:00 03-15T06:30'],
  ['so does one of a list', '30 2,14 * * *', 'Europe/Berlin', '03-27T13:30 03-28T01:00 03-28T12:30'],
  ['a repeated time fires once', '30 1 * * *', 'America/New_York', '11-06T05:30 11-07T05:30 11-08T06:30'],
  ['so does one of a list', '30 2,14 * * *', 'Europe/Berlin', '10-30T12:30 10-31T00:30 10-31T13:30'],
  ['an interval runs through the gap', '*/30 * * * *', 'America/New_York', '03-14T06:30 03-14T07:00 03-14T07:30'],
  ['and through both hours', '0 * * * *', 'Europe/Berlin', '10-30T23:00 10-31T00:00 10-31T01:00 10-31T02:00'],
  ['clocks may move by half an hour', '15 2 * * *', 'Australia/Lord_Howe', '10-01T15:45 10-02T15:30 10-03T15:15'],
  ['a day or a weekday will do', '0 0 1 * MON', 'UTC', '03-29T00:00 04-01T00:00 04-05T00:00'],
])('%s: %s in %s', (_, cron, timezone, list) => {
  const schedule = new Schedule({ cron, timezone });
  const times = list.split(' ').map(at);
  for (const [index, next] of times.slice(1).entries()) {
    const time = times[index];
    for (const now of [time, time + 1, time + 29 * 60_000, (time + next) / 2, next - 1])
      expect([schedule.latest(now), schedule.after(now)].map(shown)).toEqual([time, next].map(shown));
  }
});

/** A real store, a clock that the test moves, and a list in place of runs. */
function setUp() {
  loadSqlite(installedAddon);
  const store = new Store(folder());
  store.prepare();
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => {
    vi.useRealTimers();
    store.close();
  });
  const [fired, log, failures] = [[], [], []];
  const start = async ({ input }) => {
    if (failures.length > 0) throw failures.shift();
    fired.push(shown(input));
    return { id: 'a' };
  };
  let triggers;
  return {
    fired,
    log,
    failures,
    deploy(time, ...crons) {
      vi.setSystemTime(at(time));
      store.deployments.add({ release: 'r', commit: null, environment: null, actor: 'a', via: 'deploy' }, {});
      const evaluateExpr = (_, event) => event.time;
      const armed = (cron) => {
        const trigger = { kind: 'cron', cron, timezone: 'UTC', with: {} };
        return { id: cron, workflow: 'w', trigger, evaluateExpr, schedule: new Schedule(trigger) };
      };
      triggers = { crons: crons.map(armed) };
    },
    server() {
      const timetable = new CronScheduler({
        runtime: { start },
        schedules: store.schedules,
        log: (text) => log.push(text),
      });
      return (time) => timetable.tick(triggers, at(time));
    },
  };
}

test('of the times that no server saw, the latest fires once', async () => {
  const { deploy, server, fired, log } = setUp();
  deploy('01-01T10:00', '0 9 * * *');
  const tick = server();
  expect(await tick('01-01T10:01')).toBe(at('01-02T09:00'));
  await tick('01-02T09:00');
  await server()('01-02T09:05');
  expect([fired, log]).toEqual([['01-02T09:00'], []]);
  expect(await server()('01-06T08:00')).toBe(at('01-06T09:00'));
  await server()('01-06T08:01');
  expect(fired).toEqual(['01-02T09:00', '01-05T09:00']);
  expect(log).toEqual([expect.stringContaining('missed its times from 2027-01-03T09:00')]);
});

test('a schedule lives through deploys, and one that is new or back counts from its deploy', async () => {
  const { deploy, server, fired } = setUp();
  deploy('01-01T08:00', '0 9 * * *');
  await server()('01-01T08:00');
  deploy('01-01T09:30', '15 9 * * *', '0 9 * * *');
  const tick = server();
  await tick('01-01T09:30');
  deploy('01-01T10:00');
  expect(await tick('01-01T10:00')).toBe(Infinity);
  deploy('01-05T10:00', '0 9 * * *');
  await tick('01-05T10:00');
  expect(fired).toEqual(['01-01T09:00']);
});

test('a firing is tried again after a fault of the machine, but not after a refusal', async () => {
  const { deploy, server, fired, log, failures } = setUp();
  deploy('01-01T08:00', '0 9 * * *');
  const tick = server();
  failures.push(new Error('The disk is full.'));
  expect(await tick('01-01T09:00')).toBe(at('01-01T09:00:10'));
  await tick('01-01T09:00:10');
  failures.push(new Refusal('invalid', 'Invalid input.'));
  expect(await tick('01-02T09:00')).toBe(at('01-03T09:00'));
  expect(fired).toEqual(['01-01T09:00']);
  expect(log).toEqual([expect.stringContaining('yet: The disk'), expect.stringContaining('Z: Invalid input')]);
});

test.each(['goes on', 'is restarted'])(
  'a schedule fires again once the clock is right, if the server %s',
  async (how) => {
    const { deploy, server, fired } = setUp();
    deploy('01-01T08:30', '0 * * * *');
    const first = server();
    await first('01-01T09:00');
    await first('01-02T09:10');
    const tick = how === 'goes on' ? first : server();
    expect(await tick('01-01T09:11')).toBe(at('01-01T10:00'));
    await tick('01-01T10:00');
    await server()('01-01T11:20');
    expect(fired).toEqual(['01-01T09:00', '01-02T09:00', '01-01T10:00', '01-01T11:00']);
  },
);

test('a clock that was briefly behind makes no time before the deploy fire', async () => {
  const { deploy, server, fired } = setUp();
  deploy('01-05T10:00', '0 9 * * *');
  const tick = server();
  for (const time of ['01-05T10:01', '01-01T12:00']) await tick(time);
  expect(await tick('01-05T10:02')).toBe(at('01-06T09:00'));
  expect(fired).toEqual([]);
});
