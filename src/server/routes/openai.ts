// The routes under /v1, which offer each chat as a model to the clients of OpenAI's API.
import { chatOf } from '../../plan/definition.ts';
import type { UnstoredMessage } from '../../runtime/chat/chat.ts';
import {
  COMPLETION,
  COMPLETION_REQUEST,
  COMPLETIONS_PATH,
  CompletionChunkEncoder,
  type CompletionRequest,
  completionOf,
  readMessages,
} from '../chat/completions.ts';
import {
  chatFor,
  chatsOpenTo,
  FOR_CHAT_USER,
  INTERRUPTED,
  OPEN_REPLIES,
  readUntil,
  sendReply,
} from '../chat/replies.ts';
import { watchCaller } from '../event-stream.ts';
import type { ApiRequest, Route } from '../route.ts';
import { arrayOf, enumOf, INTEGER, object, STRING } from '../schemas/builders.ts';

const MODEL = object({ id: STRING, object: enumOf(['model']), created: INTEGER, owned_by: STRING });

const listModels: Route = {
  id: 'listModels',
  method: 'GET',
  path: '/v1/models',
  summary: "The chats without a state that you may talk to, as OpenAI's models",
  ...FOR_CHAT_USER,
  responses: {
    200: { description: 'All of them.', schema: object({ object: enumOf(['list']), data: arrayOf(MODEL) }) },
  },
  handle: (request) => ({
    object: 'list',
    data: chatsOpenTo(request)
      .filter((chat) => chatOf(chat)?.state === undefined)
      .map(({ name }) => ({ id: name, object: 'model', created: 0, owned_by: 'tenon' })),
  }),
};

/**
 * OpenAI's SDKs send no idempotency key of their own. They only count their retries in a header, so a retry is known by
 * its body. The token is added so that nobody else can check a guess at the message against the run's key.
 */
function attemptOf({ http: { req }, body }: ApiRequest<never, CompletionRequest>): UnstoredMessage['attempt'] {
  return {
    fingerprint: JSON.stringify([req.header('authorization'), body]),
    isRetry: Number(req.header('x-stainless-retry-count')) > 0,
  };
}

const complete: Route<never, CompletionRequest> = {
  id: 'createChatCompletion',
  method: 'POST',
  path: COMPLETIONS_PATH,
  summary: "Send a message with its history, in OpenAI's format",
  ...FOR_CHAT_USER,
  body: COMPLETION_REQUEST,
  responses: {
    200: {
      description: 'The reply, or with `stream` its chunks. Requests with the same Idempotency-Key have one run.',
      schema: COMPLETION,
      streams: true,
    },
  },
  errorCodes: ['unknown', 'conflict', 'too-many', 'no-reply'],
  async handle(request) {
    const { body, caller, http, server } = request;
    OPEN_REPLIES.admit(caller, http);
    const reply = await chatFor(request).sendWithHistory({
      ...readMessages(body),
      name: body.model.normalize('NFC'),
      input: body.input,
      id: http.req.header('idempotency-key'),
      attempt: attemptOf(request),
      showsDrafts: body.stream === true,
    });
    // The SDKs show this id with a response and with an error.
    http.env.outgoing.setHeader('x-request-id', reply.run);
    if (body.stream) return sendReply(request, reply, new CompletionChunkEncoder(reply.run, body));
    let end = INTERRUPTED;
    try {
      for await (const event of readUntil(watchCaller(request), reply)) if (event.type === 'end') end = event;
    } catch (error) {
      // The run has begun, so the client must not be told that nothing was done.
      if (!server.stopping.aborted) server.log(`The reply of run ${reply.run} broke off: ${(error as Error).message}`);
    }
    if (!server.stopping.aborted) caller.requireValidToken();
    return completionOf(reply.run, body.model, end);
  },
};

export const OPENAI_ROUTES: Route[] = [listModels, complete];
