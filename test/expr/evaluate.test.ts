import { expect, test } from 'vitest';
import { ExpressionError } from '../../src/expr/error.ts';
import { compute } from '../support/expression.ts';

const input = {
  s: 'hunter2',
  ns: [3, 1, 2],
  none: null,
  object: { a: 1, b: [2] },
  many: Array.from({ length: 1000 }, (_, at) => at),
};

function failure(source, ...limits) {
  try {
    compute(source, input, ...limits);
  } catch (error) {
    expect(error).toBeInstanceOf(ExpressionError);
    return error;
  }
  throw new Error(`${source} did not fail`);
}

test.each([
  ['input.object == { b: [2], a: 1 }', true],
  ['input.object === { a: 1 }', false],
  ['{ a: null } == { b: null }', false],
  ["1 == '1'", false],
  ['input.missing === null', true],
  ['[[1], [2]].indexOf([2])', 1],
  ['[input.missing, input.none]', [null, null]],
  ['input.ns.map(n => input.missing)', [null, null, null]],
  ['{ ...input.object, a: undefined, c: input.none, ...input.missing }', { b: [2], c: null }],
  ['input.none?.a.b.c()', undefined],
  ['false && input.missing.a', false],
  ["'a-b'.replaceAll('-', '$&$`')", 'a$&$`b'],
  ['0 * -1', 0],
  ['9007199254740990 + 1', Number.MAX_SAFE_INTEGER],
  ["Number(' -1.5e2 ')", -150],
  ['JSON.parse(\'["9007199254740993", 6e23]\')', ['9007199254740993', 6e23]],
  ["['b', 'ä', 'B'].toSorted()", ['B', 'b', 'ä']],
  ['input.ns.map(n => input.ns.map(n => n)[0] + n)', [6, 4, 5]],
  ['[input.constructor, input.__proto__, input["toString"]]', [null, null, null]],
  ["'constructor' in input", false],
])('%s', (source, expected) => {
  expect(compute(source, input)).toStrictEqual(expected);
});

test.each([
  '{ __proto__: { a: 1 } }',
  "{ ['__pro' + 'to__']: { a: 1 } }",
  "Object.fromEntries([['__proto__', { a: 1 }]])",
  '{ ...JSON.parse(\'{"__proto__":{"a":1}}\') }',
])('__proto__ is plain data in %s', (source) => {
  const value = compute(source);
  expect(JSON.stringify(value)).toBe('{"__proto__":{"a":1}}');
  expect(Object.getPrototypeOf(value)).toBe(Object.prototype);
});

test.each([
  ['input.s + 1', 'expected a string, found a number'],
  ['input.s < 1', 'expected a string, found a number'],
  ['input.s ? 1 : 2', 'expected a boolean'],
  ['input.ns.filter(n => n)', 'expected a boolean'],
  ['input.missing.a ?? 1', '`input.missing.a`: expected an object, found an absent value'],
  ['(input.none?.a).b', 'found an absent value'],
  ['`a ${input.none}`', '`input.none`: expected a string, a number or a boolean, found null'],
  ['input.s.constructor', 'expected an object'],
  ['input.s.constructor()', 'expected a value that has constructor()'],
  ["input.ns['map']", 'expected a number as the index'],
  ['input.ns.toSorted()', 'expected a string'],
  ["input.s.repeat('2')", 'expected a number as argument 1'],
  ['1 + 1 / 0', '`1 / 0`: the result is not a finite number'],
  ['Math.sqrt(-1)', 'not a finite number'],
  ['Math.max(...[])', 'no number'],
  ['9007199254740991 + 1', 'too large to hold exactly'],
  ['2 ** 53', 'too large to hold exactly'],
  ["Number('9007199254740993')", 'too large to hold exactly'],
  ['JSON.parse(\'{"id":9007199254740993}\')', 'too large to hold exactly'],
  ["Number('')", 'not a decimal number'],
  ['Number(input.s)', 'not a decimal number'],
  ['JSON.parse(input.s)', 'not JSON'],
  ["decodeURIComponent(input.s + '%')", 'not percent-encoded'],
  ["encodeURIComponent('😀'[0])", 'half a character'],
  ['(1).toFixed(101)', 'from 0 to 100'],
  ['input.s.repeat(-1)', 'negative'],
])('%s fails without showing a value', (source, reason) => {
  const { code, message } = failure(source);
  expect(code).toBe('expression');
  expect(message).toContain(reason);
  expect(message).not.toContain(input.s);
});

const doubled = 'input.many.slice(0, 60).reduce(t => [t, t], 0)';

test.each([
  'input.s.repeat(1e9)',
  'input.s.padStart(1e9)',
  "input.many.join('x'.repeat(1e5))",
  "'x'.repeat(1e5).replaceAll('', 'y'.repeat(1e5))",
  "'x'.repeat(16e6).split('')",
  "'a'.repeat(1e7).includes('b' + 'a'.repeat(1e6))",
  "input.many.reduce(t => t + t, 'x')",
  "input.many.reduce(t => `${t}${t}`, 'x')",
  'input.many.reduce(t => [...t, ...t], [1])',
  'input.many.reduce(t => t.concat(t), [1])',
  'input.many.reduce(t => [t], [])',
  'input.many.map(a => input.many.map(b => input.many.map(c => 1)))',
  'input.many.flatMap(a => input.many).flatMap(a => input.many)',
  "JSON.parse('['.repeat(1e5) + ']'.repeat(1e5))",
  doubled,
  `JSON.stringify(${doubled}).length`,
  `${doubled} == ${doubled}`,
])('%s is stopped at a limit', (source) => {
  expect(failure(source).code).toBe('limit');
});

test('the limits can be set', () => {
  expect(failure('{ all: input.many }', 1e6, 100).code).toBe('limit');
  expect(compute("'x'.repeat(2e7).length", input, 1e7, 3e7)).toBe(2e7);
  expect(failure('input.many.map(n => n + 1)', 1000).code).toBe('limit');
  expect(compute('input.many.map(n => n + 1).length', input, 10_000)).toBe(1000);
});

test('large jobs within the limits work', () => {
  const large = { ns: Array.from({ length: 300_000 }, (_, at) => at), text: 'x'.repeat(15 * 2 ** 20) };
  expect(compute('Math.max(...input.ns.filter(n => n % 2 == 0))', large)).toBe(299_998);
  expect(compute('{ text: `<${input.text.trim()}>` }', large).text).toHaveLength(large.text.length + 2);
});
