// Runs one case once, and scores it. Such a run with its scores is called a trial.
import type { Evaluation, LocatedCase } from '../compiler/index.ts';
import { addCost, costOfOutcome } from '../engine/agent/spending.ts';
import type { Ending, Outcome } from '../engine/outcome.ts';
import { asText, type Json, type JsonObject } from '../expr/value.ts';
import type { Plan } from '../plan/plan.ts';
import type { Ref } from '../plan/reference.ts';
import { truncate } from '../plan/wording.ts';
import type { ToolRequest } from '../runtime/tools/caller.ts';
import { mockProblemFailure } from '../testing/expect.ts';
import { simulate } from '../testing/simulate.ts';
import type { SimulationTrace } from '../testing/trace.ts';
import type { Scenario } from '../testing/virtual-host.ts';
import type { AskModel } from './model-caller.ts';
import { CaseError } from './pacing.ts';

/** One version of a catalog, ready to run. */
export interface CatalogVersion {
  plan: Plan;
  environment: string | undefined;
  /** Throws `CaseError` if the tool could not be reached. */
  callTool(call: ToolRequest): Promise<{ outcome: Outcome; duration: number }>;
}

/** What to run and how to score it. In a comparison the scores come from the base, even when the head is run. */
export interface EvaluationJob {
  evaluation: Evaluation;
  target: Ref;
  subject: CatalogVersion;
  grader: CatalogVersion;
}

export interface Trial {
  /** A score that was skipped is left out. */
  scores: Record<string, number>;
  /** The beginning of the reply or the result, or else of the failure's message. */
  answer: string;
  /** The code that the run failed with. */
  failure?: string;
  /** What the run's models cost, whether or not their replies were cached. It is null if one of them has no price. */
  cost: number | null;
  /** The milliseconds that its models and live tools took, added up. */
  latency: number;
}

const MAX_ANSWER_LENGTH = 1_000;

/** Throws `CaseError` if the case could not be run or scored. */
export async function runTrial(job: EvaluationJob, { case: given }: LocatedCase, ask: AskModel): Promise<Trial> {
  const { evaluation, target, subject } = job;
  const { name, expected, ...scenario } = given;
  const mocks = { ...evaluation.mocks, ...given.mocks };
  const { trace, cost, latency } = await runForReal(subject, target, { ...scenario, mocks }, evaluation.live, ask);
  const endings = (trace.messages ?? [trace]).map((one) => endingOf(one, evaluation));
  const failed = endings.find((ending) => ending.status !== 'completed');
  if (failed) {
    const scores = Object.fromEntries(evaluation.scoring.body.steps.map(({ id }) => [id, 0]));
    const { code, message } = failed.error;
    return { scores, answer: truncate(message, MAX_ANSWER_LENGTH), failure: code, cost, latency };
  }
  const result = (endings.at(-1) as Ending & { status: 'completed' }).output;
  const { input = {}, messages } = given;
  const names = { case: { name, input, messages, expected }, result, calls: callsIn(trace), reply: trace.reply };
  // The copy leaves out undefined fields, which no value may have.
  const scores = await score(job, { input, run: given.run, names: JSON.parse(JSON.stringify(names)) }, ask);
  return { scores, answer: truncate(trace.reply || asText(result), MAX_ANSWER_LENGTH), cost, latency };
}

async function runForReal(
  version: CatalogVersion,
  target: Ref,
  scenario: Scenario,
  liveTools: string[],
  ask: AskModel,
): Promise<Pick<Trial, 'cost' | 'latency'> & { trace: SimulationTrace }> {
  let cost: number | null = 0;
  let latency = 0;
  const timed = ({ outcome, duration }: { outcome: Outcome; duration: number }): Outcome => {
    latency += duration;
    return outcome;
  };
  const trace = await simulate(
    {
      plan: version.plan,
      environment: version.environment,
      liveTools,
      callTool: (call) => version.callTool(call).then(timed),
      async askModel(model, request, origin) {
        const outcome = timed(await ask(model, request, origin));
        cost = cost === null || !model.price ? null : addCost(cost, costOfOutcome(model, outcome) ?? 0);
        return outcome;
      },
    },
    target,
    scenario,
  );
  return { trace, cost, latency };
}

function endingOf({ ending, mockProblem }: SimulationTrace, { file }: Evaluation): Ending {
  if (ending) return ending;
  if (!mockProblem) throw new CaseError('The run waits for something that never comes.');
  const { message, hint = '' } = mockProblemFailure(mockProblem, { file, path: [] });
  const isRead = mockProblem.kind === 'unmocked' && mockProblem.stepDescription.startsWith('calls the read');
  throw new CaseError(`${message} ${hint}${isRead ? ' Or list the tool under `live`.' : ''}`.trim());
}

/** Each call of a tool, a skill, a workflow or an agent, at any depth. A call that is retried counts once. */
function callsIn({ events }: SimulationTrace): Json[] {
  return events.flatMap((event) => {
    const { action } = event.site.step;
    const isCall = event.type === 'started' && event.attempt === 1 && action.kind === 'call';
    return isCall ? { name: action.target.name, input: event.input ?? null } : [];
  });
}

async function score(
  { evaluation, grader }: EvaluationJob,
  scenario: Scenario,
  ask: AskModel,
): Promise<Trial['scores']> {
  const { scoring, live } = evaluation;
  const { settings, find, definitions } = grader.plan;
  const plan: Plan = { settings, definitions, find: (ref) => (ref.name === scoring.name ? scoring : find(ref)) };
  const { trace } = await runForReal({ ...grader, plan }, scoring, scenario, live, ask);
  const ending = endingOf(trace, evaluation);
  if (ending.status !== 'completed')
    throw new CaseError(`The score \`${ending.error.step}\` failed: ${ending.error.message}`);
  const scores = Object.entries(ending.output as JsonObject).map(([id, value]) => {
    if (typeof value === 'boolean' || (typeof value === 'number' && value >= 0 && value <= 1))
      return [id, Number(value)];
    throw new CaseError(`The score \`${id}\` gave ${asText(value)}, which is not a boolean or a number from 0 to 1.`);
  });
  return Object.fromEntries(scores);
}
