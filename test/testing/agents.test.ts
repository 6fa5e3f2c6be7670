import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { catalog, git, tenon, write } from '../support/command.ts';
import { modelServer } from '../support/model-server.ts';

const AGENT = `
input: { type: object, required: [email], properties: { email: { type: string, x-sensitive: true } } }
output: { type: object, required: [note], properties: { note: { type: string } } }
instructions: Settle it.
tools: [{ tool: pay, with: { account: shop } }]
skills: [draft]
max_turns: 6
max_tokens: 1000
judge:
  max: 2
  steps: [{ id: long, check: result.note.length > 3, message: Say more. }]`;

const FILES = {
  '.gitignore': '.tenon\n',
  'tenon.yaml': `
models: { default: { provider: openai-compatible, model: m, url: "\${{ env.MODEL_URL }}", timeout: 1m } }
policies:
  - { name: large, tools: pay, if: input.amount > 100, then: approve }
  - { name: rash, tools: pay, if: "caller.rationale == 'Why not.'", then: deny }`,
  'tools/pay.js': 'export default ({ amount }) => ({ paid: amount });',
  'tools/pay.yaml': `
handler: ./pay.js
input:
  type: object
  required: [account, amount]
  properties: { account: { type: string }, amount: { type: number }, iban: { type: string, x-sensitive: true } }`,
  'skills/polite.yaml': 'ensures:\n  - { id: kind, check: "result.length > 3" }',
  'skills/draft.yaml': `
extends: polite
when: A reply is due.
requires: [{ id: ready, value: 1 }]
steps: [{ id: words, value: Thanks. }]
rollback: [{ id: forget, value: 1 }]
retry: { attempts: 2, delay: 1s }`,
  'agents/support.yaml': AGENT,
  'agents/clerk.yaml': 'tools: [{ tool: pay, with: { account: shop } }]\nmax_turns: 2',
  'workflows/desk.yaml': `
steps:
  - { id: first, agent: support, with: { email: a } }
  - id: second
    agent: { prompt: "Check \${{ steps.first.note }}", tools: [pay], skills: [draft], max_turns: 2 }`,
};

const failures = ({ json }) => json.tests.flatMap((one) => one.failures.map(({ message }) => message));

test("scripted turns run an agent's calls, policies, judge and budgets, and a skill's card", async () => {
  const directory = catalog({
    ...FILES,
    'agents/support.test.yaml': `
- name: all the way
  input: &input { email: a }
  mocks:
    model:
      - { text: Why not., calls: [{ name: pay, with: { amount: 1 } }, { name: wipe, unfit: true }] }
      - error: rate_limited
      - calls: [{ name: pay, with: { amount: 500 } }, { name: pay, with: '{"amount":', unfit: true }]
      - text: Done.
      - output: { note: ok }
      - output: { note: Paid in full. }
    pay.approval: {}
    pay: { output: receipt 7 }
  expect:
    output: { note: Paid in full. }
    order: [pay.approval, judge]
    calls: { pay: { account: shop } }
    told: { model: [Settle it., A reply is due., rash denies, no function "wipe", receipt 7, not JSON, Say more.] }
    elapsed: 1s
- { name: gives up, input: *input, mocks: { model: { error: gave_up } }, expect: { error: gave_up } }
- { name: tokens, input: *input, mocks: { model: { tokens: 600, text: x } }, expect: { error: { message: used 1200 tokens } } }
- { name: silence, input: *input, mocks: { model: { after: never } }, expect: { error: timeout, elapsed: 1m } }`,
    'skills/draft.test.yaml': `
- name: rolled back
  mocks: { skill.steps: { output: No. } }
  expect: { error: { step: kind }, order: [ready, kind, forget, kind, forget], elapsed: 1s }`,
    'workflows/desk.test.yaml': `
- name: called and in place
  mocks:
    first/model: { output: { note: Paid. } }
    second/model: [{ calls: [{ name: pay, with: { account: x, amount: 101 } }] }, { output: Fine. }]
    second/pay.approval: { error: rejected }
  expect:
    output: Fine.
    skipped: [second/draft/words]
    told: { second/model: [Check Paid., rejected] }`,
  });
  await tenon(directory, ['lock']);
  const result = await tenon(directory, ['test', '--coverage', '--json']);
  expect([failures(result), result.json.passed]).toEqual([[], 6]);
  const missing = result.json.coverage.definitions.flatMap(({ name, missing }) =>
    missing.map(({ file, line, step, branch }) => `${name} ${file}:${line} ${step} ${branch ?? ''}`.trim()),
  );
  expect(missing.sort()).toEqual([
    'clerk agents/clerk.yaml:1 agent',
    'clerk agents/clerk.yaml:1 pay',
    'desk workflows/desk.yaml:5 second/draft',
    'draft skills/draft.yaml:5 words',
    'draft skills/polite.yaml:2 kind it holds',
    'support agents/support.yaml:6 draft',
  ]);

  write(directory, {
    'agents/support.test.yaml': `
- name: slips
  mocks:
    model:
      - calls: [{ name: pya }, { name: pay, with: { amount: 1, account: mine } }, { name: draft, unfit: true }]
      - output: { not: x }
- name: told
  input: { email: a }
  mocks: { model: { output: { note: Paid. } } }
  expect: { told: { model: [Paid.] } }`,
  });
  const wrong = await tenon(directory, ['test', '--coverage']);
  expect(wrong.code).toBe(1);
  for (const part of [
    'Did you mean "pay"?',
    /turn this call down. Invalid arguments.*account/,
    'would accept this call of draft',
    '`model` cannot give this output',
    'to be told "Paid."',
    'tenon.yaml:5: no test of `rash` where it decides a call',
  ])
    expect(wrong.stdout).toMatch(part);
});

test('a run is recorded turn by turn without what is sensitive, and replayed against a changed policy', async () => {
  const directory = catalog(FILES);
  const model = await modelServer();
  const [email, iban] = ['zelda@corp.test', 'DE8937040044'];
  model.script(
    {
      text: 'She is called Quist.',
      calls: [
        ['Quist', {}],
        ['pay', '{"iban": "DE89'],
        ['pay', { amount: 50, iban }],
      ],
    },
    'Quist is paid.',
    '{"note": "Paid Quist."}',
    { calls: [['pay', { amount: 7, iban }]] },
    { calls: [['stop_and_report', { reason: `No ${iban}.` }]] },
  );
  await tenon(directory, ['lock']);
  const env = { MODEL_URL: model.url };
  const recorded = [];
  for (const name of ['support', 'clerk']) {
    const { json } = await tenon(directory, ['run', name, '--input', JSON.stringify({ email }), '--json'], { env });
    expect((await tenon(directory, ['record', json.id, '--json'])).json.warnings).toEqual([]);
    const [{ input: _, ...rest }] = parse(readFileSync(join(directory, `agents/${name}.test.yaml`), 'utf8'));
    expect(JSON.stringify(rest)).not.toMatch(/zelda|Quist|DE89/);
    recorded.push(rest);
  }
  model.close();
  expect(recorded[0].mocks.model).toMatchObject([
    { calls: [{ unfit: true }, { name: 'pay', unfit: true }, { name: 'pay', with: { iban: expect.any(String) } }] },
    { text: expect.any(String) },
    { output: { note: expect.any(String) } },
  ]);
  expect(recorded[1].expect.error.code).toBe('gave_up');

  git(directory, 'init');
  git(directory, 'add', '.');
  git(directory, 'commit', '-m', 'Start');
  write(directory, { 'tenon.yaml': FILES['tenon.yaml'].replace('> 100', '> 10') });
  const { stdout } = await tenon(directory, ['diff', 'HEAD', '--replay']);
  expect(stdout).toContain('In the runs of agent `support`, 1 of 1 now stop at `pay.approval`');
  expect(stdout).toContain('1 of 2 runs and');
});

const TEAM = {
  '.gitignore': '.tenon\n',
  'tenon.yaml': `
environments: { dev: {} }
models:
  default: &model { provider: openai-compatible, model: m, url: "\${{ env.MODEL_URL }}", timeout: 1m, price: { input: 1000, output: 10000 } }
  main:
    { provider: openai-compatible, model: m, url: "\${{ env.MODEL_URL }}", price: { input: 1000, cached_input: 0, output: 10000 },
      fallback: default, environments: { dev: *model } }`,
  'agents/billing.yaml': 'instructions: You bill.',
  'agents/expert.yaml': 'prompt: Think.',
  'agents/reader.yaml': 'workflows: [long]\nmax_turns: 5',
  'workflows/long.yaml': { steps: [{ id: 'a', value: 'word '.repeat(2000) }] },
  'agents/desk.yaml': `
model: main
prompt: My bill is wrong.
agents: [expert, { agent: billing, handoff: true }]
max_turns: 4
max_cost: 0.7`,
};

test('mocks script called agents, handoffs, fallbacks, costs, retries and overflows', async () => {
  const directory = catalog({
    ...TEAM,
    'agents/desk.test.yaml': `
- name: whole agents
  mocks:
    model: [&ask { calls: [{ name: expert }] }, &hand { calls: [{ name: billing }] }]
    expert: { output: A tenth. }
    billing: { output: Refunded. }
  expect: { output: Refunded., order: [expert, billing], told: { model: [A tenth.] } }
- name: their turns
  mocks: { model: [*ask, *hand], expert/model: { output: A tenth. }, billing/model: { output: Refunded. } }
  expect: { output: Refunded., told: { billing/model: [My bill is wrong., A tenth.] } }
- name: falls back at once
  mocks: { model: &limited [{ error: rate_limited }, &done { output: Done. }] }
  expect: { output: Done., elapsed: 0s }
- { name: no fallback in dev, env: dev, mocks: { model: *limited }, expect: { output: Done., elapsed: 1s } }
- name: the fallback gives up
  mocks: { model: [{ error: rate_limited }, { error: gave_up }] }
  expect: { error: gave_up }
- name: cached input is free
  mocks: { model: { output: Done., tokens: { input: 5000, cached: 4400, output: 10 } } }
  expect: { output: Done. }
- name: an agent that gave up has spent
  mocks: { model: *ask, expert/model: { error: gave_up, tokens: 80 } }
  expect: { error: { message: "cost 0.8, and max_cost is 0.7" } }`,
    'agents/reader.test.yaml': `
- { name: outlasts a quota, mocks: { model: { error: rate_limited } }, expect: { error: rate_limited, elapsed: 85s } }
- { name: a timeout is paid once, mocks: { model: [{ after: never }] }, expect: { error: timeout, elapsed: 1m } }
- name: a stall gets one more try
  mocks: { model: [&stall { error: { code: timeout, data: { partial: true } } }, *stall] }
  expect: { error: timeout, elapsed: 1s }
- name: overflow
  mocks: { model: [&read { calls: [{ name: long }] }, &full { error: context_overflow }, { output: Done. }] }
  expect: { output: Done., elapsed: 0s, told: { model: [Cut short to save room] } }
- name: room that an overflow took is no limit
  mocks:
    model: [*read, { error: { code: context_overflow, data: { context_tokens: 1, request_tokens: 99 } } }, *read, { output: Done. }]
  expect: { output: Done. }
- { name: nothing to drop, mocks: { model: *full }, expect: { error: { code: limit, message: models.default.max_context } } }`,
  });
  const result = await tenon(directory, ['test', '--json']);
  expect([failures(result), result.json.passed]).toEqual([[], 13]);
});

test('a fallback, a handoff and a run that its budget ended are recorded as tests that pass', async () => {
  const directory = catalog(TEAM);
  const model = await modelServer();
  const [ask, hand] = ['expert', 'billing'].map((name) => ({ calls: [[name, {}]] }));
  const down = { status: 503, body: { error: { message: 'Down.' } } };
  model.script(down, hand, 'Refunded.', ask, 'STOP_AND_REPORT: No idea.', hand, 'Refunded.');
  for (const name of ['handed', 'spent']) {
    const { json } = await tenon(directory, ['run', 'desk', '--json'], { env: { MODEL_URL: model.url } });
    expect((await tenon(directory, ['record', json.id, '--name', name, '--json'])).json.warnings).toEqual([]);
  }
  model.close();
  const [handed, spent] = parse(readFileSync(join(directory, 'agents/desk.test.yaml'), 'utf8'));
  expect(handed.mocks).toEqual({
    model: [
      { error: expect.objectContaining({ code: 'model_unavailable' }) },
      { calls: [{ name: 'billing', with: {} }] },
    ],
    'billing/model': { output: 'Refunded.' },
  });
  expect(spent.mocks['expert/model']).toMatchObject({ error: { code: 'gave_up' }, tokens: { input: 100, output: 10 } });
  expect(spent.expect.error.code).toBe('limit');
  const result = await tenon(directory, ['test', '--json']);
  expect([failures(result), result.json.passed]).toEqual([[], 2]);
});
