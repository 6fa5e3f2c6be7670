// What the protocols for chats share: who may talk to what, and how a reply is read for a request.
import { chatOf, type Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { Chat } from '../../runtime/chat/chat.ts';
import type { ReplyStream } from '../../runtime/chat/reply-stream.ts';
import { whyCannotStart } from '../../runtime/core/authorization.ts';
import type { ChatEvent, ReplyEnd } from '../../runtime/core/library-types.ts';
import { CHAT_RIGHTS } from '../../runtime/core/token.ts';
import { findChat } from '../../runtime/core/validation.ts';
import type { HttpError } from '../errors.ts';
import { StreamLimit, sendEvents } from '../event-stream.ts';
import type { ApiRequest, Route } from '../route.ts';

type Request = ApiRequest<unknown, unknown>;

/** The fields of every route that acts for the user of a chat. */
export const FOR_CHAT_USER = { requiredRight: CHAT_RIGHTS, takesUser: true } satisfies Partial<Route>;

export const OPEN_REPLIES = new StreamLimit(1_000);

/** The last event of a stream, in both protocols. */
export const DONE_EVENT = 'data: [DONE]\n\n';

/** How a reply ends for a reader who could not follow it. */
export const INTERRUPTED: ReplyEnd = { type: 'end', status: 'interrupted', text: '' };

export const chatFor = ({ server, caller }: Request): Chat => new Chat(server.runtime, caller.actor);

/** The chats that the caller may talk to. An agent is left out if a workflow with `chat` has its name. */
export function chatsOpenTo({ server, caller }: Request): Definition[] {
  const openIn = (plan: Plan): Definition[] =>
    plan
      .definitions()
      .filter((one) => chatOf(one) && findChat(plan, one.name).kind === one.kind)
      .filter((one) => !whyCannotStart(plan, one, caller.actor));
  const { plan, candidatePlan } = server.active();
  return [...openIn(plan), ...(candidatePlan ? openIn(candidatePlan).filter((one) => !plan.find(one)) : [])];
}

/** Turns the events of one reply into the text of one protocol's server-sent events. */
export interface ReplyEncoder {
  headers?: Record<string, string>;
  encode(event: ChatEvent): string;
  encodeError(error: HttpError): string;
}

/** Stops reading a reply when the signal aborts. Its run goes on. */
export function readUntil(signal: AbortSignal, reply: ReplyStream): ReplyStream {
  if (signal.aborted) void reply.return();
  else signal.addEventListener('abort', () => reply.return());
  return reply;
}

export function sendReply(request: Request, reply: ReplyStream, encoder: ReplyEncoder): Promise<Response | undefined> {
  return sendEvents(request, {
    headers: encoder.headers,
    async *events(signal) {
      try {
        for await (const event of readUntil(signal, reply)) yield encoder.encode(event);
      } catch (error) {
        // A client would take a stream that simply ends for a whole reply.
        yield encoder.encode(INTERRUPTED);
        throw error;
      }
    },
    errorEvents: (error) => encoder.encodeError(error),
  }).finally(() => reply.return());
}
