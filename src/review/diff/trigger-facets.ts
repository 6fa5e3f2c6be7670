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

const TRIGGER: FacetTable<Pick<Trigger, keyof Trigger>> = {
  kind: comparedElsewhere,
  if: (condition) => ({ if: exprText(condition) }),
  with: (args) => valueFacets('with', args),
  key: (key) => ({ key: exprText(key) }),
};

const CRON: FacetTable<CronTrigger> = {
  cron: (cron) => ({ cron }),
  timezone: (timezone) => ({ timezone }),
  ...TRIGGER,
};

const WEBHOOK: FacetTable<WebhookTrigger> = {
  signature: (signature) => ({ 'webhook.signature': signature }),
  secret: (secret) => ({ 'webhook.secret': secret }),
  schema: (schema) => ({ 'webhook.schema': schemaFacet(schema) }),
  send: (send) => ({ send }),
  ...TRIGGER,
};

/** Matches the labels of the facets that identify a trigger. */
export const TRIGGER_HEADLINE = /^triggers\[\d+\]\.(cron|timezone|webhook\.signature|send)$/;

/** Triggers are labelled by position, because the first webhook that matches a request handles it. */
export function triggerFacets(triggers: Trigger[]): Facets {
  return Object.fromEntries(
    triggers.flatMap((trigger, index) => {
      const facets = trigger.kind === 'cron' ? facetsOf(trigger, CRON) : facetsOf(trigger, WEBHOOK);
      return Object.entries(facets).map(([label, facet]) => [`triggers[${index}].${label}`, facet]);
    }),
  );
}
