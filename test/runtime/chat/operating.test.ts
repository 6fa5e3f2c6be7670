// Conversations in `prune`, `stats` and `runs`, and the library's methods that manage them.
import { beforeAll, expect, test } from 'vitest';
import { readReply } from '../../support/chat.ts';
import { node } from '../../support/command.ts';
import { place, releaseOf, storeOf } from '../../support/runtime.ts';

let release = '';
beforeAll(async () => {
  release = await releaseOf({
    count: {
      chat: {
        state: { type: 'object', properties: { asked: { type: 'integer', default: 0 } } },
        remember: { asked: '${{ conversation.state.asked + 1 }}' },
      },
      steps: [
        { id: 'hold', if: 'input.message == "hold"', approval: {} },
        { id: 'tell', value: 'Reply ${{ conversation.state.asked + 1 }} to ${{ input.message }}' },
      ],
    },
    card: {
      chat: true,
      input: { properties: { card: { type: 'string', 'x-sensitive': true, default: '4111' } } },
      steps: [{ id: 'tell', say: 'It is ${{ input.card }}.' }],
    },
  });
});

async function start() {
  const here = place(release);
  const tenon = await here.open();
  const send = (conversation, message, more = {}) =>
    readReply(tenon.chat('count', message, { conversation, id: message, ...more }));
  const prune = async (...args) => (await here.call('prune', '--older-than', '0s', ...args)).json;
  return { here, tenon, send, prune };
}

test('an old conversation goes whole, and its messages still count once', async () => {
  const { here, tenon, send, prune } = await start();
  await send('OLD-ID', 'OLD-WORDS');
  await send('kept', 'hold');
  expect(await prune('--dry-run')).toMatchObject({ runs: 1, conversations: 1 });
  expect(await tenon.conversations()).toHaveLength(2);
  expect(await prune()).toMatchObject({ runs: 1, conversations: 1 });
  expect(await tenon.conversations()).toMatchObject([{ id: 'kept' }]);
  // Another process reads the file, since closing it here would release this process's locks on it.
  const search = `console.log(/OLD-(ID|WORDS)/.test(require('node:fs').readFileSync('store.db', 'latin1')))`;
  expect((await node(here.state, ['-e', search])).json).toBe(false);
  await expect(send('OLD-ID', 'OLD-WORDS')).rejects.toThrow('its reply has been erased');
  expect(await send('OLD-ID', 'anew')).toMatchObject({ text: 'Reply 1 to anew' });
});

test('a conversation that stays outlives its pruned runs, and can still be deleted', async () => {
  const { tenon, send, prune } = await start();
  const [first, held] = [await send('c', 'one'), await send('c', 'hold')];
  expect(await prune()).toMatchObject({ runs: 1, conversations: 0 });
  expect(await prune()).toMatchObject({ runs: 0, conversations: 0 });
  expect(await send('c', 'one')).toMatchObject({ run: first.run, text: 'Reply 1 to one', streamed: 'Reply 1 to one' });
  await expect(send('c', 'other', { id: 'one' })).rejects.toMatchObject({ reason: 'conflict' });
  expect(await send('c', 'two')).toMatchObject({ text: 'Reply 2 to two' });
  await tenon.cancel(held.run);
  await tenon.deleteConversation('c');
  expect(await tenon.runs({ conversation: 'c' })).toEqual([]);
  expect(await send('c', 'one')).toMatchObject({ status: 'completed', text: 'Reply 1 to one' });
});

test('a conversation that an interrupted prune had begun to erase is erased by the next', async () => {
  const { here, send } = await start();
  await send('c', 'one');
  const store = storeOf(here);
  store.exec("UPDATE conversations SET owner = '', id = seq");
  await here.call('prune');
  const sql = 'SELECT (SELECT count(*) FROM entries) + (SELECT count(*) FROM conversations) AS remaining';
  expect(store.prepare(sql).get().remaining).toBe(0);
});

test('stats counts conversations and messages, and runs shows whose they are', async () => {
  const { here, tenon, send } = await start();
  const forAda = { actor: { name: 'shop', user: 'ada' } };
  await Promise.all([send('c', 'one', forAda), send('c', 'two', forAda), send('c', 'one')]);
  await tenon.run('count', { message: 'alone' });
  const { run } = await readReply(tenon.chat('card', 'Which?', { conversation: 'd', ...forAda }));
  const [stats, table, list, timeline] = await Promise.all([
    here.call('stats'),
    here.text('stats'),
    here.text('runs', '--user', 'ada', '--conversation', 'c'),
    here.text('runs', run),
  ]);
  expect(stats.json).toMatchObject({
    runs: 5,
    conversations: 3,
    messages: 4,
    workflows: [
      { name: 'card' },
      { runs: 4, conversations: 2, messages: 3, steps: [{ step: 'hold' }, { step: 'tell' }] },
    ],
  });
  expect(table.stdout).toContain('3 messages in 2 conversations');
  expect(list.stdout.match(/user .*/g)).toEqual(Array(2).fill('user "ada", conversation "c"'));
  expect(timeline.stdout).toMatch(/user {6}ada\nchat {6}conversation d\n.*"Which\?".*tell: says "\[sensitive\]"/s);
  expect(timeline.stdout).not.toContain('4111');
});

test('a missing id names no conversation, and a wrong page or user is refused', async () => {
  const { tenon, send } = await start();
  await send('c', 'one');
  const wrong = [
    () => tenon.deleteConversation(undefined),
    () => tenon.conversation(undefined),
    () => tenon.conversation('c', { before: Number.NaN }),
    () => tenon.conversations({ offset: 'x' }),
    () => tenon.conversations({ actor: { name: 'shop', user: null } }),
  ];
  for (const call of wrong) await expect(call()).rejects.toMatchObject({ reason: 'invalid' });
  expect(await tenon.conversations()).toHaveLength(1);
});
