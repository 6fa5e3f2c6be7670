import { expect, test } from 'vitest';
import { CHAT_CHANGES } from '../../../bench/changes/chats.ts';
import { checkChanges } from '../../../bench/changes/check.ts';
import { MODEL_CHANGES } from '../../../bench/changes/models.ts';

const brief = ({ violations }) => violations.map(({ rule, seed, edit, evidence }) => ({ rule, seed, edit, evidence }));

test('generated changes raise one risk if the world notices them, and refactorings raise none', async () => {
  const outcome = await checkChanges({ seed: 1, count: 400 });
  expect(brief(outcome)).toEqual([]);
  expect([...outcome.edits.values()].reduce((sum, { noticed }) => sum + noticed, 0)).toBeGreaterThan(50);
});

test('so do changes to fallbacks, the models of an environment, cost limits and handoffs', async () => {
  const outcome = await checkChanges({ generator: MODEL_CHANGES, seed: 1, count: 150 });
  expect(brief(outcome)).toEqual([]);
  expect([...outcome.edits.values()].reduce((sum, { noticed }) => sum + noticed, 0)).toBeGreaterThan(25);
});

test('so do changes to a chat, over the messages of a conversation', async () => {
  const outcome = await checkChanges({ generator: CHAT_CHANGES, seed: 1, count: 200 });
  expect(brief(outcome)).toEqual([]);
  expect([...outcome.edits.values()].reduce((sum, { noticed }) => sum + noticed, 0)).toBeGreaterThan(30);
});

// These catalogs have combinations that a short run does not meet.
test.each([42, 58, 98, 153, 196, 632, 774, 2031, 2041, 2150, 5051, 5166])(
  'the changes to catalog %i break no rule',
  async (seed) => {
    expect(brief(await checkChanges({ seed, count: 1 }))).toEqual([]);
  },
);

test('the generator catches a diff that says nothing, and one that says too much', async () => {
  const rulesBroken = async (risks) =>
    new Set((await checkChanges({ seed: 1, count: 30, risksOf: () => risks })).violations.map(({ rule }) => rule));
  const risk = { code: 'write-changed', message: 'Something.' };
  expect(await rulesBroken([])).toEqual(new Set(['missed']));
  expect(await rulesBroken([risk, risk])).toEqual(new Set(['noisy', 'repeated']));
});
