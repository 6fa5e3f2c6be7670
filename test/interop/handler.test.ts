import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { importHandler } from '../../src/interop/handler/index.ts';
import { folderTree } from '../../src/source/folder-tree.ts';
import { catalog, folder, readYaml, tenon } from '../support/command.ts';

const text = { type: 'string' };

const TYPES = `/** @format email */
export type Email = string;
/** How soon. */
export type Priority = 'high' | 'low';
export enum Channel { Mail = 'mail', Chat = 'chat' }
export interface Thread { subject: string; replies: Thread[] }
export interface Message {
  /** Who gets it. */
  to: Email;
  cc?: readonly Email[];
  /** @format uri
   * @maxItems 3 */
  links?: string[];
  /** @minLength 1
   * @pattern ^\\S
   * @sensitive */
  body: string;
  /** @integer
   * @minimum 1
   * @default 3
   * @max 5 */
  tries?: number;
  priority?: Priority | null;
  channel?: Channel;
  draft?: boolean;
  size?: boolean | number | null;
  id?: string & { __brand: 'id' };
  at?: [number, number?];
  labels?: Record<string, string>;
  via?: { kind: 'a' } | { kind: 'b'; host: string };
  thread?: Thread;
  /** @default hunter2 */
  password?: string;
  internal: number;
}
`;
const SEND = `import { writeFileSync } from 'node:fs';
import type { Message } from '../lib/types.js';

writeFileSync('ran', '');

/**
 * Send \${{ input.body }} to someone.
 * @effect write
 * @idempotent
 * @secrets MAIL_KEY, MAIL_USER
 * @timeout 5s
 * @param input What to send.
 */
export default async function send(input: Omit<Message, 'internal'>, _ctx: { runId: string }) {
  if (input.draft) return;
  return { tries: input.tries, sent: new Date(0), count: 1n };
}
`;

test('a typed function becomes a locked tool, without being run', async () => {
  const directory = catalog({ 'lib/types.ts': TYPES, 'tools/send.ts': `\uFEFF${SEND.replaceAll('\n', '\r\n')}` });
  const { json } = await tenon(directory, ['import', 'handler', 'tools/send.ts', '--json']);
  expect(existsSync(join(directory, 'ran'))).toBe(false);
  expect(json.left_out).toEqual([
    { at: 'input.tries', reason: 'the tag @max (did you mean @maximum?)' },
    { at: 'input.password', reason: 'its @default, which may be a credential' },
  ]);
  const email = { ...text, format: 'email' };
  const tagged = (kind, more = {}) => ({
    type: 'object',
    required: ['kind', ...Object.keys(more)],
    properties: { kind: { ...text, enum: [kind] }, ...more },
  });
  expect(readYaml(directory, 'tools/send.yaml')).toEqual({
    description: 'Send ${{ input.body }} to someone.',
    effect: 'write',
    idempotent: true,
    secrets: ['MAIL_KEY', 'MAIL_USER'],
    timeout: '5s',
    input: {
      type: 'object',
      required: ['to', 'body'],
      properties: {
        to: { ...email, description: 'Who gets it.' },
        cc: { type: 'array', items: email },
        links: { type: 'array', items: { ...text, format: 'uri' }, maxItems: 3 },
        body: { ...text, minLength: 1, pattern: '^\\S', 'x-sensitive': true },
        tries: { type: 'integer', minimum: 1, default: 3 },
        priority: { description: 'How soon.', type: ['string', 'null'], enum: ['high', 'low', null] },
        channel: { ...text, enum: ['mail', 'chat'] },
        draft: { type: 'boolean' },
        size: { type: ['number', 'boolean', 'null'] },
        id: text,
        at: { type: 'array', prefixItems: [{ type: 'number' }, { type: 'number' }], minItems: 1, maxItems: 2 },
        labels: { type: 'object', additionalProperties: text },
        via: { anyOf: [tagged('a'), tagged('b', { host: text })] },
        thread: { $ref: '#/$defs/Thread' },
        password: text,
      },
      $defs: {
        Thread: {
          type: 'object',
          required: ['subject', 'replies'],
          properties: { subject: text, replies: { type: 'array', items: { $ref: '#/$defs/Thread' } } },
        },
      },
    },
    output: {
      type: ['object', 'null'],
      required: ['sent', 'count'],
      properties: {
        tries: { type: 'number' },
        sent: { ...text, format: 'date-time' },
        count: { type: ['integer', 'string'] },
      },
    },
    handler: './send.ts',
  });

  const env = { MAIL_KEY: 'key-1', MAIL_USER: 'user-1' };
  const input = JSON.stringify({ to: 'ada@example.com', body: 'Hello' });
  expect((await tenon(directory, ['validate'])).code).toBe(0);
  const run = await tenon(directory, ['run', 'send', '--kind', 'tool', '--input', input, '--json'], { env });
  expect(run.json.output).toEqual({ tries: 3, sent: '1970-01-01T00:00:00.000Z', count: 1 });
});

test('a named export gets a module that makes it the default', async () => {
  const code =
    '/** Doubles. */\nexport const double = ({ n }: { /** Any. @minimum 0 */ n: number }) => n * 2;\nexport function other() {}\n';
  const directory = catalog({ 'lib/math.ts': code });
  expect(() => importHandler(folderTree(directory), join(directory, 'lib/math.ts'), {})).toThrow('choose from: ');
  await tenon(directory, ['import', 'handler', 'lib/math.ts', '--export', 'double']);
  expect(readYaml(directory, 'tools/double.yaml')).toMatchObject({
    description: 'Doubles.',
    input: { properties: { n: { description: 'Any.', minimum: 0 } } },
    output: { type: 'number' },
  });
  expect(
    (await tenon(directory, ['run', 'double', '--kind', 'tool', '--input', '{"n":2}', '--json'])).json.output,
  ).toBe(4);
});

test.each([
  ['export default (input: { at: Date }) => 1;', 'input.at has the type Date, which JSON cannot hold. Take a string'],
  ['export default () => ({ seen: new Set<string>() });', 'output.seen has the type Set<string>'],
  [
    "import type { Gone } from './gone.ts';\nexport default (input: { a?: Gone }) => 1;",
    'The type of input.a cannot be found',
  ],
  ['export default (a: number, b: number) => a + b;', 'Gather its parameters into one object'],
  ['export default (input: {) => 1;', 'tools/a.ts:1:25'],
])('what a tool cannot be is refused: %s', (code, message) => {
  const directory = catalog({ 'tools/a.ts': code });
  expect(() => importHandler(folderTree(directory), join(directory, 'tools/a.ts'), {})).toThrow(message);
});

test('a file of another kind, or outside the catalog, is refused', () => {
  const outside = folder({ 'a.ts': 'export default () => 1;', 'api.yaml': 'openapi: 3.1.0\n' });
  const run = (file) => () => importHandler(folderTree(catalog()), join(outside, file), {});
  expect(run('a.ts')).toThrow('is outside the catalog');
  expect(run('api.yaml')).toThrow('it seems to be an OpenAPI document');
});
