import { randomUUID } from 'node:crypto';
import { afterAll, describe, expect, test } from 'vitest';
import { gate, linesOf, readReply } from '../../support/chat.ts';
import { modelServer } from '../../support/model-server.ts';
import { probeCatalog } from '../probe.ts';

const model = await modelServer();
afterAll(() => model.close());
const SECRET = 'sk-Very5ecretKey9876';
process.env.CHAT_TEST_KEY = SECRET;

const endpoint = { provider: 'openai-compatible', model: 'm', url: model.url, api_key: '${{ secrets.CHAT_TEST_KEY }}' };
const counter = { type: 'object', properties: { asked: { type: 'integer', default: 0 } } };
const count = { state: counter, remember: { asked: '${{ conversation.state.asked + 1 }}' } };
const { library, withLog } = probeCatalog({
  'tenon.yaml': { models: { default: endpoint } },
  'tools/refund.yaml': { handler: './probe.js', effect: 'destructive' },
  'agents/plain.yaml': { chat: true, instructions: 'Help.' },
  'agents/brief.yaml': { chat: true, history: 2 },
  'agents/small.yaml': { chat: true, max_context: 200 },
  'agents/shop.yaml': {
    chat: true,
    tools: [{ tool: 'read', with: { name: '${{ run.user }}' } }, 'write', 'refund'],
    agents: ['adviser', { agent: 'billing', handoff: true }],
    max_turns: 6,
  },
  'agents/adviser.yaml': { prompt: 'Advise.', speak: true },
  'agents/billing.yaml': { instructions: 'Bill.' },
  'agents/judged.yaml': { chat: true, judge: { max: 2, steps: [{ id: 'kind', check: 'result != "Rude."' }] } },
  'workflows/intake.yaml': {
    chat: count,
    steps: [
      { id: 'greet', if: 'conversation.state.asked == 0', say: 'Welcome.' },
      { id: 'hold', if: 'input.message == "hold"', approval: {} },
      { id: 'fail', check: 'input.message != "fail"', message: 'A detail.' },
      { id: 'tell', say: 'Asked ${{ conversation.state.asked }}, after ${{ conversation.messages.length }}.' },
    ],
  },
  'workflows/echo.yaml': { chat: {}, steps: [{ id: 'a', value: 'You said ${{ input.message }}' }] },
});

/** A new conversation. */
function talk(name, options = {}) {
  const conversation = options.conversation ?? randomUUID();
  const send = (message, more, onEvent) =>
    readReply(library().chat(name, message, { conversation, ...options, ...more }), onEvent);
  const read = () => library().conversation(conversation, { name, ...options });
  const texts = async () => (await read()).messages.map(({ text }) => text);
  return { conversation, send, read, texts };
}
const approve = async ({ run }) => library().approve((await library().get(run)).waiting[0].id);
const callsOf = async ({ run }) => withLog(await library().get(run)).names;

describe('history', () => {
  test('gives the model earlier messages, with its own calls and their results', async () => {
    const { send, read } = talk('shop', { actor: { name: 'ada' } });
    const requests = model.script({ text: 'Looking.', calls: [['read', { n: 7 }]] }, 'It is 7.', 'Bye.');
    const first = await send('Where is it?');
    expect(first).toMatchObject({ status: 'completed', text: 'Looking.\n\nIt is 7.' });
    expect(first.events.slice(1, -1)).toMatchObject([
      { type: 'text', part: 0, text: 'Looking.' },
      { type: 'call', name: 'read', status: 'running' },
      { type: 'call', name: 'read', status: 'completed' },
      { type: 'text', part: 1, text: 'It is 7.' },
    ]);
    expect(await callsOf(first)).toEqual(['ada']);
    await send('Thanks.');
    expect(linesOf(requests[2])).toEqual([
      'user: Where is it?',
      'assistant: Looking. read()',
      'tool: {"n":7}',
      'assistant: It is 7.',
      'user: Thanks.',
    ]);
    expect(await read()).toMatchObject({
      title: 'Where is it?',
      replying: false,
      messages: [{ role: 'user' }, { role: 'assistant', run: first.run, status: 'completed' }, {}, { text: 'Bye.' }],
    });
  });

  test('keeps as many of the latest messages as it is told', async () => {
    const { send } = talk('brief');
    const requests = model.script('A', 'B', 'C');
    for (const message of 'abc') await send(message);
    expect(linesOf(requests[2])).toEqual(['user: b', 'assistant: B', 'user: c']);
  });

  test('drops the oldest messages past max_context, and when the provider finds it too long', async () => {
    const { send } = talk('small');
    const requests = model.script(...Array(8).fill('Fine.'));
    for (const letter of 'abcdefgh') expect((await send(letter.repeat(200))).status).toBe('completed');
    expect(linesOf(requests[7]).map((line) => line.slice(0, 7))).toEqual(
      ['f', 'g', 'h'].flatMap((letter) => [`user: ${letter}`, 'assista']).slice(0, -1),
    );
    const tooLong = { status: 400, body: { error: { code: 'context_length_exceeded', message: 'Too long.' } } };
    const again = model.script(tooLong, 'Fine.');
    expect((await send('i')).status).toBe('completed');
    expect(again[1].messages.length).toBeLessThan(again[0].messages.length);
  });

  test('has the calls of a failed run, and makes no uncertain call again', async () => {
    const { send } = talk('shop');
    const doubtful = { calls: [['write', { name: 'x', fails: 1, uncertain: true }]] };
    const requests = model.script(doubtful, { status: 401 }, doubtful, 'I will not.');
    const first = await send('Do it.');
    expect(first).toMatchObject({ status: 'failed', text: '' });
    expect(await callsOf(await send('Again.'))).toEqual([]);
    expect(linesOf(requests[3])).toEqual([
      'user: Do it.',
      'assistant: write()',
      expect.stringContaining('may have had its effect'),
      'assistant: [The reply failed.]',
      'user: Again.',
      'assistant: write()',
      expect.stringContaining('not made again'),
    ]);
  });
});

describe('a run that waits for a person', () => {
  test('lets the user go on, holds no equal call twice, and adds its reply later', async () => {
    const { send, read } = talk('shop');
    const refund = { calls: [['refund', { name: 'r' }]] };
    const requests = model.script({ text: 'I will ask.', ...refund }, refund, 'It is pending.', 'Refunded.', 'Yes.');
    const first = await send('Refund.');
    expect(first).toMatchObject({ status: 'waiting', waits_for: 'person', text: 'I will ask.' });
    expect(first.events.at(-2)).toMatchObject({ type: 'call', name: 'refund', status: 'waiting' });
    expect(await send('Refund!')).toMatchObject({ status: 'completed', text: 'It is pending.' });
    expect(linesOf(requests[1])[2]).toContain('This call is pending');
    expect((await read()).messages[1]).toMatchObject({ status: 'waiting', waits_for: 'person' });

    await approve(first);
    await library().follow(first.run);
    expect(await callsOf(first)).toEqual(['r']);
    expect((await read()).messages.map(({ text, status }) => [text, status])).toEqual([
      ['Refund.', undefined],
      ['I will ask.', 'completed'],
      ['Refund!', undefined],
      ['It is pending.', 'completed'],
      ['Refunded.', 'completed'],
    ]);
    await send('Done?');
    expect(linesOf(requests[4]).filter((line) => line.includes('refund()'))).toHaveLength(1);
  });

  test('makes no call, once it goes on, that the reply being made has left uncertain', async () => {
    const { send } = talk('shop');
    const doubtful = { calls: [['write', { name: 'x', fails: 1, uncertain: true }]] };
    const [asked, proposed] = [gate(), gate()];
    const slowAnswer = async () => {
      asked.open();
      await proposed;
      return 'Unsure.';
    };
    const refund = { calls: [['refund', { name: 'r' }]] };
    model.script(refund, doubtful, slowAnswer, doubtful, 'I will not.');
    const first = await send('Refund, and write.');
    const second = send('Write.');
    await asked;
    const approved = approve(first);
    const turnsOf = async ({ run }) => (await library().timeline(run)).filter(({ type }) => type === 'replied').length;
    await expect.poll(() => turnsOf(first)).toBe(2);
    proposed.open();
    await approved;
    expect(await callsOf(await second)).toEqual(['x']);
    await expect.poll(async () => (await library().follow(first.run)).status).toBe('completed');
    expect(await callsOf(first)).toEqual(['r']);
  });

  test('remembers from the state as it is when the run completes', async () => {
    const { send, texts } = talk('intake');
    const held = await send('hold');
    expect(held).toMatchObject({ status: 'waiting', text: 'Welcome.' });
    await send('b');
    await approve(held);
    await library().follow(held.run);
    expect(await send('fail')).toMatchObject({ status: 'failed', text: '' });
    await send('c');
    expect((await texts()).slice(3)).toEqual([
      'Welcome.\n\nAsked 0, after 2.',
      'Asked 0, after 0.',
      'fail',
      '',
      'c',
      'Asked 2, after 6.',
    ]);
  });

  test('cannot be approved by its user', async () => {
    const { run } = await talk('intake', { actor: { name: 'backend', user: 'ada' } }).send('hold');
    const [{ id }] = (await library().get(run)).waiting;
    await expect(library().approve(id, { actor: { name: 'ada' } })).rejects.toThrow('is the user of this run');
    expect((await library().approve(id, { actor: { name: 'grace' } })).user).toBe('ada');
  });
});

describe('messages', () => {
  test('take turns', async () => {
    const { send, texts } = talk('intake');
    const replies = await Promise.all([...'abcde'].map((message) => send(message)));
    const asked = replies.map(({ text }) => /Asked (\d), after (\d)/.exec(text).slice(1).join());
    expect(asked.sort()).toEqual(['0,0', '1,2', '2,4', '3,6', '4,8']);
    expect(await texts()).toHaveLength(10);
  });

  test('count once if they have one id, and the reply is the result if nothing was said', async () => {
    const { send, texts } = talk('echo');
    const [first, second] = await Promise.all([send('hi', { id: '1' }), send('hi', { id: '1' })]);
    expect([second.run, second.streamed]).toEqual([first.run, 'You said hi']);
    expect((await send('hi', { id: '1' })).streamed).toBe('You said hi');
    await expect(send('other', { id: '1' })).rejects.toThrow('different message');
    expect(await texts()).toEqual(['hi', 'You said hi']);
  });

  test('are refused if they are empty or too long, or have no chat to go to', async () => {
    await expect(talk('echo').send(' ')).rejects.toThrow('is empty');
    await expect(talk('echo').send('x'.repeat(100_001))).rejects.toThrow('at most 100000');
    await expect(talk('billing').send('hi')).rejects.toThrow('that has `chat`');
  });

  test('can be sent as an ordinary run, with a conversation that is not stored', async () => {
    expect((await library().run('intake', { message: 'hi' })).output).toBe('Asked 0, after 0.');
  });
});

describe('speech', () => {
  test('comes as it is written, with no secret even across pieces', async () => {
    const seen = gate();
    model.script({ pieces: ['The key', seen, ` is ${SECRET.slice(0, 5)}`, SECRET.slice(5), ', not sk-'] });
    const reply = await talk('plain').send('Key?', {}, (event) => event.type === 'text' && seen.open());
    expect(reply.events[1].text).toBe('The key');
    expect([reply.streamed, reply.text]).toEqual(Array(2).fill('The key is [secret CHAT_TEST_KEY], not sk-'));
  });

  test('ends when a turn breaks off, while the run goes on', async () => {
    const seen = gate();
    const { send, texts } = talk('plain');
    model.script({ pieces: ['Half an', seen], isDropped: true }, 'A whole answer.');
    const reply = await send('Hi', {}, (event) => event.type === 'text' && seen.open());
    expect(reply).toMatchObject({ status: 'interrupted', streamed: 'Half an', text: '' });
    await library().follow(reply.run);
    expect(await texts()).toEqual(['Hi', 'A whole answer.']);
  });

  test('waits for the judge', async () => {
    model.script({ pieces: ['Rude.'] }, { pieces: ['Kind.'] });
    expect(await talk('judged').send('Hi')).toMatchObject({ streamed: 'Kind.', text: 'Kind.' });
  });

  test('passes to an agent that takes over, and not to one that is only asked', async () => {
    const { send } = talk('shop');
    const turns = ['Hello.', { calls: [['adviser', {}]] }, 'Advice.', { calls: [['billing', {}]] }, 'Billed.'];
    const requests = model.script(...turns);
    await send('Hi');
    expect(await send('Bill me.')).toMatchObject({ streamed: 'Billed.', text: 'Billed.' });
    expect(linesOf(requests[4]).slice(0, 3)).toEqual(['user: Hi', 'assistant: Hello.', 'user: Bill me.']);
  });

  test('goes on when its reader leaves', async () => {
    const { conversation, texts } = talk('plain');
    const hasLeft = gate();
    model.script({ pieces: ['One', hasLeft, ' two'] });
    let run;
    for await (const event of library().chat('plain', 'Count.', { conversation })) {
      run = event.run;
      break;
    }
    hasLeft.open();
    await library().follow(run);
    expect(await texts()).toEqual(['Count.', 'One two']);
  });
});

describe('users', () => {
  const ada = { actor: { name: 'ada' } };
  const delegated = { actor: { name: 'backend', user: 'ada' } };

  test('share no conversation, even under one id and one name', async () => {
    const { conversation, send, texts } = talk('echo', ada);
    const { run } = await send('private words', { id: 'm' });
    await expect(library().conversation(conversation, delegated)).rejects.toThrow('There is no conversation');
    await talk('echo', { conversation, ...delegated }).send('other words', { id: 'm' });
    expect(await texts()).toEqual(['private words', 'You said private words']);
    await expect
      .poll(async () => (await library().conversations({ name: 'echo', ...ada })).map(({ id }) => id))
      .toEqual([conversation]);

    expect((await library().get(run, ada)).output).toBe('You said private words');
    for (const other of [delegated, { actor: { name: 'grace' } }])
      expect(JSON.stringify(await library().get(run, other))).not.toContain('private');
  });

  test('can delete a conversation, unless a reply is unfinished', async () => {
    const { conversation, send, read, texts } = talk('intake', ada);
    const held = await send('hold', { id: 'm' });
    await expect(library().deleteConversation(conversation, ada)).rejects.toThrow('still being made, or waits');
    await library().cancel(held.run);
    await library().follow(held.run);
    expect((await read()).messages.at(-1).status).toBe('cancelled');
    await library().deleteConversation(conversation, ada);
    await expect(read()).rejects.toThrow('There is no conversation');
    await expect
      .poll(() =>
        library()
          .timeline(held.run)
          .catch(() => []),
      )
      .toEqual([]);
    await send('anew', { id: 'm' });
    expect(await texts()).toEqual(['anew', 'Welcome.\n\nAsked 0, after 0.']);
  });
});
