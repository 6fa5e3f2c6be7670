import type { Compilation } from '../../compiler/compile.ts';
import type { Value } from '../../expr/value.ts';
import type { Plan } from '../../plan/plan.ts';
import type { Ref } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { MissingSecretError } from '../../runtime/secrets/run-secrets.ts';
import { sensitivityOf } from '../../sensitive/index.ts';
import type { RunHistory } from '../../testing/run-history.ts';
import { type Scenario, simulate } from '../../testing/virtual-host.ts';
import type { DiffSides } from '../diff/sides.ts';
import { compareTraces, describeHalt } from './compare.ts';
import type { ReplayReport, ReplaySource } from './report.ts';
import { StaleMockFinder } from './stale-mocks.ts';
import { ReplayReportBuilder } from './tally.ts';

export interface ReplayOptions {
  /** Without it, only tests are replayed. */
  history?: RunHistory;
  /** How many of the latest runs. */
  runs: number;
}

interface Case {
  source: ReplaySource;
  /** A test's name or a run's id. */
  label: string;
  target: Ref;
  scenario: Scenario;
  /** For a run, the plan that it ran on. */
  plan?: Plan;
}

const LONGEST_QUOTE = 60;

/** The report may be public and the new side chooses what is marked, so of a real run only a yes or no is quoted. */
const IS_SHOWN: Record<ReplaySource, (value: Value) => boolean> = {
  tests: (value) =>
    value !== undefined && (value === null || typeof value !== 'object') && String(value).length <= LONGEST_QUOTE,
  runs: (value) => typeof value === 'boolean',
};

/** Plays the base's tests and recent runs on both sides. Every answer is a mock, so no code of the catalog runs. */
export async function replay(sides: DiffSides, options: ReplayOptions): Promise<ReplayReport> {
  const { base, head } = sides;
  const tally = new ReplayReportBuilder();
  if (!base.ok || !head.ok) {
    return {
      ...tally.report(),
      notes: [`Nothing was replayed, as the ${head.ok ? 'base' : 'new version'} is not valid.`],
    };
  }
  const stale = new StaleMockFinder(sides);
  for (const one of casesOf(base, options, tally)) {
    const { source, target, scenario } = one;
    if (target.kind === 'tool') continue;
    if (!base.plan.find(target) || !head.plan.find(target)) {
      tally.note(source, `of ${target.kind} \`${target.name}\``, 'not replayed: one side does not have it');
      continue;
    }
    const before = await simulate({ plan: base.plan }, target, scenario);
    const after = await simulate({ plan: head.plan }, target, scenario);
    if (before.halt)
      tally.note(source, `of ${target.kind} \`${target.name}\``, `compared only up to ${describeHalt(before.halt)}`);
    const marks = [base.plan, head.plan, one.plan].flatMap((plan) => (plan ? sensitivityOf(plan).ofRun(target) : []));
    const discretion = { marks, isShown: IS_SHOWN[source] };
    const reasons = stale.reasons(before, after);
    for (const reason of reasons)
      tally.note(source, `of ${target.kind} \`${target.name}\``, `not evaluated in full: ${reason}`);
    tally.add(
      source,
      one.label,
      target,
      compareTraces(target, { side: base, trace: before }, { side: head, trace: after }, discretion),
      reasons.length > 0,
    );
  }
  return tally.report();
}

/** One run at a time is in memory. Its splits are not pinned, so that a change of weights shows. */
function* casesOf(
  { tests }: Compilation,
  { history, runs }: ReplayOptions,
  tally: ReplayReportBuilder,
): Generator<Case> {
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
          ? `its data holds ${error.remedy}`
          : 'the journal or the release is erased or altered';
      tally.note('runs', 'in the state folder', `not replayed: ${why}`);
    }
  }
}
