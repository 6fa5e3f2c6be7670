// `tenon record`: turns a real run into a test, with placeholders for its sensitive values.
import { textOfEntry } from '../../engine/chat/conversation.ts';
import { stateOf } from '../../engine/chat/exchange.ts';
import type { RunEvent } from '../../engine/run-event.ts';
import { canonicalJson, type Json } from '../../expr/value.ts';
import { calleeOf, type ModelStep } from '../../plan/address.ts';
import { addToGroup } from '../../plan/collections.ts';
import { chatOf, type Definition } from '../../plan/definition.ts';
import type { Expectation, Mock, TestCase } from '../../plan/format/test.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Step } from '../../plan/step.ts';
import { UserError } from '../../plan/user-error.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import { exampleOf } from '../../types/example/index.ts';
import { NULL } from '../../types/index.ts';
import { mockedFailure } from '../mock-result.ts';
import { toolCallProblem } from '../model-mocks.ts';
import type { FinishedRun } from '../run-history.ts';
import { simulate } from '../simulate.ts';
import { attemptsByAddress, type SimulationTrace, statusOf } from '../trace.ts';
import type { Scenario } from '../virtual-host.ts';
import { anonymize, RunRoute } from './anonymize.ts';
import { hintsFor } from './placeholders.ts';
import { resultTypes, scenarioTemplateOf } from './scenario-template.ts';

export interface Recording {
  test: TestCase;
  placeholders: number;
  /** The ways in which the test differs from the real run. */
  warnings: string[];
}

type Simulate = (scenario: Scenario) => Promise<SimulationTrace>;

/**
 * Each of these removes a detail that makes a test harder to read. It is applied if the run's route (its steps and
 * their outcomes) stays the same.
 */
const SIMPLIFICATIONS: ((scenario: Scenario) => Scenario)[] = [
  (scenario) => ({ ...scenario, locks: undefined }),
  (scenario) => ({ ...scenario, run: undefined }),
  ...(['id', 'messages', 'state'] as const).map(withoutConversationField),
  withEachMock((mock) => (mock.after === 'never' ? mock : { ...mock, after: undefined })),
  withEachMock((mock) => ({ ...mock, tokens: undefined })),
];

function withoutConversationField(
  field: keyof NonNullable<Scenario['conversation']>,
): (scenario: Scenario) => Scenario {
  return (scenario) => {
    const kept = Object.entries(scenario.conversation ?? {}).filter(
      ([key, value]) => key !== field && value !== undefined,
    );
    return { ...scenario, conversation: kept.length > 0 ? Object.fromEntries(kept) : undefined };
  };
}

function withEachMock(change: (mock: Mock) => Mock): (scenario: Scenario) => Scenario {
  return (scenario) => {
    const mocks = Object.entries(scenario.mocks ?? {}).map(([path, list]) => [path, [list].flat().map(change)]);
    return { ...scenario, mocks: Object.fromEntries(mocks) };
  };
}

/** Converts a run to a test of the current catalog that contains no sensitive value. */
export async function recordRun(plan: Plan, pastRun: FinishedRun, name: string): Promise<Recording> {
  const { kind, name: targetName } = pastRun.target;
  const target = plan.find(pastRun.target);
  if (!target) throw new UserError(`The catalog no longer has the ${kind} ${targetName}.`);
  const simulateScenario: Simulate = (scenario) => simulateWithGeneratedMocks(plan, pastRun, scenario);
  const { env } = pastRun.scenario;
  const mocks = { ...pastRun.scenario.mocks, ...splitMocksOf(pastRun.events) };
  let real: Scenario = {
    ...pastRun.scenario,
    // The test has placeholders instead of the secrets, and must expect the results that the placeholders produce.
    secrets: undefined,
    ...withWrittenConversation(target, pastRun),
    env: env !== undefined && Object.hasOwn(plan.settings.environments, env) ? env : undefined,
    mocks,
  };
  const route = new RunRoute(await simulateScenario(real));
  for (const simplify of SIMPLIFICATIONS) {
    const simpler = simplify(real);
    if (route.firstDifference(new RunRoute(await simulateScenario(simpler))) === undefined) real = simpler;
  }

  const template = scenarioTemplateOf(plan, pastRun, real, (await simulateScenario(real)).usedMocks);
  const unreplaced = await anonymize(template, hintsFor(plan, pastRun.target), simulateScenario);
  const trace = await simulateScenario(template.scenario());
  const realRoute = new RunRoute(pastRun);
  const difference = realRoute.firstDifference(route);
  // Mocks cannot express everything, such as a lock that another run took in the middle of this one, or a call that
  // an earlier message left pending.
  const mocksCannotRepeatRun =
    difference !== undefined &&
    realRoute.firstDifference(
      new RunRoute(
        await simulateWithGeneratedMocks(pastRun.plan, pastRun, {
          ...pastRun.scenario,
          ...withWrittenConversation(pastRun.plan.find(pastRun.target) as Definition, pastRun),
          mocks,
        }),
      ),
    ) !== undefined;
  const differences: [string | undefined, string][] = [
    [
      difference,
      mocksCannotRepeatRun
        ? 'Mocks cannot repeat all that the run met'
        : 'The catalog as it is now does not repeat the run',
    ],
    [route.firstDifference(new RunRoute(trace)), 'No placeholders were found that lead where the real values did'],
  ];
  const warnings = [
    ...differences.flatMap(([path, reason]) =>
      path === undefined ? [] : `${reason}: the test ${path ? `takes another route at ${path}` : 'ends differently'}.`,
    ),
    ...[...new Set(unreplaced.map(({ location }) => location))].map(
      (location) => `${location} keeps its value, since the route depends on it and the catalog names it.`,
    ),
  ];
  return {
    test: testCaseOf(name, plan, template.scenario(), trace),
    placeholders: template.sensitiveValues.length - unreplaced.length,
    warnings,
  };
}

/** Replaces the conversation that a run met with what a test can say of it: its id, its texts and its state. */
function withWrittenConversation(
  target: Definition,
  { scenario: { storedConversation: stored } }: FinishedRun,
): Pick<Scenario, 'conversation' | 'storedConversation'> {
  const chat = chatOf(target);
  if (!stored || !chat) return { storedConversation: undefined };
  const messages = [...stored.entries()].reverse().map((entry) => ({ role: entry.role, text: textOfEntry(entry) }));
  const state =
    chat.state === undefined ? undefined : stateOf({ conform: validateWithDefaults }, chat, stored.head.state);
  const conversation = { id: stored.id, messages: messages.filter(({ text }) => text !== ''), state };
  return { storedConversation: undefined, conversation };
}

/** Mocks that make each `split` take the arm that it took in the real run. */
function splitMocksOf(events: RunEvent[]): Record<string, Mock[]> {
  const mocksByPath = new Map<string, Mock[]>();
  for (const event of events) {
    if (event.type !== 'chose' || event.arm === null || event.site.step.action.kind !== 'split') continue;
    mocksByPath.get(event.site.path)?.push({ arm: event.arm }) ??
      mocksByPath.set(event.site.path, [{ arm: event.arm }]);
  }
  return Object.fromEntries(mocksByPath);
}

/** Simulates a scenario. Where the real run has no valid response for a step, one is generated from the schema. */
function simulateWithGeneratedMocks(plan: Plan, { target }: FinishedRun, scenario: Scenario): Promise<SimulationTrace> {
  const generateMock = (step: Step): Mock => ({
    output: exampleOf(resultTypes(plan, step)[0] ?? NULL) ?? null,
  });
  return simulate({ plan, generateMock }, target, scenario);
}

/** Writes a simulated run as a test. Its mocks are grouped by address in order of use, and it expects what happened. */
function testCaseOf(
  name: string,
  plan: Plan,
  { mocks: _byPath, ...scenario }: Scenario,
  trace: SimulationTrace,
): TestCase {
  const lists = new Map<string, Mock[]>();
  for (const { site, mock } of trace.usedMocks) {
    const minimal = {
      ...mock,
      calls: mock.calls?.map((call) =>
        toolCallProblem(plan, (site.step as ModelStep).action, call) ? { ...call, unfit: true } : call,
      ),
      error: withoutDefaultUncertain(plan, site.step, mock.error),
      after: mock.after === '0ms' ? undefined : mock.after,
    };
    addToGroup(lists, site.address, minimal);
  }
  const mocks = [...lists].map(([address, list]) => [
    address,
    new Set(list.map(canonicalJson)).size > 1 ? list : list[0],
  ]);
  const test = {
    name,
    ...scenario,
    mocks: mocks.length > 0 ? Object.fromEntries(mocks) : undefined,
    expect: expectationOf(plan, trace),
  };
  // The round trip through JSON removes the undefined fields.
  return JSON.parse(JSON.stringify(test));
}

function withoutDefaultUncertain(plan: Plan, step: Step, error: Mock['error']): Mock['error'] {
  if (typeof error !== 'object') return error;
  const minimal = { ...error, uncertain: undefined };
  return mockedFailure(plan, step, minimal).uncertain === mockedFailure(plan, step, error).uncertain ? minimal : error;
}

function expectationOf(plan: Plan, trace: SimulationTrace): Expectation {
  const { ending, events } = trace;
  const starts = attemptsByAddress(events);
  const skipped = new Set(
    events.flatMap(({ type, site }) => (type === 'skipped' && !starts.has(site.address) ? site.address : [])),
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
    reply: trace.reply,
    state: Object.keys(trace.state ?? {}).length > 0 ? trace.state : undefined,
    ran: [...starts.keys()],
    skipped: skipped.size > 0 ? [...skipped] : undefined,
    calls: calls.length > 0 ? Object.fromEntries(calls) : undefined,
  };
}
