import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { readReply } from '../support/chat.ts';
import { catalog, git, read, readYaml, tenon, write } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';
import { lockAndBuild } from '../support/release.ts';

const FILES = {
  '.gitignore': '.tenon\n',
  'tenon.yaml': `
models: { default: { provider: openai-compatible, model: m, url: "\${{ env.MODEL_URL }}" } }
policies: [{ name: large, tools: pay, then: approve }]`,
  'tools/pay.yaml': 'http: { url: "https://pay.example.com" }',
  'agents/shop.yaml': 'chat: true\ntools: [{ tool: pay, with: { to: "${{ run.user }}" } }]\nmax_turns: 3',
  'workflows/intake.yaml': `
chat:
  state: { type: object, properties: { asked: { type: integer, default: 0 } } }
  remember: { asked: "\${{ conversation.state.asked + 1 }}" }
steps:
  - { id: greet, if: conversation.state.asked == 0, say: "Welcome, \${{ run.user }}." }
  - { id: hold, if: "input.message.startsWith('hold')", approval: {} }
  - { id: sane, check: "input.message != 'fail'" }
  - { id: tell, say: "After \${{ conversation.messages.length }}." }`,
};

const failures = ({ json }) =>
  json.tests.flatMap((one) => one.failures.map(({ line, message }) => `${line} ${message}`));

test('messages share a history, a state and the mocks, and go on while an earlier one waits', async () => {
  const directory = catalog({
    ...FILES,
    'workflows/intake.test.yaml': `
- name: counts
  run: { user: ada }
  mocks: { hold: { after: 1h } }
  messages:
    - text: Hello.
      expect: { reply: "Welcome, ada.\\n\\nAfter 0.", state: { asked: 1 } }
    - text: hold
      expect: { reply: After 2., state: { asked: 3 }, elapsed: 1h }
    - text: fail
      expect: { error: check, reply: "", state: { asked: 1 } }
    - text: More.
      expect: { reply: [After 4], state: { asked: 2 }, skipped: [greet], elapsed: 0s }
  expect: { state: { asked: 3 }, ran: [greet, hold], elapsed: 1h }
- name: begins in the middle
  conversation: { state: { asked: 5 }, messages: [{ role: user, text: Hi. }] }
  input: { message: Hello. }
  expect: { reply: After 1., state: { asked: 6 } }
- name: ends badly
  messages: [Hello., fail]
  expect: { error: check }`,
    'agents/shop.test.yaml': `
- name: pays once
  mocks:
    model: [&pay { calls: [{ name: pay }] }, *pay, output: It is pending.]
    pay.approval: { after: never }
  messages:
    - text: Pay me.
      expect: { status: waiting, calls: { pay: { to: tester } } }
    - text: Again.
      expect: { reply: It is pending., skipped: [pay], told: { model: [Pay me., not made again] } }`,
  });
  const result = await tenon(directory, ['test', '--json', '--min-coverage', '100']);
  expect(failures(result)).toEqual([]);
  expect(result.json.tests).toHaveLength(4);
  expect(result.code).toBe(0);
});

test('a failure names the first message that went wrong', async () => {
  const directory = catalog({
    ...FILES,
    'workflows/intake.test.yaml': `
- name: reply
  messages:
    - { text: a, expect: { reply: [Bye], state: { asked: 2 } } }
    - { text: b, expect: { reply: Never compared. } }
- name: status
  messages:
    - fail
    - a
- name: mock
  messages: [a, hold, b]
- name: state
  conversation: { state: { asked: many } }
  messages: [a]
- name: last
  messages: [a, b]
  expect: { reply: After 0. }`,
  });
  expect(failures(await tenon(directory, ['test', '--json']))).toEqual([
    '4 Expected reply to contain "Bye", but found "Welcome, tester.\\n\\nAfter 0.".',
    '4 Expected state.asked to be 2, but found 1.',
    expect.stringMatching(/^8 Expected the status completed, but the run failed at `sane`/),
    expect.stringMatching(/^10 The run reached `hold`/),
    expect.stringMatching(/^13 This does not fit `chat.state`/),
    '17 Expected reply to be "After 0.", but found "After 2.".',
  ]);
});

test('a message that expects less is a weakened test, and an inserted one is not', async () => {
  const testOf = (messages) => ({ 'workflows/intake.test.yaml': [{ name: 'a', messages }] });
  const checked = { text: 'a', expect: { reply: ['After'] } };
  const directory = catalog({ ...FILES, ...testOf([checked]) });
  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'a']]) git(directory, ...args);
  const diffWith = async (messages) => (await tenon(write(directory, testOf(messages)), ['diff', 'HEAD'])).stdout;
  expect(await diffWith(['a'])).toContain('expects less under `messages`');
  expect(await diffWith(['b', checked])).not.toContain('expects less');
});

test("runs in the middle of a conversation are recorded without anyone's words, and replayed with their history", async () => {
  const model = await modelServer();
  const directory = catalog({ ...FILES, 'tenon.yaml': FILES['tenon.yaml'].replace('${{ env.MODEL_URL }}', model.url) });
  await lockAndBuild(directory);
  const { open } = await import(pathToFileURL(join(directory, 'dist/runtime.mjs')).href);
  const library = await open({ state: join(directory, '.tenon') });
  const options = { conversation: 'private-id', actor: { name: 'zelda' } };
  const send = async (name, message) => (await readReply(library.chat(name, message, options))).run;
  const decide = async (verb, run) => library[verb]((await library.get(run)).waiting[0].id, { comment: 'For Zelda.' });
  await send('intake', 'I have diabetes.');
  const held = await send('intake', 'hold on, Elm Street');
  await decide('approve', held);
  const pay = { text: 'Paying Zelda.', calls: [['pay', { iban: 'DE89 3704' }]] };
  model.script(pay, pay, 'Zelda, it is pending.', 'Sorry, Zelda.');
  const [paid, again] = [await send('shop', 'Pay DE89 3704.'), await send('shop', 'Pay it again.')];
  await decide('reject', paid);
  for (const run of [held, paid]) await library.follow(run);
  await library.close();
  model.close();

  for (const args of [['init'], ['add', '.'], ['commit', '-m', 'a']]) git(directory, ...args);
  const record = async (run) => (await tenon(directory, ['record', run, '--json'])).json.warnings;
  expect([await record(held), await record(paid)]).toEqual([[], []]);
  expect(await record(again)).toEqual([expect.stringContaining('Mocks cannot repeat all that the run met')]);
  const [recorded] = readYaml(directory, 'workflows/intake.test.yaml');
  expect(recorded.expect).toMatchObject({
    skipped: ['greet'],
    state: { asked: recorded.conversation.state.asked + 1 },
  });
  expect(readYaml(directory, 'agents/shop.test.yaml')[0].expect.ran).toContain('pay.approval');
  const written = read(directory, 'workflows/intake.test.yaml') + read(directory, 'agents/shop.test.yaml');
  expect(written).not.toMatch(/zelda|diabetes|Elm|DE89|private-id/i);

  const replayed = async (from, to) => {
    write(directory, { 'workflows/intake.yaml': FILES['workflows/intake.yaml'].replace(from, to) });
    const { json, stdout } = await tenon(directory, ['diff', 'HEAD', '--replay', '--json']);
    expect(stdout).not.toMatch(/zelda|diabetes|Elm|DE89|private-id/i);
    expect(json.replay).toMatchObject({ runs: { total: 4 }, notes: [] });
    return json.replay.definitions.flatMap(({ differences }) =>
      differences.map((one) => `${one.count} ${one.message}`),
    );
  };
  expect(await replayed('id: sane', 'id: sane')).toEqual([]);
  expect(await replayed('asked + 1', 'asked * 2 + 1')).toEqual(['1 remember another `asked`']);
  expect(await replayed('conversation.messages.length', '0')).toContain('1 give another reply');
});
