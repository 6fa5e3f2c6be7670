import type { Json } from '../../expr/value.ts';
import type { AgentAction } from '../../plan/agent.ts';
import { evaluateExpr, evaluateText, type StepContext } from '../context.ts';
import type { PromptMessage } from './messages.ts';
import type { Toolset } from './toolset.ts';

/** How an agent without functions stops and reports, since not every model takes functions. */
export const STOP_PREFIX = 'STOP_AND_REPORT:';

/** What the author tells the model. */
export interface Prompt {
  system: string;
  reminder: string | undefined;
  opening: PromptMessage[];
}

export function buildPrompt(context: StepContext, action: AgentAction, menu: Toolset): Prompt {
  const { instructions, constraints, output } = action;
  const rules = constraints?.map((constraint) => `- ${evaluateText(context, constraint)}`).join('\n');
  const reminder = rules && `These constraints always hold:\n${rules}`;
  const system = [
    instructions && evaluateText(context, instructions).trimEnd(),
    reminder,
    output !== undefined &&
      `Give your final answer as JSON alone, with no other text. It must fit this JSON Schema:\n${JSON.stringify(output)}`,
    menu.functions.length === 0 && `If you cannot do the task, answer only "${STOP_PREFIX}" followed by the reason.`,
  ];
  return { system: system.filter((part) => part).join('\n\n'), reminder, opening: openingMessages(context, action) };
}

function openingMessages(context: StepContext, { prompt }: AgentAction): PromptMessage[] {
  const written: Json = prompt
    ? (evaluateExpr(context, prompt) ?? '')
    : JSON.stringify(context.frame.name('input') ?? null);
  return Array.isArray(written) ? (written as PromptMessage[]) : [{ role: 'user', content: String(written) }];
}
