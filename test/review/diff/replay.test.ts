import { expect, test } from 'vitest';
import { tenon } from '../../support/command.ts';
import { object, repository, tool } from './support.ts';

const settings = (model = 'small', tone = 'kind') => ({
  vars: { tone },
  models: { default: { provider: 'anthropic', model, api_key: '${{ secrets.KEY }}' } },
});
const agent = (fields) => ({ instructions: 'Be ${{ vars.tone }}.', tools: ['look'], max_turns: 3, ...fields });
const flow = (topic) => ({ steps: [{ id: 'ask', agent: 'bot', with: { topic } }] });
const look = (fields) => tool({ effect: 'read', description: 'Looks.', ...fields });

const FILES = {
  'tenon.yaml': settings(),
  'tools/look.yaml': look(),
  'agents/bot.yaml': agent({ input: object({ topic: { type: 'string' } }) }),
  'workflows/talk.yaml': flow('tea'),
  'workflows/talk.test.yaml': [
    { name: 'by turns', mocks: { 'ask/model': { output: 'Hi.' } } },
    { name: 'as a whole', mocks: { ask: { output: 'Hi.' } } },
  ],
  'workflows/plain.yaml': { steps: [{ id: 'v', value: 1 }] },
  'workflows/plain.test.yaml': [{ name: 'no model' }],
};
const bot = (fields) => ({ 'agents/bot.yaml': { ...FILES['agents/bot.yaml'], ...fields } });

test.each(
  Object.entries({
    'the instructions': bot({ instructions: 'Be brief.' }),
    'the options': bot({ options: { temperature: 1 } }),
    'a variable in the instructions': { 'tenon.yaml': settings('small', 'curt') },
    'the model': { 'tenon.yaml': settings('large') },
    'the description of a tool': { 'tools/look.yaml': look({ description: 'Finds.' }) },
    "the agent's input": { 'workflows/talk.yaml': flow('coffee') },
  }),
)('a replay says that it did not evaluate a change to %s', async (_name, edits) => {
  const { stdout } = await tenon(repository(FILES, edits), ['diff', '--replay']);
  expect(stdout).toMatch(/^.*, 2 of 3 tests not evaluated\.\n/);
  expect(stdout).toContain('For 2 of 3 tests the change was not evaluated');
  expect(stdout).toContain('Of the others, 0 of 1 test change route or result.');
  expect(stdout).toContain('2 tests of workflow `talk` were not evaluated in full: agent `bot` has another model');
});

test('a replay says so of a tool that runs something else, and not of a change that it can judge', async () => {
  const replayOf = async (edits) => {
    const files = {
      ...FILES,
      'workflows/plain.yaml': { steps: [{ id: 'v', tool: 'look' }] },
      'workflows/talk.test.yaml': FILES['workflows/talk.test.yaml'].slice(0, 1),
    };
    files['workflows/plain.test.yaml'] = [{ name: 'looks', mocks: { v: { output: 1 } } }];
    return (await tenon(repository(files, edits), ['diff', '--replay', '--json'])).json.replay;
  };
  expect(await replayOf(bot({ max_turns: 9 }))).toMatchObject({ tests: { total: 2, unevaluated: 0 }, notes: [] });
  expect(await replayOf({ 'tools/look.yaml': look({ http: { url: 'https://example.net/' } }) })).toMatchObject({
    tests: { total: 2, changed: 0, unevaluated: 1 },
    notes: [expect.stringContaining('tool `look` runs something else')],
  });
});

test("an unchanged agent is replayed with the new version's tools", async () => {
  const turns = [{ calls: [{ name: 'look', with: { n: 5 } }] }, { output: 'Hi.' }];
  const files = {
    ...FILES,
    'tools/look.yaml': look({ input: object({ n: { type: 'integer' } }) }),
    'workflows/talk.test.yaml': [{ name: 'looks', mocks: { 'ask/model': turns, 'ask/look': { output: 1 } } }],
  };
  const stricter = { 'tools/look.yaml': look({ input: object({ n: { type: 'integer', maximum: 3 } }) }) };
  const { json } = await tenon(repository(files, stricter), ['diff', '--replay', '--json']);
  expect(json.replay.definitions.flatMap(({ differences }) => differences)).toMatchObject([
    { type: 'skips', step: 'ask/look' },
  ]);
});
