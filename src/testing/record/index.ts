import type { RunEvent } from '../../engine/run-event.ts';
import type { Mock, TestCase } from '../../plan/format/test.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Step } from '../../plan/step.ts';
import { UserError } from '../../plan/user-error.ts';
import { exampleOf } from '../../types/example/index.ts';
import { NULL } from '../../types/index.ts';
import type { PastRun } from '../history.ts';
import { type Scenario, simulate } from '../host.ts';
import type { Trace } from '../trace.ts';
import { disguise } from './disguise.ts';
import { draftOf, resultTypes } from './draft.ts';
import { hintsFor } from './hints.ts';
import { Route } from './route.ts';
import { testOf } from './write-down.ts';

export interface Recording {
  test: TestCase;
  standIns: number;
  /** Where the test is not true to the run. */
  warnings: string[];
}

type Play = (scenario: Scenario) => Promise<Trace>;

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
export async function recordRun(plan: Plan, past: PastRun, name: string): Promise<Recording> {
  const { kind, name: targetName } = past.target;
  if (!plan.find(past.target)) throw new UserError(`The catalog no longer has the ${kind} ${targetName}.`);
  const play: Play = (scenario) => playThrough(plan, past, scenario);
  const { env } = past.scenario;
  const mocks = { ...past.scenario.mocks, ...pinsOf(past.notes) };
  let real: Scenario = {
    ...past.scenario,
    // The test has stand-ins for them, and must expect what those give.
    secrets: undefined,
    env: env !== undefined && Object.hasOwn(plan.settings.environments, env) ? env : undefined,
    mocks,
  };
  const route = new Route(await play(real));
  for (const simplify of SIMPLIFICATIONS) {
    const simpler = simplify(real);
    if (route.partsFrom(new Route(await play(simpler))) === undefined) real = simpler;
  }

  const draft = draftOf(plan, past, real, (await play(real)).used);
  const kept = await disguise(draft, hintsFor(plan, past.target), play);
  const trace = await play(draft.scenario());
  const realRoute = new Route(past);
  const parting = realRoute.partsFrom(route);
  // A test cannot say all that a run met, such as a lock that another run took in the middle of it.
  const isBeyondTests =
    parting !== undefined &&
    realRoute.partsFrom(new Route(await playThrough(past.plan, past, { ...past.scenario, mocks }))) !== undefined;
  const partings: [string | undefined, string][] = [
    [
      parting,
      isBeyondTests ? 'Mocks cannot repeat all that the run met' : 'The catalog as it is now does not repeat the run',
    ],
    [route.partsFrom(new Route(trace)), 'No stand-ins were found that lead where the real values did'],
  ];
  const warnings = [
    ...partings.flatMap(([path, cause]) =>
      path === undefined ? [] : `${cause}: the test ${path ? `takes another route at ${path}` : 'ends differently'}.`,
    ),
    ...[...new Set(kept.map(({ place }) => place))].map(
      (place) => `${place} keeps its value, since the route depends on it and the catalog names it.`,
    ),
  ];
  return { test: testOf(name, plan, draft.scenario(), trace), standIns: draft.slots.length - kept.length, warnings };
}

function pinsOf(notes: RunEvent[]): Record<string, Mock[]> {
  const pins = new Map<string, Mock[]>();
  for (const note of notes) {
    if (note.type !== 'chose' || note.arm === null || note.site.step.action.kind !== 'split') continue;
    pins.get(note.site.path)?.push({ arm: note.arm }) ?? pins.set(note.site.path, [{ arm: note.arm }]);
  }
  return Object.fromEntries(pins);
}

/** Where the real run has no answer that will do, one is made up from the schema. */
function playThrough(plan: Plan, { target }: PastRun, scenario: Scenario): Promise<Trace> {
  const improvise = (step: Step): Mock => ({
    output: exampleOf(resultTypes(plan, step)[0] ?? NULL) ?? null,
  });
  return simulate({ plan, improvise }, target, scenario);
}
