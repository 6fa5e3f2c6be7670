// `tenon eval`, against a stand-in model.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { TENON, tenon, write } from '../support/command.ts';
import { ASK, answerWith, CORRECT, echoCases, evaluated, MODEL, REPLY_COST } from '../support/evaluation.ts';
import { until } from '../support/wait.ts';

const echo = (question) => question;
const settings = (model, more) => ({ 'tenon.yaml': { models: { default: { ...MODEL, ...model } }, ...more } });
const unavailable = { status: 503, error: 'Overloaded.', headers: { 'retry-after': '0' } };

describe('scores', () => {
  test('have a mean and an interval, and `require` decides the exit code', async () => {
    const { run, directory } = evaluated({ cases: echoCases(10), require: { correct: 0.9 } });
    answerWith((question) => (question === 'q3.' ? 'No\u001b[2J idea.' : question));
    const { code, json } = await run('eval', '--json');
    expect(code).toBe(0);
    // The interval is that of scipy.stats.binomtest(9, 10).proportion_ci(method='wilson').
    const correct = { mean: 0.9, low: expect.closeTo(0.59585, 5), high: expect.closeTo(0.98212, 5) };
    expect(json).toMatchObject({
      ok: true,
      evals: [{ name: 'ask', cases: 10, errors: 0, cost: 0.02, scores: { correct } }],
    });

    write(directory, {
      'agents/ask.eval.yaml': { cases: echoCases(10), scores: [CORRECT], require: { correct: 0.95 } },
    });
    const missed = await run('eval', 'ask');
    expect(missed.code).toBe(1);
    expect(missed.stdout).toMatch(/ask: 10 cases, cost 0.02, median \d+ ms/);
    expect(missed.stdout).toContain('correct  90%  60% to 98%  misses the required 95%');
    expect(missed.stdout).toContain('case 4: correct 0%\n      No\\u001b[2J idea.');
  });

  test('can be given by an agent, and can be skipped', async () => {
    const polite = { id: 'polite', agent: 'grader', with: { answer: '${{ result }}' } };
    const first = { id: 'first', if: "case.name == 'case 1'", value: 0.25 };
    const grader = {
      input: { type: 'object', required: ['answer'], properties: { answer: { type: 'string' } } },
      prompt: 'Grade ${{ input.answer }}',
      output: { type: 'number' },
    };
    const { run } = evaluated({ cases: echoCases(2), scores: [polite, first] }, { 'agents/grader.yaml': grader });
    answerWith((text) => ({ 'Grade q0.': '1', 'Grade q1.': '0.5' })[text] ?? text);
    const { json } = await run('eval', '--json');
    expect(json.evals[0]).toMatchObject({
      cost: 2 * REPLY_COST,
      scores: { polite: { mean: 0.75 }, first: { mean: 0.25 } },
    });
    expect(json.spent).toBe(4 * REPLY_COST);
  });

  test('are 0 for a run that fails, and an error if they are out of range or fail themselves', async () => {
    const scores = [{ id: 'size', value: '${{ JSON.parse(result) }}', expect: { type: 'number' } }];
    const { run } = evaluated({ cases: echoCases(4), scores });
    answerWith(
      (question) => ({ 'q0.': { text: 'Hal', finish: 'length' }, 'q1.': '7', 'q2.': '{', 'q3.': '1' })[question],
    );
    const { code, json } = await run('eval', '--json');
    expect(code).toBe(1);
    expect(json.evals[0]).toMatchObject({
      errors: 2,
      scores: { size: { mean: 0.5 } },
      worst: [{ name: 'case 1', failure: 'cut_off' }],
      problems: [
        { cases: ['case 2'], message: expect.stringContaining('`size` gave 7') },
        { cases: ['case 3'], message: expect.stringContaining('The score `size` failed') },
      ],
    });
  });

  test('count repeats, and cases that run the same, as one case', async () => {
    answerWith(echo);
    const lowOf = async (evaluation) =>
      (await evaluated(evaluation).run('eval', '--json')).json.evals[0].scores.correct.low;
    const once = await lowOf({ cases: echoCases(3) });
    expect(await lowOf({ cases: echoCases(3), repeat: 5 })).toBe(once);
    expect(await lowOf({ cases: [...echoCases(3), ...echoCases(3)] })).toBe(once);
    expect(await lowOf({ cases: echoCases(6) })).toBeGreaterThan(once);
  });

  test("read a chat's last reply, after all its messages", async () => {
    const cases = [{ messages: ['I am Ada.', 'Who am I?'], run: { user: 'ada' }, expected: 'ada: I am Ada.' }];
    const scores = [{ id: 'knows', value: '${{ reply == case.expected }}' }];
    const { run } = evaluated(
      { cases, scores },
      { 'agents/ask.yaml': { chat: true, instructions: '${{ run.user }}' } },
    );
    answerWith((_, { messages }) => `${messages[0].content}: ${messages[1].content}`);
    expect((await run('eval', '--json')).json).toMatchObject({
      requests: 2,
      evals: [{ scores: { knows: { mean: 1 } } }],
    });
  });
});

describe('tools', () => {
  const order = { type: 'object', required: ['order'], properties: { order: { type: 'integer' } } };
  const FILES = {
    'agents/ask.yaml': { ...ASK, tools: ['find', 'refund'], max_turns: 3 },
    'tools/find.yaml': { effect: 'read', input: order, command: ['echo', '"really found"'] },
    'tools/refund.yaml': { input: order, command: ['false'] },
  };
  const callBoth = () =>
    answerWith((text, { messages }) =>
      messages.at(-1).role === 'user'
        ? { calls: ['find', 'refund'].map((name) => [name, { order: 7 }]) }
        : `${messages.at(-2).content} ${text}`,
    );
  const cases = [{ input: { question: 'Refund.' }, expected: 'really found mocked' }];
  const mocks = { refund: { output: 'mocked' } };

  test('really run only if they are live, and scores see the calls', async () => {
    const paid = { id: 'paid', value: "${{ calls.some(call => call.name == 'refund' && call.input.order == 7) }}" };
    callBoth();
    const { json } = await evaluated({ cases, mocks, live: ['find'], scores: [CORRECT, paid] }, FILES).run(
      'eval',
      '--json',
    );
    expect(json.evals[0]).toMatchObject({ errors: 0, scores: { correct: { mean: 1 }, paid: { mean: 1 } } });
  });

  test.each([
    [{ mocks }, /calls the read tool find and has no mock.*`live`/],
    [{ live: ['find'] }, /calls the write tool refund and has no mock/],
  ])('are an error without a mock: %j', async (keys, message) => {
    callBoth();
    const { code, json } = await evaluated({ cases, ...keys }, FILES).run('eval', '--json');
    expect([code, json.evals[0].errors, json.evals[0].problems[0].message]).toEqual([
      1,
      1,
      expect.stringMatching(message),
    ]);
  });

  test('are an error if they lack a secret, although the model would go on', async () => {
    callBoth();
    const find = { ...FILES['tools/find.yaml'], secrets: ['FIND_KEY'] };
    const { json } = await evaluated({ cases, mocks, live: ['find'] }, { ...FILES, 'tools/find.yaml': find }).run(
      'eval',
      '--json',
    );
    expect(json.evals[0].problems[0].message).toContain('needs the secret FIND_KEY');
  });
});

describe('the cache', () => {
  test('answers the same request and repeat, and nothing else', async () => {
    const { run, directory } = evaluated({ cases: echoCases(3), repeat: 2 });
    const sent = async (...args) => {
      const requests = answerWith(echo);
      const { json } = await run('eval', '--json', ...args);
      expect([json.evals[0].cost, json.requests]).toEqual([0.012, requests.length]);
      return requests.length;
    };
    expect([await sent(), await sent(), await sent('--no-cache')]).toEqual([6, 0, 6]);
    write(directory, { 'agents/ask.yaml': { ...ASK, description: 'Asks.' } });
    expect(await sent()).toBe(0);
    for (const change of [{ model: 'other' }, { options: { temperature: 0 } }, { headers: { route: 'b' } }]) {
      write(directory, settings(change));
      expect(await sent()).toBe(6);
    }
  });

  test('outlasts a new key, and is not used inside the repository', async () => {
    const { directory, env } = evaluated({ cases: echoCases(1) }, settings({ api_key: '${{ secrets.KEY }}' }));
    answerWith(echo);
    const run = (more) => tenon(directory, ['eval', '--json'], { env: { ...env, ...more } });
    expect((await run({})).json.evals[0].problems[0].message).toContain('needs the secret KEY');
    expect((await run({ KEY: 'first-key' })).json.requests).toBe(1);
    expect((await run({ KEY: 'second-key' })).json.requests).toBe(0);
    const inside = { KEY: 'first-key', XDG_CACHE_HOME: `${directory}/cache` };
    await run(inside);
    expect(await run(inside)).toMatchObject({ json: { requests: 1 }, stderr: expect.stringContaining('not cached') });
  });

  test('lets an evaluation that was killed go on where it was', async () => {
    const { run, directory, env } = evaluated({ cases: echoCases(10) });
    const first = answerWith((question) => (question === 'q6.' ? new Promise(() => {}) : question));
    const child = spawn(process.execPath, [TENON, 'eval', '--concurrency', '1'], {
      cwd: directory,
      env: { ...process.env, ...env },
    });
    await until(() => expect(first).toHaveLength(7));
    child.kill('SIGKILL');
    await once(child, 'exit');
    answerWith(echo);
    expect((await run('eval', '--json')).json).toMatchObject({ ok: true, requests: 4, cached: 6 });
  });
});

describe('a provider', () => {
  test('that is down gives errors, which no fallback turns into a pass', async () => {
    const models = { default: { ...MODEL, attempts: 2, fallback: 'spare' }, spare: { ...MODEL, model: 'spare' } };
    const { directory, run } = evaluated({ cases: echoCases(3) }, { 'tenon.yaml': { models } });
    write(directory, {
      'workflows/safe.yaml': { steps: [{ id: 'try', agent: { prompt: 'q1.' }, fallback: { value: 'q1.' } }] },
      'workflows/safe.eval.yaml': { cases: [{ expected: 'q1.' }], scores: [CORRECT] },
    });
    const requests = answerWith((question) => (question === 'q1.' ? unavailable : question));
    const { code, json } = await run('eval', '--json');
    expect([code, json.ok]).toEqual([1, false]);
    expect(json.evals).toMatchObject([
      { name: 'safe', errors: 1, scores: { correct: { mean: null } } },
      {
        name: 'ask',
        errors: 1,
        scores: { correct: { mean: 1 } },
        problems: [{ message: expect.stringContaining('Overloaded.') }],
      },
    ]);
    expect(requests.map(({ model }) => model)).not.toContain('spare');
    answerWith(echo);
    expect((await run('eval', 'ask', '--json')).json).toMatchObject({ ok: true, requests: 1 });
  });

  test('that refuses everything is soon left alone', async () => {
    const requests = answerWith(() => ({ status: 401, error: 'Wrong key.' }));
    const { json } = await evaluated({ cases: echoCases(200) }).run('eval', '--json');
    expect(json.evals[0].errors).toBe(200);
    expect(requests.length).toBeLessThan(30);
  });

  test('is given the pause that it asks for, and then fewer requests at a time', async () => {
    const PAUSE = 100;
    const refusals = [];
    let inFlight = 0;
    const requests = answerWith(async (question, { at }) => {
      if (inFlight >= 2) {
        refusals.push(at);
        return { status: 429, error: 'Slow down.', headers: { 'retry-after-ms': `${PAUSE}` } };
      }
      inFlight++;
      await new Promise((resolve) => setTimeout(resolve, 10));
      inFlight--;
      return question;
    });
    const { json } = await evaluated({ cases: echoCases(30) }, settings({ attempts: 3 })).run('eval', '--json');
    expect(json.evals[0]).toMatchObject({ errors: 0, scores: { correct: { mean: 1 } } });
    expect(refusals.length).toBeGreaterThan(0);
    expect(refusals.length).toBeLessThan(20);
    for (const [index, { at, messages }] of requests.entries()) {
      const earlier = requests.slice(0, index).findLast((one) => one.messages[0].content === messages[0].content);
      if (earlier) expect(at - earlier.at).toBeGreaterThanOrEqual(PAUSE - 1);
    }
  });
});

test('--max-cost is not passed, and the next run goes on', async () => {
  const { run, directory } = evaluated({ cases: echoCases(10) });
  answerWith(echo);
  const { code, json } = await run('eval', '--json', '--max-cost', '0.013');
  expect([code, json.spent, json.evals[0].errors]).toEqual([1, 0.012, 4]);
  expect((await run('eval', '--json', '--max-cost', '0.013')).json).toMatchObject({ ok: true, spent: 0.008 });
  write(directory, settings({ price: undefined }));
  expect(await run('eval', '--max-cost', '1')).toMatchObject({ code: 2, stderr: expect.stringContaining('`price`') });
});

test('a name that has no evaluation is explained', async () => {
  const { run } = evaluated({ cases: echoCases(1) }, { 'agents/other.yaml': { prompt: 'Hi.' } });
  expect((await run('eval', 'other')).stderr).toContain('Write other.eval.yaml beside it.');
  expect((await run('eval', 'aks')).stderr).toContain('Did you mean "ask"?');
});
