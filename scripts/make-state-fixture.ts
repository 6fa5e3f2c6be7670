// Makes test/fixtures/state-0.1.0 with a built checkout of 0.1.0, which is commit c36628a:
//   npx tsx scripts/make-state-fixture.ts CHECKOUT [embedded|temporal]
// The fixture represents the state that users have stored. Remake it to add runs, and never to make a test pass.
// Wait two minutes before testing a new one, so that its timers are due.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { homedir, hostname, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Run } from '../src/runtime/core/runtime.ts';
import {
  CAPTURED_RUNS_FILE,
  type CapturedRun,
  FIXTURE,
  filesBelow,
  type Host,
  pack,
  TOKEN_FILE,
} from './state-fixture/files.ts';
import { type Call, startMockServer } from './state-fixture/mock-server.ts';
import { INTERRUPTED, SCENARIOS, type Scenario, TIMED } from './state-fixture/scenarios.ts';
import { createNamespace, WORKER_ENV, withTemporal } from './temporal-server.ts';

const [checkout, only] = process.argv.slice(2);
if (!checkout) throw new Error('Give the path of a built checkout of 0.1.0.');
const TENON = resolve(checkout, 'lib/tenon.js');
const TOKEN = 'the-token-of-the-administrator';
const RECORDED = ['ended_plain', 'ended_retry', 'ended_reentered', 'ended_undone', 'ended_held', 'ended_agent'];
/** Preloaded into each process, so that Temporal's SDK stores neither the host's name nor its paths in stack traces. */
const ANONYMIZE = `import os from 'node:os';
import { isMainThread } from 'node:worker_threads';
os.hostname = () => 'machine';
if (isMainThread) Error.stackTraceLimit = 0;`;
const SERVER_SETTINGS = [
  // This makes a run of fifty calls use Temporal's continue-as-new.
  'limit.historyCount.suggestContinueAsNew=200',
  // The server's own workflows would also store the host's name.
  'worker.taskQueueScannerEnabled=false',
  'worker.historyScannerEnabled=false',
];

const scratch = mkdtempSync(join(tmpdir(), 'tenon-'));
const cwd = join(scratch, 'catalog');
const mockServer = await startMockServer();
const env = { ...process.env, ...mockServer.env, ...WORKER_ENV, USER: 'admin', TENON_TOKEN: TOKEN, TMPDIR: scratch };
const argumentsOf = (args: string[]): string[] => ['--import', `data:text/javascript,${ANONYMIZE}`, TENON, ...args];
const tenon = (...args: string[]): Promise<{ stdout: string }> =>
  promisify(execFile)(process.execPath, argumentsOf(args), { cwd, env });

const kills: (() => Promise<unknown>)[] = [];
const killAll = (): Promise<unknown> => Promise.all(kills.splice(0).map((kill) => kill()));

/** Starts a server or a worker, and returns the first line that it prints once it is ready. */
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

/**
 * Takes each scenario's run to its expected state, then kills the processes. `start` starts those processes, and
 * returns the line in which the server prints its URL.
 */
async function makeRuns(start: () => Promise<string>): Promise<Record<string, CapturedRun>> {
  const runs = new Map<string, { id: string; scenario: Scenario; calls: Call[] }>();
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

  async function waitForRun(id: string, holds: (run: Run) => boolean): Promise<Run> {
    for (const deadline = Date.now() + 120_000; ; await sleep(100)) {
      const run = await api(`runs/${id}`);
      if (holds(run)) return run;
      if (Date.now() > deadline) throw new Error(`A run has not reached its expected state: ${JSON.stringify(run)}`);
    }
  }

  function waitForState(id: string, { answers = {}, at = '' }: Scenario, calls: Call[]): Promise<Run> {
    const isAnswered = (): boolean =>
      Object.entries(answers).every(([what, all]) => calls.filter((call) => call.what === what).length >= all.length);
    const stateOf = ({ ended_at, status, waiting }: Run): string =>
      ended_at
        ? status
        : waiting
            .map(({ kind }) => kind)
            .sort()
            .join(' ');
    return waitForRun(id, (run) => isAnswered() && stateOf(run) === at);
  }

  async function startScenario(key: string, scenario: Scenario): Promise<void> {
    const { id } = await api('runs', { workflow: scenario.workflow, input: scenario.input, key });
    const calls = mockServer.script(id, scenario.answers);
    runs.set(key, { id, scenario, calls });
    for (const action of scenario.actions ?? []) {
      if (action === 'send') await api('events', { event: 'done', key: id, data: 'early' });
      else {
        const { waiting } = await waitForRun(id, ({ status }) => status === 'waiting');
        await api(`${action === 'cancel' ? `runs/${id}` : `waits/${waiting[0]?.id}`}/${action}?wait=1s`, {});
      }
    }
    await waitForState(id, key in INTERRUPTED ? { ...scenario, at: '' } : scenario, calls);
  }

  try {
    await restart();
    for (const [key, scenario] of Object.entries(INTERRUPTED)) await startScenario(key, scenario);
    await restart();
    for (const [key, scenario] of Object.entries({ ...SCENARIOS, ...TIMED })) await startScenario(key, scenario);
    const captured: Record<string, CapturedRun> = {};
    for (const [key, { id, scenario, calls }] of runs) {
      captured[key] = {
        run: await waitForState(id, scenario, calls),
        timeline: await api(`runs/${id}/timeline`),
        calls,
      };
    }
    return captured;
  } finally {
    await killAll();
  }
}

/** Creates a host's fixture folder and a token in its state folder. Returns the `--state` option for that folder. */
async function prepare(folder: string): Promise<string[]> {
  const state = ['--state', join(folder, '.tenon')];
  const { stdout } = await tenon('token', 'create', 'ada', '--role', 'cfo', '--json', ...state);
  writeFileSync(join(folder, TOKEN_FILE), JSON.parse(stdout).token);
  return state;
}

function saveFixture(host: Host, folder: string, captured: Record<string, CapturedRun>): void {
  writeFileSync(join(folder, CAPTURED_RUNS_FILE), JSON.stringify(captured));
  const localNames = [`@${hostname()}`, scratch, resolve(checkout as string), process.cwd(), `${homedir()}/`];
  for (const path of filesBelow(folder)) {
    const text = readFileSync(join(folder, path), 'latin1');
    const at = Math.max(...localNames.map((name) => text.indexOf(name)));
    if (at >= 0) throw new Error(`${path} names this machine: ${JSON.stringify(text.slice(at - 200, at + 200))}`);
  }
  pack(folder, host);
}

async function makeEmbedded(): Promise<void> {
  const folder = join(scratch, 'embedded');
  const state = await prepare(folder);
  await tenon('deploy', ...state);
  const captured = await makeRuns(() => launch('serve', '--port', '0', ...state));
  // The store is saved before any command opens it again, so that it is exactly as the kill left it.
  saveFixture('embedded', folder, captured);
  for (const key of RECORDED) await tenon('record', captured[key]?.run.id as string, '--name', key, ...state);
  for (const path of filesBelow(cwd).filter((each) => each.endsWith('.test.yaml') || each === 'tenon.lock')) {
    cpSync(join(cwd, path), join(FIXTURE, 'catalog', path));
  }
}

async function makeTemporal(): Promise<void> {
  const folder = join(scratch, 'temporal');
  const state = await prepare(folder);
  const captured = await withTemporal(
    async (address) => {
      // Temporal deletes ended runs after the retention period, and the tests need them.
      await createNamespace(address, 'stored', '--retention', '36500d');
      Object.assign(env, { TEMPORAL_NAMESPACE: 'stored' });
      return makeRuns(async () => {
        await launch('worker', 'dist', '--temporal', address);
        return launch('serve', '--port', '0', '--temporal', address, ...state);
      });
    },
    { folder, settings: SERVER_SETTINGS },
  );
  saveFixture('temporal', folder, captured);
}

try {
  cpSync(join(FIXTURE, 'catalog'), cwd, { recursive: true, filter: (path) => !path.endsWith('.test.yaml') });
  for (const command of ['lock', 'build']) await tenon(command);
  if (only !== 'temporal') await makeEmbedded();
  if (only !== 'embedded') await makeTemporal();
} finally {
  mockServer.close();
  rmSync(scratch, { recursive: true, force: true });
}
