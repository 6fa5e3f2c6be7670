import type { Json } from '../../expr/value.ts';
import type { AgentAction } from '../../plan/agent.ts';
import { compute, computeText, type StepContext } from '../context.ts';
import type { WrittenMessage } from './exchange.ts';
import type { Toolset } from './toolset.ts';

/** How an agent without functions stops and reports, since not every model takes functions. */
export const STOP_MARK = 'STOP_AND_REPORT:';

/** What the author tells the model. */
export interface Briefing {
  system: string;
  reminder: string | undefined;
  opening: WrittenMessage[];
}

export function briefingOf(context: StepContext, action: AgentAction, menu: Toolset): Briefing {
  const { instructions, constraints, output } = action;
  const rules = constraints?.map((constraint) => `- ${computeText(context, constraint)}`).join('\n');
  const reminder = rules && `These constraints always hold:\n${rules}`;
  const system = [
    instructions && computeText(context, instructions).trimEnd(),
    reminder,
    output !== undefined &&
      `Give your final answer as JSON alone, with no other text. It must fit this JSON Schema:\n${JSON.stringify(output)}`,
    menu.functions.length === 0 && `If you cannot do the task, answer only "${STOP_MARK}" followed by the reason.`,
  ];
  return { system: system.filter((part) => part).join('\n\n'), reminder, opening: openingOf(context, action) };
}

function openingOf(context: StepContext, { prompt }: AgentAction): WrittenMessage[] {
  const written: Json = prompt ? (compute(context, prompt) ?? '') : JSON.stringify(context.frame.name('input') ?? null);
  return Array.isArray(written) ? (written as WrittenMessage[]) : [{ role: 'user', content: String(written) }];
}
