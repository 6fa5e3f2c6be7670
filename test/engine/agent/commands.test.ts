import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { object, tool } from '../../review/diff/support.ts';
import { catalog, readYaml, tenon } from '../../support/command.ts';

const text = { type: 'string' };
const MODEL = '{ provider: anthropic, model: large, api_key: "${{ secrets.KEY }}" }';
const settingsWith = (policy) => `models: { default: ${MODEL} }\npolicies:\n  - ${policy}\n`;
const send = (id) => ({ id, tool: 'mail', with: { to: 'a', sender: 'b' } });

const FILES = {
  'tenon.yaml': settingsWith(
    `{ name: outside, tools: [mail], if: "input.to != 'us'", then: approve, approvers: [hr] }`,
  ),
  'tools/mail.yaml': tool({ input: object({ to: text, sender: text }), output: object({ id: text }) }),
  'tools/post.yaml': tool({
    input: object({ recipient: text, from: text, region: text, subject: text }, ['recipient', 'from', 'region']),
    output: object({ receipt: text }),
  }),
  'skills/base.yaml': {
    when: 'Mail is due.',
    requires: [send('warn'), { id: 'warned', check: "steps.warn.id != ''" }],
    steps: [send('tell')],
    ensures: [{ id: 'told', check: "result.id != ''" }],
    output: object({ id: text }),
  },
  'skills/heir.yaml': { extends: 'base', rollback: [send('sorry')], retry: { attempts: 2 } },
  'agents/fixed.yaml': {
    tools: [{ tool: 'mail', with: { sender: 'desk' } }],
    max_turns: 3,
    judge: { max: 2, steps: [{ id: 'brief', check: 'result.length < 99' }] },
  },
  'agents/fixed.test.yaml': `
- name: mails
  mocks:
    model: [{ calls: [{ name: mail, with: { to: them } }] }, { output: Sent. }]
    mail.approval: {}
    mail: { output: { id: m1 } }
  expect: { ran: [mail.approval], calls: { mail: { to: them, sender: desk } }, told: { model: [m1] } }
`,
  'workflows/inner.yaml': 'steps:\n  - id: a\n    agent:\n      tools: [mail]\n      max_turns: 3\n',
};

test("describe shows an agent's model and calls, a skill's whole card, and the policies over a tool", async () => {
  const directory = catalog(FILES);
  const shown = async (...args) => (await tenon(directory, ['describe', ...args])).stdout.replace(/ +/g, ' ');
  expect(await shown('agent', 'fixed')).toContain(
    'Agent\n model default: large (anthropic)\n may call tool mail, with sender fixed\n judge brief\n max_turns 3\n',
  );
  expect(await shown('skill', 'heir')).toContain(
    'Card\n when Mail is due.\n extends base\n requires warn, warned\n ensures told\n rollback sorry\n attempts 2\n',
  );
  expect(await shown('tool', 'mail')).toMatch(/Policies\n outside approve by hr if input.to != .us.\n/);
  expect(JSON.parse(await shown('workflow', 'inner', '--json')).agents).toMatchObject([
    { step: 'a', may_call: [{ kind: 'tool', name: 'mail', fixed: [] }] },
  ]);
});

test.each([
  ['', 'default'],
  ['# Mine.', 'default'],
  ['vars:\r\n  a: 1 # Mine.\r\n', 'default'],
  [`models:\n  fast: ${MODEL}\n`, 'fast'],
])('new agent leaves the catalog %j valid and tested', async (settings, model) => {
  const directory = catalog({ 'tenon.yaml': settings });
  expect(await tenon(directory, ['new', 'agent', 'ask'])).toMatchObject({ code: 0, stderr: '' });
  expect((await tenon(directory, ['test', '--min-coverage', '100', '--json'])).json).toMatchObject({
    ok: true,
    passed: 1,
  });
  expect(readFileSync(join(directory, 'tenon.yaml'), 'utf8').startsWith(settings)).toBe(true);
  expect(Object.keys(readYaml(directory, 'tenon.yaml').models)).toEqual([model]);
});

describe('migrate', () => {
  const MAPS = ['--map', 'to=recipient', '--map', 'sender=from', '--map', 'output.id=receipt', '--set', 'region=eu'];

  test('carries policies, what agents list and fix, scripted turns and inherited steps', async () => {
    const directory = catalog(FILES);
    expect(await tenon(directory, ['migrate', 'mail', 'post', ...MAPS])).toMatchObject({ code: 0 });
    expect(readYaml(directory, 'agents/fixed.yaml').tools).toEqual([
      { tool: 'post', with: { from: 'desk', region: 'eu' } },
    ]);
    expect(readYaml(directory, 'workflows/inner.yaml').steps[0].agent.tools).toEqual([
      { tool: 'post', with: { region: 'eu' } },
    ]);
    expect(readYaml(directory, 'tenon.yaml').policies[1]).toMatchObject({
      tools: ['post'],
      if: "input.recipient != 'us'",
    });
    expect(readYaml(directory, 'skills/base.yaml')).toMatchObject({
      requires: [{ with: { recipient: 'a', from: 'b', region: 'eu' } }, { check: "steps.warn.receipt != ''" }],
      result: { id: '${{ steps.tell.receipt }}' },
    });
    expect(Object.keys(readYaml(directory, 'skills/heir.yaml'))).toEqual(['extends', 'rollback', 'retry']);
    expect((await tenon(directory, ['test', '--json'])).json).toMatchObject({ ok: true, passed: 1 });
  });

  test('stops where the model would gain or lose an argument, or a policy would lose its caller', async () => {
    const directory = catalog({
      ...FILES,
      'tenon.yaml': settingsWith(`{ name: p, tools: mail, if: "caller.agent == 'fixed'", then: deny }`),
      'tools/nested.yaml': tool({
        input: object({ head: object({ to: text, sender: text }) }),
        output: object({ id: text }),
      }),
      'agents/next.yaml': FILES['agents/fixed.yaml'],
    });
    for (const [args, part] of [
      [['mail', 'nested'], 'would be taken from the model'],
      [['fixed', 'next'], 'Make it name next too'],
    ]) {
      const { code, stdout, stderr } = await tenon(directory, ['migrate', ...args]);
      expect([code > 0, stdout + stderr]).toEqual([true, expect.stringContaining(part)]);
    }
  });

  test('moves what extends a skill, but not the successor itself', async () => {
    const directory = catalog({
      'skills/old.yaml': { steps: [{ id: 'a', value: 1 }], deprecated: { use: 'next', allow: ['next', 'heir'] } },
      'skills/next.yaml': { extends: 'old' },
      'skills/heir.yaml': { extends: 'old' },
    });
    expect(await tenon(directory, ['migrate', 'old', 'next'])).toMatchObject({ code: 0 });
    expect(['next', 'heir'].map((name) => readYaml(directory, `skills/${name}.yaml`).extends)).toEqual(['old', 'next']);
    expect(readYaml(directory, 'skills/old.yaml').deprecated.allow).toEqual(['next']);
  });
});

test('describe and viz show fallbacks, budgets and handoffs', async () => {
  const model = (id, more) => ({
    provider: 'openai-compatible',
    model: id,
    url: 'http://localhost/',
    price: { input: 1, output: 1 },
    ...more,
  });
  const directory = catalog({
    'tenon.yaml': {
      environments: { dev: {}, live: {} },
      models: {
        default: model('a', { fallback: 'backup' }),
        backup: model('b', { environments: { dev: model('c') } }),
      },
    },
    'agents/back.yaml': { prompt: 'Bill.' },
    'agents/front.yaml': { agents: [{ agent: 'back', handoff: true }], max_turns: 2, max_cost: 0.5 },
  });
  const described = (await tenon(directory, ['describe', 'front'])).stdout
    .replaceAll(' (openai-compatible)', '')
    .replace(/ +/g, ' ');
  expect(described.split('\n').map((line) => line.trim())).toEqual(
    expect.arrayContaining([
      'fallback backup: b',
      'in dev default: a, then backup: c',
      'may hand over to agent back',
      'max_cost 0.5',
    ]),
  );
  expect(described).not.toContain('in live');
  const { stdout } = await tenon(directory, ['viz', 'front', '--format', 'mermaid']);
  expect(stdout).toMatch(/may hand over.*max cost 0\.5/s);
});
