// A model in OpenAI's format that streams "0 1 2 …", and prints its address. The last message gives the number of
// chunks, and the milliseconds between them. A client that asks for no stream gets them in one reply.
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

const HEAD = { id: 'reply', object: 'chat.completion.chunk', created: 0, model: 'words' };
const event = (choice, more) => `data: ${JSON.stringify({ ...HEAD, choices: [{ index: 0, ...choice }], ...more })}\n\n`;
const chunks = [];

const server = createServer({ keepAliveTimeout: 65_000 }, async (request, response) => {
  const { messages, stream } = await json(request);
  const [count, pause] = messages.at(-1).content.split(' ').map(Number);
  const usage = { prompt_tokens: 1, completion_tokens: count, total_tokens: count + 1 };
  if (!stream) {
    const message = { role: 'assistant', content: Array.from({ length: count }, (_, index) => `${index} `).join('') };
    const reply = {
      ...HEAD,
      object: 'chat.completion',
      choices: [{ index: 0, message, finish_reason: 'stop' }],
      usage,
    };
    return response.setHeader('content-type', 'application/json').end(JSON.stringify(reply));
  }
  response.setHeader('content-type', 'text/event-stream');
  for (let index = 0; index < count; index++) {
    chunks[index] ??= event({ delta: { content: `${index} ` }, finish_reason: null });
    response.write(chunks[index]);
    if (pause > 0) await sleep(pause);
  }
  response.end(`${event({ delta: {}, finish_reason: 'stop' }, { usage })}data: [DONE]\n\n`);
});
server.listen({ host: '127.0.0.1', port: 0, backlog: 4096 }, () =>
  console.log(JSON.stringify({ url: `http://127.0.0.1:${server.address().port}` })),
);
