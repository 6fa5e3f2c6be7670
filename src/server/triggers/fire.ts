// Fires a trigger: evaluates its expressions for an event, and then starts a run or sends an event to a waiting run.
import { ExpressionError } from '../../expr/error.ts';
import { asBoolean } from '../../expr/operators.ts';
import type { Expr } from '../../expr/tree.ts';
import { asText, type JsonObject } from '../../expr/value.ts';
import { eventSentBy } from '../../plan/trigger.ts';
import { DuplicateStart, Refusal } from '../../runtime/core/refusal.ts';
import type { Runtime } from '../../runtime/core/runtime.ts';
import type { ServerContext } from '../context.ts';
import type { ActiveCron, ActiveTrigger } from './active.ts';

/** The API reports these. `kept` means that the event is stored until a wait accepts it. */
export const TRIGGER_OUTCOMES = ['started', 'delivered', 'kept', 'duplicate', 'ignored'] as const;

export interface TriggerResult {
  outcome: (typeof TRIGGER_OUTCOMES)[number];
  run: string | null;
}

/** Whether the trigger's `if` is true for an event. A trigger without an `if` accepts every event. */
export function conditionHolds({ trigger, evaluateExpr }: ActiveTrigger, event: JsonObject): boolean {
  return !trigger.if || evaluateOrRefuse('if', () => asBoolean(evaluateExpr(trigger.if as Expr, event)));
}

/** Starts the run or sends the event. `receipt` is an idempotency key: firing again with it does nothing. */
export async function fireTrigger(
  runtime: Runtime,
  active: ActiveTrigger,
  event: JsonObject,
  receipt: string,
): Promise<TriggerResult> {
  const { workflow, trigger, evaluateExpr } = active;
  const { with: inputExpr, key: keyExpr } = trigger;
  const value = inputExpr
    ? evaluateOrRefuse('with', () => evaluateExpr(inputExpr, event) ?? null)
    : 'body' in event
      ? event.body
      : {};
  const key = keyExpr && evaluateOrRefuse('key', () => asText(evaluateExpr(keyExpr, event)));
  const eventName = eventSentBy(trigger);
  if (eventName !== undefined) {
    const { delivery, run } = await runtime.send({ event: eventName, key: key as string, data: value, receipt });
    return { outcome: delivery, run };
  }
  try {
    // No token's name has a colon, so this actor cannot be mistaken for a user.
    const actor = { name: `${trigger.kind}:${workflow}` };
    // The workflow declares the trigger itself, so its `starters` list does not apply.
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
    if (error instanceof DuplicateStart) return { outcome: 'duplicate', run: error.run };
    throw error;
  }
}

function evaluateOrRefuse<T>(field: string, evaluate: () => T): T {
  try {
    return evaluate();
  } catch (error) {
    if (!(error instanceof ExpressionError)) throw error;
    throw new Refusal('invalid', `The trigger's \`${field}\` cannot be computed: ${error.message}`);
  }
}

/**
 * Fires a cron trigger for `time`, and skips any earlier times from `due` on. Returns false if firing failed and should
 * be tried again.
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
    const result = conditionHolds(cron, event)
      ? await fireTrigger(runtime, cron, event, `${cron.id} ${time}`)
      : undefined;
    if (result?.outcome === 'duplicate') return true;
  } catch (error) {
    // A refused request would be refused again. Any other error, such as a full disk, may be transient.
    const isFinal = error instanceof Refusal;
    log(`${subject} did not fire for ${event.time}${isFinal ? '' : ' yet'}: ${(error as Error).message}`);
    if (!isFinal) return false;
  }
  if (time > due) log(`${subject} missed its times from ${new Date(due).toISOString()} to before ${event.time}.`);
  return true;
}
