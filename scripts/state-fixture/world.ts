// The outside world of the stored runs: one loopback server that answers their tools and their model.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';

/** A number is an HTTP status. `hang` never answers, and `drop` breaks the connection once the call has arrived. */
export type Answer = number | 'hang' | 'drop' | { body: unknown };
/** For each `what`, the answers to its calls in turn. When they are used up, a call succeeds. */
export type Answers = Record<string, (Answer | (() => Promise<Answer>))[]>;

export interface Call {
  /** The tool's argument of that name, or `model` for a model's turn. */
  what: string;
  /** The idempotency key. Reads, HTTP tools and models send none. */
  key?: string;
  account?: string;
  messages?: { role: string; content: string | null }[];
}

export interface World {
  /** What a Tenon process needs in its environment. */
  env: Record<string, string>;
  /** Sets the answers that a run gets, and gives the list that its calls go to. Until then its calls are held. */
  script(run: string, answers?: Answers): Call[];
  close(): void;
}

const turn = (message: object, finish_reason: string): Answer => ({
  body: { choices: [{ message, finish_reason }], usage: { prompt_tokens: 100, completion_tokens: 10 } },
});

export const says = (content: string): Answer => turn({ role: 'assistant', content }, 'stop');

/** A model's turn with calls, each written as the function's name and then its `what`. */
export function proposes(...calls: string[]): Answer {
  const tool_calls = calls.map((call, index) => {
    const [name, what] = call.split(' ');
    const given = name === 'stop_and_report' ? { reason: 'I cannot.' } : { what };
    return { id: `call_${index}`, type: 'function', function: { name, arguments: JSON.stringify(given) } };
  });
  return turn({ role: 'assistant', tool_calls }, 'tool_calls');
}

export async function openWorld(): Promise<World> {
  const scripts = new Map<string, { answers: Answers; calls: Call[] }>();
  const server = createServer(async (request, response) => {
    const { messages, ...sent } = (await json(request)) as Call & { run: string };
    // Each agent's prompt is the id of its run.
    const prompt = messages?.find(({ role }) => role === 'user')?.content;
    const { run, ...call } = prompt ? { run: prompt, what: 'model', messages } : sent;
    while (!scripts.has(run) && server.listening) await once(server, 'scripted');
    const { answers = {}, calls = [] } = scripts.get(run) ?? {};
    const next = answers[call.what]?.[calls.filter(({ what }) => what === call.what).length];
    calls.push(call);
    const answer = (typeof next === 'function' ? await next() : next) ?? (prompt ? says('Done.') : 200);
    if (answer === 'drop') response.destroy();
    else if (answer !== 'hang') {
      const [status, body] = typeof answer === 'number' ? [answer, `did ${call.what}`] : [200, answer.body];
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
    }
  });
  await once(server.setMaxListeners(0).listen(0, '127.0.0.1'), 'listening');
  return {
    env: { WORLD_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, DB_USER: 'operator' },
    script(run, answers = {}) {
      const calls: Call[] = [];
      scripts.set(run, { answers, calls });
      server.emit('scripted');
      return calls;
    },
    close() {
      server.close().closeAllConnections();
    },
  };
}
