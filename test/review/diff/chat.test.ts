import { expect, test } from 'vitest';
import { compareSides, compileSides } from '../../../src/review/diff/index.ts';
import { toMarkdown } from '../../../src/review/diff/render/markdown.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';
import { object, shown, tool } from './support.ts';

const $ = (source) => `\${{ ${source} }}`;
const [text, integer] = [{ type: 'string' }, { type: 'integer' }];
const secret = { ...text, 'x-sensitive': true };
const SHARED = {
  tenon: {
    vars: { step: 1 },
    models: { default: { provider: 'openai-compatible', model: 'm', url: 'http://localhost/' } },
  },
  'tools/find': tool({
    effect: 'read',
    input: object({ customer: text }, []),
    output: object({ id: text, note: text, ssn: secret, card: secret }),
  }),
  'tools/pay': tool({ input: object({ n: {} }) }),
};

async function compare(before, after) {
  const tree = (files) =>
    memoryTree(
      Object.fromEntries(
        Object.entries({ ...SHARED, ...files }).map(([name, file]) => [`${name}.yaml`, JSON.stringify(file)]),
      ),
    );
  const sides = await compileSides(tree(before), tree(after));
  expect([...sides.base.diagnostics, ...sides.head.diagnostics]).toEqual([]);
  return { ...compareSides(sides), sides };
}

const agent = (more) => ({ 'agents/a': { instructions: 'Help.', max_turns: 2, ...more } });
const chat = (more) => agent({ chat: true, ...more });
const talk = (steps, more) => ({ 'workflows/w': { chat: true, steps, result: 'Done.', ...more } });
const find = (customer, id = 'find') => ({ id, tool: 'find', with: { customer } });
const say = (said, id = 'say') => ({ id, say: said });
const telling = (said, ...more) => talk([find('c'), say(said), ...more]);
const listener = { id: 'listen', agent: { history: true } };
const fixed = (customer) => chat({ tools: [{ tool: 'find', with: { customer } }] });
const header = (user) => ({
  'tools/own': tool({ effect: 'read', http: { url: 'https://example.com/', headers: { user } } }),
});
const stateOf = (more) => ({
  type: 'object',
  properties: { paid: { ...integer, default: 0 }, next: integer, mood: text, ...more },
});
const pay = { id: 'pay', tool: 'pay', with: { n: $('conversation.state.paid') } };
const counting = (remember, { state, steps = [pay] } = {}) =>
  talk(steps, { chat: { state: stateOf(state), remember } });
const viaNext = (next) => counting({ paid: $('conversation.state.next'), next });
const inSkill = (said, ...more) => ({
  ...talk([{ id: 'call', skill: 's' }, ...more]),
  'skills/s': { steps: [find('c'), say(said)] },
});
const stepping = (step) => ({ ...counting({ paid: $('vars.step') }), tenon: { ...SHARED.tenon, vars: { step } } });
const limited = (maximum) => counting({}, { state: { paid: { ...integer, default: 0, maximum } } });
const length = { id: 'a', value: 2 };
const stop = { id: 'stop', if: 'input.message == ""', return: 'Done.' };

test.each([
  ['an agent gains chat', agent(), chat(), 'starters-widened', 'anyone who may chat can talk to it'],
  [
    'a workflow gains chat',
    talk([length], { chat: false, starters: ['a'] }),
    talk([length], { starters: ['a'] }),
    'starters-widened',
    'the roles `[a]`',
  ],
  [
    'a chat agent has more starters',
    chat({ starters: ['a'] }),
    chat({ starters: ['a', 'b'] }),
    'starters-widened',
    '`[b]` too',
  ],
  [
    'an agent sees more history',
    chat({ history: 2 }),
    chat(),
    'prompt-changed',
    '`history` changed from `2` to `true`',
  ],
  ['a fixed user is replaced', fixed($('run.user')), fixed($('input.message')), 'guard-weakened', '`run.user`'],
  ['a fixed user is freed', fixed($('run.user')), chat({ tools: ['find'] }), 'argument-freed', '`with.customer`'],
  [
    'a read is for another user',
    talk([find($('run.user'))]),
    talk([find($('input.message == "" ? run.user : input.message'))]),
    'guard-weakened',
    'the call `find`',
  ],
  [
    "a tool's request is for another user",
    header($('run.user')),
    header($('run.actor')),
    'guard-weakened',
    'passed on `run.user`',
  ],
  [
    'a write reads a field that is remembered otherwise',
    counting({ paid: 1 }),
    counting({ paid: 2 }),
    'write-changed',
    'another `chat.remember`',
  ],
  [
    'a new read may fail between a write and the state',
    counting({ paid: 1 }),
    counting({ paid: 1 }, { steps: [pay, find('c')] }),
    'write-changed',
    'nothing is remembered',
  ],
  ['it is no longer remembered', counting({ paid: 1 }), counting({}), 'write-changed', 'another `chat.remember`'],
  ['it changes two messages earlier', viaNext(1), viaNext(2), 'write-changed', 'another `chat.remember`'],
  ['it reads another variable', stepping(1), stepping(2), 'write-changed', '`vars.step` changed'],
  [
    'it has another default',
    counting({}),
    counting({}, { state: { paid: { ...integer, default: 5 } } }),
    'write-changed',
    'another `chat.state`',
  ],
  ['it has a higher limit', limited(3), limited(9), 'protection-weakened', '`chat.state.paid`'],
  [
    'a read no longer has to succeed for it',
    counting({ paid: 1 }, { steps: [pay, find('c')] }),
    counting({ paid: 1 }),
    'write-changed',
    'is removed',
  ],
  [
    'a return skips its step',
    counting({ paid: $('steps.a') }, { steps: [pay, length] }),
    counting({ paid: $('steps.a') }, { steps: [pay, stop, length] }),
    'write-changed',
    'the call `pay`',
  ],
  [
    'an agent reads other data in the history',
    telling($('steps.find.id'), listener),
    telling($('steps.find.note'), listener),
    'prompt-changed',
    'through the history',
  ],
  [
    'it was said by a skill',
    inSkill('Hello.', listener),
    inSkill($('steps.find.note'), listener),
    'prompt-changed',
    'In skill `s`, step `say`',
  ],
  [
    'a write reads it',
    telling('Hi.', { ...pay, with: { n: $('conversation.messages') } }),
    telling($('steps.find.note'), { ...pay, with: { n: $('conversation.messages') } }),
    'write-changed',
    'through the history',
  ],
  [
    'sensitive data is said',
    telling($('steps.find.id')),
    telling($('steps.find.ssn')),
    'sensitive-said',
    'the sensitive `ssn` to its user, at step `say`',
  ],
  [
    'more of it is said',
    telling($('steps.find.ssn')),
    telling(`${$('steps.find.ssn')} ${$('steps.find.card')}`),
    'sensitive-said',
    '`card`',
  ],
  [
    'a skill says it',
    inSkill('Hello.', listener),
    inSkill($('steps.find.ssn'), listener),
    'sensitive-said',
    'of skill `s`',
  ],
  [
    'it is the result',
    talk([find('c')]),
    talk([find('c')], { result: $('steps.find.ssn') }),
    'sensitive-said',
    '`ssn`',
  ],
  ['a new chat may say it', {}, chat({ tools: ['find'] }), 'sensitive-said', 'Agent `a` may now say sensitive data'],
])('one risk if %s', async (_name, before, after, code, part) => {
  const { risks } = await compare(before, after);
  expect(risks).toMatchObject([{ code }]);
  expect(risks[0].message.toLowerCase()).toContain(part.toLowerCase());
});

test.each([
  [
    'a `say` is reworded',
    telling(`It is ${$('steps.find.ssn')}.`, listener),
    telling(`Here: ${$('steps.find.ssn')}`, listener),
  ],
  [
    'its alternatives are reworded',
    telling($('steps.find.id == "" ? "A" : "B"'), listener),
    telling($('steps.find.id == "" ? "C" : "D"'), listener),
  ],
  ['fixed words are said', talk([listener]), talk([say('Welcome.'), listener])],
  ['other data is said, and nothing reads the history', telling($('steps.find.id')), telling($('steps.find.note'))],
  [
    'steps are renamed',
    telling($('steps.find.ssn'), listener),
    talk([find('c', 'look'), say($('steps.look.ssn'), 'tell'), listener]),
  ],
  [
    'a field that no effect reads is remembered otherwise',
    counting({ paid: 1, mood: 'a' }),
    counting({ paid: 1, mood: 'b' }),
  ],
  ['a read comes before the write', counting({ paid: 1 }), counting({ paid: 1 }, { steps: [find('c'), pay] })],
  ['an empty `remember` is removed', counting({}), counting(undefined)],
  [
    'the state gains a field',
    counting({ paid: 1 }),
    counting({ paid: 1 }, { state: { more: { ...text, default: '' } } }),
  ],
  [
    'the user moves into a value',
    talk([find($('run.user'))]),
    talk([{ id: 'who', value: $('run.user') }, find($('steps.who'))]),
  ],
  ['the defaults of chat are written out', chat(), agent({ chat: {}, history: true, speak: true })],
])('no risk and nothing breaking if %s', async (_name, before, after) => {
  const { risks, changes } = await compare(before, after);
  expect([...risks, ...changes.filter(({ breaking }) => breaking)]).toEqual([]);
});

test('removing chat, adding a state and refusing stored values are breaking', async () => {
  const breaks = async (before, after) => {
    const { sides, ...report } = await compare(before, after);
    expect(report.changes).toMatchObject([{ breaking: true }]);
    return toMarkdown(report, sides, '');
  };
  expect(await breaks(chat(), agent())).toContain('its conversations cannot go on');
  expect(await breaks(chat(), chat({ starters: ['a'] }))).toContain('only by the roles');
  expect(await breaks(chat(), chat({ chat: { state: stateOf() } }))).toContain('/v1/chat/completions');
  expect(await breaks(limited(9), limited(3))).toMatch(/state `paid`.*reads as its default/);
});

test('the new keys are listed as changes', async () => {
  const [change] = (
    await compare(counting({ mood: 'a' }, { steps: [say('A')] }), counting({ mood: 'b' }, { steps: [say('B')] }))
  ).changes;
  expect(shown([...change.details, ...change.steps[0].details])).toEqual([
    "chat.remember.mood: 'a' > 'b'",
    "say: 'A' > 'B'",
  ]);
});
