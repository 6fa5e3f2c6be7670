import { expect, test } from 'vitest';
import { isSensitive, sensitivityOf } from '../../src/sensitive/index.ts';
import { object, text } from '../support/schemas.ts';
import { $, compiled, leaks, post, secret, tool } from './support.ts';

const SHARED = {
  tenon: { models: { default: { provider: 'openai-compatible', model: 'm', url: 'http://localhost/' } } },
  'tools/find': tool({ effect: 'read', output: object({ id: text, ssn: secret }) }),
};
const find = { id: 'find', tool: 'find' };
const say = (source) => ({ id: 'say', say: `It is ${$(source)}.` });
const hello = { id: 'hello', say: 'Hello.' };
const postHistory = post('conversation.messages');
const agent = (id, more) => ({ id, agent: { prompt: 'Help.', max_turns: 2, ...more } });
const poster = agent('poster', { history: true, tools: ['post'] });
const talk = (steps, more = {}, files = {}) => ({
  ...SHARED,
  ...files,
  'workflows/w': { chat: true, steps, result: 'Done.', ...more },
});
const state = { type: 'object', properties: { a: text, b: text, c: text } };
const remembering = (steps, remember, more) => talk(steps, { chat: { state, remember }, ...more });
const marked = { input: { properties: { message: secret } } };

test.each([
  ['a message', 0, talk([postHistory, post('input.message', { id: 'now' })])],
  ['a marked message', 1, talk([postHistory], marked)],
  ['the roles and the number of marked messages', 0, talk([post('conversation.messages.map(m => m.role)')], marked)],
  ['another marked field', 0, talk([postHistory], { input: { properties: { ssn: secret } } })],
  ['what a later step says', 1, talk([postHistory, find, say('steps.find.ssn')])],
  ['a harmless field that is said', 0, talk([postHistory, find, say('steps.find.id')])],
  ['what is revealed', 0, talk([postHistory, find, say('reveal(steps.find.ssn)')])],
  ['a result that is said', 1, talk([postHistory, find], { result: $('steps.find.ssn') })],
  ['a result that is never said', 0, talk([hello, postHistory, find], { result: $('steps.find.ssn') })],
  [
    'a result after a `say` that may be skipped',
    1,
    talk([{ ...hello, if: 'run.user == "a"' }, postHistory, find], { result: $('steps.find.ssn') }),
  ],
  ['an agent that speaks', 1, talk([postHistory, find, agent('a', { prompt: $('steps.find.ssn'), speak: true })])],
  ['an agent that does not', 0, talk([postHistory, find, agent('a', { prompt: $('steps.find.ssn'), history: true })])],
  ['the calls of an agent with history', 1, talk([poster, agent('a', { history: true, tools: ['find'] })])],
  ['the calls of an agent without', 0, talk([poster, agent('a', { tools: ['find'] })])],
  ['a remembered field', 1, remembering([post('conversation.state.a'), find], { a: $('steps.find.ssn') })],
  ['the field beside it', 0, remembering([post('conversation.state.b'), find], { a: $('steps.find.ssn') })],
  [
    'a remembered result',
    1,
    remembering([hello, post('conversation.state.a'), find], { a: $('result') }, { result: $('steps.find.ssn') }),
  ],
  [
    'a field that moves on with each message, and is then said',
    1,
    remembering([postHistory, say('conversation.state.c ?? ""'), find], {
      c: $('conversation.state.b'),
      b: $('conversation.state.a'),
      a: $('steps.find.ssn'),
    }),
  ],
  ['a mark in the state', 1, talk([post('conversation.state.a')], { chat: { state: { properties: { a: secret } } } })],
  [
    'a marked field that a chat agent is not prompted with',
    0,
    { ...SHARED, 'agents/a': { chat: true, input: { properties: { ssn: secret } }, tools: ['post'], max_turns: 2 } },
  ],
  [
    'a marked message to a chat agent',
    1,
    { ...SHARED, 'agents/a': { chat: true, ...marked, tools: ['post'], max_turns: 2 } },
  ],
])('a later message can publish %s: %i leaks', async (_name, count, files) => {
  expect(await leaks(files)).toBe(count);
});

const skills = {
  'skills/tell': { input: object({ text }), steps: [say('input.text')] },
  'skills/relay': { steps: [{ id: 'inner', skill: 'recall' }] },
  'skills/recall': { steps: [poster] },
};
const across = (field) =>
  talk(
    [{ id: 'relay', skill: 'relay' }, find, { id: 'tell', skill: 'tell', with: { text: $(`steps.find.${field}`) } }],
    {},
    skills,
  );

test('the history joins the definitions that one chat reaches, and no others', async () => {
  const { diagnostics } = await compiled(across('ssn'));
  expect(diagnostics).toMatchObject([
    { file: 'workflows/w.yaml', message: expect.stringContaining('the history → skill `relay`') },
  ]);
  const other = { chat: true, steps: [find, say('steps.find.ssn')] };
  expect(await leaks({ ...across('id'), 'workflows/other': other })).toBe(0);
});

test('what is said, and all that reads it in a later message, is masked', async () => {
  const masked = async (files) => {
    const run = sensitivityOf((await compiled(files)).plan).ofRun({ kind: 'workflow', name: 'w' });
    const turn = run.step('chat.turn');
    return [
      run.step('tell/say').said,
      run.step('relay/inner/poster').said,
      run.step('relay/inner/poster/post').input,
      turn.said,
      turn.lock,
    ].map(isSensitive);
  };
  expect(await masked(across('id'))).toEqual([false, false, false, false, false]);
  expect(await masked(across('ssn'))).toEqual([true, true, true, false, false]);
  const files = across('id');
  files['workflows/w'].result = $('steps.find');
  expect(await masked(files)).toEqual([false, true, true, true, true]);
});
