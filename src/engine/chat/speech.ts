// Decides which text reaches the user of a conversation, and sends it.
import { type AgentAction, judgeOf } from '../../plan/agent.ts';
import { emitEvent, type StepContext } from '../context.ts';

/** When an agent's text goes to the user. */
export type Speech = 'never' | 'as written' | 'once accepted';

/** `givesUpInText` means that a reply may turn out to be the model's reason for giving up, which is not for the user. */
export function speechOf({ handedOver, budgets }: StepContext, action: AgentAction, givesUpInText: boolean): Speech {
  // An agent that runs inside another answers to that one's model or judge, unless it has taken over.
  const isInsideAgent = budgets.some(({ owner }) => owner === 'agent');
  if (!(handedOver ? handedOver.isSpoken : action.speak && !isInsideAgent)) return 'never';
  return judgeOf(action) || action.output !== undefined || givesUpInText ? 'once accepted' : 'as written';
}

/** Sends text to the user, and returns it. Blank text is not sent. */
export function say(context: StepContext, text: string): string {
  if (text.trim() === '') return text;
  emitEvent(context, { type: 'said', text });
  context.machine.exchange?.addText(text);
  return text;
}
