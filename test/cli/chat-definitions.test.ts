import { join } from 'node:path';
import { expect, test } from 'vitest';
import { migrates } from '../migrate/support.ts';
import { catalog, folder, tenon } from '../support/command.ts';

const MODELS = { default: { provider: 'openai-compatible', model: 'm', url: 'http://localhost/' } };
const directory = catalog({
  'tenon.yaml': { models: MODELS, vars: { step: 1 } },
  'agents/support.yaml': { chat: true, starters: ['customer'], history: 6 },
  'agents/quiet.yaml': { chat: {}, speak: false },
  'workflows/intake.yaml': {
    chat: {
      state: { type: 'object', properties: { asked: { type: 'integer', default: 0 } } },
      remember: { asked: '${{ conversation.state.asked + vars.step }}' },
    },
    steps: [{ id: 'greet', say: { file: '../greeting.md' } }],
  },
  'greeting.md': 'Welcome, ${{ run.user }}.',
  'workflows/plain.yaml': { chat: false, steps: [{ id: 'a', value: 1 }] },
});
const json = async (...args) => (await tenon(directory, [...args, '--json'])).json;

test('list and describe say what a chat is', async () => {
  expect(
    (await json('list'))
      .filter(({ chat }) => chat)
      .map(({ name }) => name)
      .sort(),
  ).toEqual(['intake', 'quiet', 'support']);
  expect((await tenon(directory, ['list'])).stdout).toMatch(/^agent \(chat\) +support/m);
  expect(await json('describe', 'support')).toMatchObject({
    starters: ['customer'],
    agents: [{ history: 6, speak: true }],
  });
  expect((await json('describe', 'quiet')).agents).toEqual([expect.not.objectContaining({ speak: true })]);
  expect((await tenon(directory, ['describe', 'intake'])).stdout).toMatch(
    /chat +yes.*message +string.*State\n +asked +integer/s,
  );
});

test('viz shows where messages enter, and what is said and remembered', async () => {
  const { nodes, edges } = await json('viz', 'workflow', 'intake');
  expect(edges[0]).toMatchObject({ from: '#chat', to: '#start' });
  expect(nodes.flatMap(({ details }) => details.map(({ key, text }) => `${key} ${text}`))).toEqual([
    'remember asked: conversation.state.asked + vars.step',
    'say Welcome, {run.user}.',
  ]);
});

test('an export takes along the variables of `remember` and the text of `say`', async () => {
  const { stdout } = await tenon(directory, ['export', 'workflow', 'intake', '--format', 'json']);
  const other = catalog({});
  expect((await tenon(other, ['import', 'json', join(folder({ 'x.json': stdout }), 'x.json')])).code).toBe(0);
  expect((await tenon(other, ['describe', 'intake', '--json'])).json).toMatchObject({ chat: true });
});

test('migrate rewrites what `say` and `remember` read', async () => {
  await migrates({
    'workflows/talk.yaml': `chat:
  state: { properties: { id: { type: string }, sent: { type: object, properties: { id: { type: string } } } } }
  remember:
<    id: \${{ steps.send.id }}
<    sent: \${{ steps.send }}
>    id: \${{ steps.send.message.id }}
>    sent:
>      id: \${{ steps.send.message.id }}
steps:
  - id: send
<    tool: sms
<    with: { phone: "1", msg: hi }
>    tool: sms_v2
>    with: { recipient: { number: "1" }, content: hi }
  - id: tell
<    say: Sent \${{ steps.send.id }}.
>    say: Sent \${{ steps.send.message.id }}.
`,
  });
});
