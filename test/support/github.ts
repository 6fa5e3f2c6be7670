// As much of GitHub as the shipped workflow meets: a runner for its file, its log commands and the comments API.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { copyFileSync, cpSync, existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { basename, delimiter, dirname, join } from 'node:path';
import { runInNewContext } from 'node:vm';
import { parse } from 'yaml';
import { folder, git } from './command.ts';

export const REPOSITORY = 'acme/agents';
const TOKEN = 'token-of-the-run';
const SHELLS = {
  bash: ['bash', '--noprofile', '--norc', '-eo', 'pipefail'],
  'node {0}': [process.execPath],
};

/** The commands that a runner would obey in one step's log. */
export function commandsIn(log) {
  const commands = [];
  let stoppedUntil;
  for (const line of log.split(/\r\n|\r|\n/)) {
    const [, name, properties = '', message] =
      /^\s*::([\w-]+)(?: (.*?))?::(.*)/.exec(line) ?? /##\[([\w-]+)(?: (.*?))?\](.*)/.exec(line) ?? [];
    if (stoppedUntil) stoppedUntil = name === stoppedUntil ? undefined : stoppedUntil;
    else if (name === 'stop-commands') stoppedUntil = message;
    else if (name) {
      const pairs = properties ? properties.split(',').map((pair) => pair.split('=').map(decodeURIComponent)) : [];
      commands.push({ name, message: decodeURIComponent(message), ...Object.fromEntries(pairs) });
    }
  }
  return commands;
}

/** Serves the comments of pull requests on loopback. `comments` may be read and added to. */
export async function commentsApi() {
  const comments = [];
  const answer = ({ method, url, headers }, { body }) => {
    const { pathname, searchParams } = new URL(url, 'http://127.0.0.1');
    const [, number, id] = new RegExp(`^/repos/${REPOSITORY}/issues/(?:(\\d+)/comments|comments/(\\d+))$`).exec(
      pathname,
    );
    if (headers.authorization !== `Bearer ${TOKEN}`) return [401, {}];
    if (body?.length > 65_536) return [422, {}];
    if (method === 'PATCH') return [200, Object.assign(comments[id], { body })];
    if (method === 'POST') {
      comments.push({ number: Number(number), user: { login: 'github-actions[bot]' }, body });
      return [201, {}];
    }
    const [size, page] = ['per_page', 'page'].map((name) => Number(searchParams.get(name)));
    const all = comments.map((one, at) => ({ ...one, id: at })).filter((one) => one.number === Number(number));
    return [200, all.slice((page - 1) * size, page * size)];
  };
  const server = createServer(async (request, response) => {
    const [status, value] = answer(request, JSON.parse(String(Buffer.concat(await request.toArray())) || '{}'));
    response.writeHead(status).end(JSON.stringify(value));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { comments, url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

/** Runs the workflow file that a commit holds, on that commit. The actions that it `uses` are played here. */
export async function runWorkflow({ origin, commit, file, eventName, event = {}, api, secrets = {}, cache }) {
  const workflow = parse(git(origin, 'show', `${commit}:${file}`));
  if (!(eventName in workflow.on)) throw new Error(`The workflow does not run on ${eventName}.`);
  const github = { event_name: eventName, event, repository: REPOSITORY, api_url: api.url, token: TOKEN };
  const run = { origin, commit, github, secrets, cache, env: workflow.env, jobs: {}, artifacts: {} };
  for (const [id, job] of Object.entries(workflow.jobs)) run.jobs[id] = await runJob(job, run);
  return { ...run.jobs, artifacts: run.artifacts };
}

async function runJob(job, { origin, commit, github, secrets, cache, env, jobs, artifacts }) {
  const [workspace, temp] = [folder(), folder({ path: '', summary: '' })];
  const context = {
    github,
    env,
    runner: { temp },
    secrets,
    vars: {},
    needs: jobs,
    steps: {},
    cancelled: () => false,
    always: () => true,
  };
  // The file keeps to expressions that read the same in JavaScript, once a missing field is no error.
  const evaluate = (expression) => runInNewContext(expression.replaceAll('.', '?.'), context);
  const fill = (text) => String(text).replace(/\$\{\{(.*?)\}\}/g, (_all, expression) => evaluate(expression) ?? '');
  const filled = (values = {}) => Object.fromEntries(Object.entries(values).map(([key, text]) => [key, fill(text)]));
  const hasFailedNeed = [job.needs ?? []].flat().some((id) => jobs[id].result !== 'success');
  if (hasFailedNeed && !job.if?.includes('cancelled()')) return { result: 'skipped' };
  if (job.if && fill(job.if) !== 'true') return { result: 'skipped' };
  const inHome = (path) => path.replace('~', temp);

  const actions = {
    'actions/checkout': (options) => {
      const depth = options['fetch-depth'] ?? '1';
      git(workspace, 'init');
      git(workspace, 'fetch', ...(depth === '0' ? [] : ['--depth', depth]), `file://${origin}`, commit);
      git(workspace, 'checkout', '--detach', commit);
    },
    'actions/setup-node': () => {},
    'actions/cache/restore': ({ path }) => cache && cpSync(cache, inHome(path), { recursive: true }),
    'actions/cache/save': ({ path }) => cache && cpSync(inHome(path), cache, { recursive: true }),
    'actions/upload-artifact': ({ name, path }) => {
      if (!existsSync(path)) throw new Error(`There is no ${path} to upload.`);
      artifacts[name] = path;
    },
    'actions/download-artifact': ({ name }) =>
      copyFileSync(artifacts[name], join(workspace, basename(artifacts[name]))),
  };

  async function runScript(step) {
    const { shell, 'working-directory': cwd = '.' } = filled({ ...job.defaults?.run, ...step });
    const [program, ...args] = SHELLS[shell];
    const script = join(temp, 'script');
    writeFileSync(script, fill(step.run));
    const added = readFileSync(join(temp, 'path'), 'utf8').split('\n').filter(Boolean);
    const child = spawn(program, [...args, script], {
      cwd: join(workspace, cwd),
      env: {
        PATH: [...added, dirname(process.execPath), process.env.PATH].join(delimiter),
        HOME: temp,
        npm_config_offline: 'true',
        RUNNER_TEMP: temp,
        GITHUB_PATH: join(temp, 'path'),
        GITHUB_STEP_SUMMARY: join(temp, 'summary'),
        ...filled({ ...env, ...step.env }),
      },
    });
    const [[code], ...output] = await Promise.all([
      once(child, 'close'),
      child.stdout.toArray(),
      child.stderr.toArray(),
    ]);
    return { code, log: String(Buffer.concat(output.flat())) };
  }

  const failures = [];
  const commands = [];
  for (const step of job.steps) {
    // Unless its condition asks for the job's status, a step runs only while all is well.
    if (failures.length > 0 && !/cancelled\(|always\(/.test(step.if ?? '')) continue;
    if (step.if && fill(step.if) !== 'true') continue;
    if (step.uses) actions[step.uses.split('@')[0]](filled(step.with));
    const { code, log } = step.run ? await runScript(step) : { code: 0, log: '' };
    if (code !== 0) failures.push({ step: step.name, code, log });
    if (step.id) context.steps[step.id] = { outcome: code === 0 ? 'success' : 'failure' };
    commands.push(...commandsIn(log));
  }
  const summary = readFileSync(join(temp, 'summary'), 'utf8');
  return {
    result: failures.length > 0 ? 'failure' : 'success',
    failures,
    commands,
    summary,
    outputs: filled(job.outputs),
  };
}
