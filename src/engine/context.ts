import { asText } from '../expr/text.ts';
import type { Expr } from '../expr/tree.ts';
import type { Json, Value } from '../expr/value.ts';
import { AGENT_STEP_ID } from '../plan/agent.ts';
import type { Ref } from '../plan/reference.ts';
import type { Step } from '../plan/step.ts';
import type { RunBranch } from './branch-state.ts';
import type { CancelScope } from './cancel-scope.ts';
import type { FinallyScope } from './cleanup.ts';
import type { Deadline } from './deadline.ts';
import { asFailed, type Failed, fail, Stopped } from './exits.ts';
import type { Frame } from './frame.ts';
import type { HeldLock } from './locks.ts';
import type { Machine } from './machine.ts';
import { failureLocation } from './outcome.ts';
import type { CallOrigin } from './policy/ruling.ts';
import type { RunEventBody, StepSite } from './run-event.ts';
import type { Task } from './scheduler.ts';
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
  zone: CancelScope;
  effects: UndoScope;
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
  counted: boolean;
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
export function createStepContext(around: BlockContext, step: Step): StepContext {
  const { definition, addressPrefix, pathPrefix, depth } = around;
  return {
    machine: around.machine,
    runStep: around.runStep,
    definition,
    caller: around.caller,
    frame: around.frame,
    zone: around.zone,
    effects: around.effects,
    addressPrefix,
    pathPrefix,
    depth: depth + 1,
    deadlines: around.deadlines,
    locks: around.locks,
    branch: around.branch,
    ledger: around.ledger,
    finallyScopes: around.finallyScopes,
    counted: around.counted,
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
  return context.machine.compute(expr, context.frame);
}

export function evaluateCondition(context: BlockContext, condition: Expr): boolean {
  const value = evaluateExpr(context, condition);
  return typeof value === 'boolean'
    ? value
    : fail('expression', 'A condition gave something other than true or false.');
}

/** For a value that is to become text. */
export function evaluateBounded(context: BlockContext, expr: Expr): Value {
  return context.machine.bounded(evaluateExpr(context, expr), () => 'Cannot write a value as text');
}

export function evaluateText(context: BlockContext, expr: Expr): string {
  const value = evaluateBounded(context, expr);
  return value === undefined || value === null ? fail('expression', 'Expected text, found no value.') : asText(value);
}

/** Lays a failure that no attempt has owned up to at this step's door. */
export function attributeFailure(context: StepContext, thrown: unknown): Failed {
  const failed = asFailed(thrown);
  if (failed instanceof Stopped || failed.failure.step !== undefined || isAgentRootStep(context.site)) return failed;
  const blamed = failed.with(failureLocation(context.site));
  emitEvent(context, { type: 'faulted', error: blamed.failure });
  return blamed;
}

/** An agent file has no steps, though it runs as one. Its failure is that of the step that called it. */
export function isAgentRootStep({ definition, step }: StepSite): boolean {
  return definition.kind === 'agent' && step.id === AGENT_STEP_ID;
}
