import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

/** A turn in both wire formats. A turn is text, or `{ text, calls: [[name, arguments]], finish, status, headers, … }`. */
const FORMATS = {
  '/v1/chat/completions': ({ text, calls, finish, refusal }) => ({
    choices: [
      {
        message: {
          role: 'assistant',
          content: text ?? null,
          refusal,
          tool_calls: calls?.map(([name, given], index) => ({
            id: `call_${index}`,
            type: 'function',
            function: { name, arguments: typeof given === 'string' ? given : JSON.stringify(given) },
          })),
        },
        finish_reason: finish ?? (calls ? 'tool_calls' : 'stop'),
      },
    ],
    usage: { prompt_tokens: 100, completion_tokens: 10 },
  }),
  '/v1/messages': ({ text, calls, finish, thinking }) => ({
    type: 'message',
    content: [
      ...(thinking ? [{ type: 'thinking', thinking, signature: 'signed' }] : []),
      ...(text ? [{ type: 'text', text }] : []),
      ...(calls ?? []).map(([name, input], index) => ({ type: 'tool_use', id: `toolu_${index}`, name, input })),
    ],
    stop_reason: finish ?? (calls ? 'tool_use' : 'end_turn'),
    usage: { input_tokens: 100, output_tokens: 10 },
  }),
};

/** Streams `pieces` as chat completion chunks. A promise among them holds the stream until it resolves. */
async function streamPieces(response, { pieces, isDropped }) {
  const send = (choice) =>
    new Promise((sent) => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`, sent));
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const piece of pieces) await (typeof piece === 'string' ? send({ delta: { content: piece } }) : piece);
  if (isDropped) return response.destroy();
  await send({ delta: {}, finish_reason: 'stop' });
  response.end('data: [DONE]\n\n');
}

/** A loopback server that speaks OpenAI's and Anthropic's formats. A turn may be a function of the request. */
export async function modelServer() {
  const state = { turns: [], requests: [] };
  const server = createServer(async (request, response) => {
    const seen = { ...(await json(request)), headers: request.headers, at: Date.now() };
    state.requests.push(seen);
    const next = state.turns.shift() ?? { status: 400, body: { error: { message: 'The script has no more turns.' } } };
    const given = typeof next === 'function' ? await next(seen) : next;
    const turn = typeof given === 'string' ? { text: given } : given;
    if (turn.pieces) return streamPieces(response, turn);
    response.writeHead(turn.status ?? 200, { 'content-type': 'application/json', ...turn.headers });
    if (turn.isDropped) return response.write('{', () => response.destroy());
    response.end(turn.raw ?? JSON.stringify(turn.body ?? FORMATS[request.url](turn)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${server.address().port}/v1`,
    /** Sets the coming turns, and gives the list that the requests for them go to. */
    script(...turns) {
      state.turns = turns;
      state.requests = [];
      return state.requests;
    },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
