import { expect, test } from 'vitest';
import { isSensitive, sensitivityOf } from '../../src/sensitive/index.ts';
import { object } from '../support/schemas.ts';
import { $, compiled, INPUT, leaks, secret, tool } from './support.ts';

const tenon = { models: { default: { provider: 'openai-compatible', model: 'm', url: 'http://localhost/' } } };
const agent = (more) => ({ prompt: 'Help.', max_turns: 2, ...more });
const front = (entry, prompt = $('input.ssn')) => agent({ input: INPUT, prompt, agents: [entry] });
const handoff = (name) => ({ agent: name, handoff: true });
const files = { tenon, 'agents/poster': agent({ tools: ['post'] }) };

test('a handoff gives the called agent the conversation, even if that agent reads no input', async () => {
  expect(await leaks({ ...files, 'agents/front': front('poster') })).toBe(0);
  expect(await leaks({ ...files, 'agents/front': front(handoff('poster'), $('input.id')) })).toBe(0);
  const { diagnostics } = await compiled({ ...files, 'agents/front': front(handoff('poster')) });
  expect(diagnostics).toMatchObject([{ file: 'agents/front.yaml', message: expect.stringContaining('`poster`') }]);
  expect(JSON.stringify(diagnostics)).toContain('The whole conversation may be handed over to agent `poster`.');
});

test('the conversation passes through further handoffs, and not through plain calls', async () => {
  const through = (entry) =>
    leaks({ ...files, 'agents/front': front(handoff('middle')), 'agents/middle': agent({ agents: [entry] }) });
  expect([await through(handoff('poster')), await through('poster')]).toEqual([1, 0]);
});

test('a plain call passes what the model chooses, and the answer of a handoff is the answer of the caller', async () => {
  const reader = agent({ input: { type: 'object' }, prompt: undefined, tools: ['post'] });
  expect(await leaks({ tenon, 'agents/reader': reader, 'agents/front': front('reader') })).toBe(1);
  const steps = [
    { id: 'ask', agent: agent({ agents: [handoff('finder')] }) },
    { id: 'post', tool: 'post', with: { body: $('steps.ask') } },
  ];
  const finding = { 'tools/find': tool({ output: object({ secret }) }), 'agents/finder': agent({ tools: ['find'] }) };
  expect(await leaks({ tenon, ...finding, 'workflows/w': { steps } })).toBe(1);
});

test('the calls and the answer of the agent that takes over are masked', async () => {
  const masked = async (entry) => {
    const { plan } = await compiled({ tenon, 'agents/back': agent({ tools: ['echo'] }), 'agents/front': front(entry) });
    const run = sensitivityOf(plan).ofRun({ kind: 'agent', name: 'front' });
    return [run.step('back/echo').input, run.step('back/agent').error, run.step('back').result].map(isSensitive);
  };
  expect(await masked(handoff('back'))).toEqual([true, true, true]);
  expect(await masked('back')).toEqual([false, false, false]);
});
