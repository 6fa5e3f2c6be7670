import type { IncomingHttpHeaders } from 'node:http';
import type { Json, JsonObject } from '../../expr/value.ts';
import { hookPath } from '../../plan/trigger.ts';
import { Refusal } from '../../runtime/refusal.ts';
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
/** What `with` copies is kept with the run, so expressions never see these. */
const CREDENTIAL_HEADERS = /^((proxy-)?authorization|cookie|x-hub-signature(-256)?|webhook-signature)$/;

export const webhookRoute = (triggers: () => ActiveTriggers): Route => ({
  id: 'postWebhook',
  method: 'POST',
  path: hookPath('{workflow}'),
  summary: "A signed request for a workflow's webhooks",
  responses: {
    200: { description: 'It changed nothing: it came before, or is for no trigger.', schema: TRIGGER_RESULT },
    202: { description: 'Its run or its event is on disk.', schema: TRIGGER_RESULT },
  },
  errorCodes: ['unknown', 'bad-signature', 'unconfigured', 'invalid', 'conflict', 'too-large'],
  async handle({ server, param, http }) {
    const workflow = param('workflow').normalize('NFC');
    const headers = headersOf(http.env.incoming.headers);
    candidateWebhooks(triggers(), workflow, headers);
    const bytes = await readBody(http.env, server.active().plan.settings.limits.valueBytes);
    // A release that was deployed while the body came is the one that counts.
    const hooks = verifiedWebhooks(candidateWebhooks(triggers(), workflow, headers), headers, bytes);
    const { signature, secret } = hooks[0].trigger;
    const scheme = SIGNATURE_SCHEMES[signature];
    if (scheme.isPing(headers)) return IGNORED;

    const payload = scheme.payloadOf(bytes);
    const visible = Object.fromEntries(Object.entries(headers).filter(([name]) => !CREDENTIAL_HEADERS.test(name)));
    const match = matchWebhook(hooks, visible, parseBody(payload, 'string'));
    if (!match) return IGNORED;
    const receipt = JSON.stringify([workflow, secret, scheme.idOf(headers, payload)]);
    const fired = await fireTrigger(server.runtime, match.hook, match.event, receipt);
    if (fired.outcome !== 'duplicate') http.status(202);
    return fired;
  },
});

function headersOf(headers: IncomingHttpHeaders): Headers {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
}

/** The webhooks that could trust the request, as far as can be told without its body. */
function candidateWebhooks({ webhooks: hooks }: ActiveTriggers, workflow: string, headers: Headers): WebhookWithKey[] {
  const all = hooks.get(workflow);
  if (!all) throw new HttpError('unknown', `There is no webhook at ${hookPath(workflow)}.`);
  const needed = ({ trigger }: ActiveWebhook): string[] => SIGNATURE_SCHEMES[trigger.signature].headers;
  const signed = all.filter((hook) => needed(hook).every((name) => headers[name]));
  if (signed.length === 0) {
    const ways = new Set(all.map((hook) => needed(hook).join(', ')));
    throw new HttpError('bad-signature', `The request is not signed. It needs the headers ${[...ways].join('; or ')}.`);
  }
  const keyed = signed.filter((hook): hook is WebhookWithKey => hook.key !== undefined);
  if (keyed.length > 0) return keyed;
  throw new HttpError('unconfigured', "The server has no usable secret for this webhook. The server's log says which.");
}

/** Those of the first sender whose signature holds. A sender is a secret and a way of signing. */
function verifiedWebhooks(
  hooks: WebhookWithKey[],
  headers: Headers,
  body: Buffer,
): [WebhookWithKey, ...WebhookWithKey[]] {
  const senderOf = ({ trigger }: ActiveWebhook): string => `${trigger.signature} ${trigger.secret}`;
  const objections: string[] = [];
  for (const [sender, { trigger, key }] of new Map(hooks.map((hook) => [senderOf(hook), hook]))) {
    const objection = SIGNATURE_SCHEMES[trigger.signature].objection(key, headers, body, Date.now());
    if (objection === undefined)
      return hooks.filter((hook) => senderOf(hook) === sender) as [WebhookWithKey, ...WebhookWithKey[]];
    objections.push(objection);
  }
  throw new HttpError('bad-signature', [...new Set(objections)].join(' '));
}

/**
 * The first webhook whose schema the body fits and whose `if` holds. Senders post many kinds of body to one address,
 * so one that does not fit is refused only if it was meant for that webhook, or fits no other.
 */
function matchWebhook(
  hooks: ActiveWebhook[],
  headers: JsonObject,
  body: Json,
): { hook: ActiveWebhook; event: JsonObject } | undefined {
  let fitsOne = false;
  const misfits: { hook: ActiveWebhook; problem: string }[] = [];
  for (const hook of hooks) {
    const verdict = validateWithDefaults(hook.trigger.schema ?? true, body);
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
