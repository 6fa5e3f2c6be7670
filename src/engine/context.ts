// The context that the interpreter passes down to each step, and the helpers that evaluate expressions and emit events
// in it.
import type { EvaluationScope } from '../expr/evaluate.ts';
import type { Expr } from '../expr/tree.ts';
import { asText, type Json, type Value } from '../expr/value.ts';
import { AGENT_STEP_ID } from '../plan/agent.ts';
import type { Ref } from '../plan/reference.ts';
import type { Step } from '../plan/step.ts';
import type { Handover } from './agent/handoff.ts';
import type { Budget } from './agent/spending.ts';
import type { RunBranch } from './branch-state.ts';
import type { FinallyScope } from './cleanup.ts';
import type { Deadline } from './deadline.ts';
import { asFailed, type Failed, fail, Stopped } from './exits.ts';
import type { HeldLock } from './locks.ts';
import type { Machine } from './machine.ts';
import { failureLocation } from './outcome.ts';
import type { CallOrigin } from './policy/evaluate.ts';
import type { RunEventBody, StepSite } from './run-event.ts';
import type { CancelScope, Coroutine } from './scheduler.ts';
import type { UndoScope } from './undo-scope.ts';
import type { WriteLedger } from './write-ledger.ts';

/** The surroundings in which a list of steps runs. It is never mutated: code that wraps steps passes them a copy. */
export interface BlockContext {
  machine: Machine;
  /**
   * Runs a nested step. It is passed here to avoid an import cycle between step.ts and the actions that contain steps.
   */
  runStep: (context: BlockContext, step: Step, pathSuffix?: string) => Coroutine<Value>;
  definition: Ref;
  caller: CallOrigin;
  frame: Frame;
  cancelScope: CancelScope;
  undoScope: UndoScope;
  /** The prefixes of the address and of the path of each step in this context. See `StepSite`. */
  addressPrefix: string;
  pathPrefix: string;
  /** The number of enclosing steps, including through calls. */
  depth: number;
  /** The timeouts of the enclosing steps. */
  deadlines: readonly Deadline[];
  locks: readonly HeldLock[];
  branch: RunBranch;
  /**
   * The record of the writes made so far. It is set only inside a `retry`, a step with a `fallback` or an agent, where
   * a write may be reached twice.
   */
  ledger: WriteLedger | undefined;
  finallyScopes: readonly FinallyScope[];
  /** The budgets of the run and of the enclosing agents, outermost first. */
  budgets: readonly Budget[];
  /** Set for an agent that takes over from another. */
  handedOver: Handover | undefined;
  /** Whether steps count toward `limits.steps`. The steps of a cleanup after a failure do not. */
  countsSteps: boolean;
}

/** The context of one particular step. */
export interface StepContext extends BlockContext {
  site: StepSite;
}

/** The work that a modifier wraps. */
export type StepWork<C extends BlockContext = StepContext> = (context: C) => Coroutine<Value>;

/** What an action is told about the current attempt of its step. */
export interface Attempt {
  number: number;
  /** The validated arguments, if the step is a call. */
  input: Json | undefined;
  message: string | undefined;
}

/**
 * Copies the context field by field. With a spread that adds a key, V8 gives each copy its own hidden class, which
 * slows down all the code that reads contexts.
 */
export function createStepContext(outer: BlockContext, step: Step): StepContext {
  const { definition, addressPrefix, pathPrefix, depth } = outer;
  return {
    machine: outer.machine,
    runStep: outer.runStep,
    definition,
    caller: outer.caller,
    frame: outer.frame,
    cancelScope: outer.cancelScope,
    undoScope: outer.undoScope,
    addressPrefix,
    pathPrefix,
    depth: depth + 1,
    deadlines: outer.deadlines,
    locks: outer.locks,
    branch: outer.branch,
    ledger: outer.ledger,
    finallyScopes: outer.finallyScopes,
    budgets: outer.budgets,
    handedOver: outer.handedOver,
    countsSteps: outer.countsSteps,
    site: { definition, step, address: addressPrefix + step.id, path: pathPrefix + step.id, depth },
  };
}

/** The context for one item, round or visit of a step. `pathSuffix` is appended to the path, such as `[2]`, `#2` or `@2`. */
export function iterationContext(context: StepContext, pathSuffix: string, frame: Frame): StepContext {
  const path = context.site.path + pathSuffix;
  return { ...context, frame, site: { ...context.site, path }, pathPrefix: `${path}.` };
}

export function emitEvent(context: StepContext, body: RunEventBody): void {
  context.machine.host.emit({ site: context.site, ...body });
}

export function evaluateExpr(context: BlockContext, expr: Expr): Value {
  return context.machine.evaluate(expr, context.frame);
}

export function evaluateCondition(context: BlockContext, condition: Expr): boolean {
  const value = evaluateExpr(context, condition);
  return typeof value === 'boolean'
    ? value
    : fail('expression', 'A condition gave something other than true or false.');
}

/** Evaluates an expression and checks the size of its value, which is needed before the value is turned into text. */
export function evaluateBounded(context: BlockContext, expr: Expr): Value {
  return context.machine.checkSize(evaluateExpr(context, expr), () => 'Cannot write a value as text');
}

export function evaluateText(context: BlockContext, expr: Expr): string {
  const value = evaluateBounded(context, expr);
  return value === undefined || value === null ? fail('expression', 'Expected text, found no value.') : asText(value);
}

/** Attributes a failure to this step and emits a `faulted` event, unless the failure already names a step. */
export function attributeFailure(context: StepContext, thrown: unknown): Failed {
  const failed = asFailed(thrown);
  if (failed instanceof Stopped || failed.failure.step !== undefined || isAgentRootStep(context.site)) return failed;
  const attributed = failed.with(failureLocation(context.site));
  emitEvent(context, { type: 'faulted', error: attributed.failure });
  return attributed;
}

/**
 * Whether this is the single step that an agent's file is compiled to. The author wrote no such step, so its failure is
 * attributed to the step that called the agent.
 */
export function isAgentRootStep({ definition, step }: StepSite): boolean {
  return definition.kind === 'agent' && step.id === AGENT_STEP_ID;
}

export type FrameBindings = Readonly<Record<string, Value>>;

/** The names and step results that expressions can read at one point of a run. */
export class Frame implements EvaluationScope {
  readonly #bindings: FrameBindings;
  readonly #results: Map<string, Value>;
  readonly #parent: Frame | undefined;

  constructor(bindings: FrameBindings, parent?: Frame, results: Map<string, Value> = new Map()) {
    this.#bindings = bindings;
    this.#parent = parent;
    this.#results = results;
  }

  /** A frame with more names that shares this frame's step results, so a result set in either is visible in both. */
  withBindings(bindings: FrameBindings): Frame {
    return new Frame(bindings, this, this.#results);
  }

  /** A frame with more names and its own step results, as an item, a round or an undo needs. */
  nested(bindings: FrameBindings): Frame {
    return new Frame(bindings, this);
  }

  name(name: string): Value {
    return Object.hasOwn(this.#bindings, name) ? this.#bindings[name] : this.#parent?.name(name);
  }

  step(id: string): Value {
    return this.#results.has(id) ? this.#results.get(id) : this.#parent?.step(id);
  }

  setResult(id: string, result: Value): void {
    this.#results.set(id, result);
  }
}
