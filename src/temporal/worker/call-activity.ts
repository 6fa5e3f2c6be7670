import type { ModelRequest } from '../../engine/agent/messages.ts';
import { CLOCK_TOLERANCE } from '../../engine/execution.ts';
import { asRepeatedAfterCrash, type Outcome } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { type ModelSettings, varsOf } from '../../plan/settings.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { storeJournalPart } from '../cluster/journal-blobs.ts';
import { jsonByteLength } from '../payload.ts';
import {
  type CallActivityResult,
  type CallContext,
  type CallOptions,
  MAX_VALUE_BYTES,
  TOO_LARGE_MESSAGE,
} from '../protocol.ts';
import { type ActivityContext, loadSdk } from '../sdk.ts';
import { withHeartbeat } from './activities.ts';
import type { WorkerInterpreter } from './interpreter.ts';
import { runCancellable, ToolDispatcher } from './tool-dispatcher.ts';

/** A result up to this size leaves room in its payload for the next orders. */
const MAX_SHORTCUT_BYTES = 1_000_000;

export type CallActivity = (input: unknown, errand: CallContext & CallOptions) => Promise<CallActivityResult>;

/** The activity for every call and every turn of a model. */
export function callActivity(cluster: Cluster, interpreter: WorkerInterpreter, stopping: AbortSignal): CallActivity {
  const { ApplicationFailure } = loadSdk('client');
  const { Context } = loadSdk('activity');
  const gate = new ToolDispatcher(cluster, stopping);

  const activity: CallActivity = async (input, errand) => {
    const { run, room, shortcut } = errand;
    const context = Context.current();
    const began = performance.now();
    let outcome = await performCall(cluster, gate, context, input, errand).catch((error) => {
      context.heartbeat(cleanlyEndedAttempts(context) + 1);
      throw error;
    });
    if (!outcome) return { unbegun: true };
    const bytes = jsonByteLength(outcome);
    if (bytes > MAX_VALUE_BYTES) {
      const message = `The ${errand.call ? `result of ${errand.call.tool}` : "model's reply"} ${TOO_LARGE_MESSAGE}.`;
      outcome = { error: { code: 'limit', message, ...(errand.call && { uncertain: true }) } };
    } else if (bytes > room) return { shelf: await storeJournalPart(cluster.shelves, run.id, outcome) };
    if (outcome.error)
      throw ApplicationFailure.nonRetryable(outcome.error.message.slice(0, 1_000), outcome.error.code, outcome);
    // The shortcut gives the run this worker's time, and a run's time on Temporal never goes back.
    const sinceScheduled = Date.now() - context.info.currentAttemptScheduledTimestampMs;
    if (sinceScheduled - (performance.now() - began) > CLOCK_TOLERANCE) return { outcome };
    try {
      return {
        outcome,
        ahead: shortcut && bytes <= MAX_SHORTCUT_BYTES ? interpreter.ahead(run.id, shortcut, outcome) : undefined,
      };
    } catch {
      // The result must be recorded. The workflow meets the same fault next, and reports it.
      return { outcome };
    }
  };
  return (input, errand) => withHeartbeat(() => activity(input, errand), cleanlyEndedAttempts(Context.current()));
}

/** How many of the earlier attempts ended while their worker lived, as at a stop. Each says so in its last heartbeat. */
function cleanlyEndedAttempts({ info }: ActivityContext): number {
  return (info.heartbeatDetails as number | undefined) ?? 0;
}

/** Undefined for a call that has not begun, and is to be scheduled again. */
function performCall(
  cluster: Cluster,
  gate: ToolDispatcher,
  context: ActivityContext,
  input: unknown,
  errand: CallContext & CallOptions,
): Promise<Outcome | undefined> {
  const { run, site, environment, call: asked } = errand;
  return cluster.releases.using(errand.release, async ({ plan, tools }) => {
    const vars = varsOf(plan.settings, environment);
    if (!asked) {
      const model = plan.settings.models[(input as ModelRequest).model] as ModelSettings;
      return runCancellable<Outcome>(context, (done) =>
        tools.ask(model, input as ModelRequest, { vars, run, site }, done),
      );
    }
    const tool = plan.find({ kind: 'tool', name: asked.tool }) as Tool;
    const call = { ...asked, tool, input: input as Json, vars, run, site };
    const { attempt } = context.info;
    const deaths = attempt - 1 - cleanlyEndedAttempts(context);
    const outcome = await gate.call({ context, errand: { ...errand, call: asked }, call, tools, deaths });
    // A new activity would not know that an earlier attempt may have had its effect.
    if (!outcome && attempt > 1) throw new Error(`The call to ${tool.name} is left for a later attempt.`);
    return outcome && deaths > 0 ? asRepeatedAfterCrash(outcome) : outcome;
  });
}
