// A team's week in real git repositories, with every check run by the workflow file that `init` wrote.
import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { folder, git, node, ROOT, tenonProcess, write } from '../support/command.ts';
import { ASK, answerWith, CORRECT, echoCases, MODEL } from '../support/evaluation.ts';
import { commentsApi, REPOSITORY, runWorkflow } from '../support/github.ts';

const REFUND = `input:
  type: object
  required: [cents]
  properties:
    cents: { type: integer }
steps:
  - id: automatic
    value: \${{ input.cents <= 5000 }}
`;
const OLD_TOOL = 'effect: read\nhttp: { method: GET, url: "https://example.com/" }\n';

/** A repository with a fresh catalog in a folder, and what GitHub does for it. */
async function team(where, file) {
  const origin = folder();
  const api = await commentsApi();
  onTestFinished(api.close);
  git(origin, 'init');
  await tenonProcess(origin, ['init', where]);
  const directory = join(origin, where);
  const given = { api, secrets: { OPENAI_API_KEY: 'key-of-the-team' }, cache: folder() };
  const run = (eventName, event) =>
    runWorkflow({ origin, commit: git(origin, 'rev-parse', 'HEAD'), file, eventName, event, ...given });
  const merge = (branch) => git(origin, 'merge', '--no-ff', '--no-edit', branch);
  const mergedIntoMain = (...branches) => {
    git(origin, 'checkout', '--detach', 'main');
    branches.forEach(merge);
  };
  return {
    origin,
    comments: api.comments,
    /** Each value is a file's text, or `[from, to]` for an edit. */
    commit(branch, files) {
      const isNew = !git(origin, 'branch', '--list', branch);
      if (branch !== 'main' || !isNew) git(origin, 'checkout', ...(isNew ? ['-b', branch, 'main'] : [branch]));
      for (const [path, change] of Object.entries(files)) {
        const text = Array.isArray(change) ? readFileSync(join(directory, path), 'utf8').replace(...change) : change;
        write(directory, { [path]: text });
      }
      git(origin, 'add', '.');
      git(origin, 'commit', '-m', `Change ${branch}`);
    },
    /** Links the package as built here, without the scripts that would build it again. */
    install() {
      const { name, version, bin, exports } = manifest;
      const built = folder({ 'package.json': { name, version, bin, exports } });
      symlinkSync(join(ROOT, 'lib'), join(built, 'lib'));
      write(origin, { 'package.json': { name: 'agents' } });
      execFileSync('npm', ['install', '--save-dev', '--package-lock-only', '--offline', built], { cwd: origin });
    },
    pullRequest(number, branch, from = REPOSITORY) {
      mergedIntoMain(branch);
      return run('pull_request', { pull_request: { number, head: { repo: { full_name: from } } } });
    },
    queue(...branches) {
      mergedIntoMain(...branches);
      return run('merge_group');
    },
    push(...command) {
      git(origin, 'checkout', 'main');
      if (command.length > 0) git(origin, ...command);
      return run('push');
    },
  };
}

/** Unpacks what a run uploaded on a machine with only Node. */
function deploy({ gate, artifacts }) {
  expect(gate.failures).toEqual([]);
  const machine = folder();
  execFileSync('tar', ['-xzf', artifacts.release], { cwd: machine });
  const args = ['runtime.mjs', 'run', 'refund', '--input', '{"cents": 7000}', '--json'];
  return node(machine, args).then(({ json }) => ({
    ...JSON.parse(readFileSync(join(machine, 'manifest.json'), 'utf8')),
    automatic: json.output,
  }));
}

const failedSteps = ({ gate }) => gate.failures.map(({ step }) => step);

test('a threshold is changed, reviewed, released and reverted, and each gate blocks its branch', async () => {
  const { origin, comments, commit, install, pullRequest, queue, push } = await team(
    'teams/shop',
    '.github/workflows/tenon-teams-shop.yml',
  );
  install();
  commit('main', { 'workflows/refund.yaml': REFUND, 'tools/old.yaml': OLD_TOOL });
  const first = await deploy(await push());
  expect(first).toMatchObject({ automatic: false, commit: git(origin, 'rev-parse', 'main') });

  // The report lands on the second page of comments, and main moves on meanwhile.
  comments.push(...Array.from({ length: 100 }, () => ({ number: 1, user: { login: 'ada' }, body: 'Why?' })));
  commit('raise', { 'workflows/refund.yaml': ['5000', '6000'] });
  const opened = await pullRequest(1, 'raise');
  expect([opened.gate.failures, opened.comment.failures, opened.artifacts.release]).toEqual([[], [], undefined]);
  const report = comments.at(-1);
  expect(report.body).toMatch(/refund[\s\S]*5000[\s\S]*6000/);
  expect(opened.gate.summary).toContain(report.body.replace(/^.*\n/, ''));

  const quoted = { number: 1, user: { login: 'ada' }, body: report.body };
  comments.unshift(quoted);
  commit('raise', { 'workflows/refund.yaml': ['6000', '8000'] });
  await pullRequest(1, 'raise');
  expect([comments.length, report.body.includes('8000'), quoted.body.includes('8000')]).toEqual([102, true, false]);

  const second = await deploy(await push('merge', '--no-ff', '--no-edit', 'raise'));
  expect([second.automatic, second.release === first.release]).toEqual([true, false]);
  const third = await deploy(await push('revert', '--no-edit', '--mainline', '1', 'HEAD'));
  expect(third).toEqual({ ...first, commit: git(origin, 'rev-parse', 'main') });

  for (const [number, code, file, files] of [
    [2, 'invalid-schema', 'tools/greet.yaml', { 'tools/greet.yaml': ['minLength: 1', 'minLength: one'] }],
    [
      3,
      'deprecated-reference',
      'workflows/hello.yaml',
      { 'tools/greet.yaml': [/$/, 'deprecated: { reason: Rude. }\n'] },
    ],
    [4, 'hash-drift', 'tools/greet.yaml', { 'tools/greet.ts': ['!`', '?`'] }],
  ]) {
    commit(code, files);
    const run = await pullRequest(number, code);
    expect(run.gate.failures[0]).toMatchObject({ step: 'Validate', code: 1 });
    expect(run.gate.commands).toMatchObject([{ name: 'error', title: code, file: `teams/shop/${file}` }]);
    expect(run.gate.summary).toContain(`error[${code}]`);
    expect(comments.at(-1).number).toBe(number);
  }

  // Each is fine alone.
  commit('retire', { 'tools/old.yaml': [/$/, 'deprecated: { reason: Slow. }\n'] });
  commit('adopt', { 'workflows/new.yaml': 'steps:\n  - id: a\n    tool: old\n' });
  expect([failedSteps(await queue('retire')), failedSteps(await queue('adopt'))]).toEqual([[], []]);
  expect((await queue('retire', 'adopt')).gate.commands).toMatchObject([{ title: 'deprecated-reference' }]);
}, 600_000);

test('a spoiled prompt is blocked by the evaluation, which starts from the cache and never runs for a fork', async () => {
  const { comments, commit, install, pullRequest, push } = await team('.', '.github/workflows/tenon.yml');
  install();
  commit('main', {});
  commit('main', {
    'tenon.yaml': [
      /$/,
      `models: ${JSON.stringify({ default: { ...MODEL, api_key: '${{ secrets.OPENAI_API_KEY }}' } })}`,
    ],
    'agents/ask.yaml': ASK,
    'agents/ask.eval.yaml': { cases: echoCases(10), scores: [CORRECT] },
  });
  commit('main', { 'agents/ask.yaml': { ...ASK, instructions: 'Be kind.' } });
  const answer = (question, { messages }) => (messages[0].content.includes('rude') ? 'Go away.' : question);
  answerWith(answer);
  expect((await push()).evaluate.failures).toEqual([]);

  commit('rude', { 'agents/ask.yaml': ['kind', 'rude'] });
  const requests = answerWith(answer);
  const fork = await pullRequest(1, 'rude', 'stranger/agents');
  expect([fork.gate.result, fork.evaluate.result, requests]).toEqual(['success', 'skipped', []]);
  const { evaluate } = await pullRequest(2, 'rude');
  expect(evaluate.failures).toMatchObject([{ step: 'Evaluate', code: 1 }]);
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(Array(10).fill('Bearer key-of-the-team'));
  expect(comments).toMatchObject([{ number: 2, body: expect.stringContaining('ask: correct fell from 100% to 0%') }]);
}, 600_000);

test('the gate fails without Tenon or on a failed test, and reports on a fork and on a huge change', async () => {
  const { comments, commit, install, pullRequest, push } = await team('.', '.github/workflows/tenon.yml');
  commit('main', {});
  const bare = await push();
  expect([failedSteps(bare), bare.artifacts]).toEqual([['Install'], {}]);
  expect(bare.gate.commands).toMatchObject([{ message: expect.stringContaining('Tenon is not installed') }]);
  install();
  commit('main', {});

  commit('fork', { 'tenon.yaml': ['Hello', '"##[warning]Hi"'] });
  const fork = await pullRequest(1, 'fork', 'stranger/agents');
  expect([failedSteps(fork), fork.gate.commands, fork.comment.result, comments]).toEqual([['Test'], [], 'skipped', []]);
  expect(fork.gate.summary).toMatch(/Replay[\s\S]*greeting|greeting[\s\S]*Replay/);

  const names = Array.from({ length: 1000 }, (_, at) => `workflows/${'数'.repeat(70)}_${at}.yaml`);
  commit('huge', Object.fromEntries(names.map((name) => [name, REFUND])));
  const huge = await pullRequest(2, 'huge');
  expect([huge.gate.failures, huge.comment.failures, comments.length]).toEqual([[], [], 1]);
}, 600_000);
