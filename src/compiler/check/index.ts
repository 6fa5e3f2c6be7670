// The type check: proves that every value in a catalog fits the place where it is used. This file is its entry point,
// and orders the definitions so that inferred output types are ready when callers need them.
import { type Definition, hasInferredOutput, type Routine, type Tool } from '../../plan/definition.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { type Policy, policyCovers } from '../../plan/settings.ts';
import { ERROR, type Type, typeOfSamples } from '../../types/index.ts';
import type { RawDiagnostic, Reporter } from '../diagnostics/diagnostic.ts';
import { asTrackedCatalog, type DefinitionSummary, type DraftPlan } from '../draft.ts';
import { isToolSummary } from '../link/policies.ts';
import { checkBody } from './actions/block.ts';
import { checkRemember } from './chat.ts';
import {
  type CatalogContext,
  type CatalogTypes,
  type CheckContext,
  declaredType,
  type RoutineState,
} from './context.ts';
import { ConditionTable } from './control-flow/known-conditions.ts';
import { StepTree } from './control-flow/step-tree.ts';
import { TypeScope } from './expression/index.ts';
import { rootTypesOf } from './root-names.ts';
import { checkModels, checkPolicy, checkServers } from './settings.ts';
import { checkStep } from './step.ts';
import { checkTool } from './tool.ts';
import { checkTriggers } from './triggers.ts';

export type { CatalogTypes } from './context.ts';

/** Type-checks `tenon.yaml` and every definition, and returns the definitions' input and output types. */
export function checkTypes(
  draft: DraftPlan,
  report: Reporter,
  { onNode }: Pick<CatalogContext, 'onNode'> = {},
): CatalogTypes {
  const catalog = asTrackedCatalog(draft);
  const { plan, origins, tracker } = catalog;
  const { order, cycleCalls } = calleesFirst(catalog.summaries());
  const getCycleCalls = tracker.input('cycle calls', cycleCalls, () => [...cycleCalls]);
  /** The key of the definition that is being checked. */
  let currentKey: string | undefined;

  const find = (ref: Ref): Definition | undefined => {
    const definition = plan.find(ref);
    return origins.isBroken(definition) ? undefined : definition;
  };
  const typing: CatalogTypes = {
    inputOf(ref: Ref): Type {
      const definition = find(ref);
      return definition ? declaredType(definition.input, 'passed', origins) : ERROR;
    },
    outputOf(ref: Ref): Type {
      const definition = find(ref);
      if (!definition) return ERROR;
      if (!hasInferredOutput(definition)) return declaredType(definition.output, 'read', origins);
      const key = refKey(ref);
      return getCycleCalls().has(`${currentKey} ${key}`) ? ERROR : (definitionTask.get(key) ?? ERROR);
    },
    trace(definition, listener): void {
      const silent = { ...newContext(), report: () => undefined, onNode: listener };
      if (definition) return void checkDefinition(silent, definition);
      checkModels(silent);
      checkServers(silent);
      for (const policy of plan.settings.policies) {
        toolsToCheck(policy).some((key) => checkPolicy(silent, policy, catalog.definition(key) as Tool).length > 0);
      }
    },
    checkWithNames: (routine, names, overrides) => checkRoutine({ ...newContext(), ...overrides }, routine, names),
  };
  const varsType = tracker.define('type of vars', () => {
    const { settings } = plan;
    const isBroken = origins.isBroken(settings) || origins.isBroken(settings.vars);
    return isBroken ? ERROR : typeOfSamples([settings.vars, ...Object.values(settings.environments)]);
  });
  const newContext = (): CatalogContext => ({ plan, origins, report, typing, vars: varsType.get(), onNode });
  const toolsToCheck = (policy: Policy): string[] => {
    const tools = policy.if && !origins.isBroken(policy) ? catalog.summaries().filter(isToolSummary) : [];
    return tools.flatMap((tool) => (!tool.isBroken && policyCovers(policy, tool) ? tool.key : []));
  };

  const definitionTask = tracker.define('check', (key) => {
    const outer = currentKey;
    currentKey = key;
    const type = checkDefinition(newContext(), catalog.definition(key));
    currentKey = outer;
    return type;
  });
  // The argument is the policy's index, a space and the tool's key.
  const checkPolicyAt = (argument: string): RawDiagnostic[] => {
    const policy = plan.settings.policies[Number.parseInt(argument, 10)] as Policy;
    return checkPolicy(newContext(), policy, catalog.definition(argument.slice(argument.indexOf(' ') + 1)) as Tool);
  };
  const policyTask = tracker.define('check policy', checkPolicyAt, { isJson: true });

  checkModels(newContext());
  checkServers(newContext());
  for (const [index, policy] of plan.settings.policies.entries()) {
    // Only the first tool that a condition does not fit is reported.
    const failing = toolsToCheck(policy).find((key) => policyTask.get(`${index} ${key}`).length > 0);
    if (failing) for (const diagnostic of policyTask.get(`${index} ${failing}`)) report(diagnostic);
  }
  for (const key of order) definitionTask.run(key);
  return typing;
}

/** Checks one definition. For a routine, returns the type of its result. */
function checkDefinition(catalog: CatalogContext, definition: Definition): Type | undefined {
  if (definition.kind === 'workflow') checkTriggers(catalog, definition);
  if (definition.kind !== 'tool') return checkRoutine(catalog, definition);
  checkTool(catalog, definition);
  return undefined;
}

/**
 * Orders the definitions so that each comes after those whose inferred output it needs. It does not recurse, because
 * a chain of calls can be thousands long. `cycleCalls` holds `CALLER CALLEE` for each call that closes a cycle.
 */
function calleesFirst(summaries: DefinitionSummary[]): { order: Set<string>; cycleCalls: Set<string> } {
  const usable = summaries.filter(({ isBroken }) => !isBroken);
  const inferring = new Map(usable.filter(({ infersOutput }) => infersOutput).map((one) => [one.key, one]));
  const [order, entered, cycleCalls] = [new Set<string>(), new Set<string>(), new Set<string>()];
  const stack = usable.reverse().map((summary) => ({ summary, isReady: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { key, calls } = top.summary;
    if (top.isReady || !calls) order.add(key);
    if (!calls || entered.has(key)) continue;
    entered.add(key);
    stack.push({ summary: top.summary, isReady: true });
    for (const target of calls) {
      const callee = inferring.get(target);
      if (callee && entered.has(target) && !order.has(target)) cycleCalls.add(`${key} ${target}`);
      else if (callee) stack.push({ summary: callee, isReady: false });
    }
  }
  return { order, cycleCalls };
}

/** Checks a routine's steps, and returns the union of all the results that it can end with. */
function checkRoutine(catalog: CatalogContext, definition: Routine, names?: Record<string, Type>): Type {
  const tree = new StepTree(definition.body);
  const routine: RoutineState = {
    definition,
    tree,
    suggestionCount: 0,
    conditions: new ConditionTable(tree),
    returns: new Map(),
    loopTypes: new Map(),
  };
  const context: CheckContext = {
    ...catalog,
    routine,
    position: { node: tree.root, slot: 'start' },
    scope: TypeScope.of({ ...rootTypesOf(catalog, definition), ...names }),
    known: 0n,
    binders: {},
    locals: {},
    checkStep,
  };
  const body = checkBody(context, definition.body);
  checkRemember(context, body);
  return body.type;
}
