import type { ModelRequest } from '../../engine/agent/messages.ts';
import { CLOCK_TOLERANCE } from '../../engine/execution.ts';
import { asRepeatedAfterCrash, type Outcome } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import type { ModelSettings } from '../../plan/settings.ts';
import { varsOf } from '../../plan/settings.ts';
import type { Cluster } from '../cluster/index.ts';
import { shelvePart } from '../cluster/journals.ts';
import { bytesOf } from '../payload.ts';
import { type CallResult, type Errand, PAST_LIMIT, type Terms, VALUE_LIMIT } from '../protocol.ts';
import { type ActivityContext, sdk } from '../sdk.ts';
import { answerOf, Gate } from './gate.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Interpreter } from './interpreter.ts';

/** A result up to this size leaves room in its payload for the next orders. */
const SHORTCUT_BYTES = 1_000_000;

export type CallActivity = (input: unknown, errand: Errand & Terms) => Promise<CallResult>;

/** The activity for every call and every turn of a model. */
export function callActivity(cluster: Cluster, interpreter: Interpreter, stopping: AbortSignal): CallActivity {
  const { ApplicationFailure } = sdk('client');
  const { Context } = sdk('activity');
  const gate = new Gate(cluster, stopping);

  const activity: CallActivity = async (input, errand) => {
    const { run, room, shortcut } = errand;
    const context = Context.current();
    const began = performance.now();
    let outcome = await perform(cluster, gate, context, input, errand).catch((error) => {
      context.heartbeat(survivedBy(context) + 1);
      throw error;
    });
    if (!outcome) return { unbegun: true };
    const bytes = bytesOf(outcome);
    if (bytes > VALUE_LIMIT) {
      const message = `The ${errand.call ? `result of ${errand.call.tool}` : "model's reply"} ${PAST_LIMIT}.`;
      outcome = { error: { code: 'limit', message, ...(errand.call && { uncertain: true }) } };
    } else if (bytes > room) return { shelf: await shelvePart(cluster.shelves, run.id, outcome) };
    if (outcome.error)
      throw ApplicationFailure.nonRetryable(outcome.error.message.slice(0, 1_000), outcome.error.code, outcome);
    // The shortcut gives the run this worker's time, and a run's time on Temporal never goes back.
    const sinceScheduled = Date.now() - context.info.currentAttemptScheduledTimestampMs;
    if (sinceScheduled - (performance.now() - began) > CLOCK_TOLERANCE) return { outcome };
    try {
      return {
        outcome,
        ahead: shortcut && bytes <= SHORTCUT_BYTES ? interpreter.ahead(run.id, shortcut, outcome) : undefined,
      };
    } catch {
      // The result must be recorded. The workflow meets the same fault next, and reports it.
      return { outcome };
    }
  };
  return (input, errand) => withHeartbeat(() => activity(input, errand), survivedBy(Context.current()));
}

/** How many of the earlier attempts ended while their worker lived, as at a stop. Each says so in its last heartbeat. */
function survivedBy({ info }: ActivityContext): number {
  return (info.heartbeatDetails as number | undefined) ?? 0;
}

/** Undefined for a call that has not begun, and is to be scheduled again. */
function perform(
  cluster: Cluster,
  gate: Gate,
  context: ActivityContext,
  input: unknown,
  errand: Errand & Terms,
): Promise<Outcome | undefined> {
  const { run, site, environment, call: asked } = errand;
  return cluster.releases.using(errand.release, async ({ plan, tools }) => {
    const vars = varsOf(plan.settings, environment);
    if (!asked) {
      const model = plan.settings.models[(input as ModelRequest).model] as ModelSettings;
      return answerOf<Outcome>(context, (done) => tools.ask(model, input as ModelRequest, { vars, run, site }, done));
    }
    const tool = plan.find({ kind: 'tool', name: asked.tool }) as Tool;
    const call = { ...asked, tool, input: input as Json, vars, run, site };
    const { attempt } = context.info;
    const deaths = attempt - 1 - survivedBy(context);
    const outcome = await gate.call({ context, errand: { ...errand, call: asked }, call, tools, deaths });
    // A new activity would not know that an earlier attempt may have had its effect.
    if (!outcome && attempt > 1) throw new Error(`The call to ${tool.name} is left for a later attempt.`);
    return outcome && deaths > 0 ? asRepeatedAfterCrash(outcome) : outcome;
  });
}
