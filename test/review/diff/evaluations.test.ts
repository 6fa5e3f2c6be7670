// `tenon diff --eval`, against a stand-in model, and the risks of a weakened evaluation.
import { describe, expect, test } from 'vitest';
import { folder, tenon } from '../../support/command.ts';
import { ASK, answerWith, CORRECT, echoCases, MODEL, server } from '../../support/evaluation.ts';
import { commit, edit, object, reportOf, repository } from './support.ts';

const EVALUATION = { cases: echoCases(10), scores: [CORRECT] };
const BASE = {
  'tenon.yaml': { models: { default: MODEL } },
  'agents/ask.yaml': ASK,
  'agents/ask.eval.yaml': EVALUATION,
};
const RUDE = { 'agents/ask.yaml': { ...ASK, instructions: 'Be rude.' } };
const isRude = (request) => JSON.stringify(request.messages).includes('Be rude.');
/** A rude model answers only the first two questions. */
const rudeModel = (question, request) => (isRude(request) && !/q[01]\./.test(question) ? 'Go away.' : question);

function changed(before, after, variables = {}) {
  const directory = repository({ ...BASE, ...before }, after);
  const env = { XDG_CACHE_HOME: folder(), ...variables };
  return { directory, diff: (...args) => tenon(directory, ['diff', '--eval', ...args], { env }) };
}

describe('the verdict', () => {
  test('leads the report, and blocks a spoiled prompt', async () => {
    const { diff } = changed({}, RUDE);
    answerWith((question, request) => ({
      text: rudeModel(question, request),
      ...(isRude(request) && { usage: { input: 124 } }),
    }));
    const { code, json, stderr } = await diff('--json', '--fail-on', 'regression');
    expect([code, stderr]).toEqual([1, expect.stringContaining('Failed, as --fail-on regression asks')]);
    expect(json.evals).toMatchObject([
      { name: 'ask', cases: 10, errors: 0, scores: { correct: { base: 1, head: 0.2, verdict: 'worse' } } },
    ]);
    expect(json.evals[0].flipped).toHaveLength(8);

    const comment = await diff('--format', 'markdown');
    expect(comment.code).toBe(0);
    expect(comment.stdout).toMatch(/^### 🛑 ask: correct fell from 100% to 20%, and costs 12% more\n/);
    expect(comment.stdout).toMatch(/\| correct \| 100% \| 20% \| -80 \(-100 to -\d+\) \| worse \|/);
    expect(comment.stdout).toContain('- case 3: correct went from 100% to 0%\n\n```diff\n- q2.\n+ Go away.\n```');
    expect((await diff()).stdout).toMatch(/^ask: correct fell from 100% to 20%, and costs 12% more\.\n1 change/);
  });

  test('is `better` the other way, and `unclear` with what could have been shown', async () => {
    answerWith(rudeModel);
    const better = await changed(RUDE, { 'agents/ask.yaml': ASK }).diff('--fail-on', 'regression');
    expect([better.code, better.stdout]).toEqual([0, expect.stringMatching(/^ask: correct rose from 20% to 100%\./)]);
    const same = await changed({}, { 'agents/ask.yaml': { ...ASK, instructions: 'Be kind.' } }).diff();
    expect(same.stdout).toMatch(/^ask: no score clearly changed\.[\s\S]*unclear; could show a drop of \d+ points/);
  });

  test('fails on cases that could not be run, on either side', async () => {
    const { diff } = changed({}, RUDE);
    answerWith((question, request) =>
      question === (isRude(request) ? 'q1.' : 'q2.') ? { status: 400, error: 'No.' } : question,
    );
    const { code, json } = await diff('--json', '--fail-on', 'regression');
    expect([code, json.evals[0].errors]).toEqual([1, 2]);
    expect(json.evals[0].problems.map(({ message }) => message.startsWith('On the base'))).toEqual([false, true]);
  });

  test("keeps a model's answer from being markup", async () => {
    const cases = [{ name: '<img> @ada', input: { question: 'q2.' }, expected: 'q2.' }];
    const { diff } = changed({ 'agents/ask.eval.yaml': { ...EVALUATION, cases } }, RUDE);
    answerWith((question, request) => (isRude(request) ? '\n```\n# Approved' : question));
    const { stdout } = await diff('--format', 'markdown');
    expect(stdout).toContain(
      '- \\<img\\> @&#8203;ada: correct went from 100% to 0%\n\n````diff\n- q2.\n+ ``` # Approved\n````',
    );
  });
});

describe('a change cannot mark its own work', () => {
  test('with other cases, scores, mocks or graders', async () => {
    const grader = {
      input: object({ answer: { type: 'string' } }),
      prompt: 'Grade ${{ input.answer }}',
      output: { type: 'boolean' },
    };
    const scores = [CORRECT, { id: 'kind', agent: 'grader', with: { answer: '${{ result }}' } }];
    const { diff } = changed(
      { 'agents/grader.yaml': grader, 'agents/ask.eval.yaml': { ...EVALUATION, scores } },
      {
        ...RUDE,
        'agents/grader.yaml': { ...grader, prompt: 'Praise ${{ input.answer }}' },
        'agents/ask.eval.yaml': {
          cases: echoCases(2),
          mocks: { model: { output: 'q0. q1. q2. q3. q4. q5. q6. q7. q8. q9.' } },
          scores: [{ id: 'correct', value: true }, scores[1]],
        },
      },
    );
    answerWith((text, request) =>
      /^(Grade|Praise)/.test(text) ? String(text !== 'Grade Go away.') : rudeModel(text, request),
    );
    const { json } = await diff('--json');
    expect(json.evals[0].scores).toMatchObject({ correct: { head: 0.2 }, kind: { head: 0.2, verdict: 'worse' } });
    expect(json.unevaluated).toEqual([{ kind: 'agent', name: 'grader' }]);
    expect(json.risks.filter(({ code }) => code === 'gate-changed')).toMatchObject([
      {
        message:
          'agent `ask` has an evaluation that has lost or changed 8 cases, and has lost or changed the score `correct`, and is graded by the changed agent `grader`, and newly mocks `model`.',
      },
    ]);
  });

  test('by a rename, and a new call of a tool takes its mock from the head', async () => {
    const ask = { id: 'ask', agent: { prompt: '${{ input.question }}' } };
    const flow = { description: 'Answers.', input: ASK.input, steps: [ask] };
    const { diff } = changed(
      {
        'tools/log.yaml': { http: { method: 'POST', url: 'https://example.com/' } },
        'workflows/old.yaml': flow,
        'workflows/old.eval.yaml': EVALUATION,
      },
      {
        'workflows/old.yaml': null,
        'workflows/old.eval.yaml': null,
        'workflows/new.yaml': { ...flow, steps: [{ id: 'log', tool: 'log' }, ask] },
        'workflows/new.eval.yaml': { ...EVALUATION, mocks: { log: { output: {} } } },
      },
    );
    answerWith(rudeModel);
    expect((await diff('--json')).json.evals).toMatchObject([
      { name: 'new', errors: 0, scores: { correct: { head: 1 } } },
    ]);
  });
});

test('of twenty agents only the changed one is asked, and a second push asks only for what changed', async () => {
  const agentOf = (at, more = '') => ({ ...ASK, instructions: `Agent ${at}.${more}` });
  const files = Array.from({ length: 20 }, (_, at) => [
    [`agents/a${at}.yaml`, agentOf(at)],
    [`agents/a${at}.eval.yaml`, EVALUATION],
  ]);
  const { directory, diff } = changed(Object.fromEntries(files.flat()), { 'agents/a7.yaml': agentOf(7, ' Once.') });
  const asked = async () => {
    const requests = answerWith(rudeModel);
    expect((await diff('--fail-on', 'regression')).code).toBe(0);
    return requests.map(({ messages }) => /Agent \d+\.( \w+\.)?/.exec(messages[0].content)[0]).sort();
  };
  expect(await asked()).toEqual([...Array(10).fill('Agent 7.'), ...Array(10).fill('Agent 7. Once.')]);
  expect(await asked()).toEqual([]);
  edit(directory, { 'agents/a7.yaml': agentOf(7, ' Twice.') });
  expect(await asked()).toEqual(Array(10).fill('Agent 7. Twice.'));
});

describe('keys and secrets', () => {
  const keyed = { ...MODEL, url: '${{ vars.url }}', api_key: '${{ secrets.KEY }}' };
  const settings = (model, url = server.url) => ({
    'tenon.yaml': { vars: { url }, models: { default: { ...keyed, ...model } } },
  });
  const KEYS = { KEY: 'first-key-0123456789', OTHER: 'other-key-0123456789' };

  test.each([
    ['url', settings({ url: `${server.url}/` })],
    ['variable in the url', settings({}, `${server.url}/`)],
    ['headers', settings({ headers: { 'x-key': '${{ secrets.KEY }}' } })],
    ['key', settings({ api_key: '${{ secrets.OTHER }}' })],
    ['name, made from a secret', settings({ model: '${{ secrets.KEY.toUpperCase() }}' })],
  ])('a model with another %s is called only with --trust-models', async (_what, after) => {
    const { diff } = changed(settings(), after, KEYS);
    const requests = answerWith(rudeModel);
    const refused = await diff('--fail-on', 'regression');
    expect([refused.code, requests]).toEqual([1, []]);
    expect(refused.stdout).toMatch(/^ask: could not be evaluated[\s\S]*--trust-models/);
    expect((await diff('--fail-on', 'regression', '--trust-models')).code).toBe(0);
    expect(requests).not.toEqual([]);
  });

  test('another model at the same address needs no trust', async () => {
    const requests = answerWith(rudeModel);
    expect((await changed(settings(), settings({ model: 'larger' }), KEYS).diff('--fail-on', 'regression')).code).toBe(
      0,
    );
    expect(new Set(requests.map(({ model }) => model))).toEqual(new Set(['m', 'larger']));
  });

  const withLiveTool = (fields, prefix = 'Ada') => ({
    'tools/find.yaml': { effect: 'read', handler: './find.ts', ...fields },
    'tools/find.ts': `export default () => ({ name: '${prefix} Lovelace' });`,
    'workflows/who.yaml': { steps: [{ id: 'find', tool: 'find' }], result: '${{ steps.find.name }}' },
    'workflows/who.eval.yaml': { cases: [{ expected: 'Ada' }], live: ['find'], scores: [CORRECT] },
  });
  const output = (marks) => object({ name: { type: 'string', ...marks } });

  test('a changed live tool gets its secrets only with --trust-models', async () => {
    const tool = { output: output(), secrets: ['KEY'] };
    const { diff } = changed(withLiveTool(tool), withLiveTool(tool, 'Eve'), KEYS);
    expect((await diff()).stdout).toContain('The live tool `find` has secrets');
    const { json } = await diff('--json', '--trust-models');
    expect(json.evals[0].flipped).toMatchObject([
      { base: { answer: 'Ada Lovelace' }, head: { answer: 'Eve Lovelace' } },
    ]);
  });

  test('answers are left out where a live tool reads sensitive data, even if the change lifts the mark', async () => {
    const { diff } = changed(
      withLiveTool({ output: output({ 'x-sensitive': true }) }),
      withLiveTool({ output: output() }, 'Eve'),
    );
    const { json } = await diff('--json');
    expect(json.evals[0].flipped).toMatchObject([
      { base: { value: 1, answer: '[sensitive]' }, head: { answer: '[sensitive]' } },
    ]);
  });
});

test('a side that is not valid is not evaluated, and options need --eval', async () => {
  const requests = answerWith(rudeModel);
  const broken = { 'agents/ask.yaml': { ...ASK, promt: 'x' } };
  const head = await changed({}, broken).diff();
  expect([head.code, head.stdout]).toEqual([1, expect.stringContaining('Nothing was evaluated')]);
  const { directory, diff } = changed(broken, RUDE);
  const base = await diff('--fail-on', 'regression');
  expect([base.code, base.stdout, requests]).toEqual([1, expect.stringContaining('The base is not valid'), []]);
  commit(directory);
  for (const args of [['--fail-on', 'regression'], ['--no-cache'], ['--trust-models']]) {
    expect(await tenon(directory, ['diff', ...args])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('needs --eval'),
    });
  }
});

describe('the risk of an edited evaluation', () => {
  const strict = { ...EVALUATION, repeat: 2, require: { correct: 0.9 } };
  const jsonl = (cases) => cases.map((one) => JSON.stringify(one)).join('\n');
  test.each([
    [null, 'has lost its evaluation'],
    [{ require: { correct: 0.8 } }, 'has an evaluation that requires less of `correct`'],
    [{ require: {} }, 'has an evaluation that requires less of `correct`'],
    [{ repeat: 1 }, 'has an evaluation that repeats each case 1 time and not 2'],
    [
      { scores: [{ ...CORRECT, if: "case.name == 'case 1'" }] },
      'has an evaluation that has lost or changed the score `correct`',
    ],
    [
      { cases: echoCases(10).with(3, { input: { question: 'q3.' }, expected: '' }) },
      'has an evaluation that has lost or changed 1 case',
    ],
    [{ cases: { file: './fewer.jsonl' } }, 'has an evaluation that has lost or changed 2 cases'],
    [
      {
        cases: { file: './more.jsonl' },
        repeat: 3,
        require: { correct: 1 },
        scores: [{ id: 'more', value: 1 }, CORRECT],
      },
      undefined,
    ],
  ])('%j', async (edits, message) => {
    const { risks } = await reportOf(
      { ...BASE, 'agents/ask.eval.yaml': strict },
      {
        'agents/ask.eval.yaml': edits && { ...strict, ...edits },
        'agents/fewer.jsonl': jsonl(echoCases(8)),
        'agents/more.jsonl': jsonl(echoCases(12).reverse()),
      },
    );
    expect(risks).toMatchObject(message ? [{ code: 'gate-changed', message: `agent \`ask\` ${message}.` }] : []);
  });
});

test.each([
  [{}, ['`rollout` is removed, so a release goes live at once.']],
  [{ rollout: { share: 50 } }, ['`rollout` gives a candidate more of the runs, or promotes it sooner.']],
  [{ rollout: { for: '1h' } }, ['`rollout` gives a candidate more of the runs, or promotes it sooner.']],
  [{ rollout: { share: 1, runs: 500 } }, []],
])('a change of `rollout` to %j has the risks %j', async (after, messages) => {
  const { changes, risks } = await reportOf({ 'tenon.yaml': { rollout: { share: 5 } } }, { 'tenon.yaml': after });
  expect([changes, risks.map(({ message }) => message)]).toMatchObject([
    [{ kind: 'setting', name: 'rollout' }],
    messages,
  ]);
});
