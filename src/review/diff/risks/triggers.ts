import type { Expr } from '../../../expr/tree.ts';
import type { Workflow } from '../../../plan/definition.ts';
import {
  type CronTrigger,
  hookPath,
  type Trigger,
  triggersOf,
  type WebhookTrigger,
  webhooksOf,
} from '../../../plan/trigger.ts';
import { exprText } from '../facets.ts';
import { exprToTerm, withSchemaDefaults } from '../flow/expression.ts';
import { conjunctsOf, type Term, TermComparer, type TermMismatch, term } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import { showRef } from '../report.ts';
import { findLoosenedField } from './contracts.ts';
import { type RiskCode, type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

type Fault = [code: RiskCode, what: string, mismatch?: TermMismatch];

/** When a workflow starts by itself, and with what. Any webhook counts, and a schedule if the workflow writes. */
export function triggerRisks(before: Workflow | undefined, after: Workflow, { old, now }: RiskContext): RiskyChange[] {
  const terms = new TermComparer(() => true);
  const writes = Boolean(before && (now.powersOf(after).writes || old.powersOf(before).writes));
  const compute = (trigger: Trigger, expr: Expr | undefined, { vars }: CatalogVersion): Term => {
    const schema = trigger.kind === 'webhook' ? trigger.schema : undefined;
    const event = withSchemaDefaults(term('event'), schema && { properties: { body: schema } }, {
      kind: 'part',
      definition: after,
      part: 'triggers',
    });
    return exprToTerm(expr, { names: { vars, event } });
  };
  const conditionsOf = (trigger: Trigger, version: CatalogVersion): Term[] =>
    trigger.if ? conjunctsOf(compute(trigger, trigger.if, version)) : [];
  const differences = (was: Trigger, is: Trigger, keys: ('if' | 'with' | 'key')[]): Fault[] =>
    keys.flatMap((key) =>
      terms
        .mismatches(compute(was, was[key], old), compute(is, is[key], now))
        .map((one): Fault => ['trigger-changed', `has another \`${key}\``, one]),
    );

  function ofWebhook(was: WebhookTrigger, hook: WebhookTrigger): Fault[] {
    if (was.secret !== hook.secret) return [['new-webhook', `now trusts the secret \`${hook.secret}\``]];
    // An event may be awaited by any workflow.
    const counts = writes || hook.send !== undefined;
    const faults: Fault[] = counts ? differences(was, hook, ['if', 'with', 'key']) : [];
    if (hook.signature === 'github' && was.signature === 'standard') {
      faults.push(['signature-weakened', 'went from `standard` to `github`, which signs neither a time nor an id']);
    }
    if (counts && findLoosenedField(was.schema, hook.schema))
      faults.push(['new-webhook', 'takes bodies that it refused']);
    const [lost, gained] = terms.unmatched(conditionsOf(was, old), conditionsOf(hook, now));
    if (lost.length === 0) return faults;
    const [mismatch] = terms.mismatches(term('list', lost), term('list', gained));
    const what = hook.if ? `now fires if \`${exprText(hook.if)}\`` : 'has lost its `if`';
    return [['new-webhook', what, mismatch], ...faults.filter(([, said]) => said !== 'has another `if`')];
  }

  const tell = (subject: string, faults: Fault[]): RiskyChange[] =>
    faults.map(([code, what, mismatch]) =>
      riskInPart(after, 'triggers', code, `In ${showRef(after)}, ${subject} ${what}`, mismatch),
    );
  const fewest = (options: Fault[][]): Fault[] | undefined => options.sort((a, b) => a.length - b.length)[0];

  const hooks = webhooksOf(after).flatMap((hook) => {
    const does = hook.send === undefined ? 'starts runs' : `sends \`${hook.send}\``;
    const earlier = webhooksOf(before).filter(({ send }) => send === hook.send);
    // Its address is another once the workflow is renamed, but its secret still decides who is heard.
    const faults = fewest(earlier.map((was) => ofWebhook(was, hook))) ?? [['new-webhook', 'is new']];
    return tell(`a webhook at \`${hookPath(after.name)}\` that ${does}`, faults);
  });
  if (!writes) return hooks;
  // The first webhook that matches a request takes it.
  const [oldHooks, newHooks] = [webhooksOf(before), webhooksOf(after)];
  const isInPlace = (was: WebhookTrigger, at: number): boolean => {
    const hook = newHooks[at];
    return hook !== undefined && hook.send === was.send && ofWebhook(was, hook).length === 0;
  };
  if (hooks.length === 0 && !oldHooks.every(isInPlace))
    hooks.push(...tell('a webhook', [['trigger-changed', 'is removed or has another place among the webhooks']]));

  const cronsOf = (workflow: Workflow | undefined): CronTrigger[] =>
    triggersOf(workflow).filter((one) => one.kind === 'cron');
  const timeOf = ({ cron, timezone }: CronTrigger): string =>
    `the schedule \`${cron}\`${timezone === 'UTC' ? '' : ` in \`${timezone}\``}`;
  const unused = cronsOf(before);
  const crons = cronsOf(after).flatMap((cron) => {
    const at = unused.findIndex((was) => timeOf(was) === timeOf(cron));
    const [was] = at < 0 ? [] : unused.splice(at, 1);
    return tell(
      timeOf(cron),
      was ? differences(was, cron, ['if', 'with', 'key']) : [['trigger-changed', 'is new, and its runs write']],
    );
  });
  return [...hooks, ...crons, ...unused.flatMap((was) => tell(timeOf(was), [['trigger-changed', 'is removed']]))];
}
