import type { RunEvent } from '../../engine/run-event.ts';
import type { Mock, TestCase } from '../../plan/format/test.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Step } from '../../plan/step.ts';
import { UserError } from '../../plan/user-error.ts';
import { exampleOf } from '../../types/example/index.ts';
import { NULL } from '../../types/index.ts';
import type { FinishedRun } from '../run-history.ts';
import type { SimulationTrace } from '../trace.ts';
import { type Scenario, simulate } from '../virtual-host.ts';
import { anonymize } from './anonymize.ts';
import { hintsFor } from './hints.ts';
import { RunRoute } from './route.ts';
import { resultTypes, scenarioTemplateOf } from './scenario-template.ts';
import { testCaseOf } from './write-down.ts';

export interface Recording {
  test: TestCase;
  standIns: number;
  /** Where the test is not true to the run. */
  warnings: string[];
}

type Simulate = (scenario: Scenario) => Promise<SimulationTrace>;

/** What a test is easier to read without. Each goes if the route stays the same. */
const SIMPLIFICATIONS: ((scenario: Scenario) => Scenario)[] = [
  (scenario) => ({ ...scenario, locks: undefined }),
  (scenario) => ({ ...scenario, run: undefined }),
  withEachMock((mock) => (mock.after === 'never' ? mock : { ...mock, after: undefined })),
  withEachMock((mock) => ({ ...mock, tokens: undefined })),
];

function withEachMock(change: (mock: Mock) => Mock): (scenario: Scenario) => Scenario {
  return (scenario) => {
    const mocks = Object.entries(scenario.mocks ?? {}).map(([path, list]) => [path, [list].flat().map(change)]);
    return { ...scenario, mocks: Object.fromEntries(mocks) };
  };
}

/** A run as a test of the catalog as it is now, with no sensitive value in it. */
export async function recordRun(plan: Plan, past: FinishedRun, name: string): Promise<Recording> {
  const { kind, name: targetName } = past.target;
  if (!plan.find(past.target)) throw new UserError(`The catalog no longer has the ${kind} ${targetName}.`);
  const play: Simulate = (scenario) => simulateWithGeneratedMocks(plan, past, scenario);
  const { env } = past.scenario;
  const mocks = { ...past.scenario.mocks, ...splitMocksOf(past.notes) };
  let real: Scenario = {
    ...past.scenario,
    // The test has stand-ins for them, and must expect what those give.
    secrets: undefined,
    env: env !== undefined && Object.hasOwn(plan.settings.environments, env) ? env : undefined,
    mocks,
  };
  const route = new RunRoute(await play(real));
  for (const simplify of SIMPLIFICATIONS) {
    const simpler = simplify(real);
    if (route.partsFrom(new RunRoute(await play(simpler))) === undefined) real = simpler;
  }

  const draft = scenarioTemplateOf(plan, past, real, (await play(real)).used);
  const kept = await anonymize(draft, hintsFor(plan, past.target), play);
  const trace = await play(draft.scenario());
  const realRoute = new RunRoute(past);
  const parting = realRoute.partsFrom(route);
  // A test cannot say all that a run met, such as a lock that another run took in the middle of it.
  const isBeyondTests =
    parting !== undefined &&
    realRoute.partsFrom(
      new RunRoute(await simulateWithGeneratedMocks(past.plan, past, { ...past.scenario, mocks })),
    ) !== undefined;
  const partings: [string | undefined, string][] = [
    [
      parting,
      isBeyondTests ? 'Mocks cannot repeat all that the run met' : 'The catalog as it is now does not repeat the run',
    ],
    [route.partsFrom(new RunRoute(trace)), 'No stand-ins were found that lead where the real values did'],
  ];
  const warnings = [
    ...partings.flatMap(([path, cause]) =>
      path === undefined ? [] : `${cause}: the test ${path ? `takes another route at ${path}` : 'ends differently'}.`,
    ),
    ...[...new Set(kept.map(({ place }) => place))].map(
      (place) => `${place} keeps its value, since the route depends on it and the catalog names it.`,
    ),
  ];
  return {
    test: testCaseOf(name, plan, draft.scenario(), trace),
    standIns: draft.slots.length - kept.length,
    warnings,
  };
}

function splitMocksOf(notes: RunEvent[]): Record<string, Mock[]> {
  const pins = new Map<string, Mock[]>();
  for (const note of notes) {
    if (note.type !== 'chose' || note.arm === null || note.site.step.action.kind !== 'split') continue;
    pins.get(note.site.path)?.push({ arm: note.arm }) ?? pins.set(note.site.path, [{ arm: note.arm }]);
  }
  return Object.fromEntries(pins);
}

/** Where the real run has no answer that will do, one is made up from the schema. */
function simulateWithGeneratedMocks(plan: Plan, { target }: FinishedRun, scenario: Scenario): Promise<SimulationTrace> {
  const improvise = (step: Step): Mock => ({
    output: exampleOf(resultTypes(plan, step)[0] ?? NULL) ?? null,
  });
  return simulate({ plan, improvise }, target, scenario);
}
