// The compiled form of a step: an action, which is what the step does, and modifiers, which control how it runs.
import type { Expr } from '../expr/tree.ts';
import type { AgentAction } from './agent.ts';
import type { Ref, Schema } from './reference.ts';

/** A step of the plan. It is plain JSON, with durations in milliseconds. */
export interface Step extends Modifiers {
  /** The id is unique within its definition. A step's fallback has the id `ID.fallback`, and its undo `ID.undo`. */
  id: string;
  action: StepAction;
}

/** The keys that any kind of step may have. Those that wrap the action are listed from the outermost to the innermost. */
export interface Modifiers {
  /** Set by `enabled: false`. */
  disabled?: true;
  if?: Expr;
  forEach?: ForEach;
  lock?: Expr;
  fallback?: Fallback;
  repeat?: Repeat;
  retry?: Retry;
  timeout?: number;
  /** A schema for the result of each attempt and of the fallback, and therefore of each item and each round. */
  expect?: Schema;
  /** The undo can read the result of the execution that it reverses as `steps.ID`. */
  undo?: Step;
  /** The message can read the same names as the action, including `item`, `index`, `previous` and `error`. */
  message?: Expr;
  /**
   * In `parallel`: the siblings to wait for, both those that the author listed and those whose results the step reads.
   */
  after?: string[];
  /** In `split`: this arm's relative share of the runs. */
  weight?: number;
  /** In `states`: the transitions from this state. Their conditions can read the state's own result as `steps.ID`. */
  next?: Transition[];
}

/** What a step does. `tsc` names every place that must handle a kind that is added here. */
export type StepAction =
  | { kind: 'call'; target: Ref; with?: Expr }
  | AgentAction
  | { kind: 'value'; value: Expr }
  | ({ kind: 'steps' } & Block)
  | { kind: 'parallel'; steps: Step[] }
  | { kind: 'switch'; steps: Step[] }
  | { kind: 'split'; steps: Step[]; by?: Expr }
  | { kind: 'states'; steps: Step[]; max: number }
  | { kind: 'approval'; message?: Expr; approvers?: string[]; form?: Schema }
  | { kind: 'wait'; events: AwaitedEvent[] }
  | { kind: 'say'; text: Expr }
  | { kind: 'sleep'; duration: number }
  | { kind: 'check'; condition: Expr; code?: string }
  | { kind: 'return'; value: Expr };

export type Modifier = keyof Modifiers;
export type ActionKind = StepAction['kind'];
export type ActionOf<K extends ActionKind> = Extract<StepAction, { kind: K }>;

/** The body of a workflow, a skill or a group. */
export interface Block {
  steps: Step[];
  /** The block's result, which is evaluated before `finally` runs. By default it is the last step's result. */
  result?: Expr;
  finally?: Step[];
}

export interface ForEach {
  items: Expr;
  as: string;
  concurrency: number;
}

export interface Fallback {
  step: Step;
  errors?: string[];
}

/** Without `until`, exactly `max` rounds run. */
export interface Repeat {
  max: number;
  until?: Expr;
  from?: Expr;
}

export interface Retry {
  attempts: number;
  delay: number;
  /** What the delay is multiplied by after each attempt. */
  backoff: number;
  errors?: string[];
}

export interface Transition {
  if?: Expr;
  to: string;
}

export interface AwaitedEvent {
  event: string;
  key?: Expr;
  schema?: Schema;
}

/**
 * Makes a test of whether a step has any of the modifiers that are `true` in the table. The table lists every modifier,
 * so that a new one has to be classified.
 */
export function hasAnyModifier(table: Record<Modifier, boolean>): (step: Step) => boolean {
  const modifiers = (Object.keys(table) as Modifier[]).filter((modifier) => table[modifier]);
  return (step) => modifiers.some((modifier) => step[modifier] !== undefined);
}

/** A step's kind as it is written in YAML, where a call is `tool`, `skill`, `workflow` or `agent`. */
export function kindOfStep({ action }: Step): string {
  return action.kind === 'call' ? action.target.kind : action.kind;
}

/**
 * A skill that has `retry`, `timeout`, `rollback` or `ensures` is compiled to groups with these ids, which an author
 * cannot write. `skill.attempt` carries the retry and the timeout, and its `finally` is the rollback. It contains
 * `skill.steps`, the skill's own steps, and then `skill.ensures`.
 */
export const SKILL_ATTEMPT_ID = 'skill.attempt';
export const SKILL_STEPS_ID = 'skill.steps';
export const SKILL_ENSURES_ID = 'skill.ensures';

/** The step at which a chat's run waits for its turn, and says its result. No plan has it, and no author can write it. */
export const CHAT_TURN_ID = 'chat.turn';
export const CHAT_TURN_STEP: Step = { id: CHAT_TURN_ID, action: { kind: 'steps', steps: [] } };
