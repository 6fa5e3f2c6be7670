import { canonical, type Json } from '../../expr/value.ts';
import { calleeOf, type ModelStep } from '../../plan/address.ts';
import { addToGroup } from '../../plan/collections.ts';
import type { Expectation, Mock, TestCase } from '../../plan/format/test.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Step } from '../../plan/step.ts';
import { mockedFailure } from '../mock-result.ts';
import { toolCallProblem } from '../model-mocks.ts';
import { attemptsByAddress, type SimulationTrace, statusOf } from '../trace.ts';
import type { Scenario } from '../virtual-host.ts';

/** A simulated run as a test: its mocks by address, in the order that they were used, and what came of them. */
export function testCaseOf(
  name: string,
  plan: Plan,
  { mocks: _byPath, ...scenario }: Scenario,
  trace: SimulationTrace,
): TestCase {
  const lists = new Map<string, Mock[]>();
  for (const { site, mock } of trace.used) {
    const brief = {
      ...mock,
      calls: mock.calls?.map((call) =>
        toolCallProblem(plan, (site.step as ModelStep).action, call) ? { ...call, unfit: true } : call,
      ),
      error: withoutDefaultUncertain(plan, site.step, mock.error),
      after: mock.after === '0ms' ? undefined : mock.after,
    };
    addToGroup(lists, site.address, brief);
  }
  const mocks = [...lists].map(([address, list]) => [address, new Set(list.map(canonical)).size > 1 ? list : list[0]]);
  const test = {
    name,
    ...scenario,
    mocks: mocks.length > 0 ? Object.fromEntries(mocks) : undefined,
    expect: expectationOf(plan, trace),
  };
  // This leaves out what is undefined.
  return JSON.parse(JSON.stringify(test));
}

function withoutDefaultUncertain(plan: Plan, step: Step, error: Mock['error']): Mock['error'] {
  if (typeof error !== 'object') return error;
  const brief = { ...error, uncertain: undefined };
  return mockedFailure(plan, step, brief).uncertain === mockedFailure(plan, step, error).uncertain ? brief : error;
}

function expectationOf(plan: Plan, trace: SimulationTrace): Expectation {
  const { ending, notes } = trace;
  const starts = attemptsByAddress(notes);
  const skipped = new Set(
    notes.flatMap(({ type, site }) => (type === 'skipped' && !starts.has(site.address) ? site.address : [])),
  );
  const calls = [...starts].flatMap(([address, attempts]): [string, Json][] => {
    const callee = attempts[0] && calleeOf(plan, attempts[0].site.step);
    const inputs = attempts.flatMap(({ input }) => (input === undefined ? [] : [input]));
    return callee?.kind === 'tool' && callee.effect !== 'read' ? [[address, inputs]] : [];
  });
  return {
    status: statusOf(trace),
    output: ending?.status === 'completed' ? ending.output : undefined,
    error: ending?.status === 'failed' ? { code: ending.error.code, step: ending.error.step } : undefined,
    ran: [...starts.keys()],
    skipped: skipped.size > 0 ? [...skipped] : undefined,
    calls: calls.length > 0 ? Object.fromEntries(calls) : undefined,
  };
}
