// Lowers a workflow's `triggers`, which are cron schedules and webhooks.
import { fieldsRead } from '../../expr/tree.ts';
import type { RawTrigger } from '../../plan/format/files.ts';
import { cronProblem, isTimeZone } from '../../plan/schedule.ts';
import type { CronTrigger, Trigger, WebhookTrigger } from '../../plan/trigger.ts';
import { childPlace, didYouMean, type Place } from '../diagnostics/diagnostic.ts';
import { type Lowering, omitUndefined } from './lowering.ts';

export function lowerTriggers(raw: RawTrigger[] | undefined, place: Place, lowering: Lowering): Trigger[] | undefined {
  const triggers = raw?.flatMap((one, index) => lowerTrigger(one, childPlace(place, index), lowering) ?? []);
  return triggers?.length ? triggers : undefined;
}

function lowerTrigger(raw: RawTrigger, place: Place, lowering: Lowering): Trigger | undefined {
  const at = (key: keyof RawTrigger): Place => childPlace(place, key);
  const source = raw.webhook ? lowerWebhook(raw, raw.webhook, place, lowering) : lowerCron(raw, place, lowering);
  if (!source) return undefined;
  const trigger = omitUndefined<Trigger>({
    ...source,
    if: lowering.condition(raw.if, at('if')),
    with: lowering.expression(raw.with, at('with')),
    key: lowering.expression(raw.key, at('key')),
  });
  // If `send` was removed as invalid, later checks would mistake the trigger for one that starts runs.
  return lowering.hasErrorAt(at('send')) ? lowering.placeholder(trigger, place) : lowering.origins.set(trigger, place);
}

function lowerCron(raw: RawTrigger, place: Place, lowering: Lowering): CronTrigger | undefined {
  if (raw.cron === undefined) {
    const message = 'A trigger needs `cron` or `webhook`.';
    if (!lowering.hasErrorWithin(place)) lowering.report({ code: 'missing-key', at: place, message });
    return undefined;
  }
  if (raw.send !== undefined)
    lowering.reportMisplaced(childPlace(place, 'send'), 'Only a webhook can `send` an event.');
  const { timezone = 'UTC' } = raw;
  const cron = raw.cron.trim().replace(/\s+/g, ' ');
  const problem = cronProblem(cron);
  if (problem) {
    const hint = 'Write the minute, hour, day, month and weekday, such as "30 9 * * MON-FRI". Seconds may come first.';
    const message = `This is no schedule: ${problem}.`;
    lowering.report({ code: 'invalid-value', at: childPlace(place, 'cron'), message, hint });
  }
  if (!isTimeZone(timezone)) {
    const zones = ['UTC', ...Intl.supportedValuesOf('timeZone')];
    const ofCity = zones.find((zone) => zone.endsWith(`/${timezone}`));
    lowering.report({
      code: 'invalid-value',
      at: childPlace(place, 'timezone'),
      message: `Expected UTC or a time zone such as Europe/Berlin, but found ${timezone}.`,
      ...(ofCity ? { hint: `Write \`${ofCity}\`.`, replacement: ofCity } : didYouMean(timezone, zones)),
    });
  }
  return { kind: 'cron', cron, timezone };
}

function lowerWebhook(
  raw: RawTrigger,
  { secret, signature, schema }: NonNullable<RawTrigger['webhook']>,
  place: Place,
  lowering: Lowering,
): WebhookTrigger {
  for (const key of ['cron', 'timezone'] as const) {
    if (raw[key] === undefined) continue;
    lowering.reportMisplaced(
      childPlace(place, key),
      `A webhook has no \`${key}\`.`,
      'Make the schedule a trigger of its own.',
    );
  }
  if (raw.send !== undefined && raw.key === undefined && !lowering.hasErrorAt(childPlace(place, 'key'))) {
    lowering.report({ code: 'missing-key', at: place, message: '`send` needs the `key` that the event is for.' });
  }
  return {
    kind: 'webhook',
    signature,
    secret: secretName(secret, childPlace(place, 'webhook', 'secret'), lowering),
    schema: lowering.schema(schema, childPlace(place, 'webhook', 'schema')),
    send: lowering.literalText(raw.send, childPlace(place, 'send')),
  };
}

function secretName(written: string, place: Place, lowering: Lowering): string {
  const expr = lowering.expression(written, place);
  const [name] = expr && 'object' in expr && expr.object.t === 'name' ? fieldsRead('secrets', [expr]) : [];
  if (name !== undefined && expr?.t !== 'method') return name;
  if (!lowering.origins.isBroken(expr)) {
    lowering.report({
      code: 'invalid-value',
      at: place,
      message: "A webhook's secret must come from `secrets`, which keeps it out of git and away from handlers.",
      hint: 'Write `${{ secrets.HOOK_SECRET }}`, and set that environment variable for the server.',
    });
  }
  return '';
}
