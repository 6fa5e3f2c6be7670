// The state that the type check passes down through a routine's steps, and helpers that derive a changed copy of it.
import type { Definition, Routine } from '../../plan/definition.ts';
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
import type { ExpressionPosition, StepTree } from './control-flow/step-tree.ts';
import type { ExpressionContext, TypeScope } from './expression/index.ts';

/** What the checks of all definitions share. */
export interface CatalogContext extends DraftPlan {
  typing: CatalogTypes;
  report: Reporter;
  /** The type of `vars`, which covers its values in all environments. */
  vars: Type;
  /** Receives the type of each expression node. A loop is checked several times, and the last call counts. */
  onNode?: ExpressionContext['onNode'];
}

/** What the checks of one routine's steps share. */
export interface RoutineState {
  definition: Definition;
  tree: StepTree;
  conditions: ConditionTable;
  /** The type of the value of each `return` step. */
  returns: Map<Step, Type>;
  /** For each loop, the types that it fed back into itself when it was last checked. */
  loopTypes: Map<object, Map<string, Type>>;
  /** How many times the step ids were searched for a "did you mean". The search is slow, so it is limited. */
  suggestionCount: number;
}

/** The facts at one point of a routine: the narrowed types and the conditions that the path to it has proven. */
export interface FlowFacts {
  scope: TypeScope;
  known: KnownConditions;
}

/** The point at which an expression or a step is checked. It is immutable: nested steps get a changed copy. */
export interface CheckContext extends CatalogContext, FlowFacts {
  routine: RoutineState;
  position: ExpressionPosition;
  binders: Binders;
  /** The type of each local name, such as `item` or `error`. */
  locals: Readonly<Record<string, Type>>;
  /** Checks a nested step. It is passed here to avoid an import cycle between `step.ts` and `actions/`. */
  checkStep: (context: CheckContext, step: Step) => StepCheckResult;
}

/** The result of checking a step, an action or a block. */
export interface CheckResult {
  type: Type;
  /** What is known afterwards. Undefined if control never gets there, as after a `return`. */
  after: FlowFacts | undefined;
}

/** For a step with an `if`, this also has the results for when the step runs and for when it is skipped. */
export interface StepCheckResult extends CheckResult {
  taken?: CheckResult;
  skipped?: FlowFacts;
}

/** Adds local names to the scope. `role` distinguishes two places in one step that bind the same name. */
export function bindLocals(context: CheckContext, role: string, names: Record<string, Type>): CheckContext {
  let { scope, binders } = context;
  for (const [name, type] of Object.entries(names)) {
    scope = scope.withName(name, type);
    binders = { ...binders, [name]: `${context.position.node.step.id}/${role}` };
  }
  return { ...context, scope, binders, locals: { ...context.locals, ...names } };
}

/** Returns the context with its facts replaced by `facts`. */
export function withFacts(context: CheckContext, facts: FlowFacts): CheckContext {
  if (facts.scope === context.scope && facts.known === context.known) return context;
  return { ...context, scope: context.scope.withFactsOf(facts.scope), known: facts.known };
}

/** Returns the context for another key of the same step, such as `until`. */
export function atSlot(context: CheckContext, slot: ExpressionPosition['slot']): CheckContext {
  return { ...context, position: { node: context.position.node, slot } };
}

/** Returns the context for `until` or `undo`, where `steps.ID` is the result of one round or one attempt. */
export function withOwnResult(context: CheckContext, type: Type): CheckContext {
  const { node, slot } = context.position;
  node.attemptResult = type;
  const isState = node.parent?.graph !== undefined;
  return isState ? forgetStateResults(context, slot, [node.step.id]) : context;
}

/** Forgets the facts about these steps of a state machine, at a point where they may have run again. */
export function forgetStateResults(context: CheckContext, role: string, ids: string[]): CheckContext {
  const binders = { ...context.binders, [STATE_BINDER]: `${context.position.node.step.id}/${role}` };
  return { ...context, binders, scope: context.scope.forgetSteps(ids) };
}

/** The input and output types of each definition. A broken or missing definition has the type `error`. */
export interface CatalogTypes {
  /** Returns the type that a caller may pass. */
  inputOf(ref: Ref): Type;
  /** Returns the type of `output`, or the inferred result type of a routine that declares none. */
  outputOf(ref: Ref): Type;
  /** Checks a definition again, or `tenon.yaml` if none is given, and reports each expression node's type. */
  trace(definition: Definition | undefined, onNode: ExpressionContext['onNode']): void;
  /** Checks a routine that is not in the plan and can read further names. Returns the type of its result. */
  checkWithNames(routine: Routine, names: Record<string, Type>, overrides: CheckOverrides): Type;
}

export type CheckOverrides = Partial<Pick<CatalogContext, 'report' | 'onNode'>>;

/** Returns a schema's type: `unknown` if there is no schema, and `error` if the schema is broken. */
export function declaredType(schema: Schema | undefined, view: SchemaView, origins: Origins): Type {
  if (schema === undefined) return UNKNOWN;
  return origins.isBroken(schema) ? ERROR : typeOfSchema(schema, view);
}
