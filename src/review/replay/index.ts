// `diff --replay`: plays the base's tests and recent runs on both versions of the catalog, and reports which of them
// turn out differently.
import type { Compilation } from '../../compiler/index.ts';
import type { Value } from '../../expr/value.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Ref } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { sensitivityForOthers } from '../../runtime/observe/masking.ts';
import { MissingSecretError } from '../../runtime/secrets/run-secrets.ts';
import type { RunHistory } from '../../testing/run-history.ts';
import { simulate } from '../../testing/simulate.ts';
import type { Scenario } from '../../testing/virtual-host.ts';
import type { DiffSides } from '../diff/sides.ts';
import { compareTraces, describeMockProblem } from './compare.ts';
import type { ReplayReport, ReplaySource } from './report.ts';
import { ReplayReportBuilder } from './report.ts';
import { StaleMockFinder } from './stale-mocks.ts';

export interface ReplayOptions {
  /** The recorded runs. If this is absent, only tests are replayed. */
  history?: RunHistory;
  /** How many of the latest runs to replay. */
  runs: number;
}

interface ReplayCase {
  source: ReplaySource;
  /** A test's name or a run's id. */
  label: string;
  target: Ref;
  scenario: Scenario;
  /** For a run, the plan that it ran on. */
  plan?: Plan;
}

const MAX_QUOTE_LENGTH = 60;

/**
 * Which values the report may quote. The report may be public, and the change under review decides what is marked
 * sensitive, so only booleans are quoted from a real run.
 */
const MAY_QUOTE: Record<ReplaySource, (value: Value) => boolean> = {
  tests: (value) =>
    value !== undefined && (value === null || typeof value !== 'object') && String(value).length <= MAX_QUOTE_LENGTH,
  runs: (value) => typeof value === 'boolean',
};

/** Replays on both versions. Every result is a mock, so none of the catalog's code runs. */
export async function replay(sides: DiffSides, options: ReplayOptions): Promise<ReplayReport> {
  const { base, head } = sides;
  const builder = new ReplayReportBuilder();
  if (!base.ok || !head.ok) {
    return {
      ...builder.report(),
      notes: [`Nothing was replayed, as the ${head.ok ? 'base' : 'new version'} is not valid.`],
    };
  }
  const staleMocks = new StaleMockFinder(sides);
  for (const replayCase of casesOf(base, options, builder)) {
    const { source, target, scenario } = replayCase;
    if (target.kind === 'tool') continue;
    if (!base.plan.find(target) || !head.plan.find(target)) {
      builder.note(source, `of ${target.kind} \`${target.name}\``, 'not replayed: one side does not have it');
      continue;
    }
    const before = await simulate({ plan: base.plan }, target, scenario);
    const after = await simulate({ plan: head.plan }, target, scenario);
    if (before.mockProblem)
      builder.note(
        source,
        `of ${target.kind} \`${target.name}\``,
        `compared only up to ${describeMockProblem(before.mockProblem)}`,
      );
    const sensitivities = [base.plan, head.plan, replayCase.plan].flatMap((plan) =>
      plan ? sensitivityForOthers(plan, target) : [],
    );
    const quotePolicy = { sensitivities, mayQuote: MAY_QUOTE[source] };
    const reasons = staleMocks.reasons(before, after);
    for (const reason of reasons)
      builder.note(source, `of ${target.kind} \`${target.name}\``, `not evaluated in full: ${reason}`);
    builder.add(
      source,
      replayCase.label,
      target,
      compareTraces(target, { side: base, trace: before }, { side: head, trace: after }, quotePolicy),
      reasons.length > 0,
    );
  }
  return builder.report();
}

/**
 * Yields the tests and then the runs, so that only one run is in memory at a time. A run's splits are not pinned to the
 * recorded arm, so that a change of weights shows.
 */
function* casesOf(
  { tests }: Compilation,
  { history, runs }: ReplayOptions,
  builder: ReplayReportBuilder,
): Generator<ReplayCase> {
  for (const { kind, name, cases } of tests) {
    for (const test of cases) yield { source: 'tests', label: test.name, target: { kind, name }, scenario: test };
  }
  for (const id of history?.recent(runs) ?? []) {
    try {
      const { target, scenario, plan } = (history as RunHistory).read(id);
      yield { source: 'runs', label: id, target, scenario, plan };
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      const why =
        error instanceof MissingSecretError
          ? `its data holds ${error.secretDescription}`
          : 'the journal or the release is erased or altered';
      builder.note('runs', 'in the state folder', `not replayed: ${why}`);
    }
  }
}
