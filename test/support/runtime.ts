// Builds small releases, and runs them in processes that a test can hold, race and kill.
import { spawn } from 'node:child_process';
import { appendFileSync, cpSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { onTestFinished } from 'vitest';
import { catalog, folder, node } from './command.ts';
import { lockAndBuild } from './release.ts';

/**
 * The one handler. Its effect is a line in the file `effects`. Other files in the working folder steer it:
 * `kill-before-NAME` and `kill-after-NAME` kill the process once, and `hold-NAME` keeps the call open.
 */
const HANDLER = `
import { appendFileSync, existsSync, rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
export default async ({ name, fail, pad, folder = '.' }, ctx) => {
  const dieIfAsked = async (when) => {
    if (!existsSync(\`kill-\${when}-\${name}\`)) return;
    rmSync(\`kill-\${when}-\${name}\`);
    process.kill(process.pid, 'SIGKILL');
    await sleep(60_000);
  };
  await dieIfAsked('before');
  const line = { name, key: ctx.idempotencyKey, attempt: ctx.attempt, run: ctx.runId, at: Date.now() };
  appendFileSync(folder + '/effects', JSON.stringify(line) + '\\n');
  await dieIfAsked('after');
  while (existsSync(\`\${folder}/hold-\${name}\`)) await sleep(10, null, { signal: ctx.signal });
  if (fail) throw Object.assign(new Error(name + ' broke'), { code: 'broken', uncertain: false });
  return { name, pad: 'x'.repeat(pad ?? 0) };
};`;

export const tool = (fields = {}) => ({ handler: './act.js', timeout: '100s', ...fields });
const TOOLS = {
  'tools/act.js': HANDLER,
  'tools/write.yaml': tool(),
  'tools/read.yaml': tool({ effect: 'read' }),
  'tools/put.yaml': tool({ idempotent: true }),
};

/** A call whose effect has the given name. */
export const act = (name, more = {}, using = 'write') => ({ tool: using, with: { name, ...more } });
export const step = (id, fields = {}) => ({ id, ...act(id), ...fields });

/** Workflows by name: a list of steps, or the whole definition. */
export function catalogOf(workflows, files = {}) {
  const definitions = Object.entries(workflows).map(([name, body]) => [
    `workflows/${name}.yaml`,
    Array.isArray(body) ? { steps: body } : body,
  ]);
  return catalog({ ...TOOLS, ...Object.fromEntries(definitions), ...files });
}

/** Builds a release, and gives a copy of it that lies away from its catalog. */
export async function releaseOf(workflows, files = {}) {
  const source = catalogOf(workflows, files);
  await lockAndBuild(source);
  const release = folder();
  cpSync(join(source, 'dist'), release, { recursive: true });
  rmSync(source, { recursive: true });
  return release;
}

/** An empty working folder, and the ways to use a release in it. */
export function place(release, cwd = folder()) {
  const bundle = join(release, 'runtime.mjs');
  const state = join(cwd, '.tenon');
  const effects = () =>
    existsSync(join(cwd, 'effects'))
      ? readFileSync(join(cwd, 'effects'), 'utf8')
          .split('\n')
          .slice(0, -1)
          .map((line) => JSON.parse(line))
      : [];
  const text = (...args) => node(cwd, [bundle, ...args], { env: { USER: 'admin' } });
  return {
    cwd,
    state,
    bundle,
    effects,
    names: () => effects().map(({ name }) => name),
    set: (file) => appendFileSync(join(cwd, file), ''),
    clear: (file) => rmSync(join(cwd, file)),
    text,
    call: (...args) => text(...args, '--json'),
    /** A command that goes on beside the test. */
    launch(...args) {
      const child = spawn(process.execPath, [bundle, ...args, '--json'], { cwd });
      onTestFinished(() => void child.kill('SIGKILL'));
      const output = { stdout: '', stderr: '' };
      for (const name of Object.keys(output)) child[name].on('data', (chunk) => (output[name] += chunk));
      const ended = new Promise((done) => child.on('close', (code) => done({ code, ...output })));
      return { child, ended, stop: (signal = 'SIGKILL') => child.kill(signal) && ended };
    },
    /** The release as a library, in the test's own process. Calls with an effect need `folder: cwd`. */
    async open() {
      const { open } = await import(pathToFileURL(bundle).href);
      const tenon = await open({ state });
      onTestFinished(() => tenon.close({ grace: 0 }));
      return tenon;
    },
    /** Runs `body` in several processes that all open the state folder, then set off together. Gives their results. */
    async race(count, body) {
      const gate = folder();
      const script = `
        import { readdirSync, writeFileSync } from 'node:fs';
        import { setTimeout as sleep } from 'node:timers/promises';
        const tenon = await (await import(${JSON.stringify(pathToFileURL(bundle))})).open();
        const [gate, me] = process.argv.slice(1);
        writeFileSync(gate + '/' + me, '');
        while (readdirSync(gate).length < ${count}) await sleep(1);
        const refused = (error) => ({ refused: error.reason ?? error.message });
        console.log(JSON.stringify(await (async () => { ${body} })()));
        await tenon.close();`;
      const racers = Array.from({ length: count }, (_, me) =>
        node(cwd, ['--input-type=module', '-e', script, gate, String(me)]),
      );
      return (await Promise.all(racers)).map((racer) => racer.json);
    },
  };
}

/** A connection to the store, through the SQLite that `open()` has loaded into this process. */
export function storeOf({ state }) {
  const database = new globalThis[Symbol.for('tenon.sqlite')].DatabaseSync(join(state, 'store.db'));
  onTestFinished(() => database.isOpen && database.close());
  return database;
}
