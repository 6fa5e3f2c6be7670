import { callsOf } from '../../plan/call-graph.ts';
import { type Definition, hasInferredOutput, type Routine } from '../../plan/definition.ts';
import { type Ref, refKey } from '../../plan/reference.ts';
import { ERROR, type Type, typeOfSamples } from '../../types/index.ts';
import type { Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import { DependencyTracker } from '../incremental/tracker.ts';
import { checkBody } from './actions/block.ts';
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
import { checkModels, checkPolicies, checkServers } from './settings.ts';
import { checkStep } from './step.ts';
import { checkTool } from './tool.ts';
import { checkTriggers } from './triggers.ts';

export type { CatalogTypes } from './context.ts';

interface CheckOptions {
  onNode?: CatalogContext['onNode'];
  reuse?: DependencyTracker;
}

/** Proves that every value fits the place where it is used, across all definitions. */
export function checkTypes(
  { plan, origins }: DraftPlan,
  report: Reporter,
  { onNode, reuse = new DependencyTracker() }: CheckOptions = {},
): CatalogTypes {
  const inferred = new Map<Definition, Type>();
  const inferredFor = reuse.watch('inferred', (definition: Definition) => inferred.get(definition));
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
      // Only a definition on a call cycle is asked for before it is inferred.
      return hasInferredOutput(definition)
        ? (inferredFor(definition) ?? ERROR)
        : declaredType(definition.output, 'read', origins);
    },
    trace(definition, listener): void {
      const silent = { ...catalog, report: () => undefined, onNode: listener };
      if (definition) checkDefinition(silent, definition);
      else checkSettings(silent);
    },
  };
  const { settings } = plan;
  const isBroken = origins.isBroken(settings) || origins.isBroken(settings.vars);
  const vars = isBroken ? ERROR : typeOfSamples([settings.vars, ...Object.values(settings.environments)]);
  const catalog: CatalogContext = { plan, origins, report, typing, vars, onNode };

  checkSettings(catalog);
  const definitions = plan.definitions().filter((definition) => !origins.isBroken(definition));
  for (const definition of calleesFirst(definitions, find)) {
    const type = reuse.keep(`check ${refKey(definition)}`, () => {
      // Asked of the plan, so that the work is noted to rest on the definition itself and on `vars`.
      void [plan.find(definition), plan.settings];
      return checkDefinition(catalog, definition);
    });
    if (type) inferred.set(definition, type);
  }
  return typing;
}

function checkSettings(catalog: CatalogContext): void {
  checkModels(catalog);
  checkServers(catalog);
  checkPolicies(catalog);
}

/** Gives the type of all that it can end with, unless it is a tool. */
function checkDefinition(catalog: CatalogContext, definition: Definition): Type | undefined {
  if (definition.kind === 'workflow') checkTriggers(catalog, definition);
  if (definition.kind !== 'tool') return checkRoutine(catalog, definition);
  checkTool(catalog, definition);
  return undefined;
}

/** Each definition after those whose inferred output it needs. Chains of calls are too long for recursion. */
function* calleesFirst(definitions: Definition[], find: (ref: Ref) => Definition | undefined): Generator<Definition> {
  const entered = new Set<Definition>();
  const stack = definitions.toReversed().map((definition) => ({ definition, isReady: false }));
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { definition, isReady } = top;
    if (isReady) yield definition;
    if (entered.has(definition)) continue;
    entered.add(definition);
    stack.push({ definition, isReady: true });
    for (const { target } of callsOf(definition)) {
      const callee = find(target);
      if (callee && hasInferredOutput(callee)) stack.push({ definition: callee, isReady: false });
    }
  }
}

/** Checks a workflow or a skill, and gives the type of all that it can end with. */
export function checkRoutine(catalog: CatalogContext, definition: Routine): Type {
  const outline = new StepTree(definition.body);
  const unit: RoutineState = {
    definition,
    outline,
    searches: 0,
    conditions: new ConditionTable(outline),
    returns: new Map(),
    settled: new Map(),
  };
  const context: CheckContext = {
    ...catalog,
    unit,
    spot: { node: outline.root, slot: 'start' },
    scope: TypeScope.of(rootTypesOf(catalog, definition)),
    known: 0n,
    binders: {},
    locals: {},
    checkStep,
  };
  return checkBody(context, definition.body).type;
}
