import { beforeAll, expect, test } from 'vitest';
import { tenon } from '../../support/command.ts';
import { object, reportOf, repository, tool } from './support.ts';

const judge = (...steps) => ({ judge: { max: 2, steps } });
const vet = { id: 'vet', tool: 'look', with: { repo: 'a' } };
const fine = { id: 'fine', check: 'run.actor != "x"' };
const work = { id: 'work', value: 1 };
const inPlace = (tools) => ({ id: 'a', agent: { tools, max_turns: 3 } });

const AGENTS = {
  tighter: [{ max_turns: 9, tools: ['look'] }, { max_tokens: 5, tools: ['look'] }, []],
  fewer_tools: [{ tools: ['look'] }, {}, ['prompt-changed the offer of tool `look` is removed']],
  writes: [{}, { tools: ['pay'] }, ['new-reach tool `pay` is new, and that tool is a write']],
  reads: [{}, { tools: ['look'] }, ['new-reach offer of tool `look` is new']],
  freed: [
    { tools: [{ tool: 'look', with: { repo: 'a' } }] },
    { tools: ['look'] },
    ['argument-freed tool `look` no longer has `with.repo` fixed'],
  ],
  budgets: [
    { max_tokens: 9 },
    { max_turns: 4 },
    ['budget-raised `max_turns` changed from `3` to `4`', 'budget-raised no longer has `max_tokens`'],
  ],
  model: [{}, { model: 'other' }, ['model-changed from `default` to `other`']],
  options: [{}, { options: { temperature: 1 } }, ['model-changed `options`']],
  words: [
    { prompt: 'A' },
    { prompt: 'B', instructions: 'C' },
    ['prompt-changed `instructions`', 'prompt-changed `prompt`'],
  ],
  by_var: [{ prompt: '${{ vars.tone }}' }, { prompt: '${{ vars.tone }}' }, ['prompt-changed `vars.tone`']],
  constraint: [
    { constraints: ['Be kind.', 'Never pay.'] },
    { constraints: ['Be kind.'] },
    ['prompt-changed Never pay.'],
  ],
  unjudged: [judge(vet), {}, ['guard-removed `vet`']],
  lenient: [judge(vet), judge({ ...vet, fallback: { value: 1 } }), ['guard-bypassed the fallback `vet.fallback`']],
};
const SKILLS = {
  no_requires: [{ requires: [vet] }, {}, ['guard-removed `vet`']],
  no_ensures: [{ ensures: [fine, vet] }, {}, ['guard-removed `fine` is removed.*`vet` .*is removed']],
  no_base: [{ extends: 'checked' }, {}, ['guard-removed `fine`']],
  too_late: [
    { requires: [fine], steps: [{ id: 'p', tool: 'pay' }] },
    { ensures: [fine], steps: [{ id: 'p', tool: 'pay' }] },
    ['guard-bypassed `fine` no longer comes before'],
  ],
  other_test: [
    { ensures: [vet] },
    { ensures: [{ ...vet, with: { repo: 'b' } }] },
    ['guard-weakened `with.repo` changed'],
  ],
  more_card: [{ requires: [fine] }, { requires: [fine], ensures: [vet], retry: {} }, []],
  reworded: [{ instructions: 'A' }, { instructions: 'B' }, ['prompt-changed `instructions`']],
};
const WORKFLOWS = {
  handed_over: [
    { steps: [{ id: 'p', tool: 'pay' }] },
    { steps: [inPlace(['pay'])] },
    ['new-reach offer of tool `pay` is new', 'write-changed `p` of tool `pay` is removed'],
  ],
  renamed: [{ steps: [inPlace(['pay'])] }, { steps: [{ ...inPlace(['pay']), id: 'b' }] }, []],
};

function side(index) {
  const files = (folder, cases, common) =>
    Object.fromEntries(
      Object.entries(cases).map(([name, sides]) => [`${folder}/${name}.yaml`, { ...common, ...sides[index] }]),
    );
  const model = { provider: 'openai-compatible', url: '${{ env.MODEL_URL }}', model: 'm' };
  return {
    'tenon.yaml': {
      vars: { tone: `t${index}` },
      models: { default: { ...model, attempts: index + 1 }, other: { ...model, model: `m${index}` } },
    },
    'tools/pay.yaml': tool(),
    'tools/look.yaml': tool({ effect: 'read', input: object({ repo: { type: 'string' } }) }),
    'skills/checked.yaml': { requires: [fine], steps: [work] },
    ...files('agents', AGENTS, { max_turns: 3 }),
    ...files('skills', SKILLS, { steps: [work] }),
    ...files('workflows', WORKFLOWS),
  };
}

let report;
beforeAll(async () => {
  report = await reportOf(side(0), side(1));
});
const risksOf = (name) =>
  report.risks.filter(({ subject }) => subject?.name === name).map(({ code, message }) => `${code} ${message}`);

test.each(Object.entries({ ...AGENTS, ...SKILLS, ...WORKFLOWS }))('%s', (name, [, , expected]) => {
  expect(risksOf(name)).toEqual(expected.map((line) => expect.stringMatching(line.replace(' ', ' .*'))));
});

test('a model that answers differently is a risk, and one that is tried more often is not', () => {
  expect(risksOf(undefined)).toEqual(['model-changed model `other` has another `model`.']);
});

test('an agent is not said to have steps', async () => {
  const before = {
    'tenon.yaml': { models: { default: { provider: 'anthropic', model: 'm', api_key: '${{ secrets.KEY }}' } } },
    'tools/look.yaml': tool(),
    'tools/pay.yaml': tool(),
    'agents/edited.yaml': { max_turns: 3, tools: ['look'] },
    'agents/same.yaml': { max_turns: 3, tools: ['look'] },
  };
  const after = {
    'tools/look.yaml': tool({ timeout: '1s' }),
    'agents/edited.yaml': { max_turns: 4, tools: ['look', 'pay'] },
  };
  const { stdout } = await tenon(repository(before, after), ['diff']);
  expect(stdout).toMatch(/Agent `edited` changed\n +- max_turns: 3\n +\+ max_turns: 4\n +\+ tool pay\n/);
  expect(stdout).toContain('Agent `same` calls tool `look`.');
  expect(stdout).not.toContain('step');
});
