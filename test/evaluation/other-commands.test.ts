// What `record`, `migrate`, `audit` and `export` do with evaluations.
import { describe, expect, test } from 'vitest';
import { migrates } from '../migrate/support.ts';
import { read, readYaml } from '../support/command.ts';
import { ASK, answerWith, CORRECT, echoCases, evaluated, server } from '../support/evaluation.ts';
import { text } from '../support/schemas.ts';

describe('record --eval', () => {
  const AGENT = {
    'agents/ask.yaml': {
      ...ASK,
      input: { ...ASK.input, properties: { question: text, email: { ...text, 'x-sensitive': true } } },
      tools: ['find'],
      max_turns: 4,
    },
    'tools/find.yaml': { effect: 'read', handler: './find.ts', output: { type: 'object' } },
    'tools/find.ts': 'let count = 0;\nexport default () => ({ count: ++count });',
  };
  const call = { calls: [['find', {}]] };

  async function recorded(evaluation, files = {}) {
    const made = evaluated(evaluation, { ...AGENT, ...files });
    await made.run('lock');
    server.script(call, call, 'Paris');
    const input = JSON.stringify({ question: 'Capital?', email: 'ada@lovelace.example' });
    const { json } = await made.run('run', 'ask', '--input', input, '--json');
    return { ...made, record: (...args) => made.run('record', json.id, '--eval', '--name', 'real', ...args) };
  }

  test('adds a case that asks the model again, without sensitive values', async () => {
    const { directory, run, record } = await recorded({ cases: echoCases(1) });
    expect(await record()).toMatchObject({ code: 0, stderr: expect.stringContaining('1 placeholder') });
    const [, added] = readYaml(directory, 'agents/ask.eval.yaml').cases;
    expect(added).toEqual({
      name: 'real',
      input: { question: 'Capital?', email: expect.not.stringContaining('lovelace') },
      expected: 'Paris',
      mocks: { find: { output: { count: expect.any(Number) } } },
    });
    answerWith((_text, { messages }) =>
      JSON.stringify(messages).includes('Capital?') && messages.length < 7 ? call : 'Paris q0.',
    );
    expect((await run('eval', '--json')).json.evals).toMatchObject([
      { cases: 2, errors: 0, scores: { correct: { mean: 1 } } },
    ]);
    expect(await record()).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('already has a case named "real"'),
    });
  });

  test('appends to a file of lines as it was saved, and takes what is expected from the user', async () => {
    const saved = `\uFEFF${JSON.stringify({ input: { question: 'a' }, expected: { city: 'Lima' } })}\r\n`;
    const scores = [{ id: 'correct', value: '${{ result.includes(case.expected.city) }}' }];
    const { directory, record } = await recorded(
      { cases: { file: './cases.jsonl' }, scores },
      { 'agents/cases.jsonl': saved },
    );
    expect(await record()).toMatchObject({ code: 1, stderr: expect.stringContaining('--expected') });
    expect(read(directory, 'agents/cases.jsonl')).toBe(saved);
    expect((await record('--expected', '{"city": "Paris"}')).code).toBe(0);
    const after = read(directory, 'agents/cases.jsonl');
    expect([after.startsWith(saved), after.endsWith('}\r\n')]).toEqual([true, true]);
    expect(JSON.parse(after.slice(saved.length)).expected).toEqual({ city: 'Paris' });
  });

  test('starts an evaluation where there is none', async () => {
    const { run } = evaluated({ cases: echoCases(1) }, { 'agents/other.yaml': ASK });
    answerWith(() => 'Paris');
    const { json } = await run('run', 'other', '--input', '{"question": "Capital?"}', '--json');
    expect((await run('record', json.id, '--eval')).code).toBe(0);
    expect((await run('eval', 'other', '--json')).json.evals).toMatchObject([
      { cases: 1, scores: { same: { mean: 1 } } },
    ]);
  });
});

test('migrate rewrites mocks, and the names that scores compare', async () => {
  await migrates(
    {
      'workflows/tell.yaml': `steps:
  - id: send
<    tool: sms
<    with: { phone: "1", msg: Hi }
>    tool: sms_v2
>    with: { recipient: { number: "1" }, content: Hi }
  - { id: done, value: 1 }
`,
      'workflows/tell.eval.yaml': `cases:
  - name: first
<    mocks: { send: { output: { id: a } } }
>    mocks: { send: { output: { message: { id: a }, parts: 1 } } }
<mocks: { send: { output: { id: b } } }
>mocks: { send: { output: { message: { id: b }, parts: 1 } } }
scores:
  - id: sent
<    value: \${{ calls.some(call => call.name == 'sms') }}
>    value: \${{ calls.some(call => call.name == 'sms_v2') }}
`,
    },
    ['--map', 'phone=recipient.number', '--map', 'msg=content'],
  );
});

test('what only a score calls is in use, and an export leaves the evaluation behind', async () => {
  const grade = { input: { type: 'object' }, steps: [{ id: 'grade', value: true }] };
  const { run } = evaluated(
    { cases: echoCases(1), scores: [CORRECT, { id: 'graded', skill: 'grade' }] },
    { 'skills/grade.yaml': grade, 'skills/idle.yaml': grade },
  );
  expect((await run('audit', 'unused', '--json')).json.unused).toMatchObject([{ name: 'idle' }]);
  expect(Object.keys((await run('export', 'agent', 'ask', '--format', 'json')).json.files)).toEqual([
    'agents/ask.yaml',
  ]);
});
