// The activity that makes tool and model calls. `room` is how many bytes the result may take in the history. A larger
// result is stored in a blob, whose name is returned as `shelf`.
import type { ModelRequest } from '../../engine/agent/messages.ts';
import { CLOCK_TOLERANCE } from '../../engine/execution.ts';
import { asRepeatedAfterCrash, type Outcome } from '../../engine/outcome.ts';
import type { Json } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { modelIn } from '../../plan/model.ts';
import { varsOf } from '../../plan/settings.ts';
import type { Cluster } from '../cluster/cluster.ts';
import { storeJournalPart } from '../cluster/journal-blobs.ts';
import { jsonByteLength } from '../payload.ts';
import {
  type ActivityCallContext,
  type CallActivityResult,
  type CallOptions,
  type Draft,
  MAX_VALUE_BYTES,
  TOO_LARGE_MESSAGE,
} from '../protocol.ts';
import { type ActivityContext, loadSdk } from '../sdk.ts';
import { withHeartbeat } from './activities.ts';
import type { WorkerInterpreter } from './interpreter.ts';
import { ModelDispatcher } from './model-dispatcher.ts';
import { runCancellable, ToolDispatcher } from './tool-dispatcher.ts';

/** A result up to this size leaves space in its payload for the next commands. */
const MAX_SHORTCUT_BYTES = 1_000_000;
/** A heartbeat is a payload too. The user gets the rest of a longer text when it is complete. */
const MAX_DRAFT_LENGTH = 100_000;

export type CallActivity = (
  input: unknown,
  callContext: ActivityCallContext & CallOptions,
) => Promise<CallActivityResult>;

type TextListener = (text: string) => void;

/** Creates the activity that makes every tool call and every model request. */
export function callActivity(cluster: Cluster, interpreter: WorkerInterpreter, stopping: AbortSignal): CallActivity {
  const { ApplicationFailure } = loadSdk('client');
  const { Context } = loadSdk('activity');
  const dispatchers = { tools: new ToolDispatcher(cluster, stopping), models: new ModelDispatcher(cluster, stopping) };

  const activity = async (
    input: unknown,
    callContext: ActivityCallContext & CallOptions,
    onText: TextListener,
  ): Promise<CallActivityResult> => {
    const { run, room: maxBytes, shortcut } = callContext;
    const context = Context.current();
    const startedAt = performance.now();
    let outcome = await performCall(cluster, dispatchers, context, input, callContext, onText).catch((error) => {
      context.heartbeat(cleanlyEndedAttempts(context) + 1);
      throw error;
    });
    if (!outcome) return { unbegun: true };
    const bytes = jsonByteLength(outcome);
    if (bytes > MAX_VALUE_BYTES) {
      const message = `The ${callContext.call ? `result of ${callContext.call.tool}` : "model's reply"} ${TOO_LARGE_MESSAGE}.`;
      outcome = { error: { code: 'limit', message, ...(callContext.call && { uncertain: true }) } };
    } else if (bytes > maxBytes) return { shelf: await storeJournalPart(cluster.blobs, run.id, outcome) };
    if (outcome.error)
      throw ApplicationFailure.nonRetryable(outcome.error.message.slice(0, 1_000), outcome.error.code, outcome);
    // The shortcut (see `AdvanceShortcut`) would give the run this worker's time, and a run's time never goes back. So
    // it is skipped if this clock is ahead.
    const sinceScheduled = Date.now() - context.info.currentAttemptScheduledTimestampMs;
    if (sinceScheduled - (performance.now() - startedAt) > CLOCK_TOLERANCE) return { outcome };
    try {
      return {
        outcome,
        ahead:
          shortcut && bytes <= MAX_SHORTCUT_BYTES ? interpreter.advanceEarly(run.id, shortcut, outcome) : undefined,
      };
    } catch {
      // The result must still be recorded. The workflow will hit the same error next, and report it.
      return { outcome };
    }
  };
  return (input, callContext) => {
    const context = Context.current();
    let draft: Draft | undefined;
    const onText: TextListener = (added) => {
      const text = draft?.text ?? '';
      if (text.length > MAX_DRAFT_LENGTH) return;
      draft = { ordinal: callContext.ordinal as number, text: text + added.slice(0, MAX_DRAFT_LENGTH + 1) };
      context.heartbeat(draft);
    };
    return withHeartbeat(
      () => activity(input, callContext, onText),
      () => draft ?? cleanlyEndedAttempts(context),
    );
  };
}

/**
 * How many earlier attempts ended without their worker dying, as at a shutdown. Each records the count in its last
 * heartbeat. A model's turn may have a draft there, but only tools need the count.
 */
function cleanlyEndedAttempts({ info }: ActivityContext): number {
  return typeof info.heartbeatDetails === 'number' ? info.heartbeatDetails : 0;
}

/** Makes the call. Returns undefined if the call was not started, and must be scheduled again. */
function performCall(
  cluster: Cluster,
  dispatchers: { tools: ToolDispatcher; models: ModelDispatcher },
  context: ActivityContext,
  input: unknown,
  callContext: ActivityCallContext & CallOptions,
  onText: TextListener,
): Promise<Outcome | undefined> {
  const { run, site, environment, call: toolCall } = callContext;
  return cluster.releases.using(callContext.release, async ({ plan, runners }) => {
    const vars = varsOf(plan.settings, environment);
    if (!toolCall) {
      const model = modelIn(plan.settings.models, (input as ModelRequest).model, environment);
      return dispatchers.models.request(plan.settings, model, () =>
        runCancellable<Outcome>(context, (done) =>
          runners.models.send(model, input as ModelRequest, { vars, run, site }, done, callContext.isSpoken && onText),
        ),
      );
    }
    const tool = plan.find({ kind: 'tool', name: toolCall.tool }) as Tool;
    const call = { ...toolCall, tool, input: input as Json, vars, run, site };
    const { attempt } = context.info;
    // How many earlier attempts of this activity lost their worker.
    const deaths = attempt - 1 - cleanlyEndedAttempts(context);
    const outcome = await dispatchers.tools.call({
      context,
      callContext: { ...callContext, call: toolCall },
      call,
      tools: runners.tools,
      deaths,
    });
    // A new activity would not know that an earlier attempt may have had its effect.
    if (!outcome && attempt > 1) throw new Error(`The call to ${tool.name} is left for a later attempt.`);
    return outcome && deaths > 0 ? asRepeatedAfterCrash(outcome) : outcome;
  });
}
