import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compile } from '../../../src/compiler/compile.ts';
import { Execution } from '../../../src/engine/execution.ts';
import { validateWithDefaults } from '../../../src/schema/validate.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';

const WORKFLOWS = Number(process.env.FLOW_WORKFLOWS ?? 60);
const flag = { type: 'boolean' };
const INPUT = { type: 'object', required: ['a', 'b'], properties: { a: flag, b: flag, o: { type: 'integer' } } };
const INPUTS = [true, false].flatMap((a) =>
  [true, false].flatMap((b) => [
    { a, b },
    { a, b, o: 1 },
  ]),
);

/** Steps of every kind that read each other at random, whether or not they may. */
function randomWorkflow(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 2000 });
  const below = (limit) => numbers.pop() % limit;
  const pick = (...choices) => choices[below(choices.length)];
  let count = 0;
  const near = () => `steps.s${Math.max(0, count + 1 - below(8))}`;
  const simple = () =>
    pick(
      'input.a',
      'input.a',
      '!input.a',
      'input.b',
      'input.o != null',
      'input.o == null',
      'index == 0',
      `${near()} != null`,
      `${near()} == null`,
      `${near()}.n > 1`,
      'previous != null',
    );
  const condition = () =>
    pick(simple(), simple(), simple(), `${simple()} && ${simple()}`, `${simple()} || ${simple()}`);
  const term = () =>
    pick(
      `${near()}.n`,
      `${near()}.n`,
      `${near()}.n`,
      'input.o',
      'previous.n',
      'previous.result.n',
      'error.code.length',
      `(${simple()} ? ${near()}.n : 0)`,
    );
  const read = () => `\${{ { n: ${term()} + 1 } }}`;
  const several = (make) => Array.from({ length: 2 + below(2) }, (_, at) => make(at));

  function action(depth) {
    const inner = () => step(depth + 1);
    switch (below(depth > 1 ? 5 : 12)) {
      case 0:
        return { check: condition() };
      case 5:
      case 6:
        return { steps: several(inner), result: read(), ...(below(3) === 0 && { finally: [inner()] }) };
      case 7:
        return { switch: several((at) => ({ ...inner(), ...(at < 2 && { if: condition() }) })) };
      case 8:
        return { parallel: several(inner) };
      case 9: {
        const [first, second, third, last] = [inner(), inner(), inner(), inner()];
        first.next = [{ if: condition(), to: second.id }, { to: third.id }];
        second.next = [{ if: `visits.${first.id} < 2`, to: first.id }, { to: pick(third, last).id }];
        third.next = [{ if: `visits.${third.id} < 2`, to: pick(first, second, third).id }, { to: last.id }];
        return { max: 20, states: [first, second, third, last] };
      }
      default:
        return { value: read() };
    }
  }

  function step(depth) {
    const made = { id: `s${count++}` };
    if (below(3) === 0) made.if = condition();
    Object.assign(made, action(depth));
    const modifier = below(14);
    if (modifier === 0) made.for_each = [1, 2];
    if (modifier === 1) made.repeat = { max: 2, ...(below(2) === 0 && { until: condition() }) };
    if (modifier === 2) made.retry = { attempts: 2, delay: '0s' };
    if (modifier === 3) made.undo = { value: read() };
    if (below(made.check ? 2 : 6) === 0) made.fallback = { value: read() };
    return made;
  }

  const steps = Array.from({ length: 6 }, () =>
    below(8) === 0 ? { id: `s${count++}`, if: condition(), return: read() } : step(0),
  );
  return JSON.stringify({ input: INPUT, steps, result: read() }, null, 1).split('\n');
}

/** Replaces each refused expression by a harmless one, until only those that the checker accepts are left. */
async function accepted(lines) {
  for (let round = 0; round < 8; round++) {
    const compilation = await compile(memoryTree({ 'tenon.yaml': '', 'workflows/w.yaml': lines.join('\n') }));
    if (compilation.ok) return compilation.plan;
    for (const { line } of compilation.diagnostics) {
      lines[line - 1] = lines[line - 1]
        .replace(/^( *"(?:value|result|return)": )".*"/, '$1{ "n": 1 }')
        .replace(/^( *"(?:if|check|until)": )".*"/, '$1"input.b"');
    }
  }
  return undefined;
}

function expressionErrors(plan, input) {
  const errors = [];
  const host = {
    conform: validateWithDefaults,
    emit: ({ error }) => error?.code === 'expression' && errors.push(error.message),
  };
  const run = { id: 'r', key: null, started_at: '2030-01-01T00:00:00Z', actor: 'a' };
  const execution = new Execution({
    plan,
    host,
    target: { kind: 'workflow', name: 'w' },
    input,
    vars: {},
    run,
    now: 0,
  });
  execution.start();
  const { status, error } = execution.ending;
  return status === 'failed' && error.code === 'expression' ? [error.message] : errors;
}

test('what the checker calls present is there at run time', { timeout: WORKFLOWS * 1000 }, async () => {
  let reads = 0;
  for (let seed = 0; seed < WORKFLOWS; seed++) {
    const lines = randomWorkflow(seed);
    const plan = await accepted(lines);
    if (!plan) continue;
    reads += lines.filter((line) => /steps\.\w+\.n/.test(line)).length;
    for (const input of INPUTS) {
      expect(
        expressionErrors(plan, input),
        `${JSON.stringify(input)} in ${lines.join('').replace(/ +/g, ' ')}`,
      ).toEqual([]);
    }
  }
  expect(reads).toBeGreaterThan(WORKFLOWS);
});
