import type { IncomingHttpHeaders } from 'node:http';
import { hookPath } from '../../plan/trigger.ts';
import { parseBody, readBody } from '../body.ts';
import { Problem } from '../problem.ts';
import type { Route } from '../route.ts';
import { about, named, object, oneOfThese, orNull, TEXT } from '../shapes/schema.ts';
import type { Hook, Triggers } from './armed.ts';
import { type Fired, fire, OUTCOMES } from './fire.ts';
import { matchHook } from './match.ts';
import { SCHEMES } from './signatures.ts';

type Headers = Record<string, string>;
type Keyed = Hook & { key: Buffer };

const FIRED = named(
  'Fired',
  object<Fired>({
    outcome: oneOfThese(OUTCOMES),
    run: about('The run that it started or that took its event.', orNull(TEXT)),
  }),
);
const IGNORED: Fired = { outcome: 'ignored', run: null };
/** What `with` copies is kept with the run, so expressions never see these. */
const CREDENTIALS = /^((proxy-)?authorization|cookie|x-hub-signature(-256)?|webhook-signature)$/;

export const hookRoute = (triggers: () => Triggers): Route => ({
  id: 'postWebhook',
  method: 'POST',
  path: hookPath('{workflow}'),
  summary: "A signed request for a workflow's webhooks",
  replies: {
    200: { description: 'It changed nothing: it came before, or is for no trigger.', schema: FIRED },
    202: { description: 'Its run or its event is on disk.', schema: FIRED },
  },
  refusals: ['unknown', 'bad-signature', 'unconfigured', 'invalid', 'conflict', 'too-large'],
  async handle({ server, param, http }) {
    const workflow = param('workflow').normalize('NFC');
    const headers = headersOf(http.env.incoming.headers);
    candidates(triggers(), workflow, headers);
    const bytes = await readBody(http.env, server.active().plan.settings.limits.valueBytes);
    // A release that was deployed while the body came is the one that counts.
    const hooks = trusted(candidates(triggers(), workflow, headers), headers, bytes);
    const { signature, secret } = hooks[0].trigger;
    const scheme = SCHEMES[signature];
    if (scheme.isPing(headers)) return IGNORED;

    const payload = scheme.payloadOf(bytes);
    const visible = Object.fromEntries(Object.entries(headers).filter(([name]) => !CREDENTIALS.test(name)));
    const match = matchHook(hooks, visible, parseBody(payload, 'string'));
    if (!match) return IGNORED;
    const receipt = JSON.stringify([workflow, secret, scheme.idOf(headers, payload)]);
    const fired = await fire(server.runtime, match.hook, match.event, receipt);
    if (fired.outcome !== 'duplicate') http.status(202);
    return fired;
  },
});

function headersOf(headers: IncomingHttpHeaders): Headers {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)]));
}

/** The webhooks that could trust the request, as far as can be told without its body. */
function candidates({ hooks }: Triggers, workflow: string, headers: Headers): Keyed[] {
  const all = hooks.get(workflow);
  if (!all) throw new Problem('unknown', `There is no webhook at ${hookPath(workflow)}.`);
  const needed = ({ trigger }: Hook): string[] => SCHEMES[trigger.signature].headers;
  const signed = all.filter((hook) => needed(hook).every((name) => headers[name]));
  if (signed.length === 0) {
    const ways = new Set(all.map((hook) => needed(hook).join(', ')));
    throw new Problem('bad-signature', `The request is not signed. It needs the headers ${[...ways].join('; or ')}.`);
  }
  const keyed = signed.filter((hook): hook is Keyed => hook.key !== undefined);
  if (keyed.length > 0) return keyed;
  throw new Problem('unconfigured', "The server has no usable secret for this webhook. The server's log says which.");
}

/** Those of the first sender whose signature holds. A sender is a secret and a way of signing. */
function trusted(hooks: Keyed[], headers: Headers, body: Buffer): [Keyed, ...Keyed[]] {
  const senderOf = ({ trigger }: Hook): string => `${trigger.signature} ${trigger.secret}`;
  const objections: string[] = [];
  for (const [sender, { trigger, key }] of new Map(hooks.map((hook) => [senderOf(hook), hook]))) {
    const objection = SCHEMES[trigger.signature].objection(key, headers, body, Date.now());
    if (objection === undefined) return hooks.filter((hook) => senderOf(hook) === sender) as [Keyed, ...Keyed[]];
    objections.push(objection);
  }
  throw new Problem('bad-signature', [...new Set(objections)].join(' '));
}
