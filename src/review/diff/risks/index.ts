import { callableStepsOf } from '../../../plan/agent.ts';
import type { Definition, Routine, Skill, Workflow } from '../../../plan/definition.ts';
import { expressionsIn, varsRead } from '../../../plan/expressions.ts';
import { KINDS, type Ref, refKey } from '../../../plan/reference.ts';
import { allSteps } from '../../../plan/walk.ts';
import { Uses } from '../flow/relevance.ts';
import { Renames } from '../flow/renames.ts';
import { fieldOf, TermComparer } from '../flow/term.ts';
import { Version } from '../flow/version.ts';
import { type Change, type Risk, showRef } from '../report.ts';
import type { Sides } from '../sides.ts';
import { startedNear } from '../starters.ts';
import { risksOf } from './causes.ts';
import { schemasChanged } from './contracts.ts';
import { aboutPart, type Context, type Finding } from './finding.ts';
import { exemptionAdded, gateChanged } from './gate.ts';
import { policiesChanged } from './policies.ts';
import { routineAdded, routineChanged } from './routines.ts';
import { newReveals, sensitiveLifted } from './sensitive.ts';
import { settingsChanged } from './settings.ts';
import { startersWidened } from './starters.ts';
import { newPowers, toolChanged } from './tools.ts';
import { triggersChanged } from './triggers.ts';

/** What a change does to writes, guards, secrets and what models read. */
export function findRisks(sides: Sides, changes: Change[], gateFiles: string[]): Risk[] {
  const { base, head } = sides;
  const renames = new Renames(sides);
  const [old, now] = [new Version(base, renames, true), new Version(head, renames, false)];
  const context: Context = { ...sides, old, now, renames, uses: new Uses(now), changes, gateFiles };
  // Settings that cannot be read would look as if all of them were removed.
  if (head.origins.isBroken(head.plan.settings.vars)) return risksOf(gateChanged(context), context);

  const findings = [...gateChanged(context), ...policiesChanged(context), ...settingsChanged(context)];
  const isTouched = touchedBy(context);
  const inlined = new Set<Definition>();
  const added: Definition[] = [];
  for (const after of head.plan.definitions()) {
    if (head.origins.isBroken(after)) continue;
    const before = renames.formerOf(after);
    if (!before) added.push(after);
    else if (isTouched(after)) findings.push(...definitionChanged(before, after, context, inlined));
  }
  const changed = changes.filter((change): change is Change & Ref =>
    (KINDS as readonly string[]).includes(change.kind),
  );
  findings.push(...startedNear(changed, sides).flatMap((routine) => startersWidened(routine, context)));
  for (const after of added) {
    findings.push(...marksChanged(undefined, after, context));
    if (after.kind === 'workflow') findings.push(...triggersChanged(undefined, after, context));
    if (after.kind === 'tool') findings.push(...newPowers(undefined, after, context));
    else
      findings.push(...routineAdded(after, context).filter(({ code }) => code !== 'new-reveal' || !inlined.has(after)));
  }
  return risksOf(findings, context);
}

/** What switches a check of the compiler off, in a definition of any kind. */
function marksChanged(before: Definition | undefined, after: Definition, context: Context): Finding[] {
  return [sensitiveLifted, newReveals, exemptionAdded].flatMap((find) => find(before, after, context));
}

function definitionChanged(
  before: Definition,
  after: Definition,
  context: Context,
  inlined: Set<Definition>,
): Finding[] {
  const common = marksChanged(before, after, context);
  const isKnown = !context.base.origins.isBroken(before);
  const schemas = isKnown ? schemasChanged(before, after, context) : [];
  if (after.kind === 'tool') {
    const was = before.kind === 'tool' && isKnown ? before : undefined;
    return [...common, ...schemas, ...(was ? toolChanged(was, after, context) : newPowers(undefined, after, context))];
  }
  const triggers = after.kind === 'workflow' ? triggersChanged(before as Workflow, after, context) : [];
  const instructed = after.kind === 'skill' && (before as Skill).instructions !== after.instructions;
  const told = instructed
    ? [aboutPart(after, 'result', 'prompt-changed', `${showRef(after)} has other \`instructions\``)]
    : [];
  return [...common, ...routineChanged(before as Routine, after, context, inlined), ...schemas, ...triggers, ...told];
}

/** Whether a definition needs comparing. A change in what it calls does not count, as that is judged in the callee. */
function touchedBy({ changes, old, now }: Context): (definition: Definition) => boolean {
  const changed = new Set(changes.map(({ kind, name }) => `${kind}:${name}`));
  const [was, is] = [old.vars.fields, now.vars.fields];
  const terms = new TermComparer(() => true);
  const vars = new Set(
    [...(was?.keys() ?? []), ...(is?.keys() ?? [])].filter(
      (name) => !terms.isEqual(fieldOf(old.vars, name), fieldOf(now.vars, name)),
    ),
  );
  const offering = new Set(
    changes.flatMap((change) => now.side.calls.callsTo(change as Ref).map(({ caller }) => caller)),
  );
  const offersChanged = (definition: Definition): boolean =>
    allSteps(definition).some(
      ({ action }) =>
        action.kind === 'agent' && callableStepsOf(action).some((one) => changed.has(refKey(one.action.target))),
    );
  return (definition) =>
    changed.has(refKey(definition)) ||
    (vars.size > 0 && expressionsIn(definition).some(({ expr }) => varsRead(expr, vars).length > 0)) ||
    (offering.has(definition) && offersChanged(definition));
}
