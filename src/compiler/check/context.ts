import type { Definition } from '../../plan/definition.ts';
import type { Step } from '../../plan/step.ts';
import type { Type } from '../../types/index.ts';
import type { Reporter } from '../diagnostics/finding.ts';
import type { DraftPlan } from '../draft.ts';
import type { ExpressionContext, TypeScope } from './expression/index.ts';
import { type Binders, type Conditions, type Known, STATE } from './reach/conditions.ts';
import type { Outline, Spot } from './reach/outline.ts';
import type { Typing } from './typing.ts';

/** What the checks of all definitions share. */
export interface Catalog extends DraftPlan {
  typing: Typing;
  report: Reporter;
  vars: Type;
  /** Told the type of each part of a step's expressions. In a loop, the last word holds. */
  onNode?: ExpressionContext['onNode'];
}

/** What the steps of one definition share. */
export interface Unit {
  definition: Definition;
  outline: Outline;
  conditions: Conditions;
  /** What each `return` gives. */
  returns: Map<Step, Type>;
  /** The types on which each loop last settled. */
  settled: Map<object, Map<string, Type>>;
  /** How often its steps were searched for a suggestion. */
  searches: number;
}

/** What has been proven at one point. */
export interface Facts {
  scope: TypeScope;
  known: Known;
}

/** Where an expression or a step is checked. It is never changed: whatever wraps steps hands them a copy. */
export interface Context extends Catalog, Facts {
  unit: Unit;
  spot: Spot;
  binders: Binders;
  /** The type of each local name. */
  locals: Readonly<Record<string, Type>>;
  /** Passed along so that the kinds of step that hold steps need not import what imports them. */
  checkStep: (context: Context, step: Step) => StepOutcome;
}

export interface Outcome {
  type: Type;
  /** What holds afterwards. Undefined where control never gets there, as after a `return`. */
  after: Facts | undefined;
}

/** A step with an `if` also tells its two ways apart. */
export interface StepOutcome extends Outcome {
  taken?: Outcome;
  skipped?: Facts;
}

export type Check = (context: Context) => Outcome;

/** `role` tells apart the places in one step that bind the same name. */
export function bind(context: Context, role: string, names: Record<string, Type>): Context {
  let { scope, binders } = context;
  for (const [name, type] of Object.entries(names)) {
    scope = scope.withName(name, type);
    binders = { ...binders, [name]: `${context.spot.node.step.id}/${role}` };
  }
  return { ...context, scope, binders, locals: { ...context.locals, ...names } };
}

export function given(context: Context, facts: Facts): Context {
  if (facts.scope === context.scope && facts.known === context.known) return context;
  return { ...context, scope: context.scope.withFactsOf(facts.scope), known: facts.known };
}

export function at(context: Context, slot: Spot['slot']): Context {
  return { ...context, spot: { node: context.spot.node, slot } };
}

/** For `until` and `undo`, where `steps.ID` is one round's or one attempt's result. */
export function withOwnResult(context: Context, type: Type): Context {
  const { node, slot } = context.spot;
  node.partial = type;
  const isState = node.parent?.graph !== undefined;
  return isState ? revisited(context, slot, [node.step.id]) : context;
}

/** Where steps of a state machine have new results, so that what was known of the earlier ones no longer holds. */
export function revisited(context: Context, role: string, ids: string[]): Context {
  const binders = { ...context.binders, [STATE]: `${context.spot.node.step.id}/${role}` };
  return { ...context, binders, scope: context.scope.forgetSteps(ids) };
}
