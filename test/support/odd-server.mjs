// A server of an older revision that misbehaves on demand. It needs no package, so a release can ship it.
import { spawn } from 'node:child_process';
import { appendFileSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const { TOOLS, NOTES, STRICT } = process.env;
const note = (line) => NOTES && appendFileSync(NOTES, `${line}\n`);
const text = (value) => ({ content: [{ type: 'text', text: value }] });

const calls = {
  about: () => ({ content: [], structuredContent: { pid: process.pid, env: process.env } }),
  large: () => '{"content":[],"structuredContent":{"id":12345678901234567890}}',
  json: () => text('{"id":12345678901234567890}'),
  huge: () => text('x'.repeat(5_000_000)),
  refuse: () => ({ ...text(`no such row for ${process.env.KEY}`), isError: true }),
  hang: () => undefined,
  die() {
    console.error('out of luck');
    process.exit(3);
  },
  /** From now on it and a child of it ignore the end of its input, and SIGTERM. */
  cling() {
    const stay = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000)";
    process.on('SIGTERM', () => {});
    const pids = [process.pid, spawn(process.execPath, ['-e', stay]).pid];
    note(`clings ${pids}`);
    return { content: [], structuredContent: { pids } };
  },
};

function answer({ method, params }) {
  if (method === 'tools/call' && params.name in calls) return calls[params.name]();
  if (method === 'initialize') {
    return { protocolVersion: '2025-06-18', capabilities: { tools: {} }, serverInfo: { name: 'odd', version: '1' } };
  }
  if (method === 'server/discover' && STRICT) process.exit(1);
  if (method !== 'tools/list') throw new Error('Not known');
  const tools = TOOLS ? JSON.parse(readFileSync(TOOLS, 'utf8')) : [];
  const from = Number(params?.cursor ?? 0);
  const page = { tools: tools.slice(from, from + 2), ...(from + 2 < tools.length && { nextCursor: `${from + 2}` }) };
  return JSON.stringify(page).replaceAll('"INT64"', '9223372036854775807');
}

console.log('A banner, which is no message.');
for await (const line of createInterface({ input: process.stdin })) {
  const message = JSON.parse(line);
  note(`${message.method} ${message.params?.name ?? ''}`.trim());
  if (message.id === undefined) continue;
  const reply = (key, json) => console.log(`{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"${key}":${json}}`);
  try {
    const result = answer(message);
    if (result) reply('result', typeof result === 'string' ? result : JSON.stringify(result));
  } catch (error) {
    reply('error', JSON.stringify({ code: -32601, message: error.message }));
  }
}
