import { expect } from 'vitest';
import { compile } from '../../src/compiler/compile.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';
import { object, text } from '../support/schemas.ts';

export const secret = { type: 'string', 'x-sensitive': true };
export const open = { type: 'string', 'x-sensitive': false };
export const list = (items) => ({ type: 'array', items });
export const person = object({ id: text, ssn: secret });
export const plainPerson = object({ id: text, ssn: text });
export const INPUT = object({
  id: text,
  ssn: secret,
  score: { type: 'number', 'x-sensitive': true },
  person,
  people: list(person),
});
const PLAIN = object({
  id: text,
  ssn: text,
  score: { type: 'number' },
  person: plainPerson,
  people: list(plainPerson),
});
export const tool = (more) => ({ http: { url: 'http://localhost/' }, ...more });
export const $ = (source) => `\${{ ${source} }}`;
export const post = (source, more = {}) => ({ id: 'post', tool: 'post', with: { body: $(source) }, ...more });
export const echo = (source, more = {}) => ({ id: 'a', tool: 'echo', with: { text: $(source) }, ...more });

const SHARED = {
  'tools/post': tool({ audience: 'public', input: { type: 'object', properties: { body: {} } } }),
  'tools/echo': tool({ input: object({ text }), output: object({ text, kind: open }) }),
};

export async function compiled(files) {
  const entries = Object.entries({ tenon: {}, ...SHARED, ...files });
  const tree = memoryTree(
    Object.fromEntries(entries.map(([name, value]) => [`${name}.yaml`, JSON.stringify(value, null, 1)])),
  );
  const compilation = await compile(tree, { lock: false });
  expect(compilation.diagnostics.filter(({ code }) => code !== 'sensitive-leak')).toEqual([]);
  return compilation;
}
export const leaks = async (files) => (await compiled(files)).diagnostics.length;

/** The same steps with the marks on their own input, and in a skill that knows nothing of its caller's marks. */
export async function expectLeaks(steps, count, files = {}) {
  const direct = await leaks({ ...files, 'workflows/w': { input: INPUT, steps } });
  const call = { id: 'call', skill: 'inner', with: $('input') };
  const called = await leaks({
    ...files,
    'workflows/w': { input: INPUT, steps: [call] },
    'skills/inner': { input: PLAIN, steps },
  });
  expect({ direct, called }).toEqual({ direct: count, called: count });
}
