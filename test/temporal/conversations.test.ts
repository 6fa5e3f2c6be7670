import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { conversationCoordinatorOf } from '../../src/temporal/workflow-ids.ts';
import { gate, linesOf, readReply } from '../support/chat.ts';
import { modelServer } from '../support/model-server.ts';
import { releaseOf } from '../support/runtime.ts';
import { soon } from './soon.ts';
import { openClient, openLibrary, startWorker, useNewNamespace } from './support.ts';

const model = await modelServer();
const ada = { actor: { name: 'ada' } };
const count = {
  state: { type: 'object', properties: { asked: { type: 'integer', default: 0 } } },
  remember: { asked: '${{ conversation.state.asked + 1 }}' },
};

let release, worker, tenon, client;
beforeAll(async () => {
  const files = {
    'tenon.yaml': { models: { default: { provider: 'openai-compatible', model: 'm', url: model.url } } },
    'agents/plain.yaml': { chat: true },
    'workflows/counter.yaml': {
      chat: count,
      steps: [
        { id: 'hold', if: 'input.message == "hold"', approval: {} },
        { id: 'tell', say: '${{ conversation.state.asked }} ${{ conversation.messages.length }}' },
      ],
    },
  };
  [release] = await Promise.all([releaseOf({}, files), useNewNamespace()]);
  [worker, tenon, client] = await Promise.all([startWorker(release), openLibrary(), openClient()]);
});
afterAll(async () => {
  await Promise.all([tenon?.close({ grace: 0 }), worker?.stop(), client?.connection.close(), model.close()]);
});

function talk(name) {
  const conversation = randomUUID();
  const stream = (message, library = tenon) => library.chat(name, message, { conversation, ...ada });
  return {
    conversation,
    coordinator: conversationCoordinatorOf({ owner: 'actor:ada', name, id: conversation }).id,
    send: (message, onEvent?) => readReply(stream(message), onEvent),
    stream,
    /** Resolves with the run's id, and reads no reply. */
    async start(message) {
      for await (const { run } of stream(message)) return run;
    },
    texts: async (page = {}) =>
      (await tenon.conversation(conversation, { name, ...ada, ...page })).messages.map(({ text }) => text),
  };
}

async function executionsOf(query) {
  const found = [];
  for await (const each of client.workflow.list({ query })) found.push(each);
  return found;
}

// Temporal takes half a minute to notice the lost worker, so the other tests run meanwhile.
describe.concurrent('after a worker was killed in mid-reply', () => {
  const [cutOff, long] = [talk('plain'), talk('counter')];
  // Pages hold 16,000 characters, and Temporal suggests continuing as new at 4 MB.
  const messages = Array.from({ length: 11 }, (_, n) => `private ${n} ${'語'.repeat(n < 3 ? 9_000 : 99_000)}`);
  let reply, requests;
  beforeAll(async () => {
    for (const message of messages.slice(0, 3)) await long.send(message);
    const isSeen = gate();
    // Each request is answered by its last message, since the tests share the model.
    const turns = { Hi: [{ pieces: ['Half an', gate()] }, 'A whole answer.'], first: [{ pieces: [gate()] }] };
    requests = model.script(...Array(9).fill(({ messages }) => turns[messages.at(-1).content]?.shift() ?? 'Fine.'));
    reply = cutOff.send('Hi', ({ type }) => type === 'text' && isSeen.open());
    await isSeen;
    await worker.stop();
    worker = await startWorker(release);
  });

  test('the reply is made again and stored once, and the next message waits for it', async () => {
    const next = cutOff.send('More');
    expect(await reply).toMatchObject({ status: 'interrupted', streamed: 'Half an', text: '' });
    expect((await next).text).toBe('Fine.');
    expect(await cutOff.texts()).toEqual(['Hi', 'A whole answer.', 'More', 'Fine.']);
    expect(requests.map(linesOf)).toContainEqual(['user: Hi', 'assistant: A whole answer.', 'user: More']);
  });

  test('a long conversation is read from its pages, continues as new, and is erased whole', async () => {
    const { conversation, coordinator, send, stream, texts } = long;
    // Neither the new worker nor a new client has any page in memory.
    const other = await openLibrary();
    const fourth = await readReply(stream(messages[3], other)).finally(() => other.close());
    expect([fourth.streamed, fourth.text]).toEqual(['3 6', '3 6']);
    const replies = [{ text: '0 0' }, { text: '1 2' }, { text: '2 4' }, fourth];
    for (const message of messages.slice(4)) replies.push(await send(message));
    expect(replies.map(({ text }) => Number.parseInt(text, 10))).toEqual([...messages.keys()]);
    const all = messages.flatMap((message, n) => [message, replies[n].text]);
    const short = (list) => list.map((text) => [text.slice(0, 9), text.length]);
    for (const before of [1, 4, 5, 11, 22])
      expect(short(await texts({ before, limit: 3 }))).toEqual(short(all.slice(Math.max(0, before - 3), before)));

    await soon(async () => expect((await executionsOf(`WorkflowId = '${coordinator}'`)).length).toBeGreaterThan(1));
    const { generation } = (await client.workflow.getHandle(coordinator).describe()).memo;
    const { messages: stored } = await tenon.conversation(conversation, ada);
    const ids = [coordinator, `tenon/page/${generation}`, ...new Set(stored.map(({ run }) => `tenon/run/${run}`))];
    const left = () => executionsOf(ids.map((id) => `WorkflowId STARTS_WITH '${id}'`).join(' OR '));
    expect((await left()).length).toBeGreaterThan(messages.length + 6);
    await tenon.deleteConversation(conversation, ada);
    await soon(async () => expect((await left()).map(({ workflowId }) => workflowId)).toEqual([]));
  });

  test('signals that arrive again change nothing', async () => {
    const { coordinator, send, texts } = talk('counter');
    const { run } = await send('hold');
    const handle = client.workflow.getHandle(coordinator);
    const signals = (await handle.fetchHistory()).events
      .flatMap((event) => event.workflowExecutionSignaledEventAttributes?.input.payloads ?? [])
      .map(({ data }) => JSON.parse(Buffer.from(data).toString()));
    expect(signals.map(({ kind }) => kind)).toEqual(['claim', 'update', 'update', 'leave']);
    for (const signal of signals) await handle.signal('tenon:tell', signal);
    await tenon.approve((await tenon.get(run)).waiting[0].id);
    await tenon.follow(run);
    for (const signal of signals) await handle.signal('tenon:tell', signal);
    await send('b');
    expect(await texts()).toEqual(['hold', '0 0', 'b', '1 2']);
  });

  test('twenty messages may wait, and they go on in order when the run ahead is terminated', async () => {
    const { start, texts } = talk('plain');
    const first = await start('first');
    await soon(() => expect(requests.map(linesOf)).toContainEqual(['user: first']));
    const kept = [await start('a'), await start('b')];
    const sent = await Promise.allSettled(Array.from({ length: 20 }, () => start('extra')));
    expect(sent.flatMap(({ reason }) => reason?.message ?? [])).toEqual(
      Array(2).fill('20 messages of this conversation are waiting for their turn already.'),
    );
    const extra = sent.flatMap(({ value }) => value ?? []);
    await Promise.all(extra.map(async (run) => tenon.follow((await tenon.cancel(run)).id)));
    await client.workflow.getHandle(`tenon/run/${first}`).terminate();
    await tenon.follow(kept[1]);
    expect(await texts()).toEqual(['first', 'a', 'Fine.', 'b', 'Fine.']);
  });
});
