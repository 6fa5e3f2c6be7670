// A loopback server that answers the tool calls and the model requests of the fixture's runs.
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

export interface MockServer {
  /** What a Tenon process needs in its environment. */
  env: Record<string, string>;
  /** Sets a run's answers, and returns the list in which its calls are recorded. Calls made before this wait for it. */
  script(run: string, answers?: Answers): Call[];
  close(): void;
}

const turn = (message: object, finish_reason: string): Answer => ({
  body: { choices: [{ message, finish_reason }], usage: { prompt_tokens: 100, completion_tokens: 10 } },
});

export const says = (content: string): Answer => turn({ role: 'assistant', content }, 'stop');

/** Returns a model's reply with tool calls. Each call is given as the tool's name, a space and its `what` argument. */
export function proposes(...calls: string[]): Answer {
  const tool_calls = calls.map((call, index) => {
    const [name, what] = call.split(' ');
    const given = name === 'stop_and_report' ? { reason: 'I cannot.' } : { what };
    return { id: `call_${index}`, type: 'function', function: { name, arguments: JSON.stringify(given) } };
  });
  return turn({ role: 'assistant', tool_calls }, 'tool_calls');
}

export async function startMockServer(): Promise<MockServer> {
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
