// Builds what an agent's model sees before its first turn: the system prompt, the history and the prompt.
import { isObject, type Json } from '../../expr/value.ts';
import { type AgentAction, DEFAULT_MAX_CONTEXT } from '../../plan/agent.ts';
import type { Schema } from '../../plan/reference.ts';
import { agentIdOf, readHistory } from '../chat/history.ts';
import { evaluateExpr, evaluateText, type StepContext } from '../context.ts';
import { outputInstruction } from './answer.ts';
import type { PromptMessage } from './messages.ts';
import { STOP_PREFIX, type Toolset } from './toolset.ts';
import { Transcript } from './transcript.ts';

/** The text that the author gives the model. `reminder` repeats the constraints on every later turn. */
export interface SystemPrompt {
  system: string;
  reminder: string | undefined;
  /** The schema that the provider may enforce. */
  output: Schema | undefined;
  /** The model is told to give up by answering with `STOP_PREFIX`. */
  givesUpInText: boolean;
}

export function buildSystemPrompt(context: StepContext, action: AgentAction, toolset: Toolset): SystemPrompt {
  const { instructions, constraints, output } = action;
  const rules = constraints?.map((constraint) => `- ${evaluateText(context, constraint)}`).join('\n');
  const reminder = rules && `These constraints always hold:\n${rules}`;
  // A model with functions gives up by calling one.
  const givesUpInText = toolset.functions.length === 0 && action.canGiveUp !== false;
  const system = [
    instructions && evaluateText(context, instructions).trimEnd(),
    reminder,
    output !== undefined && outputInstruction(output),
    givesUpInText && `If you cannot do the task, answer only "${STOP_PREFIX}" followed by the reason.`,
  ];
  // A provider that enforced the schema would leave the model no way to say that it gives up.
  const enforced = givesUpInText ? undefined : output;
  return { system: system.filter((part) => part).join('\n\n'), reminder, output: enforced, givesUpInText };
}

/** An agent that takes over sees as much of the history as the one that handed over, unless it says otherwise. */
export function historyOf({ handedOver }: StepContext, action: AgentAction): AgentAction['history'] {
  return action.history ?? handedOver?.history;
}

/** Starts a transcript with the history, the messages of the agent that handed over, and then the prompt. */
export function openTranscript(
  context: StepContext,
  action: AgentAction,
  toolset: Toolset,
  { system, reminder = '' }: SystemPrompt,
): Transcript {
  const transcript = new Transcript(maxContextOf(context, action), system + toolset.text + reminder);
  for (const message of context.handedOver?.messages ?? []) transcript.addOpening(message);
  for (const message of promptMessages(context, action)) transcript.addOpening(message);
  const history = historyOf(context, action);
  const { exchange } = context.machine;
  if (history && exchange) {
    const maxMessages = history === true ? Number.POSITIVE_INFINITY : history;
    const reader = { agent: agentIdOf(context.site), toolset, maxMessages, maxTokens: transcript.roomForHistory };
    transcript.addHistory(readHistory(exchange.history(), reader));
  }
  return transcript;
}

/** The smaller of the agent's and the model's `max_context`. */
function maxContextOf({ machine }: StepContext, { model, maxContext }: AgentAction): number {
  const stated = [maxContext, machine.model(model).maxContext].filter((size) => size !== undefined);
  return stated.length > 0 ? Math.min(...stated) : DEFAULT_MAX_CONTEXT;
}

function promptMessages(context: StepContext, { prompt, history }: AgentAction): PromptMessage[] {
  const { handedOver, frame, machine } = context;
  const asUser = (content: string): PromptMessage[] => [{ role: 'user', content }];
  if (prompt) {
    const value: Json = evaluateExpr(context, prompt) ?? '';
    return Array.isArray(value) ? (value as PromptMessage[]) : asUser(String(value));
  }
  const input = frame.name('input') ?? null;
  const message = isObject(input) && typeof input.message === 'string' ? input.message : machine.exchange?.message;
  // After a handoff, the user's message is among those that were handed over.
  if (history && message !== undefined) return handedOver ? [] : asUser(message);
  const text = JSON.stringify(input);
  return handedOver && text === '{}' ? [] : asUser(text);
}
