// The compiled form of an agent.
import type { Expr } from '../expr/tree.ts';
import type { JsonObject } from '../expr/value.ts';
import type { Schema } from './reference.ts';
import type { ActionOf, Step, StepAction } from './step.ts';

/** The action that runs an agent. An agent's file is compiled to a single step with this action. */
export interface AgentAction {
  kind: 'agent';
  /** A name under `models` in tenon.yaml. */
  model: string;
  options?: JsonObject;
  /** For an inline agent: the value that its expressions read as `input`, and the schema of that value. */
  with?: Expr;
  input?: Schema;
  instructions?: Expr;
  constraints?: Expr[];
  /** Evaluates to text or to a list of messages. If it is absent, the prompt is the input as JSON. */
  prompt?: Expr;
  /**
   * One call step for each definition that the model may call, whose `with` holds the fixed arguments. If the agent has
   * a judge, it comes last, as a group.
   */
  steps: Step[];
  /** The maximum number of answers that the judge reviews. */
  judgeMax?: number;
  output?: Schema;
  maxTurns?: number;
  /** The two budgets cover the agents that this one calls too. */
  maxTokens?: number;
  maxCost?: number;
  /** The maximum size of the conversation, in estimated tokens. The model may have a maximum of its own. */
  maxContext?: number;
  /** Unless this is false, an agent with nothing to call is told how to give up. */
  canGiveUp?: boolean;
  /** The ids of the steps that call an agent whose answer becomes this agent's answer. */
  handoffs?: string[];
  /** Whether the agent sees the conversation's earlier messages, or how many of the latest. */
  history?: true | number;
  /** The agent's text goes to the user. */
  speak?: true;
  /** How many times an answer that does not match `output` is sent back to the model. */
  maxRepairs: number;
}

/** The size of the conversation, in tokens, if neither the agent nor its model gives `max_context`. */
export const DEFAULT_MAX_CONTEXT = 100_000;

/** The id of the single step that an agent's file is compiled to. */
export const AGENT_STEP_ID = 'agent';

/** A step that runs when the agent's model calls the corresponding function. */
export type CallableStep = Step & { action: ActionOf<'call'> };

export function callableStepsOf({ steps }: AgentAction): CallableStep[] {
  return steps.filter((step): step is CallableStep => step.action.kind === 'call');
}

/** Whether the model's call of this step hands the conversation over. */
export function isHandoff({ handoffs }: AgentAction, { id }: Step): boolean {
  return handoffs?.includes(id) === true;
}

export function judgeOf({ steps }: AgentAction): Step | undefined {
  return steps.find((step) => step.action.kind !== 'call');
}

/** The names of the arguments that the author fixed. The model can neither see nor set them. */
export function fixedArgumentNames({ action }: CallableStep): string[] {
  return action.with?.t === 'object' ? action.with.entries.map(({ key }) => key as string) : [];
}

/** Whether an action is an agent that uses the enclosing definition's `input` as its prompt. */
export function promptsWithInput(action: StepAction): boolean {
  return action.kind === 'agent' && !action.prompt && !action.with;
}
