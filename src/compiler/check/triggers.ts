// Type-checks a workflow's triggers: their expressions, and the data that they pass to the workflow or to a waiting
// step.
import { showExpr } from '../../expr/show.ts';
import { callsOf } from '../../plan/call-graph.ts';
import type { Definition, Workflow } from '../../plan/definition.ts';
import type { AwaitedEvent } from '../../plan/step.ts';
import { eventSentBy, expressionsOfTrigger, type Trigger, triggersOf } from '../../plan/trigger.ts';
import { allSteps, eventsAwaitedBy } from '../../plan/walk.ts';
import { objectOf, STRING, type Type } from '../../types/index.ts';
import { childPlace, didYouMean, type Place } from '../diagnostics/diagnostic.ts';
import { checkAssignable, type SuppliedValue } from './assignability.ts';
import { type CatalogContext, declaredType } from './context.ts';
import { checkCondition, checkText, TypeScope, typeOfExpr, type Unreadable } from './expression/index.ts';
import { reportBarePaths } from './root-names.ts';
import { envAndSecretsTypes } from './settings.ts';

const HEADERS: Type = { kind: 'object', fields: new Map(), rest: STRING };
const UNREADABLE_BEFORE_RUN: Unreadable = {
  kind: 'unreadable',
  message: 'A trigger comes before the run, so it reads only `event`, `vars` and `env`.',
};
const UNREADABLE_SECRETS: Unreadable = {
  kind: 'unreadable',
  message: 'A trigger can read `secrets` only in `webhook.secret`, since what it computes is kept with the run.',
  hint: 'Give the secret to the tool that needs it.',
};

export function checkTriggers(catalog: CatalogContext, workflow: Workflow): void {
  for (const trigger of triggersOf(workflow)) {
    if (!catalog.origins.isBroken(trigger)) checkTrigger(catalog, workflow, trigger);
  }
}

function checkTrigger(catalog: CatalogContext, workflow: Workflow, trigger: Trigger): void {
  const { origins, vars, typing } = catalog;
  const place = origins.of(trigger);
  const body = trigger.kind === 'webhook' ? declaredType(trigger.schema, 'read', origins) : undefined;
  const event = objectOf(body ? { body, headers: HEADERS } : { time: STRING });
  const { env } = envAndSecretsTypes(expressionsOfTrigger(trigger), []);
  let scope = TypeScope.of({
    event,
    vars,
    env,
    secrets: UNREADABLE_SECRETS,
    input: UNREADABLE_BEFORE_RUN,
    run: UNREADABLE_BEFORE_RUN,
  });
  if (trigger.if) scope = checkCondition(trigger.if, scope, catalog).whenTrue;
  for (const expr of [trigger.key, trigger.with]) if (expr) reportBarePaths(catalog, expr, () => ({ event, vars }));
  if (trigger.key) checkText(typeOfExpr(trigger.key, scope, catalog), trigger.key, catalog);

  const note = `Without \`with\`, the trigger passes ${body ? 'the whole body' : '`{}`'}.`;
  const given: SuppliedValue = trigger.with
    ? { expr: trigger.with, type: typeOfExpr(trigger.with, scope, catalog) }
    : { type: body ?? objectOf({}), at: place, note };
  const passTo = (expected: Type, owner: string, declared: Place | undefined): void => {
    // A request body without a schema of its own is validated against `expected` when it arrives.
    if (given.expr || given.type.kind !== 'unknown')
      checkAssignable(catalog, given, expected, { role: 'argument', owner, declared });
  };
  if (trigger.kind === 'cron' || trigger.send === undefined) {
    const declared = workflow.input === undefined ? undefined : childPlace(origins.of(workflow), 'input');
    passTo(typing.inputOf(workflow), `the workflow \`${workflow.name}\``, declared);
    return;
  }
  const waits = findWaits(catalog, workflow, trigger.send, childPlace(place, 'send'));
  checkWaitKeys(catalog, workflow, trigger, waits);
  for (const wait of new Map(waits.map((each) => [JSON.stringify(each.schema), each])).values()) {
    passTo(declaredType(wait.schema, 'passed', origins), `the event \`${wait.event}\``, origins.of(wait));
  }
}

/**
 * Reports a wait that can never get its event. A wait's default key is the run's id, so it misses an event that the
 * trigger sends under the run's key.
 */
function checkWaitKeys(
  { origins, report }: CatalogContext,
  workflow: Workflow,
  { key }: Trigger,
  waits: AwaitedEvent[],
): void {
  const [wait] = waits;
  if (!key || !wait || waits.some((each) => each.key)) return;
  const startingTriggers = triggersOf(workflow).filter((each) => eventSentBy(each) === undefined);
  if (!startingTriggers.some((each) => each.key && showExpr(each.key) === showExpr(key))) return;
  report({
    code: 'missing-key',
    at: origins.of(wait),
    message: `This waits under the run's id, but \`${wait.event}\` is sent under the run's key.`,
    hint: 'Give the wait the same `key`, computed from `input`.',
    related: [{ at: origins.of(key), message: 'It is sent with this key.' }],
  });
}

/** Finds the waits for an event in the workflow and in everything that it calls. Reports it if there are none. */
function findWaits(
  { plan, origins, report }: CatalogContext,
  workflow: Workflow,
  name: string,
  at: Place,
): AwaitedEvent[] {
  const definitions = new Set<Definition>([workflow]);
  for (const definition of definitions) {
    for (const callee of callsOf(definition).flatMap(({ target }) => plan.find(target) ?? [])) definitions.add(callee);
  }
  const reachable = [...definitions];
  const awaited = reachable.flatMap(eventsAwaitedBy);
  const waits = awaited.filter(({ event }) => event === name);
  const hasBrokenParts = reachable.some(
    (each) => origins.isBroken(each) || allSteps(each).some(({ action }) => origins.isBroken(action)),
  );
  if (waits.length === 0 && !hasBrokenParts) {
    const message = `No step of this workflow, or of what it calls, waits for the event \`${name}\`.`;
    report({
      code: 'unknown-reference',
      at,
      message,
      ...didYouMean(
        name,
        awaited.map(({ event }) => event),
      ),
    });
  }
  return waits;
}
