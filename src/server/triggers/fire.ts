import { ExpressionError } from '../../expr/error.ts';
import { asBoolean } from '../../expr/operators.ts';
import type { Expr } from '../../expr/tree.ts';
import { asText, type JsonObject } from '../../expr/value.ts';
import { eventSentBy } from '../../plan/trigger.ts';
import { Duplicate, Refusal } from '../../runtime/refusal.ts';
import type { Runtime } from '../../runtime/service.ts';
import type { ServerContext } from '../context.ts';
import type { ActiveCron, ActiveTrigger } from './active.ts';

export const TRIGGER_OUTCOMES = ['started', 'delivered', 'kept', 'duplicate', 'ignored'] as const;

export interface TriggerResult {
  outcome: (typeof TRIGGER_OUTCOMES)[number];
  run: string | null;
}

export function conditionHolds({ trigger, compute }: ActiveTrigger, event: JsonObject): boolean {
  return !trigger.if || evaluateOrRefuse('if', () => asBoolean(compute(trigger.if as Expr, event)));
}

/** Starts the run or sends the event, unless that was done before under this receipt. */
export async function fireTrigger(
  runtime: Runtime,
  armed: ActiveTrigger,
  event: JsonObject,
  receipt: string,
): Promise<TriggerResult> {
  const { workflow, trigger, compute } = armed;
  const { with: given, key: named } = trigger;
  const value = given
    ? evaluateOrRefuse('with', () => compute(given, event) ?? null)
    : 'body' in event
      ? event.body
      : {};
  const key = named && evaluateOrRefuse('key', () => asText(compute(named, event)));
  const sent = eventSentBy(trigger);
  if (sent !== undefined) {
    const { delivery, run } = await runtime.send({ event: sent, key: key as string, data: value, receipt });
    return { outcome: delivery, run };
  }
  try {
    // No token's name has a colon.
    const actor = { name: `${trigger.kind}:${workflow}` };
    // The trigger is the workflow's own, so `starters` does not limit it.
    const authority = { ...actor, administrator: true };
    const { id } = await runtime.start({
      kind: 'workflow',
      name: workflow,
      input: value,
      key,
      actor,
      authority,
      receipt,
    });
    return { outcome: 'started', run: id };
  } catch (error) {
    if (error instanceof Duplicate) return { outcome: 'duplicate', run: error.run };
    throw error;
  }
}

function evaluateOrRefuse<T>(part: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new Refusal('invalid', `The trigger's \`${part}\` cannot be computed: ${error.message}`);
  }
}

/**
 * Fires for `time`, and drops the times from `due` to before it. Says whether that is settled, or should be tried again.
 */
export async function fireCron(
  { runtime, log }: Pick<ServerContext, 'runtime' | 'log'>,
  cron: ActiveCron,
  due: number,
  time: number,
): Promise<boolean> {
  const event = { time: new Date(time).toISOString() };
  const subject = `The schedule "${cron.trigger.cron}" of ${cron.workflow}`;
  try {
    const fired = conditionHolds(cron, event)
      ? await fireTrigger(runtime, cron, event, `${cron.id} ${time}`)
      : undefined;
    if (fired?.outcome === 'duplicate') return true;
  } catch (error) {
    // A refusal would come again. Anything else, such as a full disk, may pass.
    const isFinal = error instanceof Refusal;
    log(`${subject} did not fire for ${event.time}${isFinal ? '' : ' yet'}: ${(error as Error).message}`);
    if (!isFinal) return false;
  }
  if (time > due) log(`${subject} missed its times from ${new Date(due).toISOString()} to before ${event.time}.`);
  return true;
}
