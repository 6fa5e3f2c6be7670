import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { catalog, findings, tenon } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';
import { strings } from '../support/schemas.ts';

const model = await modelServer();
afterAll(() => model.close());

let directory;
beforeAll(() => {
  const agent = (name) => ({ model: name, prompt: 'Pay.', tools: ['echo'], max_turns: 2 });
  directory = catalog({
    'tenon.yaml': {
      models: {
        chat: { provider: 'openai-compatible', model: 'm', url: model.url },
        messages: { provider: 'anthropic', model: 'm', url: model.url, api_key: '${{ secrets.KEY }}' },
      },
    },
    'tools/echo.yaml': { effect: 'read', input: { type: 'object', properties: { n: {} } }, command: ['cat'] },
    'tools/print.yaml': { effect: 'read', command: ['sh', '-c', 'echo "[$NUMBER]"'] },
    'workflows/parse.yaml': { input: strings('text'), steps: [{ id: 'a', value: '${{ JSON.parse(input.text) }}' }] },
    'workflows/asks.yaml': {
      steps: [
        { id: 'form', approval: { form: { type: 'object' } } },
        { id: 'event', wait: { event: 'paid', key: 'k' } },
      ],
    },
    'agents/chat.yaml': agent('chat'),
    'agents/messages.yaml': agent('messages'),
  });
});

describe.each([
  ['9007199254740993e0', 'too large'],
  ['90071992547409.93', 'too precise'],
])('%s', (number, reason) => {
  const data = `{"n": ${number}}`;
  const refusal = `${reason} to hold exactly`;
  const run = (...args) => tenon(directory, [...args, '--json'], { env: { NUMBER: number, KEY: 'not-a-real-key' } });

  test('is refused in an input, a form, an event and JSON.parse', async () => {
    const [wait] = (await run('run', 'asks')).json.waiting;
    const results = await Promise.all([
      run('run', 'echo', '--input', data),
      run('approve', wait.id, '--data', data),
      run('send', 'paid', 'k', '--data', data),
      run('run', 'parse', '--input', JSON.stringify({ text: data })),
    ]);
    for (const { stdout, stderr } of results) expect(stdout + stderr).toContain(refusal);
  });

  test('is refused in YAML and in an expression', async () => {
    const files = {
      'workflows/a.yaml': `steps: [{ id: a, value: ${number} }]`,
      'workflows/b.yaml': `steps: [{ id: a, value: "\${{ ${number} }}" }]`,
    };
    const messages = (await findings(catalog(files))).map(({ message }) => message);
    expect(messages).toEqual([expect.stringContaining(refusal), expect.stringContaining('cannot be held exactly')]);
  });

  test("keeps its digits in a tool's result", async () => {
    expect((await run('run', 'print')).json.output).toEqual([number]);
  });

  test("is not rounded in a model's arguments", async () => {
    const chat = model.script({ calls: [['echo', data]] }, 'Done.');
    await run('run', 'chat');
    expect(chat[1].messages.at(-1).content).toContain(refusal);

    const use = `{"type": "tool_use", "id": "t", "name": "echo", "input": ${data}}`;
    const usage = '{"input_tokens": 1, "output_tokens": 1}';
    const messages = model.script({ raw: `{"type": "message", "content": [${use}], "usage": ${usage}}` }, 'Done.');
    await run('run', 'messages');
    expect(messages[1].messages.at(-1).content[0].content).toContain(number);
  });
});
