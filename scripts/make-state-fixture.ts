// Makes test/fixtures/state-0.1.0 with a built checkout of 0.1.0, which is commit c36628a:
//   npx tsx scripts/make-state-fixture.ts CHECKOUT [embedded|temporal]
// The fixture stands for the state that users have. Remake it to add runs, and never to make a test pass.
// Wait two minutes before testing a new one, so that its timers are due.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Run } from '../src/runtime/core/runtime.ts';
import { FIXTURE, filesBelow, type Host, pack, SEEN_FILE, type Seen, TOKEN_FILE } from './state-fixture/files.ts';
import { INTERRUPTED, STOPS, type Stop, TIMED } from './state-fixture/stops.ts';
import { type Call, openWorld } from './state-fixture/world.ts';
import { createNamespace, WORKER_ENV, withTemporal } from './temporal-server.ts';

const [checkout, only] = process.argv.slice(2);
if (!checkout) throw new Error('Give the path of a built checkout of 0.1.0.');
const TENON = resolve(checkout, 'lib/tenon.js');
const TOKEN = 'the-token-of-the-administrator';
const RECORDED = ['ended_plain', 'ended_retry', 'ended_reentered', 'ended_undone', 'ended_held', 'ended_agent'];
/** Temporal's SDK would store this machine's name, and its paths in stack traces. */
const ANONYMOUS = `import os from 'node:os';
import { isMainThread } from 'node:worker_threads';
os.hostname = () => 'machine';
if (isMainThread) Error.stackTraceLimit = 0;`;
const SERVER_SETTINGS = [
  // So that a run of fifty calls continues as new.
  'limit.historyCount.suggestContinueAsNew=200',
  // The server's own workflows would store this machine's name too.
  'worker.taskQueueScannerEnabled=false',
  'worker.historyScannerEnabled=false',
];

const scratch = mkdtempSync(join(tmpdir(), 'tenon-'));
const cwd = join(scratch, 'catalog');
const world = await openWorld();
const env = { ...process.env, ...world.env, ...WORKER_ENV, USER: 'admin', TENON_TOKEN: TOKEN, TMPDIR: scratch };
const argumentsOf = (args: string[]): string[] => ['--import', `data:text/javascript,${ANONYMOUS}`, TENON, ...args];
const tenon = (...args: string[]): Promise<{ stdout: string }> =>
  promisify(execFile)(process.execPath, argumentsOf(args), { cwd, env });

const kills: (() => Promise<unknown>)[] = [];
const killAll = (): Promise<unknown> => Promise.all(kills.splice(0).map((kill) => kill()));

/** Starts a server or a worker, and gives the line that says that it is ready. */
function launch(...args: string[]): Promise<string> {
  const child = spawn(process.execPath, argumentsOf(args), { cwd, env });
  const ended = once(child, 'exit');
  let log = '';
  child.stderr.on('data', (chunk) => (log += chunk));
  kills.push(() => (child.kill('SIGKILL') ? ended : Promise.resolve()));
  return new Promise((ready, fail) => {
    child.stdout.once('data', (chunk) => ready(String(chunk)));
    void ended.then(() => fail(new Error(`tenon ${args[0]} ended: ${log}`)));
  });
}

/** Brings every run to its stop, and kills the processes there. `start` starts them, and gives the server's line. */
async function makeRuns(start: () => Promise<string>): Promise<Record<string, Seen>> {
  const runs = new Map<string, { id: string; stop: Stop; calls: Call[] }>();
  let url: string | undefined;

  async function restart(): Promise<void> {
    await killAll();
    url = /http:\/\/[^\s"]+/.exec(await start())?.[0];
  }

  async function api<T = Run>(path: string, body?: object): Promise<T> {
    const request = body && { method: 'POST', body: JSON.stringify(body) };
    const response = await fetch(`${url}/api/${path}`, { ...request, headers: { authorization: `Bearer ${TOKEN}` } });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return (await response.json()) as T;
  }

  async function until(id: string, holds: (run: Run) => boolean): Promise<Run> {
    for (const deadline = Date.now() + 120_000; ; await sleep(100)) {
      const run = await api(`runs/${id}`);
      if (holds(run)) return run;
      if (Date.now() > deadline) throw new Error(`A run has not reached its place: ${JSON.stringify(run)}`);
    }
  }

  function reach(id: string, { answers = {}, at = '' }: Stop, calls: Call[]): Promise<Run> {
    const isAnswered = (): boolean =>
      Object.entries(answers).every(([what, all]) => calls.filter((call) => call.what === what).length >= all.length);
    const placeOf = ({ ended_at, status, waiting }: Run): string =>
      ended_at
        ? status
        : waiting
            .map(({ kind }) => kind)
            .sort()
            .join(' ');
    return until(id, (run) => isAnswered() && placeOf(run) === at);
  }

  async function begin(key: string, stop: Stop): Promise<void> {
    const { id } = await api('runs', { workflow: stop.workflow, input: stop.input, key });
    const calls = world.script(id, stop.answers);
    runs.set(key, { id, stop, calls });
    for (const act of stop.acts ?? []) {
      if (act === 'send') await api('events', { event: 'done', key: id, data: 'early' });
      else {
        const { waiting } = await until(id, ({ status }) => status === 'waiting');
        await api(`${act === 'cancel' ? `runs/${id}` : `waits/${waiting[0]?.id}`}/${act}?wait=1s`, {});
      }
    }
    await reach(id, key in INTERRUPTED ? { ...stop, at: '' } : stop, calls);
  }

  try {
    await restart();
    for (const [key, stop] of Object.entries(INTERRUPTED)) await begin(key, stop);
    await restart();
    for (const [key, stop] of Object.entries({ ...STOPS, ...TIMED })) await begin(key, stop);
    const seen: Record<string, Seen> = {};
    for (const [key, { id, stop, calls }] of runs) {
      seen[key] = { run: await reach(id, stop, calls), timeline: await api(`runs/${id}/timeline`), calls };
    }
    return seen;
  } finally {
    await killAll();
  }
}

/** Makes the folder that is kept for a host, with a token in its state folder. Gives the options that name that one. */
async function prepare(folder: string): Promise<string[]> {
  const state = ['--state', join(folder, '.tenon')];
  const { stdout } = await tenon('token', 'create', 'ada', '--role', 'cfo', '--json', ...state);
  writeFileSync(join(folder, TOKEN_FILE), JSON.parse(stdout).token);
  return state;
}

function keep(host: Host, folder: string, seen: Record<string, Seen>): void {
  writeFileSync(join(folder, SEEN_FILE), JSON.stringify(seen));
  const traces = [`@${hostname()}`, scratch, resolve(checkout as string), process.cwd(), `${homedir()}/`];
  for (const path of filesBelow(folder)) {
    const text = readFileSync(join(folder, path), 'latin1');
    const at = Math.max(...traces.map((trace) => text.indexOf(trace)));
    if (at >= 0) throw new Error(`${path} names this machine: ${JSON.stringify(text.slice(at - 200, at + 200))}`);
  }
  pack(folder, host);
}

async function makeEmbedded(): Promise<void> {
  const folder = join(scratch, 'embedded');
  const state = await prepare(folder);
  await tenon('deploy', ...state);
  const seen = await makeRuns(() => launch('serve', '--port', '0', ...state));
  // Before any command opens the store again, so that it is kept as the kill left it.
  keep('embedded', folder, seen);
  for (const key of RECORDED) await tenon('record', seen[key]?.run.id as string, '--name', key, ...state);
  for (const path of filesBelow(cwd).filter((each) => each.endsWith('.test.yaml') || each === 'tenon.lock')) {
    cpSync(join(cwd, path), join(FIXTURE, 'catalog', path));
  }
}

async function makeTemporal(): Promise<void> {
  const folder = join(scratch, 'temporal');
  const state = await prepare(folder);
  const seen = await withTemporal(
    async (address) => {
      // The runs that have ended must outlast every test.
      await createNamespace(address, 'stored', '--retention', '36500d');
      Object.assign(env, { TEMPORAL_NAMESPACE: 'stored' });
      return makeRuns(async () => {
        await launch('worker', 'dist', '--temporal', address);
        return launch('serve', '--port', '0', '--temporal', address, ...state);
      });
    },
    { folder, settings: SERVER_SETTINGS },
  );
  keep('temporal', folder, seen);
}

try {
  cpSync(join(FIXTURE, 'catalog'), cwd, { recursive: true, filter: (path) => !path.endsWith('.test.yaml') });
  for (const command of ['lock', 'build']) await tenon(command);
  if (only !== 'temporal') await makeEmbedded();
  if (only !== 'embedded') await makeTemporal();
} finally {
  world.close();
  rmSync(scratch, { recursive: true, force: true });
}
