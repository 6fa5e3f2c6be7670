import { randomUUID } from 'node:crypto';
import { modelServer } from '../../support/model-server.ts';
import { place, releaseOf } from '../../support/runtime.ts';
import { strings } from '../../support/schemas.ts';
import { ADMIN, serve } from '../../support/server.ts';
import { GITHUB_SECRET } from '../../support/webhooks.ts';

export const API_KEY = 'sk-Very5ecretKey9876';
const counter = { type: 'object', properties: { asked: { type: 'integer', default: 0 } } };

const WORKFLOWS = {
  echo: {
    chat: true,
    description: 'Repeats.',
    triggers: [{ webhook: { signature: 'github', secret: '${{ secrets.HOOK }}' } }],
    steps: [
      { id: 'hold', if: 'input.message == "hold"', approval: {} },
      { id: 'fail', check: 'input.message != "fail"', message: 'A detail.' },
      { id: 'tell', say: '${{ run.user }} said ${{ input.message }} after ${{ conversation.messages.length }}' },
    ],
    result: '${{ run.user }} said ${{ input.message }} after ${{ conversation.messages.length }}',
  },
  zählen: {
    chat: { state: counter, remember: { asked: '${{ conversation.state.asked + 1 }}' } },
    input: strings('unit'),
    steps: [{ id: 'tell', say: '${{ conversation.state.asked }} ${{ input.unit }}' }],
  },
  staff: { chat: true, starters: ['staff'], steps: [{ id: 'inner', workflow: 'inner', with: { message: 'x' } }] },
  inner: { chat: true, steps: [{ id: 'tell', say: 'Inside.' }] },
  whose: [{ id: 'user', value: '${{ run.user }}' }],
};

/** Serves chats whose model the test scripts. */
export async function serveChats(args = []) {
  const model = await modelServer();
  const endpoint = { provider: 'openai-compatible', model: 'm', url: model.url, api_key: '${{ secrets.MODEL_KEY }}' };
  const release = await releaseOf(WORKFLOWS, {
    'tenon.yaml': { models: { default: endpoint }, limits: { value_bytes: 16_000_000 } },
    'tools/orders.yaml': { effect: 'read', input: strings('customer', 'query'), handler: './orders.js' },
    'tools/orders.js': 'export default ({ customer }) => ({ record: `RESULT-of-${customer}` });',
    'agents/shop.yaml': {
      chat: true,
      tools: [{ tool: 'orders', with: { customer: '${{ run.user }}' } }],
      max_turns: 4,
    },
  });
  const here = place(release);
  const start = (...more) =>
    serve(here.cwd, here.bundle, {
      args: [...args, ...more],
      env: { TENON_TOKEN: ADMIN, MODEL_KEY: API_KEY, HOOK: GITHUB_SECRET },
    });
  return { model, here, start, server: await start() };
}

/** What `useChat` sends. */
export function bodyOf(id, text, { messageId = randomUUID(), ...more } = {}) {
  const messages = [{ id: messageId, role: 'user', parts: [{ type: 'text', text }] }];
  return { id, messages, trigger: 'submit-message', ...more };
}

export const textOf = (events) => events.map(({ data }) => data.delta ?? '').join('');

/** Sends a message, and gives the whole reply. */
export async function say(who, name, body, headers?) {
  const events = await (await who.stream(`/api/chat/${name}`, headers, body)).ended;
  return { parts: events.map(({ data }) => data), text: textOf(events), run: events[0]?.data.messageId };
}
