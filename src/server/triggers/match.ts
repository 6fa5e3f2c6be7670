import type { Json, JsonObject } from '../../expr/value.ts';
import { Refusal } from '../../runtime/refusal.ts';
import { conform } from '../../schema/conform.ts';
import type { ActiveWebhook } from './active.ts';
import { conditionHolds } from './fire.ts';

/**
 * The first webhook whose schema the body fits and whose `if` holds. Senders post many kinds of body to one address,
 * so one that does not fit is refused only if it was meant for that webhook, or fits no other.
 */
export function matchWebhook(
  hooks: ActiveWebhook[],
  headers: JsonObject,
  body: Json,
): { hook: ActiveWebhook; event: JsonObject } | undefined {
  let fitsOne = false;
  const misfits: { hook: ActiveWebhook; problem: string }[] = [];
  for (const hook of hooks) {
    const verdict = conform(hook.trigger.schema ?? true, body);
    if (verdict.ok) {
      const event = { headers, body: verdict.value };
      if (conditionHolds(hook, event)) return { hook, event };
      fitsOne = true;
    } else if (tryCondition(hook, { headers }) !== false) misfits.push({ hook, problem: verdict.problem });
  }
  const meant = misfits.find(({ hook }) => tryCondition(hook, { headers, body })) ?? (fitsOne ? undefined : misfits[0]);
  if (meant) throw new Refusal('invalid', `Invalid body: ${meant.problem}`);
  return undefined;
}

/** What `if` says of an event that it was not checked for, if it can tell. */
function tryCondition(hook: ActiveWebhook, event: JsonObject): boolean | undefined {
  try {
    return hook.trigger.if && conditionHolds(hook, event);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
