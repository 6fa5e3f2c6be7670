// Decides which text reaches the user of a conversation, and sends it.
import { emitEvent, type StepContext } from '../context.ts';

/** Sends text to the user, and returns it. Blank text is not sent. */
export function say(context: StepContext, text: string): string {
  if (text.trim() !== '') emitEvent(context, { type: 'said', text });
  return text;
}
