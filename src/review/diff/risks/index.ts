// Runs every risk rule on the definitions and settings that a change touches.
import { callableStepsOf } from '../../../plan/agent.ts';
import type { Definition, Routine, Skill, Workflow } from '../../../plan/definition.ts';
import { expressionsIn, varsRead } from '../../../plan/expressions.ts';
import { KINDS, type Ref, refKey } from '../../../plan/reference.ts';
import { allSteps } from '../../../plan/walk.ts';
import { routinesToCheckForStarters } from '../external-callers.ts';
import { UsageAnalysis } from '../flow/relevance.ts';
import { Renames } from '../flow/renames.ts';
import { fieldTerm, TermComparer } from '../flow/term.ts';
import { CatalogVersion } from '../flow/version.ts';
import { type CatalogChange, type ReportedRisk, showRef } from '../report.ts';
import type { DiffSides } from '../sides.ts';
import { groupByCause } from './causes.ts';
import { newChatRisks, speechRisks, userInRequestRisks } from './chat.ts';
import { schemaRisks, stateRisks } from './contracts.ts';
import { evaluationRisks } from './evaluations.ts';
import { exemptionRisks, mergeCheckRisks } from './gate.ts';
import { policyRisks } from './policies.ts';
import { type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';
import { changedRoutineRisks, newRoutineRisks } from './routines.ts';
import { revealRisks, sensitiveMarkRisks } from './sensitive.ts';
import { settingsRisks } from './settings.ts';
import { changedToolRisks, newCapabilityRisks } from './tools.ts';
import { starterRisks, triggerRisks } from './triggers.ts';

/** Finds what a change does to writes, guards, secrets and what models read. */
export function findRisks(sides: DiffSides, changes: CatalogChange[], changedCiFiles: string[]): ReportedRisk[] {
  const { base, head } = sides;
  const renames = new Renames(sides);
  const [baseVersion, headVersion] = [
    new CatalogVersion(base, renames, true),
    new CatalogVersion(head, renames, false),
  ];
  const context: RiskContext = {
    ...sides,
    baseVersion,
    headVersion,
    renames,
    usage: new UsageAnalysis(headVersion),
    changes,
    changedCiFiles,
  };
  // Settings that cannot be read would look as if all of them were removed.
  if (head.origins.isBroken(head.plan.settings.vars)) return groupByCause(mergeCheckRisks(context), context);

  const risky = [
    ...mergeCheckRisks(context),
    ...evaluationRisks(context),
    ...policyRisks(context),
    ...settingsRisks(context),
  ];
  const isTouched = touchedDefinitions(context);
  const inlined = new Set<Definition>();
  const added: Definition[] = [];
  for (const after of head.plan.definitions()) {
    if (head.origins.isBroken(after)) continue;
    const before = renames.inBase(after);
    if (!before) added.push(after);
    else if (isTouched(after)) risky.push(...changedDefinitionRisks(before, after, context, inlined));
  }
  const changed = changes.filter((change): change is CatalogChange & Ref =>
    (KINDS as readonly string[]).includes(change.kind),
  );
  risky.push(...routinesToCheckForStarters(changed, sides).flatMap((routine) => starterRisks(routine, context)));
  risky.push(...speechRisks(changed, context));
  for (const after of added) {
    risky.push(...optOutRisks(undefined, after, context));
    if (after.kind === 'workflow') risky.push(...triggerRisks(undefined, after, context));
    if (after.kind === 'tool') risky.push(...newCapabilityRisks(undefined, after, context));
    else
      risky.push(...newRoutineRisks(after, context).filter(({ code }) => code !== 'new-reveal' || !inlined.has(after)));
  }
  return groupByCause(risky, context);
}

/** Finds new opt-outs from the compiler's checks, which a definition of any kind can have. */
function optOutRisks(before: Definition | undefined, after: Definition, context: RiskContext): RiskyChange[] {
  return [sensitiveMarkRisks, revealRisks, exemptionRisks].flatMap((find) => find(before, after, context));
}

function changedDefinitionRisks(
  before: Definition,
  after: Definition,
  context: RiskContext,
  inlined: Set<Definition>,
): RiskyChange[] {
  const common = optOutRisks(before, after, context);
  const isBaseValid = !context.base.origins.isBroken(before);
  const schemas = isBaseValid ? [schemaRisks, stateRisks].flatMap((find) => find(before, after, context)) : [];
  if (after.kind === 'tool') {
    const oldTool = before.kind === 'tool' && isBaseValid ? before : undefined;
    return [
      ...common,
      ...schemas,
      ...(oldTool ? userInRequestRisks(oldTool, after) : []),
      ...(oldTool ? changedToolRisks(oldTool, after, context) : newCapabilityRisks(undefined, after, context)),
    ];
  }
  const triggers = after.kind === 'workflow' ? triggerRisks(before as Workflow, after, context) : [];
  const hasOtherInstructions = after.kind === 'skill' && (before as Skill).instructions !== after.instructions;
  const promptRisks = hasOtherInstructions
    ? [riskInPart(after, 'result', 'prompt-changed', `${showRef(after)} has other \`instructions\``)]
    : [];
  return [
    ...common,
    ...changedRoutineRisks(before as Routine, after, context, inlined),
    ...schemas,
    ...triggers,
    ...(isBaseValid ? newChatRisks(before, after, context) : []),
    ...promptRisks,
  ];
}

/**
 * Returns a test of whether a definition must be compared. A change in a callee does not count, because it is reported
 * in the callee.
 */
function touchedDefinitions({ changes, baseVersion, headVersion }: RiskContext): (definition: Definition) => boolean {
  const changed = new Set(changes.map(({ kind, name }) => `${kind}:${name}`));
  const [before, after] = [baseVersion.vars.fields, headVersion.vars.fields];
  const comparer = new TermComparer(() => true);
  const vars = new Set(
    [...(before?.keys() ?? []), ...(after?.keys() ?? [])].filter(
      (name) => !comparer.isEqual(fieldTerm(baseVersion.vars, name), fieldTerm(headVersion.vars, name)),
    ),
  );
  const callersOfChanged = new Set(
    changes.flatMap((change) => headVersion.side.calls.callsTo(change as Ref).map(({ caller }) => caller)),
  );
  const offersChanged = (definition: Definition): boolean =>
    allSteps(definition).some(
      ({ action }) =>
        action.kind === 'agent' && callableStepsOf(action).some((step) => changed.has(refKey(step.action.target))),
    );
  return (definition) =>
    changed.has(refKey(definition)) ||
    (vars.size > 0 && expressionsIn(definition).some(({ expr }) => varsRead(expr, vars).length > 0)) ||
    (callersOfChanged.has(definition) && offersChanged(definition));
}
