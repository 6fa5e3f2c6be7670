import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MAX_DEPTH, parseJson } from '../../src/expr/json.ts';

test('a large integer is refused with its place, or kept as its digits', () => {
  const text = '{"a\\"": "12345678901234567890", "items": [{}, [1, 2], {"x": 1, "user id": -9007199254740993}]}';
  expect(() => parseJson(text, 'refuse')).toThrow('-9007199254740993 at items[2]["user id"] is too large');
  expect(parseJson(text, 'string')).toEqual({
    'a"': '12345678901234567890',
    items: [{}, [1, 2], { x: 1, 'user id': '-9007199254740993' }],
  });
});

test.each([
  ['9007199254740991', 9007199254740991],
  ['9007199254740992', '9007199254740992'],
  ['9007199254740993.0', '9007199254740993.0'],
  ['0.12345678901234567', 0.12345678901234566],
  ['6.02e23', 6.02e23],
  ['1e400', '1e400'],
  ['0.10000000000000001', 0.1],
  ['123456789.09999999', 123456789.1],
  ['9.9999999999999992e+22', 1e23],
  ['0.1000000000000000055511151231257827', 0.1],
  ['1.500000000000000000', 1.5],
  ['0.000000000000000000e-400', 0],
  ...[
    ...['9007199254740993e0', '-9.007199254740993E+15', '90071992547409930e-1', '1.152921504606846976e18'],
    ...['90071992547409.93', '1.000000000000000001', '1700000000.123456789', '1e-400', `0.${'3'.repeat(200)}`],
  ].map((text) => [text, text]),
  ['\uFEFF1\r\n', 1],
])('%j is read as %j', (text, value) => expect(parseJson(text, 'string')).toBe(value));

test('a float is held however many of its digits are printed', () => {
  const floats = fc.double({ min: -1e15, max: 1e15, noNaN: true });
  fc.assert(
    fc.property(floats, fc.integer({ min: 17, max: 40 }), (value, digits) => {
      const printed = [String(value), value.toExponential(), value.toPrecision(digits)];
      expect(parseJson(`[${printed}]`, 'refuse')).toEqual(printed.map(Number));
    }),
    { seed: 13, numRuns: 2_000 },
  );
});

test('depth is limited, and bad syntax is not mended', () => {
  const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);
  expect(parseJson(nested(MAX_DEPTH), 'refuse')).toHaveLength(1);
  expect(() => parseJson(nested(MAX_DEPTH + 1), 'refuse')).toThrow('256 levels');
  expect(() => parseJson(nested(100_000), 'refuse')).toThrow('256 levels');
  expect(() => parseJson('{12345678901234567890: 1}', 'string')).toThrow(expect.objectContaining({ reason: 'syntax' }));
});

test('only the large integer changes, whatever is around it', () => {
  const around = fc.json().filter((text) => !/(?<![.\d])\d{16}/.test(text));
  fc.assert(
    fc.property(around, fc.bigInt({ min: 2n ** 53n }), (text, large) => {
      const value = JSON.parse(text);
      expect(parseJson(`[${text},${large},${text}]`, 'string')).toEqual([value, String(large), value]);
    }),
    { seed: 13, numRuns: 300 },
  );
});
