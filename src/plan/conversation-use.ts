// Finds the steps of a definition that use a conversation.
import type { Definition } from './definition.ts';
import type { StepAction } from './step.ts';
import { allSteps } from './walk.ts';

export type ConversationKey = 'say' | 'speak' | 'history';

/** Lists the actions that send text to the user or read the history, each with the first key that says so. */
export function conversationUsesOf(definition: Definition): { action: StepAction; key: ConversationKey }[] {
  return allSteps(definition).flatMap(({ action }) => {
    const key = conversationKeyOf(action);
    return key ? { action, key } : [];
  });
}

function conversationKeyOf(action: StepAction): ConversationKey | undefined {
  if (action.kind !== 'agent') return action.kind === 'say' ? 'say' : undefined;
  return action.speak ? 'speak' : action.history ? 'history' : undefined;
}
