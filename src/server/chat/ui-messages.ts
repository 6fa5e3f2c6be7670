// The AI SDK's protocol: the message that `useChat` sends, and the UI message stream that it reads.
import type { Json } from '../../expr/value.ts';
import type { ChatEvent, ReplyEnd } from '../../runtime/core/library-types.ts';
import { Refusal } from '../../runtime/core/refusal.ts';
import { requireSchemaMatch } from '../../runtime/core/validation.ts';
import { dataEvent } from '../event-stream.ts';
import { arrayOf, enumOf, object, STRING } from '../schemas/builders.ts';
import { DONE_EVENT, type ReplyEncoder } from './replies.ts';

interface UserMessage {
  id?: string;
  role: 'user';
  parts: { type: string; text?: string }[];
}

const USER_MESSAGE = object<UserMessage>({
  'id?': STRING,
  role: enumOf(['user']),
  parts: arrayOf(object({ type: STRING, 'text?': STRING })),
});

/** All that a user is told when there is no whole reply. The cause may hold a tool's result, so it stays in the run. */
const NO_REPLY_MESSAGES: Partial<Record<ReplyEnd['status'], string>> = {
  failed: 'The reply failed.',
  interrupted: 'The reply broke off. It is still being made, so ask for it again in a moment.',
};

/** Only the last message counts. The history comes from the store, so that a client cannot invent it. */
export function readLastMessage(messages: Json[]): { id?: string; message: string } {
  const last = requireSchemaMatch(USER_MESSAGE, messages.at(-1) ?? null, 'Invalid last message');
  const { id, parts } = last as unknown as UserMessage;
  if (parts.some(({ type }) => type !== 'text')) throw new Refusal('invalid', 'A message may hold only text.');
  return { id, message: parts.map(({ text }) => text).join('\n') };
}

export class UiMessageEncoder implements ReplyEncoder {
  readonly headers = { 'x-vercel-ai-ui-message-stream': 'v1' };
  /** The id of the text part that has begun and not ended. */
  #openPart: string | undefined;

  encode(event: ChatEvent): string {
    switch (event.type) {
      case 'start':
        return dataEvent({ type: 'start', messageId: event.run, messageMetadata: { run: event.run } });
      case 'text': {
        const id = `text-${event.part}`;
        const opening = id === this.#openPart ? '' : this.#endPart() + dataEvent({ type: 'text-start', id });
        this.#openPart = id;
        return opening + dataEvent({ type: 'text-delta', id, delta: event.text });
      }
      case 'call':
        return dataEvent({ type: 'data-call', id: event.id, data: { name: event.name, status: event.status } });
      case 'end':
        return this.#encodeEnd(event);
    }
  }

  encodeError({ message }: { message: string }): string {
    return this.#endPart() + dataEvent({ type: 'error', errorText: message }) + finish('error');
  }

  #encodeEnd({ status, waits_for }: ReplyEnd): string {
    const message = NO_REPLY_MESSAGES[status];
    if (message) return this.encodeError({ message });
    const waiting = waits_for ? dataEvent({ type: 'data-waiting', data: { waits_for } }) : '';
    return this.#endPart() + waiting + finish(status === 'completed' ? 'stop' : 'other');
  }

  #endPart(): string {
    return this.#openPart === undefined ? '' : dataEvent({ type: 'text-end', id: this.#openPart });
  }
}

const finish = (finishReason: string): string => dataEvent({ type: 'finish', finishReason }) + DONE_EVENT;
