// A catalog whose calls wait in each kind of queue, for the tests of every host.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { releaseOf, step } from '../../support/runtime.ts';

/** Each call notes that it began, and stays at work until the file `go` exists. */
const SHELL = 'echo $TENON_IDEMPOTENCY_KEY >> begun; while [ -e begun ] && [ ! -e go ]; do sleep 0.2; done';
/** It blocks its thread, so the calls behind it wait, once the few threads that a release may have are taken. */
const BLOCKING = `
import { appendFileSync, existsSync } from 'node:fs';
export default (_, { idempotencyKey }) => {
  appendFileSync('begun', idempotencyKey + '\\n');
  while (!existsSync('go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
};`;
/** It answers its handshake only when `go` exists. */
const SERVER = `
import { appendFileSync, existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
appendFileSync('starting', '');
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const reply = (body) => console.log(JSON.stringify({ jsonrpc: '2.0', id, ...body }));
  if (method === 'initialize') {
    while (!existsSync('go')) await sleep(20);
    reply({ result: { protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 's', version: '1' } } });
  } else if (method === 'tools/call') {
    appendFileSync('begun', id + '\\n');
    reply({ result: { content: [] } });
  } else if (id !== undefined) reply({ error: { code: -32601, message: 'Unknown' } });
}`;
const ENDS_ITS_PROCESS = `
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
export default async () => {
  appendFileSync('begun', 'fatal\\n');
  if (existsSync('mended')) return 'mended';
  await sleep(100);
  process.kill(process.pid, 'SIGKILL');
};`;

/** Waits until the call beside it, if there is one, has begun as often. */
const UNTIL_BESIDE =
  'while [ -e hold-beside ] && ! [ "$(wc -l < effects)" -ge "$(wc -l < begun)" ]; do sleep 0.02; done';

export const CALLS = 40;
/** How many calls of each tool begin before the others have to wait. */
export const AT_ONCE = { shell: 32, blocking: 5, remote: 0 };

const fanOut = (tool, fields = {}) => ({
  id: 'each',
  for_each: `\${{ ${JSON.stringify([...Array(CALLS).keys()])} }}`,
  concurrency: CALLS,
  tool,
  ...fields,
});

export const queuesRelease = (settings = {}) =>
  releaseOf(
    {
      ...Object.fromEntries(Object.keys(AT_ONCE).map((tool) => [`many_${tool}`, [fanOut(tool)]])),
      beside_failure: [
        {
          id: 'both',
          parallel: [fanOut('shell'), { id: 'gate', tool: 'write', with: { name: 'gate', fail: true } }],
        },
      ],
      timed: {
        steps: [{ id: 'all', timeout: '2s', steps: [fanOut('shell')] }],
        finally: [{ id: 'ask', approval: {} }],
      },
      cleans_up: { steps: [{ id: 'ask', approval: {} }], finally: [{ id: 'ack', wait: 'cleaned' }] },
      after_gate: [step('gate'), { id: 'other', tool: 'quick' }],
    },
    {
      'tenon.yaml': { servers: { slow: { command: ['node', './server.mjs'] } }, ...settings },
      'server.mjs': SERVER,
      'tools/shell.yaml': { timeout: '100s', command: ['sh', '-c', SHELL] },
      'tools/quick.yaml': { command: ['true'] },
      'tools/blocking.yaml': { timeout: '100s', handler: './blocking.js' },
      'tools/blocking.js': BLOCKING,
      'tools/remote.yaml': { timeout: '100s', mcp: { server: 'slow', tool: 'any' } },
      'tools/fatal.yaml': { effect: 'read', handler: './fatal.js' },
      'tools/fatal.js': ENDS_ITS_PROCESS,
      'tools/kills_parent.yaml': {
        idempotent: true,
        command: ['sh', '-c', `echo fatal >> begun; ${UNTIL_BESIDE}; kill -9 $PPID`],
      },
    },
  );

export const DENY = JSON.parse(
  `{ "policies": [{ "name": "stop", "tools": ["shell", "blocking", "remote"], "then": "deny" }] }`,
);

export const begunIn = ({ cwd }) =>
  existsSync(join(cwd, 'begun')) ? readFileSync(join(cwd, 'begun'), 'utf8').trim().split('\n') : [];

/** Whether every call of the tool that can begin has, and the others wait. */
export const isBackedUp = (here, tool) =>
  tool === 'remote' ? existsSync(join(here.cwd, 'starting')) : begunIn(here).length === AT_ONCE[tool];
