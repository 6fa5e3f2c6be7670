import type { CronTrigger, Trigger, WebhookTrigger } from '../../plan/trigger.ts';
import {
  comparedElsewhere,
  exprText,
  type Facets,
  type FacetTable,
  facetsOf,
  schemaFacet,
  valueFacets,
} from './facets.ts';

const REACTION: FacetTable<Pick<Trigger, keyof Trigger>> = {
  kind: comparedElsewhere,
  if: (condition) => ({ if: exprText(condition) }),
  with: (given) => valueFacets('with', given),
  key: (key) => ({ key: exprText(key) }),
};

const CRON: FacetTable<CronTrigger> = {
  cron: (cron) => ({ cron }),
  timezone: (timezone) => ({ timezone }),
  ...REACTION,
};

const WEBHOOK: FacetTable<WebhookTrigger> = {
  signature: (signature) => ({ 'webhook.signature': signature }),
  secret: (secret) => ({ 'webhook.secret': secret }),
  schema: (schema) => ({ 'webhook.schema': schemaFacet(schema) }),
  send: (send) => ({ send }),
  ...REACTION,
};

/** The facets that say what a trigger is. */
export const TRIGGER_HEADLINE = /^triggers\[\d+\]\.(cron|timezone|webhook\.signature|send)$/;

/** By position, since the first webhook that matches a request takes it. */
export function triggerFacets(triggers: Trigger[]): Facets {
  return Object.fromEntries(
    triggers.flatMap((trigger, index) => {
      const facets = trigger.kind === 'cron' ? facetsOf(trigger, CRON) : facetsOf(trigger, WEBHOOK);
      return Object.entries(facets).map(([label, facet]) => [`triggers[${index}].${label}`, facet]);
    }),
  );
}
