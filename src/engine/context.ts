import type { EvaluationScope } from '../expr/evaluate.ts';
import type { Expr } from '../expr/tree.ts';
import { asText, type Json, type Value } from '../expr/value.ts';
import { AGENT_STEP_ID } from '../plan/agent.ts';
import type { Ref } from '../plan/reference.ts';
import type { Step } from '../plan/step.ts';
import type { RunBranch } from './branch-state.ts';
import type { FinallyScope } from './cleanup.ts';
import type { Deadline } from './deadline.ts';
import { asFailed, type Failed, fail, Stopped } from './exits.ts';
import type { HeldLock } from './locks.ts';
import type { Machine } from './machine.ts';
import { failureLocation } from './outcome.ts';
import type { CallOrigin } from './policy/evaluate.ts';
import type { RunEventBody, StepSite } from './run-event.ts';
import type { CancelScope, Task } from './scheduler.ts';
import type { UndoScope } from './undo-scope.ts';
import type { WriteLedger } from './write-ledger.ts';

/** Where steps run. It is never changed: whatever wraps steps hands them a copy. */
export interface BlockContext {
  machine: Machine;
  /** Passed along so that the kinds of step that hold steps need not import what imports them. */
  runStep: (context: BlockContext, step: Step, mark?: string) => Task<Value>;
  definition: Ref;
  caller: CallOrigin;
  frame: Frame;
  cancelScope: CancelScope;
  undoScope: UndoScope;
  /** What the address and the path of a step here begin with. */
  addressPrefix: string;
  pathPrefix: string;
  depth: number;
  deadlines: readonly Deadline[];
  locks: readonly HeldLock[];
  branch: RunBranch;
  /** Present inside a `retry`, a step with a `fallback` and an agent. */
  ledger: WriteLedger | undefined;
  finallyScopes: readonly FinallyScope[];
  /** Whether steps count toward the run's limit. Cleaning up after a failure does not. */
  countsSteps: boolean;
}

/** Where one step runs. */
export interface StepContext extends BlockContext {
  site: StepSite;
}

export type StepWork<C extends BlockContext = StepContext> = (context: C) => Task<Value>;

/** One attempt of a step, as its action gets it. */
export interface Attempt {
  number: number;
  /** A call's checked arguments. */
  input: Json | undefined;
  message: string | undefined;
}

/** Field by field: a spread that adds a key gives each copy a shape of its own in V8, which slows all that reads it. */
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
    countsSteps: outer.countsSteps,
    site: { definition, step, address: addressPrefix + step.id, path: pathPrefix + step.id, depth },
  };
}

/** One item, round or visit of a step. */
export function iterationContext(context: StepContext, mark: string, frame: Frame): StepContext {
  const path = context.site.path + mark;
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

/** For a value that is to become text. */
export function evaluateBounded(context: BlockContext, expr: Expr): Value {
  return context.machine.checkSize(evaluateExpr(context, expr), () => 'Cannot write a value as text');
}

export function evaluateText(context: BlockContext, expr: Expr): string {
  const value = evaluateBounded(context, expr);
  return value === undefined || value === null ? fail('expression', 'Expected text, found no value.') : asText(value);
}

/** Lays a failure that no attempt has owned up to at this step's door. */
export function attributeFailure(context: StepContext, thrown: unknown): Failed {
  const failed = asFailed(thrown);
  if (failed instanceof Stopped || failed.failure.step !== undefined || isAgentRootStep(context.site)) return failed;
  const attributed = failed.with(failureLocation(context.site));
  emitEvent(context, { type: 'faulted', error: attributed.failure });
  return attributed;
}

/** An agent file has no steps, though it runs as one. Its failure is that of the step that called it. */
export function isAgentRootStep({ definition, step }: StepSite): boolean {
  return definition.kind === 'agent' && step.id === AGENT_STEP_ID;
}

export type FrameBindings = Readonly<Record<string, Value>>;

/** What expressions can read at one point of a run. */
export class Frame implements EvaluationScope {
  readonly #bindings: FrameBindings;
  readonly #results: Map<string, Value>;
  readonly #parent: Frame | undefined;

  constructor(bindings: FrameBindings, parent?: Frame, results: Map<string, Value> = new Map()) {
    this.#bindings = bindings;
    this.#parent = parent;
    this.#results = results;
  }

  /** More names. Results recorded there stay readable here. */
  withBindings(bindings: FrameBindings): Frame {
    return new Frame(bindings, this, this.#results);
  }

  /** More names, and results of its own: an item, a round or an undo. */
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
