// The risks in a change to how a routine is started: by a webhook, on a schedule or by a person. Expressions are
// compared as terms, which are symbolic values (see `../flow/term.ts`).
import type { Expr } from '../../../expr/tree.ts';
import { chatOf, type Definition, type Workflow } from '../../../plan/definition.ts';
import {
  type CronTrigger,
  hookPath,
  type Trigger,
  triggersOf,
  type WebhookTrigger,
  webhooksOf,
} from '../../../plan/trigger.ts';
import { type StepPosition, stepIndexOf } from '../../../plan/walk.ts';
import { startersOf } from '../external-callers.ts';
import { exprText } from '../facets.ts';
import { exprToTerm, withSchemaDefaults } from '../flow/expression.ts';
import type { FlowSite } from '../flow/node.ts';
import { conjunctsOf, type Term, TermComparer, type TermMismatch, term } from '../flow/term.ts';
import type { CatalogVersion } from '../flow/version.ts';
import { showRef } from '../report.ts';
import { findLoosenedField } from './contracts.ts';
import { widenedRoles } from './messages.ts';
import { type RiskCode, type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

type TriggerRisk = [code: RiskCode, what: string, mismatch?: TermMismatch];

/**
 * Compares a workflow's triggers. A new or wider webhook is always a risk, and a schedule is one if the workflow
 * writes.
 */
export function triggerRisks(
  before: Workflow | undefined,
  after: Workflow,
  { baseVersion, headVersion }: RiskContext,
): RiskyChange[] {
  const comparer = new TermComparer(() => true);
  const writes = Boolean(
    before && (headVersion.capabilitiesOf(after).writes || baseVersion.capabilitiesOf(before).writes),
  );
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
  const differences = (oldTrigger: Trigger, newTrigger: Trigger, keys: ('if' | 'with' | 'key')[]): TriggerRisk[] =>
    keys.flatMap((key) =>
      comparer
        .mismatches(
          compute(oldTrigger, oldTrigger[key], baseVersion),
          compute(newTrigger, newTrigger[key], headVersion),
        )
        .map((mismatch): TriggerRisk => ['trigger-changed', `has another \`${key}\``, mismatch]),
    );

  function compareWebhooks(oldTrigger: WebhookTrigger, hook: WebhookTrigger): TriggerRisk[] {
    if (oldTrigger.secret !== hook.secret) return [['new-webhook', `now trusts the secret \`${hook.secret}\``]];
    // A webhook that sends an event always matters, because any workflow may wait for that event.
    const isRelevant = writes || hook.send !== undefined;
    const risks: TriggerRisk[] = isRelevant ? differences(oldTrigger, hook, ['if', 'with', 'key']) : [];
    if (hook.signature === 'github' && oldTrigger.signature === 'standard') {
      risks.push(['signature-weakened', 'went from `standard` to `github`, which signs neither a time nor an id']);
    }
    if (isRelevant && findLoosenedField(oldTrigger.schema, hook.schema))
      risks.push(['new-webhook', 'takes bodies that it refused']);
    const [lost, gained] = comparer.unmatched(conditionsOf(oldTrigger, baseVersion), conditionsOf(hook, headVersion));
    if (lost.length === 0) return risks;
    const [mismatch] = comparer.mismatches(term('list', lost), term('list', gained));
    const what = hook.if ? `now fires if \`${exprText(hook.if)}\`` : 'has lost its `if`';
    return [['new-webhook', what, mismatch], ...risks.filter(([, phrase]) => phrase !== 'has another `if`')];
  }

  const toChanges = (subject: string, risks: TriggerRisk[]): RiskyChange[] =>
    risks.map(([code, what, mismatch]) =>
      riskInPart(after, 'triggers', code, `In ${showRef(after)}, ${subject} ${what}`, mismatch),
    );
  const fewest = (options: TriggerRisk[][]): TriggerRisk[] | undefined =>
    options.sort((a, b) => a.length - b.length)[0];

  const hooks = webhooksOf(after).flatMap((hook) => {
    const actionPhrase = hook.send === undefined ? 'starts runs' : `sends \`${hook.send}\``;
    const earlier = webhooksOf(before).filter(({ send }) => send === hook.send);
    // A webhook's path changes when the workflow is renamed, but its secret still decides who may call it, so paths are
    // not compared.
    const risks = fewest(earlier.map((oldTrigger) => compareWebhooks(oldTrigger, hook))) ?? [['new-webhook', 'is new']];
    return toChanges(`a webhook at \`${hookPath(after.name)}\` that ${actionPhrase}`, risks);
  });
  if (!writes) return hooks;
  // The first webhook that matches a request handles it, so their order matters.
  const [oldHooks, newHooks] = [webhooksOf(before), webhooksOf(after)];
  const isInPlace = (oldTrigger: WebhookTrigger, index: number): boolean => {
    const hook = newHooks[index];
    return hook !== undefined && hook.send === oldTrigger.send && compareWebhooks(oldTrigger, hook).length === 0;
  };
  if (hooks.length === 0 && !oldHooks.every(isInPlace))
    hooks.push(...toChanges('a webhook', [['trigger-changed', 'is removed or has another place among the webhooks']]));

  const cronsOf = (workflow: Workflow | undefined): CronTrigger[] =>
    triggersOf(workflow).filter((trigger) => trigger.kind === 'cron');
  const timeOf = ({ cron, timezone }: CronTrigger): string =>
    `the schedule \`${cron}\`${timezone === 'UTC' ? '' : ` in \`${timezone}\``}`;
  const unmatchedCrons = cronsOf(before);
  const crons = cronsOf(after).flatMap((cron) => {
    const index = unmatchedCrons.findIndex((oldTrigger) => timeOf(oldTrigger) === timeOf(cron));
    const [oldTrigger] = index < 0 ? [] : unmatchedCrons.splice(index, 1);
    return toChanges(
      timeOf(cron),
      oldTrigger
        ? differences(oldTrigger, cron, ['if', 'with', 'key'])
        : [['trigger-changed', 'is new, and its runs write']],
    );
  });
  return [
    ...hooks,
    ...crons,
    ...unmatchedCrons.flatMap((oldTrigger) => toChanges(timeOf(oldTrigger), [['trigger-changed', 'is removed']])),
  ];
}

/**
 * Reports a routine that more people can start, because its `starters` changed or because nothing calls it any more.
 */
export function starterRisks(after: Definition, { base, head, headVersion }: RiskContext): RiskyChange[] {
  const before = headVersion.counterpartOf(after);
  const roles = before && widenedRoles(startersOf(before, base), startersOf(after, head));
  if (!roles || (after.kind !== 'workflow' && !chatOf(after) && !headVersion.capabilitiesOf(after).writes)) return [];
  const isListed = [before, after].some((definition) => 'starters' in definition);
  const isUncalled = !isListed && head.calls.callsTo(after).length === 0;
  const message = `${showRef(after)} may now be started by ${roles}${isUncalled ? ', since nothing calls it any more' : ''}`;
  const change = riskInPart(after, 'starters', 'starters-widened', message);
  if (!isUncalled) return [change];
  const calls = base.calls.callsTo(before).flatMap(({ caller: definition, step }) => {
    const siteOf = (position: StepPosition | undefined): FlowSite | undefined =>
      position && { kind: 'step', definition, step: position.step, parent: siteOf(position.parent), isBase: true };
    return siteOf(stepIndexOf(definition).get(step.id)) ?? [];
  });
  return [{ ...change, sources: calls, namedSource: calls[0] }];
}
