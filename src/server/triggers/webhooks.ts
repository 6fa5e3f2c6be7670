// Receives webhooks: verifies the request's signature, finds the trigger that the request is for, and fires it.
import type { IncomingHttpHeaders } from 'node:http';
import type { Json, JsonObject } from '../../expr/value.ts';
import { hookPath } from '../../plan/trigger.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import { HttpError } from '../errors.ts';
import { parseBody, readBody } from '../request.ts';
import type { Route } from '../route.ts';
import { described, enumOf, named, nullable, object, STRING } from '../schemas/builders.ts';
import type { ActiveTriggers, ActiveWebhook } from './active.ts';
import { conditionHolds, fireTrigger, TRIGGER_OUTCOMES, type TriggerResult } from './fire.ts';
import { SIGNATURE_SCHEMES } from './signatures.ts';

type Headers = Record<string, string>;
type WebhookWithKey = ActiveWebhook & { key: Buffer };

const TRIGGER_RESULT = named(
  'Fired',
  object<TriggerResult>({
    outcome: enumOf(TRIGGER_OUTCOMES),
    run: described('The run that it started or that took its event.', nullable(STRING)),
  }),
);
const IGNORED: TriggerResult = { outcome: 'ignored', run: null };
/** Headers that expressions never see, because whatever a trigger's `with` copies is stored with the run. */
const CREDENTIAL_HEADERS = /^((proxy-)?authorization|cookie|x-hub-signature(-256)?|webhook-signature)$/;

export const webhookRoute = (triggers: () => ActiveTriggers): Route => ({
  id: 'postWebhook',
  method: 'POST',
  path: hookPath('{workflow}'),
  summary: "A signed request for a workflow's webhooks",
  responses: {
    200: { description: 'Nothing changed: the request is a duplicate, or matches no trigger.', schema: TRIGGER_RESULT },
    202: { description: 'Its run or its event is on disk.', schema: TRIGGER_RESULT },
  },
  errorCodes: ['unknown', 'bad-signature', 'unconfigured', 'invalid', 'conflict', 'too-large'],
  async handle({ server, param, http }) {
    const workflow = param('workflow').normalize('NFC');
    const headers = headersOf(http.env.incoming.headers);
    // This throws for an unknown or unsigned request, before its body is read.
    candidateWebhooks(triggers(), workflow, headers);
    const bytes = await readBody(http.env, server.active().plan.settings.limits.valueBytes);
    // The triggers are looked up again, in case a release was deployed while the body was being read.
    const webhooks = verifiedWebhooks(candidateWebhooks(triggers(), workflow, headers), headers, bytes);
    const { signature, secret } = webhooks[0].trigger;
    const scheme = SIGNATURE_SCHEMES[signature];
    if (scheme.isPing(headers)) return IGNORED;

    const payload = scheme.payloadOf(bytes);
    const visibleHeaders = Object.fromEntries(
      Object.entries(headers).filter(([name]) => !CREDENTIAL_HEADERS.test(name)),
    );
    const match = matchWebhook(webhooks, visibleHeaders, parseBody(payload, 'string'));
    if (!match) return IGNORED;
    const receipt = JSON.stringify([workflow, secret, scheme.deliveryIdOf(headers, payload)]);
    const result = await fireTrigger(server.runtime, match.webhook, match.event, receipt);
    if (result.outcome !== 'duplicate') http.status(202);
    return result;
  },
});

function headersOf(headers: IncomingHttpHeaders): Headers {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
}

/** The workflow's webhooks that have a usable secret and whose signature headers the request has. Throws if none do. */
function candidateWebhooks({ webhooks }: ActiveTriggers, workflow: string, headers: Headers): WebhookWithKey[] {
  const all = webhooks.get(workflow);
  if (!all) throw new HttpError('unknown', `There is no webhook at ${hookPath(workflow)}.`);
  const requiredHeaders = ({ trigger }: ActiveWebhook): string[] => SIGNATURE_SCHEMES[trigger.signature].headers;
  const signed = all.filter((webhook) => requiredHeaders(webhook).every((name) => headers[name]));
  if (signed.length === 0) {
    const headerSets = new Set(all.map((webhook) => requiredHeaders(webhook).join(', ')));
    throw new HttpError(
      'bad-signature',
      `The request is not signed. It needs the headers ${[...headerSets].join('; or ')}.`,
    );
  }
  const withKey = signed.filter((webhook): webhook is WebhookWithKey => webhook.key !== undefined);
  if (withKey.length > 0) return withKey;
  throw new HttpError('unconfigured', "The server has no usable secret for this webhook. The server's log says which.");
}

/**
 * Returns the webhooks of the first sender whose signature is valid. A sender is one secret with one signature scheme,
 * and several webhooks may share it.
 */
function verifiedWebhooks(
  webhooks: WebhookWithKey[],
  headers: Headers,
  body: Buffer,
): [WebhookWithKey, ...WebhookWithKey[]] {
  const senderOf = ({ trigger }: ActiveWebhook): string => `${trigger.signature} ${trigger.secret}`;
  const errors: string[] = [];
  for (const [sender, { trigger, key }] of new Map(webhooks.map((webhook) => [senderOf(webhook), webhook]))) {
    const error = SIGNATURE_SCHEMES[trigger.signature].verify(key, headers, body, Date.now());
    if (error === undefined)
      return webhooks.filter((webhook) => senderOf(webhook) === sender) as [WebhookWithKey, ...WebhookWithKey[]];
    errors.push(error);
  }
  throw new HttpError('bad-signature', [...new Set(errors)].join(' '));
}

/**
 * Finds the first webhook whose schema accepts the body and whose `if` is true. Senders such as GitHub post many kinds
 * of event to one URL. So a body that fails a webhook's schema is an error only if that webhook's `if` selects it, or
 * no other webhook's schema accepts it.
 */
function matchWebhook(
  webhooks: ActiveWebhook[],
  headers: JsonObject,
  body: Json,
): { webhook: ActiveWebhook; event: JsonObject } | undefined {
  let hasMatchedSchema = false;
  const mismatches: { webhook: ActiveWebhook; problem: string }[] = [];
  for (const webhook of webhooks) {
    const result = validateWithDefaults(webhook.trigger.schema ?? true, body);
    if (result.ok) {
      const event = { headers, body: result.value };
      if (conditionHolds(webhook, event)) return { webhook, event };
      hasMatchedSchema = true;
    } else if (tryCondition(webhook, { headers }) !== false) mismatches.push({ webhook, problem: result.problem });
  }
  const intended =
    mismatches.find(({ webhook }) => tryCondition(webhook, { headers, body })) ??
    (hasMatchedSchema ? undefined : mismatches[0]);
  if (intended) throw new Refusal('invalid', `Invalid body: ${intended.problem}`);
  return undefined;
}

/**
 * Evaluates a webhook's `if` on an event that is incomplete or failed the schema. Returns undefined if there is no
 * `if`, or it cannot be evaluated.
 */
function tryCondition(webhook: ActiveWebhook, event: JsonObject): boolean | undefined {
  try {
    return webhook.trigger.if && conditionHolds(webhook, event);
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}
