import { expect, test } from 'vitest';
import { Execution } from '../../src/engine/execution.ts';
import { graphOf, toMermaid } from '../../src/graph/index.ts';
import { compareSides, compileSides } from '../../src/review/diff/index.ts';
import { toMarkdown } from '../../src/review/diff/render/markdown.ts';
import { validateWithDefaults } from '../../src/schema/validate.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';
import { simulate } from '../../src/testing/simulate.ts';
import { isSubtype, showType, typeOfValue } from '../../src/types/index.ts';
import { object } from '../support/schemas.ts';

const COUNTED = object({ n: { type: 'integer' } });
const INPUT = object({ on: { type: 'boolean' } });
const inner = (id, more = {}) => ({ id, tool: 'count', ...more });
const AGENT = {
  prompt: 'Count.',
  tools: ['count'],
  max_turns: 3,
  output: COUNTED,
  judge: { max: 1, steps: [{ id: 'j', check: 'result.n > 0' }] },
};
const CARD = {
  requires: [inner('a')],
  steps: [inner('b')],
  ensures: [inner('c')],
  rollback: [inner('d')],
  retry: { attempts: 2 },
  timeout: '1h',
};

/** Each kind of step, and how a number is read from its result `@`. */
const KINDS = {
  tool: [{ tool: 'count' }, '@.n'],
  skill: [{ skill: 'count' }, '@.n'],
  workflow: [{ workflow: 'count' }, '@.n'],
  card: [{ skill: 'carded' }, '@.n'],
  agent: [{ agent: 'count' }, '@.n'],
  'agent in place': [{ agent: AGENT }, '@.n'],
  value: [{ value: { n: 1 } }, '@.n'],
  steps: [{ steps: [inner('a')], finally: [inner('b')] }, '@.n'],
  parallel: [{ parallel: [inner('a'), inner('b', { if: 'input.on' })] }, '@.a.n + (@.b?.n ?? 0)'],
  switch: [{ switch: [inner('a', { if: 'input.on' }), inner('b')] }, '@.n'],
  split: [{ split: [inner('a', { weight: 1 }), inner('b', { weight: 1 })] }, '@.n'],
  states: [{ max: 2, states: [inner('a', { next: [{ to: 'b' }] }), inner('b')] }, '@.n'],
  approval: [{ approval: { form: COUNTED } }, '@.data.n + @.by.length'],
  wait: [{ wait: { event: 'e', schema: COUNTED } }, '@.data.n + @.event.length'],
  say: [{ say: 'Hello.' }, "(@ == 'Hello.' ? 0 : 1)"],
  sleep: [{ sleep: '1s' }, '(@ == null ? 0 : 1)'],
  check: [{ check: 'input.on' }, '(@ == null ? 0 : 1)'],
  return: [{ return: { n: 1 } }, '0'],
};

/** What a test must mock. */
const MOCKS = {
  agent: { 's/model': { output: { n: 1 } } },
  'agent in place': { 's/model': { output: { n: 1 } } },
  approval: { s: { output: { by: 'ada', comment: null, data: { n: 1 } } } },
  wait: { s: { output: { event: 'e', data: { n: 1 } } } },
};

/** Each modifier, outermost first, and how it changes the reading of the result. */
const guarded = (read) => `(@ == null ? 0 : ${read})`;
const MODIFIERS = {
  enabled: [{ enabled: false }, guarded],
  if: [{ if: '!input.on' }, guarded],
  for_each: [{ for_each: [1, 2] }, (read, depth) => `@.map(x${depth} => ${read.replaceAll('@', `x${depth}`)}).length`],
  lock: [{ lock: 'a-${{ run.id }}' }],
  fallback: [{ fallback: { check: "input.on && error.code == 'down'", code: 'caught' } }, guarded],
  repeat: [{ repeat: { max: 3, until: 'index == 1' } }],
  retry: [{ retry: { attempts: 2 } }],
  timeout: [{ timeout: '1h' }],
  undo: [{ undo: { tool: 'count' } }],
  message: [{ message: 'Run ${{ run.id }}' }],
};

function workflowOf([keys, read], modifiers) {
  const step = Object.assign({ id: 's' }, keys, ...modifiers.map(([added]) => added));
  const number = modifiers.reduceRight((inside, [, wrap], depth) => wrap?.(inside, depth) ?? inside, read);
  const result = { whole: '${{ steps.s }}', number: `\${{ ${number.replaceAll('@', 'steps.s')} + 1 }}` };
  return JSON.stringify({ input: INPUT, steps: [step], result });
}

/** A model that makes one call, and then answers. */
function replyTo({ modelRequest }) {
  const calls = modelRequest.messages.length === 1 ? [{ id: '1', name: 'count', arguments: '{}' }] : [];
  return { text: '{"n": 1}', calls, finish: 'done', tokens: { input: 1, output: 1 } };
}

/** Answers each request at once. The first `failures` calls fail. */
function run(plan, target, input, failures) {
  const open = new Set();
  const host = {
    conform: validateWithDefaults,
    open: open.add.bind(open),
    withdraw: open.delete.bind(open),
    unlock() {},
    emit() {},
  };
  const answers = {
    call: { n: 1 },
    approval: { by: 'ada', comment: null, data: { n: 1 } },
    event: { event: 'e', data: { n: 1 } },
  };
  const about = { id: 'r', key: null, started_at: '2030-01-01T00:00:00Z', actor: 'a' };
  const execution = new Execution({ plan, host, target, input, vars: {}, run: about, now: 0 });
  execution.start();
  let calls = 0;
  for (const request of open) {
    if (request.purpose === 'timeout') continue;
    const fails = request.kind === 'call' && calls++ < failures;
    const outcome = fails
      ? { error: { code: 'down', message: '' } }
      : { value: request.kind === 'model' ? replyTo(request) : (answers[request.kind] ?? null) };
    execution.settle(request.key, outcome, request.due ?? execution.now);
  }
  return execution.ending;
}

test.each(Object.keys(KINDS))('%s with any two modifiers passes, and gives the inferred type', async (kind) => {
  const names = Object.keys(MODIFIERS).filter((name) => kind !== 'return' || name !== 'undo');
  const choices = [[], ...names.flatMap((a, at) => [[a], ...names.slice(at + 1).map((b) => [a, b])])];
  const nameOf = (choice) => ['w', ...choice].join('-');
  const calling = JSON.stringify({ steps: [inner('a')] });
  const files = {
    'tenon.yaml': 'models: { default: { provider: openai-compatible, model: m, url: "http://localhost/v1" } }',
    'agents/count.yaml': JSON.stringify(AGENT),
    'skills/carded.yaml': JSON.stringify(CARD),
    'tools/count.yaml': JSON.stringify({ output: COUNTED, effect: 'read', command: ['count'] }),
    'skills/count.yaml': calling,
    'workflows/count.yaml': calling,
  };
  for (const choice of choices) {
    const modifiers = choice.map((name) => MODIFIERS[name]);
    files[`workflows/${nameOf(choice)}.yaml`] = workflowOf(KINDS[kind], modifiers);
  }
  const plain = Object.fromEntries(
    choices.map((choice) => [`workflows/${nameOf(choice)}.yaml`, workflowOf(KINDS[kind], [])]),
  );
  const sides = await compileSides(memoryTree({ ...files, ...plain }), memoryTree(files));
  const { diagnostics, plan, typing } = sides.head;
  const unexpected = diagnostics.filter(({ code }) => code !== 'outside-chat');
  expect(unexpected.map(({ file, message }) => `${file} ${message}`)).toEqual([]);
  const report = compareSides(sides);
  expect(report.changes).toHaveLength(choices.length - 1);
  expect(toMarkdown(report, sides, '')).toContain('w-');

  for (const choice of choices) {
    const target = { kind: 'workflow', name: nameOf(choice) };
    const type = typing.outputOf(target);
    expect(toMermaid(graphOf(plan.find(target)))).not.toMatch(/undefined|\[object/);
    const endings = [true, false].flatMap((on) => [0, 1, 9].map((failures) => run(plan, target, { on }, failures)));
    expect(endings[0].status, target.name).toBe('completed');
    const stage = { plan, callTool: async () => ({ value: { n: 1 } }) };
    const tested = await simulate(stage, target, { input: { on: true }, mocks: MOCKS[kind] });
    expect(tested.ending, target.name).toEqual(endings[0]);
    for (const { output, error } of endings) {
      if (error) expect(['down', 'check', 'caught'], `${target.name}: ${error.message}`).toContain(error.code);
      else expect(isSubtype(typeOfValue(output), type), `${target.name}: ${showType(type)}`).toBe(true);
    }
  }
});
