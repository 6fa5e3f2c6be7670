// Finds the steps of a definition that use a conversation.
import { fieldsRead } from '../expr/tree.ts';
import { chatOf, type Definition, type Routine } from './definition.ts';
import { expressionsIn } from './expressions.ts';
import type { Step, StepAction } from './step.ts';
import { allSteps, flattenSteps } from './walk.ts';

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

/** Whether one of a definition's own agents or expressions may read the earlier messages. */
export function readsHistory(definition: Definition): boolean {
  if (allSteps(definition).some(({ action }) => action.kind === 'agent' && action.history)) return true;
  const expressions = chatOf(definition) ? expressionsIn(definition).map(({ expr }) => expr) : [];
  return fieldsRead('conversation', expressions).includes('messages');
}

/** Whether a routine is a chat that may complete without having said anything, so that its result is said. */
export function maySayResult(routine: Routine): boolean {
  if (!chatOf(routine)) return false;
  const mayReturn = (step: Step): boolean => flattenSteps([step]).some(({ action }) => action.kind === 'return');
  const first = routine.body.steps.find((step) => alwaysSays(step) || mayReturn(step));
  return !first || !alwaysSays(first);
}

/** Whether a step is a `say` that has no modifier and whose text cannot be blank. */
function alwaysSays({ id: _, action, ...modifiers }: Step): boolean {
  if (action.kind !== 'say' || Object.keys(modifiers).length > 0) return false;
  const { text } = action;
  const parts = text.t === 'template' ? text.parts : [text.t === 'literal' && text.value];
  return parts.some((part) => typeof part === 'string' && part.trim() !== '');
}
