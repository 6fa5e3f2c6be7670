import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { place, releaseOf, storeOf } from '../../support/runtime.ts';
import { isAlive, until } from '../../support/wait.ts';

/**
 * The first call stays at work with three processes, of which one is in a group of its own, and notes their ids. A
 * later call gives those of them that it finds alive.
 */
const JOB = `
if [ -e pids ]; then echo "[$(ps -o pid=,stat= -p "$(cat pids)" | awk '$2 !~ /Z/ { print $1 }' | paste -sd, -)]"; exit; fi
sleep 100 >/dev/null 2>&1 & child=$!
timeout 100 sleep 100 >/dev/null 2>&1 & apart=$!
until [ "$(ps -o pgid= -p $apart)" -eq $apart ]; do sleep 0.01; done
echo "$$,$child,$apart" > noted; mv noted pids
[ "$1" = fail ] && exit 1
wait`;
const job = (fields, ...args) => ({
  idempotent: true,
  timeout: '100s',
  command: ['sh', './job.sh', ...args],
  ...fields,
});
const retry = { attempts: 2, delay: '1ms' };
const linux = test.runIf(process.platform === 'linux');

let release;
beforeAll(async () => {
  release = await releaseOf(
    {},
    {
      'tools/job.sh': JOB,
      'tools/job.yaml': job({}),
      'tools/slow.yaml': job({ timeout: '2s', retry }),
      'tools/failing.yaml': job({ retry }, 'fail'),
      'tools/sudden.yaml': { command: ['sh', '-c', 'kill -9 $PPID; exec sleep 100'] },
    },
  );
});

const pidsIn = ({ cwd }) =>
  existsSync(join(cwd, 'pids')) ? readFileSync(join(cwd, 'pids'), 'utf8').trim().split(',') : [];

async function atWork() {
  const here = place(release);
  const owner = here.launch('run', 'job');
  await until(() => expect(pidsIn(here).filter(isAlive)).toHaveLength(3));
  return { here, owner };
}

linux.each(['SIGKILL', 'SIGTERM'])('a command and its children end with an owner that gets %s', async (signal) => {
  const { here, owner } = await atWork();
  await owner.stop(signal);
  await until(() => expect(pidsIn(here).filter(isAlive)).toEqual([]));
  expect((await here.call('resume')).json).toMatchObject([{ status: 'completed', output: [] }]);
});

linux('a command ends with an owner that dies in the moment of starting it', async () => {
  const here = place(release);
  await here.launch('run', 'sudden').ended;
  const others = () => `${execFileSync('ps', ['-A', '-o', 'pid=,stat='])}`.match(/\d+(?= +[^Z ])/g);
  const isHere = (pid) =>
    existsSync(`/proc/${pid}/cwd/.tenon`) && realpathSync(`/proc/${pid}/cwd`) === realpathSync(here.cwd);
  await until(() => expect(others().filter(isHere)).toEqual([]));
});

linux("a frozen owner's command is ended before its repeat begins", async () => {
  const { here, owner } = await atWork();
  await here.open();
  const store = storeOf(here);
  // Holding the store's lock makes sure that the owner is not frozen while it has it.
  store.exec('PRAGMA busy_timeout = 10000; BEGIN IMMEDIATE');
  owner.child.kill('SIGSTOP');
  await until(() => expect(readFileSync(`/proc/${owner.child.pid}/stat`, 'utf8')).toContain(') T '));
  store.exec('UPDATE owners SET expires = 0; COMMIT');
  expect((await here.call('resume')).json).toMatchObject([{ status: 'completed', output: [] }]);
});

linux.each(['slow', 'failing'])('nothing of a %s command runs beside its retry', async (tool) => {
  expect((await place(release).call('run', tool)).json).toMatchObject({ status: 'completed', output: [] });
});
