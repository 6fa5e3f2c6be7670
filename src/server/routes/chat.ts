// The routes under /api/chat, which send a message and stream, resume or stop its reply as the AI SDK's `useChat` expects.
import { functionParametersOf } from '../../engine/agent/parameters.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { ConversationName } from '../../runtime/chat/chat.ts';
import { chatFor, chatsOpenTo, FOR_CHAT_USER, OPEN_REPLIES, sendReply } from '../chat/replies.ts';
import { readLastMessage, UiMessageEncoder } from '../chat/ui-messages.ts';
import type { ApiRequest, Route } from '../route.ts';
import { ANY, arrayOf, described, enumOf, INTEGER, named, nullable, object, STRING } from '../schemas/builders.ts';
import { KIND } from '../schemas/run.ts';

interface MessageBody {
  id: string;
  messages: Json[];
  trigger?: 'submit-message' | 'regenerate-message';
  messageId?: string | null;
  input?: unknown;
}

/** `useChat` sends the whole conversation each time, although only its last message is kept. */
const MAX_BODY_BYTES = 16 * 1024 * 1024;

const REPLY = {
  description:
    "The AI SDK's UI message stream. Besides text it has `data-call` parts with `{ name, status }`, and a " +
    '`data-waiting` part with `{ waits_for }` if the run waits.',
  streams: true,
};

const CHAT = named(
  'Chat',
  object({
    name: STRING,
    kind: KIND,
    description: nullable(STRING),
    input: described('The JSON Schema of the input beside the message, or null if it declares no other field.', ANY),
  }),
);

function otherInputOf({ input }: Definition): JsonObject | null {
  const { schema } = functionParametersOf(input, ['message', 'attachments']);
  const hasFields = Object.keys(schema.properties ?? {}).length > 0 || schema.allOf || schema.anyOf || schema.oneOf;
  return hasFields ? schema : null;
}

function conversationInPath({ param }: ApiRequest<never, never>): Required<ConversationName> {
  return { name: param('name').normalize('NFC'), id: param('id') };
}

const list: Route = {
  id: 'listChats',
  method: 'GET',
  path: '/api/chat',
  summary: 'The workflows and agents that you may talk to',
  ...FOR_CHAT_USER,
  query: {},
  responses: { 200: { description: 'By kind, then name.', schema: arrayOf(CHAT) } },
  handle: (request) =>
    chatsOpenTo(request).map((chat) => {
      const { name, kind, description = null } = chat;
      return { name, kind, description, input: otherInputOf(chat) };
    }),
};

const send: Route<never, MessageBody> = {
  id: 'sendChatMessage',
  method: 'POST',
  path: '/api/chat/{name}',
  summary: 'Send a message, and stream the reply',
  ...FOR_CHAT_USER,
  query: {},
  // The body is not closed, since a page may add fields of its own to what `useChat` sends.
  body: object<MessageBody>({
    id: described('Names the conversation. A new id starts one.', STRING),
    messages: described(
      'Only the last counts: `{ id, role: "user", parts: [{ type: "text", text }] }`. One id counts once.',
      { type: 'array', minItems: 1 },
    ),
    'trigger?': described(
      'With `regenerate-message`, a message whose run failed or was stopped gets a new run.',
      enumOf(['submit-message', 'regenerate-message']),
    ),
    'messageId?': described('Not used.', nullable(STRING)),
    'input?': described("The other fields of the definition's input.", { type: 'object' }),
  }),
  maxBodyBytes: MAX_BODY_BYTES,
  responses: { 200: REPLY },
  errorCodes: ['unknown', 'conflict', 'too-many'],
  async handle(request) {
    const { body, caller, http, param } = request;
    OPEN_REPLIES.admit(caller, http);
    const reply = await chatFor(request).send({
      ...readLastMessage(body.messages),
      name: param('name').normalize('NFC'),
      conversation: body.id,
      input: body.input,
      retry: body.trigger === 'regenerate-message',
    });
    return sendReply(request, reply, new UiMessageEncoder());
  },
};

const resume: Route = {
  id: 'resumeReply',
  method: 'GET',
  path: '/api/chat/{name}/{id}/stream',
  summary: 'Stream the reply that is being made, from its beginning',
  ...FOR_CHAT_USER,
  query: {},
  responses: { 200: REPLY, 204: { description: 'No reply is being made.' } },
  errorCodes: ['too-many'],
  async handle(request) {
    OPEN_REPLIES.admit(request.caller, request.http);
    const reply = await chatFor(request).resume(conversationInPath(request));
    return reply ? sendReply(request, reply, new UiMessageEncoder()) : request.http.body(null, 204);
  },
};

const stop: Route = {
  id: 'stopReply',
  method: 'POST',
  path: '/api/chat/{name}/{id}/stop',
  summary: 'Cancel the replies that are being made',
  ...FOR_CHAT_USER,
  query: {},
  responses: { 200: { description: 'How many there were.', schema: object({ stopped: INTEGER }) } },
  handle: async (request) => ({ stopped: await chatFor(request).stop(conversationInPath(request)) }),
};

export const CHAT_ROUTES: Route[] = [list, send, resume, stop];
