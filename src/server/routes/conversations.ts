// The routes under /api/conversations, which list, read and delete the caller's own conversations.
import type { ConversationName } from '../../runtime/chat/chat.ts';
import type { Conversation, ConversationMessage, ConversationSummary } from '../../runtime/core/library-types.ts';
import { chatFor, FOR_CHAT_USER } from '../chat/replies.ts';
import type { ApiRequest, Route } from '../route.ts';
import {
  arrayOf,
  BOOLEAN,
  described,
  enumOf,
  type FieldSchemas,
  INTEGER,
  named,
  nullable,
  object,
  STRING,
  TIME,
} from '../schemas/builders.ts';
import { linkNextPage, PAGE_LIMIT } from './run-responses.ts';

interface NameQuery {
  name?: string;
}

const NAME_QUERY = { name: described('The workflow or agent. It is needed if several have this id.', STRING) };
const POSITION = { ...INTEGER, minimum: 0 };

const SUMMARY_FIELDS: FieldSchemas<ConversationSummary> = {
  id: STRING,
  name: described('The workflow or agent.', STRING),
  title: described('The beginning of the first message.', STRING),
  created_at: TIME,
  updated_at: TIME,
};

const MESSAGE = object<ConversationMessage>({
  position: INTEGER,
  role: enumOf(['user', 'assistant']),
  text: STRING,
  run: STRING,
  at: TIME,
  'status?': enumOf(['completed', 'failed', 'cancelled', 'waiting']),
  'waits_for?': enumOf(['person', 'other']),
});

const CONVERSATION = object<Conversation>({
  ...SUMMARY_FIELDS,
  messages: described('Oldest first.', arrayOf(named('ConversationMessage', MESSAGE))),
  earlier: described('What to give as `before` to read earlier messages, if there are any.', nullable(INTEGER)),
  replying: described('Whether a reply is being made now.', BOOLEAN),
});

function conversationNamedBy({ param, query }: ApiRequest<NameQuery, never>): ConversationName {
  return { id: param('id'), name: query.name?.normalize('NFC') };
}

const list: Route<NameQuery & { offset?: number; limit?: number }> = {
  id: 'listConversations',
  method: 'GET',
  path: '/api/conversations',
  summary: 'List your conversations, the most recently changed first',
  ...FOR_CHAT_USER,
  query: {
    name: described('Only those with this workflow or agent.', STRING),
    limit: described('The most conversations to return.', PAGE_LIMIT),
    offset: described('How many to skip. The Link header has the address of the next page.', POSITION),
  },
  responses: {
    200: { description: 'One page.', schema: arrayOf(named('ConversationSummary', object(SUMMARY_FIELDS))) },
  },
  async handle(request) {
    const { name, offset = 0, limit = PAGE_LIMIT.default } = request.query;
    const found = await chatFor(request).list({ name: name?.normalize('NFC'), offset, limit: limit + 1 });
    if (found.length > limit) linkNextPage(request.http, 'offset', String(offset + limit));
    return found.slice(0, limit);
  },
};

const get: Route<NameQuery & { before?: number; limit?: number }> = {
  id: 'getConversation',
  method: 'GET',
  path: '/api/conversations/{id}',
  summary: 'Read the latest messages of one of your conversations',
  ...FOR_CHAT_USER,
  query: {
    ...NAME_QUERY,
    before: described('Only messages before this position.', POSITION),
    limit: described('The most messages to return.', PAGE_LIMIT),
  },
  responses: { 200: { description: 'The conversation.', schema: named('Conversation', CONVERSATION) } },
  errorCodes: ['unknown'],
  handle: (request) => chatFor(request).read(conversationNamedBy(request), request.query),
};

const remove: Route<NameQuery> = {
  id: 'deleteConversation',
  method: 'DELETE',
  path: '/api/conversations/{id}',
  summary: "Erase one of your conversations, and its runs' payloads",
  ...FOR_CHAT_USER,
  query: NAME_QUERY,
  responses: { 204: { description: 'It is erased.' } },
  errorCodes: ['unknown', 'conflict'],
  async handle(request) {
    await chatFor(request).delete(conversationNamedBy(request));
    return request.http.body(null, 204);
  },
};

export const CONVERSATION_ROUTES: Route[] = [list, get, remove];
