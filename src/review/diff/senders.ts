import type { Definition } from '../../plan/definition.ts';
import { hookPath, type WebhookTrigger, webhooksOf } from '../../plan/trigger.ts';
import { UNKNOWN } from '../../types/index.ts';
import { type CompatibilityChange, type ContractShape, compareContract } from '../breaking/index.ts';
import type { CallerImpact } from './report.ts';
import type { DiffSides } from './sides.ts';

/** Lists the changes that break the senders of a workflow's webhooks. */
export function compareWebhookContracts(
  before: Definition,
  after: Definition,
  { base, head }: DiffSides,
): CallerImpact[] {
  const path = hookPath(after.name);
  return webhooksOf(before).flatMap((oldHook) => {
    const candidates = webhooksOf(after).filter(
      ({ signature, send }) => signature === oldHook.signature && send === oldHook.send,
    );
    if (candidates.length === 0) {
      const action = oldHook.send === undefined ? 'starts runs' : `sends \`${oldHook.send}\``;
      const message = `no longer ${action} for requests with a \`${oldHook.signature}\` signature`;
      return { direction: 'input', level: 'breaking', field: path, message };
    }
    if (base.origins.isBroken(oldHook.schema) || candidates.some(({ schema }) => head.origins.isBroken(schema)))
      return [];
    const [mildest = []] = candidates
      .map((candidate) => compareBodies(oldHook, candidate))
      .sort((a, b) => a.length - b.length);
    return mildest.map(
      (one): CallerImpact => ({ ...one, direction: 'input', field: `${path} ${one.field || 'body'}` }),
    );
  });
}

function compareBodies(oldHook: WebhookTrigger, newHook: WebhookTrigger): CompatibilityChange[] {
  const contractOf = ({ schema = true }: WebhookTrigger): ContractShape => ({ schema, type: UNKNOWN });
  return compareContract('input', contractOf(oldHook), contractOf(newHook)).filter(
    ({ level }) => level !== 'compatible',
  );
}
