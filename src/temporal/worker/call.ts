import type { Question } from '../../engine/agent/exchange.ts';
import type { Outcome } from '../../engine/outcome.ts';
import { objectionTo } from '../../engine/policy/objection.ts';
import type { Json } from '../../expr/value.ts';
import type { Tool } from '../../model/definition.ts';
import type { Model } from '../../model/model.ts';
import { varsOf } from '../../model/plan.ts';
import type { Abort } from '../../runtime/tools/call.ts';
import type { Answer } from '../../runtime/tools/runner.ts';
import type { Cluster } from '../cluster/index.ts';
import { shelvePart } from '../cluster/journals.ts';
import { bytesOf } from '../payload.ts';
import { type CallResult, type Errand, PAST_LIMIT, type Terms, VALUE_LIMIT } from '../protocol.ts';
import { type ActivityContext, sdk } from '../sdk.ts';
import { withHeartbeat } from './heartbeat.ts';
import type { Interpreter } from './interpreter.ts';

/** A result up to this size leaves room in its payload for the next orders. */
const SHORTCUT_BYTES = 1_000_000;

export type CallActivity = (input: unknown, errand: Errand & Terms) => Promise<CallResult>;

/** The activity for every call and every turn of a model. */
export function callActivity(cluster: Cluster, interpreter: Interpreter): CallActivity {
  const { ApplicationFailure } = sdk('client');
  const { Context } = sdk('activity');

  const activity: CallActivity = async (input, errand) => {
    const { run, room, shortcut } = errand;
    let outcome = await perform(cluster, Context.current(), input, errand);
    const bytes = bytesOf(outcome);
    if (bytes > VALUE_LIMIT) {
      const message = `The ${errand.call ? `result of ${errand.call.tool}` : "model's reply"} ${PAST_LIMIT}.`;
      outcome = { error: { code: 'limit', message, ...(errand.call && { uncertain: true }) } };
    } else if (bytes > room) return { shelf: await shelvePart(cluster.shelves, run.id, outcome) };
    if (outcome.error)
      throw ApplicationFailure.nonRetryable(outcome.error.message.slice(0, 1_000), outcome.error.code, outcome);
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
  return (input, errand) => withHeartbeat(() => activity(input, errand));
}

async function perform(cluster: Cluster, context: ActivityContext, input: unknown, errand: Errand): Promise<Outcome> {
  const { run, site, environment, call } = errand;
  const active = call && (await cluster.deployments.active());
  return cluster.releases.using(errand.release, async ({ plan, tools }) => {
    const vars = varsOf(plan.settings, environment);
    if (!call) {
      const model = plan.settings.models[(input as Question).model] as Model;
      return answerOf(context, (done) => tools.ask(model, input as Question, { vars, run, site }, done));
    }
    const request = { ...call, tool: plan.find({ kind: 'tool', name: call.tool }) as Tool, input: input as Json };
    const objection =
      active && active.release !== errand.release && objectionTo(request, active.plan.settings, run, environment);
    return objection || answerOf(context, (done) => tools.call({ ...request, vars, run, site }, done));
  });
}

function answerOf({ cancellationSignal: signal }: ActivityContext, start: (done: Answer) => Abort): Promise<Outcome> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const abort = start(resolve);
    signal.addEventListener('abort', () => {
      abort();
      reject(signal.reason);
    });
  });
}
