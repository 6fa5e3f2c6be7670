import type { Expr } from '../expr/tree.ts';
import type { JsonObject } from '../expr/value.ts';
import type { Schema } from './reference.ts';
import type { ActionOf, Step, StepAction } from './step.ts';

/** The loop of an agent. An agent's file is lowered to one step with this action. */
export interface AgentAction {
  kind: 'agent';
  /** A name under `models` in tenon.yaml. */
  model: string;
  options?: JsonObject;
  /** For an agent written in place: what its expressions read as `input`, and the schema for that. */
  with?: Expr;
  input?: Schema;
  instructions?: Expr;
  constraints?: Expr[];
  /** Gives text or a list of messages. Without it the prompt is the input as JSON. */
  prompt?: Expr;
  /** A call for each thing that the model may choose, its `with` holding the fixed arguments. Then the judge, a group. */
  steps: Step[];
  /** How many answers the judge looks at. */
  judgeMax?: number;
  output?: Schema;
  maxTurns?: number;
  maxTokens?: number;
  /** In tokens, as estimated. */
  maxContext: number;
  /** How often an answer that does not fit `output` is sent back. */
  maxRepairs: number;
}

/** The id of the one step of an agent's file. */
export const AGENT_STEP_ID = 'agent';

export type CallableStep = Step & { action: ActionOf<'call'> };

export function callableStepsOf({ steps }: AgentAction): CallableStep[] {
  return steps.filter((step): step is CallableStep => step.action.kind === 'call');
}

export function judgeOf({ steps }: AgentAction): Step | undefined {
  return steps.find((step) => step.action.kind !== 'call');
}

/** The arguments that the author set, and that the model neither sees nor gives. */
export function fixedArgumentNames({ action }: CallableStep): string[] {
  return action.with?.t === 'object' ? action.with.entries.map(({ key }) => key as string) : [];
}

/** Whether the `input` around an action is its prompt. */
export function promptsWithInput(action: StepAction): boolean {
  return action.kind === 'agent' && !action.prompt && !action.with;
}
