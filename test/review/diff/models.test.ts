import { expect, test } from 'vitest';
import { compareSides, compileSides } from '../../../src/review/diff/index.ts';
import { replay } from '../../../src/review/replay/index.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';
import { shown } from './support.ts';

const model = (host, more = {}) => ({
  provider: 'openai-compatible',
  model: 'm',
  url: `https://${host}.example.com`,
  price: { input: 1, output: 2 },
  ...more,
});
const keyed = (host) => model(host, { api_key: '${{ secrets.OTHER }}' });
const cheap = { price: { input: 1, output: 1 } };

function tree({ models, front, ...settings }) {
  const all = { default: model('a'), backup: model('b'), ...models };
  return memoryTree({
    'tenon.yaml': JSON.stringify({ environments: { dev: {} }, models: all, ...settings }),
    'agents/front.yaml': JSON.stringify({ prompt: 'Sort.', max_turns: 2, ...front }),
    'agents/front.test.yaml': '- { name: answers, mocks: { model: { text: Done. } } }',
    'agents/back.yaml': JSON.stringify({ prompt: 'Bill.', model: 'backup' }),
  });
}

async function report(before, after) {
  const sides = await compileSides(tree(before), tree(after));
  expect([...sides.base.diagnostics, ...sides.head.diagnostics]).toEqual([]);
  return compareSides(sides);
}

const own = (more) => ({ models: { default: model('a', more) } });
const inDev = (variant) => own({ environments: { dev: variant } });
const front = (more) => ({ front: more });
const handoff = front({ agents: [{ agent: 'back', handoff: true }] });
const limits = { cost_per_day: 5 };
const named = (first, second, [one, two]) => ({
  environments: { [one]: {}, [two]: {} },
  front: { model: first },
  models: {
    [first]: model('x', { fallback: second, environments: { [one]: keyed('one'), [two]: model('two') } }),
    [second]: keyed('y'),
  },
});

test.each([
  ['a new fallback', {}, own({ fallback: 'backup' }), 'model-changed model `default` now has `fallback`'],
  ['a removed fallback', own({ fallback: 'backup' }), {}, 'model-changed no longer has `fallback`'],
  [
    'a fallback to a new model',
    {},
    { models: { default: model('a', { fallback: 'new' }), new: keyed('c') } },
    'new-secret `OTHER`.*`fallback`',
  ],
  ['a new model for an environment', {}, inDev(model('c')), 'model-changed in the environment `dev` has another `url`'],
  ['its new key', inDev(model('c')), inDev(keyed('c')), 'new-secret `dev` is now given the secret `OTHER`'],
  ['its removal', inDev(model('c')), {}, 'model-changed `dev` has another `url`'],
  ['one that equals the model', {}, inDev(model('a'))],
  ["a model's context", {}, own({ max_context: 9000 }), 'budget-raised `max_context`'],
  ['a lower price', {}, own(cheap)],
  ['a lower price under a limit', { limits }, { limits, ...own(cheap) }, 'budget-raised lower `price`'],
  ['a higher price under a limit', { limits, ...own(cheap) }, { limits }],
  [
    'a lower price under the max_cost of a caller',
    front({ max_cost: 1, agents: ['back'] }),
    { ...front({ max_cost: 1, agents: ['back'] }), models: { backup: model('b', cheap) } },
    'budget-raised `backup` has a lower `price`',
  ],
  ['a removed limit', { limits }, {}, 'gate-changed from 5 to no limit'],
  ['a new max_cost', {}, front({ max_cost: 1 })],
  ['a higher max_cost', front({ max_cost: 1 }), front({ max_cost: 2 }), 'budget-raised from `1` to `2`'],
  ['a removed max_cost', front({ max_cost: 1 }), {}, 'budget-raised no longer has `max_cost`'],
  ['can_give_up', {}, front({ can_give_up: true }), 'prompt-changed `can_give_up`'],
  ['a new agent to call', {}, handoff, 'new-reach offer of agent `back` is new'],
  ['a new handoff', front({ agents: ['back'] }), handoff, 'new-reach now hands the whole conversation over'],
  ['a removed handoff', handoff, front({ agents: ['back'] }), 'prompt-changed no longer hands'],
  ['new names for all at once', named('p', 'q', ['e', 'f']), named('r', 's', ['h', 'g'])],
])('%s', async (_name, before, after, expected = undefined) => {
  const risks = (await report(before, after)).risks.map(({ code, message }) => `${code} ${message}`);
  expect(risks).toEqual(expected ? [expect.stringMatching(expected.replace(' ', ' .*'))] : []);
});

test("a change to a fallback's model for one environment is shown, and affects the agents that can reach it", async () => {
  const side = (host) => ({
    models: {
      default: model('a', { fallback: 'backup' }),
      backup: model('b', { environments: { dev: model(host) } }),
    },
  });
  const { changes, affected } = await report(side('c'), side('d'));
  expect(shown(changes[0].details)).toEqual([
    expect.stringMatching(/^environments.dev.url: .*c\.example.* > .*d\.example/),
  ]);
  expect(affected.map(({ name, settings }) => [name, settings[0].name])).toEqual([
    ['back', 'backup'],
    ['front', 'backup'],
  ]);
});

test.each([
  ['a new fallback', {}, own({ fallback: 'backup' }), true],
  [
    'a changed fallback',
    own({ fallback: 'backup' }),
    { models: { ...own({ fallback: 'backup' }).models, backup: model('c') } },
    true,
  ],
  ['a model for an environment', {}, inDev(model('c')), true],
  ['a handoff', front({ agents: ['back'] }), handoff, true],
  ['can_give_up', {}, front({ can_give_up: true }), true],
  ['a price', {}, own(cheap), false],
])('a replay says whether it could evaluate %s', async (_name, before, after, isStale) => {
  const { notes } = await replay(await compileSides(tree(before), tree(after)), { runs: 0 });
  expect(notes).toEqual(isStale ? [expect.stringContaining('the replay asks no model')] : []);
});
