// The back end for `useChat` that the AI SDK's docs describe. It stores nothing, and prints its address.
//   node ai-sdk-chat.mjs MODEL_URL
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { convertToModelMessages, streamText } from 'ai';

const model = createOpenAICompatible({ name: 'bench', baseURL: process.argv[2], includeUsage: true })('words');

const server = createServer({ keepAliveTimeout: 65_000 }, async (request, response) => {
  const messages = await convertToModelMessages((await json(request)).messages);
  streamText({ model, messages }).pipeUIMessageStreamToResponse(response);
});
server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () =>
  console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })),
);
