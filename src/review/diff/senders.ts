import type { Definition } from '../../plan/definition.ts';
import { hookPath, type WebhookTrigger, webhooksOf } from '../../plan/trigger.ts';
import { UNKNOWN } from '../../types/index.ts';
import { type CompatibilityChange, type ContractShape, compareContract } from '../breaking/index.ts';
import type { CallerImpact } from './report.ts';
import type { DiffSides } from './sides.ts';

/** What a change means for those who post to a workflow's webhooks: they are its callers too. */
export function compareWebhookContracts(
  before: Definition,
  after: Definition,
  { base, head }: DiffSides,
): CallerImpact[] {
  const path = hookPath(after.name);
  return webhooksOf(before).flatMap((old) => {
    const heirs = webhooksOf(after).filter(({ signature, send }) => signature === old.signature && send === old.send);
    if (heirs.length === 0) {
      const work = old.send === undefined ? 'starts runs' : `sends \`${old.send}\``;
      const message = `no longer ${work} for requests with a \`${old.signature}\` signature`;
      return { direction: 'input', level: 'breaking', field: path, message };
    }
    if (base.origins.isBroken(old.schema) || heirs.some(({ schema }) => head.origins.isBroken(schema))) return [];
    const [mildest = []] = heirs.map((heir) => bodyVerdicts(old, heir)).sort((a, b) => a.length - b.length);
    return mildest.map(
      (one): CallerImpact => ({ ...one, direction: 'input', field: `${path} ${one.field || 'body'}` }),
    );
  });
}

function bodyVerdicts(old: WebhookTrigger, now: WebhookTrigger): CompatibilityChange[] {
  const contractOf = ({ schema = true }: WebhookTrigger): ContractShape => ({ schema, type: UNKNOWN });
  return compareContract('input', contractOf(old), contractOf(now)).filter(({ level }) => level !== 'compatible');
}
