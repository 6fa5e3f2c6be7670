// Streamed replies through `serve`, against the AI SDK's own back end, and the cost of a conversation as it grows. The
// client and the model share the machine. The AI SDK needs Node 22 or later.
import { execFileSync, fork } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { DatabaseSync } from '@photostructure/sqlite';
import { createParser } from 'eventsource-parser';
import { installPeers } from '../install.ts';
import { summarize } from '../measure.ts';
import { buildRelease, driverFile } from '../release.ts';
import { printTable, printTargets } from '../report.ts';
import { type Options, PEERS } from '../suite.ts';

const CHUNKS = 200;
const CROWD = 200;
const PAUSE_MS = 20;
/** How many messages each point of a growing conversation is the median of. */
const WINDOW = 11;

interface Server {
  url: string;
  token?: string;
  usage(): Promise<{ cpuMs: number; peakMiB: number }>;
  stop(): Promise<unknown>;
}

interface Message {
  name: string;
  conversation?: string;
  chunks?: number;
  pause?: number;
}

const TARGETS = {
  firstText: 'One at a time: ms to the first text',
  messageCpu: 'One at a time: CPU ms a message',
  chunkCpu: `${CROWD} at once: CPU µs a chunk`,
  peak: `${CROWD} at once: peak MiB`,
};
type Figures = Record<keyof typeof TARGETS, number>;

const median = (values: number[]): number => summarize(values.map((value) => ({ value, peak: 0 }))).median;

async function launch(script: string, ...args: string[]): Promise<Server> {
  const execArgv = ['--require', driverFile('peak-memory.cjs')];
  const child = fork(script, args, { execArgv, stdio: ['ignore', 'pipe', 'inherit', 'ipc'] });
  const ended = once(child, 'exit');
  const { value: line } = await createInterface(child.stdout as Readable)
    [Symbol.asyncIterator]()
    .next();
  if (!line) throw new Error(`${script} did not start.`);
  return {
    url: JSON.parse(line).url,
    async usage() {
      child.send('usage');
      const [{ user, system, peak }] = await once(child, 'message');
      return { cpuMs: (user + system) / 1000, peakMiB: peak / 1024 };
    },
    stop: () => (child.kill() ? ended : Promise.resolve()),
  };
}

/** The token is a stored one with only the right `chat`, since checking such a token is part of the cost. */
async function launchTenon(bundle: string, state: string): Promise<Server> {
  const create = [bundle, 'token', 'create', 'bench', '--can', 'chat', '--json', '--state', state];
  const { token } = JSON.parse(execFileSync(process.execPath, create, { encoding: 'utf8' }));
  return { ...(await launch(bundle, 'serve', '--port', '0', '--json', '--state', state)), token };
}

async function withServer<T>(starting: Promise<Server>, use: (server: Server) => Promise<T>): Promise<T> {
  const server = await starting;
  return use(server).finally(server.stop);
}

/** Sends a message and checks its whole reply. Returns the milliseconds to the first text and to the end. */
async function send({ url, token }: Server, message: Message): Promise<{ first: number; whole: number }> {
  const { name, conversation = randomUUID(), chunks = CHUNKS, pause = 0 } = message;
  const messages = [{ id: randomUUID(), role: 'user', parts: [{ type: 'text', text: `${chunks} ${pause}` }] }];
  const began = performance.now();
  const sent = request(`${url}/api/chat/${name}`, { method: 'POST', headers: { authorization: `Bearer ${token}` } });
  const [response] = await once(sent.end(JSON.stringify({ id: conversation, messages })), 'response');
  let [text, first, isFinished] = ['', 0, false];
  const parser = createParser({
    onEvent({ data }) {
      const part = data === '[DONE]' ? {} : JSON.parse(data);
      if (part.type === 'finish') isFinished = part.finishReason === 'stop';
      if (!part.delta) return;
      first ||= performance.now() - began;
      text += part.delta;
    },
  });
  await once(response.setEncoding('utf8').on('data', parser.feed), 'end');
  const whole = performance.now() - began;
  if (!isFinished || text !== Array.from({ length: chunks }, (_, index) => `${index} `).join(''))
    throw new Error(`${url} gave ${response.statusCode} and the wrong reply: ${text.slice(0, 200)}`);
  return { first, whole };
}

async function inTurn<T>(count: number, act: () => Promise<T>): Promise<T[]> {
  const results: T[] = [];
  while (results.length < count) results.push(await act());
  return results;
}

async function oneAtATime(server: Server): Promise<Pick<Figures, 'firstText' | 'messageCpu'>> {
  const talk = (): ReturnType<typeof send> => send(server, { name: 'plain' });
  await inTurn(50, talk);
  const before = await server.usage();
  const replies = await inTurn(100, talk);
  const cpuMs = (await server.usage()).cpuMs - before.cpuMs;
  return { firstText: median(replies.map(({ first }) => first)), messageCpu: cpuMs / replies.length };
}

async function manyAtOnce(server: Server): Promise<Pick<Figures, 'chunkCpu' | 'peak'>> {
  const wave = (): Promise<unknown> =>
    Promise.all(Array.from({ length: CROWD }, () => send(server, { name: 'plain', pause: PAUSE_MS })));
  await wave();
  const before = await server.usage();
  await wave();
  const { cpuMs, peakMiB } = await server.usage();
  return { chunkCpu: ((cpuMs - before.cpuMs) * 1000) / CROWD / CHUNKS, peak: peakMiB };
}

async function compare(contenders: Record<'tenon' | 'peer', () => Promise<Server>>, rounds: number): Promise<void> {
  const samples: Record<string, Figures[]> = { tenon: [], peer: [] };
  for (let round = 0; round < rounds; round++) {
    for (const [name, start] of Object.entries(contenders))
      samples[name]?.push({ ...(await withServer(start(), oneAtATime)), ...(await withServer(start(), manyAtOnce)) });
  }
  const rows = Object.entries(TARGETS).map(([key, what]) => {
    const [tenon = 0, peer = 0] = Object.values(samples).map((all) =>
      median(all.map((one) => one[key as keyof Figures])),
    );
    return { what, tenon, peer };
  });
  console.log(`\n### Replies of ${CHUNKS} chunks`);
  printTable(
    ['', 'Tenon, storing', 'AI SDK, storing nothing'],
    rows.map(({ what, tenon, peer }) => [what, tenon.toFixed(1), peer.toFixed(1)]),
  );
  printTargets(rows.map(({ what, tenon, peer }) => ({ what, found: tenon / peer, atMost: 0.5 })));
}

function storedBytes(state: string): number {
  const database = new DatabaseSync(join(state, 'store.db'), { readOnly: true });
  const sql =
    'SELECT (page_count - freelist_count) * page_size AS bytes FROM pragma_page_count, pragma_freelist_count, pragma_page_size';
  const { bytes } = database.prepare(sql).get();
  database.close();
  return bytes;
}

/**
 * Holds one long conversation, and notes the bytes stored for each half. Its last messages then take turns with the 10th
 * of new conversations, so that both meet the same warm process and the same store.
 */
async function grow(server: Server, state: string, name: string, length: number): Promise<number[]> {
  const talk = (conversation: string): ReturnType<typeof send> => send(server, { name, conversation, chunks: 20 });
  const sizes = [storedBytes(state)];
  for (const _ of ['first half', 'second half']) {
    await inTurn(length / 2, () => talk('long'));
    sizes.push(storedBytes(state));
  }
  const pairs = await inTurn(WINDOW, async () => {
    const short = randomUUID();
    await inTurn(9, () => talk(short));
    return { early: (await talk(short)).whole, late: (await talk('long')).whole };
  });
  const [empty = 0, half = 0, full = 0] = sizes;
  const times = [median(pairs.map(({ early }) => early)), median(pairs.map(({ late }) => late))];
  return [...times, ...[half - empty, full - half].map((bytes) => bytes / (length / 2))];
}

/** The size is the length of the long conversation. */
export default async function chat({ sizes: [length = 1_000] = [], rounds, scratch }: Options): Promise<void> {
  if (Number.parseInt(process.versions.node, 10) < 22) return console.log('\nThe suite chat needs Node 22 or later.');
  installPeers();
  await withServer(launch(driverFile('streaming-model.mjs')), async ({ url }) => {
    const bundle = buildRelease(scratch, 'chat', {
      'tenon.yaml': { models: { default: { provider: 'openai-compatible', model: 'words', url } } },
      'agents/plain.yaml': { chat: true },
      'agents/recent.yaml': { chat: true, history: 18 },
    });
    const newState = (): string => mkdtempSync(join(scratch, 'state-'));
    const peer = (): Promise<Server> => launch(join(PEERS, 'ai-sdk-chat.mjs'), url);
    await compare({ tenon: () => launchTenon(bundle, newState()), peer }, rounds);

    // With `history: 18`, the model is sent as much at the last message as at the 10th.
    const rows: number[][] = [];
    for (const name of ['recent', 'plain']) {
      const state = newState();
      rows.push(await withServer(launchTenon(bundle, state), (server) => grow(server, state, name, length)));
    }
    console.log(`\n### A conversation of ${length} messages`);
    printTable(
      ['History', 'ms, the 10th', 'ms, the last', 'Bytes a message, first half', 'Second half'],
      rows.map((row, index) => [index === 0 ? '18 messages' : 'All', ...row.map((value) => value.toFixed(1))]),
    );
    const [[early = 0, late = 0] = [], [, , firstHalf = 0, secondHalf = 0] = []] = rows;
    printTargets([
      { what: 'The last message against the 10th, sending the model as much', found: late / early, atMost: 2 },
      { what: 'Bytes for the second half against the first', found: secondHalf / firstHalf, atMost: 1.1 },
    ]);
  });
}
