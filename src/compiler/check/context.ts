import type { Definition } from '../../plan/definition.ts';
import type { Ref, Schema } from '../../plan/reference.ts';
import type { Step } from '../../plan/step.ts';
import { ERROR, type SchemaView, type Type, typeOfSchema, UNKNOWN } from '../../types/index.ts';
import type { Reporter } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import type { Origins } from '../origins.ts';
import {
  type Binders,
  type ConditionTable,
  type KnownConditions,
  STATE_BINDER,
} from './control-flow/known-conditions.ts';
import type { StepPosition, StepTree } from './control-flow/step-tree.ts';
import type { ExpressionContext, TypeScope } from './expression/index.ts';

/** What the checks of all definitions share. */
export interface CatalogContext extends DraftPlan {
  typing: CatalogTypes;
  report: Reporter;
  vars: Type;
  /** Told the type of each part of a step's expressions. In a loop, the last word holds. */
  onNode?: ExpressionContext['onNode'];
}

/** What the steps of one definition share. */
export interface RoutineState {
  definition: Definition;
  outline: StepTree;
  conditions: ConditionTable;
  /** What each `return` gives. */
  returns: Map<Step, Type>;
  /** The types on which each loop last settled. */
  settled: Map<object, Map<string, Type>>;
  /** How often its steps were searched for a suggestion. */
  searches: number;
}

/** What has been proven at one point. */
export interface FlowFacts {
  scope: TypeScope;
  known: KnownConditions;
}

/** Where an expression or a step is checked. It is never changed: whatever wraps steps hands them a copy. */
export interface CheckContext extends CatalogContext, FlowFacts {
  unit: RoutineState;
  spot: StepPosition;
  binders: Binders;
  /** The type of each local name. */
  locals: Readonly<Record<string, Type>>;
  /** Passed along so that the kinds of step that hold steps need not import what imports them. */
  checkStep: (context: CheckContext, step: Step) => StepCheckResult;
}

export interface CheckResult {
  type: Type;
  /** What holds afterwards. Undefined where control never gets there, as after a `return`. */
  after: FlowFacts | undefined;
}

/** A step with an `if` also tells its two ways apart. */
export interface StepCheckResult extends CheckResult {
  taken?: CheckResult;
  skipped?: FlowFacts;
}

export type InnerCheck = (context: CheckContext) => CheckResult;

/** `role` tells apart the places in one step that bind the same name. */
export function bindLocals(context: CheckContext, role: string, names: Record<string, Type>): CheckContext {
  let { scope, binders } = context;
  for (const [name, type] of Object.entries(names)) {
    scope = scope.withName(name, type);
    binders = { ...binders, [name]: `${context.spot.node.step.id}/${role}` };
  }
  return { ...context, scope, binders, locals: { ...context.locals, ...names } };
}

export function withFacts(context: CheckContext, facts: FlowFacts): CheckContext {
  if (facts.scope === context.scope && facts.known === context.known) return context;
  return { ...context, scope: context.scope.withFactsOf(facts.scope), known: facts.known };
}

export function atSlot(context: CheckContext, slot: StepPosition['slot']): CheckContext {
  return { ...context, spot: { node: context.spot.node, slot } };
}

/** For `until` and `undo`, where `steps.ID` is one round's or one attempt's result. */
export function withOwnResult(context: CheckContext, type: Type): CheckContext {
  const { node, slot } = context.spot;
  node.partial = type;
  const isState = node.parent?.graph !== undefined;
  return isState ? forgetStateResults(context, slot, [node.step.id]) : context;
}

/** Where steps of a state machine have new results, so that what was known of the earlier ones no longer holds. */
export function forgetStateResults(context: CheckContext, role: string, ids: string[]): CheckContext {
  const binders = { ...context.binders, [STATE_BINDER]: `${context.spot.node.step.id}/${role}` };
  return { ...context, binders, scope: context.scope.forgetSteps(ids) };
}

/** The contract of each definition. What is broken or does not exist has the type `error`. */
export interface CatalogTypes {
  /** What a caller may pass. */
  inputOf(ref: Ref): Type;
  /** What a caller gets: the type of `output`, or for a workflow or skill without one, of its results. */
  outputOf(ref: Ref): Type;
  /** Checks a definition again, or else tenon.yaml, to tell the type of each part of its expressions. */
  trace(definition: Definition | undefined, onNode: ExpressionContext['onNode']): void;
}

export function declaredType(schema: Schema | undefined, view: SchemaView, origins: Origins): Type {
  if (schema === undefined) return UNKNOWN;
  return origins.isBroken(schema) ? ERROR : typeOfSchema(schema, view);
}
