import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { gzipSync } from 'node:zlib';
import { formatAt } from './model-formats.ts';

const LONE_SURROGATE = /(?<!\\)\\ud[89a-f]/;

function eventText(event) {
  if (typeof event === 'string') return `data: ${event}\n\n`;
  return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
}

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

async function answer(response, format, turn, seen) {
  if (turn.pieces) return streamPieces(response, turn);
  const head = (type, more) =>
    response.writeHead(turn.status ?? 200, { 'content-type': type, ...turn.headers, ...more });
  const given = turn.raw ?? JSON.stringify(turn.body ?? (turn.error && format.error(turn.error, turn.status ?? 503)));
  const isStream = !turn.isWhole && (seen.stream || /[?&]alt=sse/.test(seen.url));
  if (turn.isDropped) return head('application/json').write('{', () => response.destroy());
  if (given !== undefined) return head('application/json').end(given);

  const { content, ending } = isStream ? format.stream(turn, seen) : {};
  const type = isStream ? 'text/event-stream' : 'application/json';
  if (!isStream || turn.isGzipped) {
    const whole = isStream ? [...content, ...ending].map(eventText).join('') : JSON.stringify(format.whole(turn, seen));
    return turn.isGzipped ? head(type, { 'content-encoding': 'gzip' }).end(gzipSync(whole)) : head(type).end(whole);
  }
  await new Promise((resolve) => head(type).write(content.map(eventText).join(''), resolve));
  await turn.beforeEnd?.(response);
  if (turn.breaks === 'drop') response.destroy();
  else if (turn.breaks === 'error') response.end(eventText(format.error('The backend went away.', 503)));
  else if (turn.breaks !== 'stall') response.end(turn.breaks === 'end' ? '' : ending.map(eventText).join(''));
}

/**
 * A loopback server that speaks every provider's format, streams when asked to, and refuses what the provider would.
 *
 * A turn is text, a function of the request, or `{ text, thinking, calls: [[name, arguments]], finish, usage, status,
 * headers }`. With `error`, `body` or `raw` it is that message, JSON or text. `isWhole` ignores a wish for a stream,
 * `beforeEnd` is awaited before a stream's last events, and `breaks` puts a `drop`, `error`, `stall` or `end` there.
 */
export async function modelServer() {
  const state = { turns: [], requests: [] };
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const seen = { ...JSON.parse(body), url: request.url, headers: request.headers, at: Date.now() };
    state.requests.push(seen);
    const format = formatAt(request.url.split('?')[0]);
    if (!format) return response.writeHead(404).end();
    const [problem] = LONE_SURROGATE.test(body) ? ['The body is not valid Unicode.'] : format.problems(seen);
    const next = (!problem && state.turns.shift()) ?? { status: 400, error: 'The script has no more turns.' };
    const given = problem ? { status: 400, error: problem } : typeof next === 'function' ? await next(seen) : next;
    await answer(response, format, typeof given === 'string' ? { text: given } : given, seen);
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
