// Two processes hold conversations on one state folder, and are killed while replies stream. Then all are audited.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import fc from 'fast-check';
import type { ConversationMessage } from '../../src/runtime/core/library-types.ts';
import { type Audit, killDriver, printAudit } from '../kill.ts';
import { buildRelease, driverFile } from '../release.ts';
import type { Options } from '../suite.ts';

const SEED = 1;
const USERS = ['ada', 'bob'];
const DRIVER = 'chat-crash-load.mjs';
/** How long after the first text of a reply its process is killed. A reply streams for about 50 ms. */
const DELAY = fc.noBias(fc.integer({ min: 0, max: 250 }));

/** A line of a client's own log. */
interface Logged {
  pid: number;
  type: 'open' | 'sent' | 'begun' | 'end' | 'set aside';
  run?: string;
  conversation?: string;
  number?: number;
  status?: string;
  text?: string;
}

interface Client {
  conversations: { conversation: string; sent: number; messages: ConversationMessage[] }[];
  logged: Logged[];
}

/** Some kills fall between two replies, so it takes about 300 for 200 to hit one. */
export default async function chatCrashes({ sizes = [300], scratch }: Options): Promise<void> {
  for (const kills of sizes) {
    const { setAside, ...audit } = await killChats(scratch, kills);
    printAudit(kills, SEED, audit);
    console.log(`Runs set aside and resumed: ${setAside}`);
  }
}

export async function killChats(scratch: string, kills: number): Promise<Audit & { setAside: number }> {
  const model = createServer(
    (request, response) => void streamReply(request, response).catch(() => response.destroy()),
  );
  await once(model.listen(0, '127.0.0.1'), 'listening');
  try {
    const cwd = mkdtempSync(join(scratch, 'chat-crashes-'));
    const bundle = buildRelease(cwd, 'catalog', catalog((model.address() as AddressInfo).port));
    const delays = fc.sample(DELAY, { seed: SEED, numRuns: kills });
    const lane = async (user: string): Promise<void> => {
      for (let delay = delays.pop(); delay !== undefined; delay = delays.pop())
        await killDriver(cwd, [DRIVER, bundle, user], { from: 'load', milliseconds: delay });
    };
    await Promise.all(USERS.map(lane));
    const finish = async (user: string): Promise<Client> => {
      const args = [driverFile(DRIVER), bundle, user, 'finish'];
      return JSON.parse((await promisify(execFile)(process.execPath, args, { cwd, maxBuffer: 2 ** 28 })).stdout);
    };
    const clients = await Promise.all(USERS.map(finish));
    const setAside = new Set(clients.flatMap(({ logged }) => logged.flatMap(({ run }) => run ?? [])));
    return { ...auditOf(clients), setAside: setAside.size };
  } finally {
    model.closeAllConnections();
    model.close();
  }
}

/** Quotes the user's messages that the model sees. No two replies are the same, so a replaced one shows. */
async function streamReply(request: IncomingMessage, response: ServerResponse): Promise<void> {
  const { messages } = (await json(request)) as { messages: { role: string; content: string }[] };
  const asked = messages.flatMap(({ role, content }) => (role === 'user' ? content : [])).join(', ');
  const send = (choice: object): boolean => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  for (const content of `Reply to ${asked}. It is ${randomUUID()}.`.split(/(?= )/)) {
    send({ delta: { content } });
    await sleep(5);
  }
  send({ delta: {}, finish_reason: 'stop' });
  response.end('data: [DONE]\n\n');
}

function auditOf(clients: Client[]): Audit {
  const seen = { 'Messages sent': 0, 'Kills with a reply half streamed': 0, 'Messages sent again': 0 };
  const faults = {
    'Messages lost': 0,
    'Messages doubled': 0,
    'Replies lost': 0,
    'Replies doubled': 0,
    'Out of order': 0,
    'Replies with a wrong state, history or text': 0,
    'Finished replies that changed': 0,
  };
  for (const { conversations, logged } of clients) {
    const idOf = ({ pid, conversation, number }: Logged): string => `${pid} ${conversation} ${number}`;
    const ended = new Set(logged.filter(({ type }) => type === 'end').map(idOf));
    const cutOff = logged.filter((line) => line.type === 'begun' && !ended.has(idOf(line)));
    seen['Kills with a reply half streamed'] += new Set(cutOff.map(({ pid }) => pid)).size;
    for (const { conversation, sent, messages } of conversations) {
      seen['Messages sent'] += sent;
      for (let number = 1; number <= sent; number++) {
        const lines = logged.filter((line) => line.conversation === conversation && line.number === number);
        const asked = messages.filter(({ role, text }) => role === 'user' && text === `Message ${number}`);
        const replies = messages.filter(
          ({ role, run }) => role === 'assistant' && asked.some((one) => one.run === run),
        );
        const expected = `^After ${number - 1}\\.\n\nReply to ${number > 1 ? `Message ${number - 1}, ` : ''}Message ${number}\\. It is [\\w-]{36}\\.$`;
        const [reply] = replies;
        seen['Messages sent again'] += Number(lines.filter(({ type }) => type === 'sent').length > 1);
        faults['Messages lost'] += Number(asked.length === 0);
        faults['Messages doubled'] += Number(asked.length > 1);
        faults['Replies lost'] += Number(reply?.status !== 'completed');
        faults['Replies doubled'] += Number(replies.length > 1);
        faults['Out of order'] += Number(asked[0]?.position !== 2 * number - 2 || reply?.position !== 2 * number - 1);
        faults['Replies with a wrong state, history or text'] += Number(!new RegExp(expected).test(reply?.text ?? ''));
        faults['Finished replies that changed'] += Number(
          lines.some(({ status, text }) => status === 'completed' && text !== reply?.text),
        );
      }
    }
  }
  return { seen, faults };
}

function catalog(port: number): Record<string, object> {
  return {
    'tenon.yaml': {
      models: { default: { provider: 'openai-compatible', model: 'm', url: `http://127.0.0.1:${port}/v1` } },
    },
    'workflows/talk.yaml': {
      chat: {
        state: { type: 'object', properties: { asked: { type: 'integer', default: 0 } } },
        remember: { asked: '${{ conversation.state.asked + 1 }}' },
      },
      steps: [
        { id: 'count', say: 'After ${{ conversation.state.asked }}.' },
        { id: 'answer', agent: { history: 2, speak: true } },
      ],
    },
  };
}
