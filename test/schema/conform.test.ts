import { Ajv2020 } from 'ajv/dist/2020.js';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { obviouslyFits } from '../../src/schema/defaults.ts';
import { FORMATS } from '../../src/schema/formats.ts';
import { validateWithDefaults } from '../../src/schema/validate.ts';

const fits = (schema, value) => validateWithDefaults(schema, value).ok;
const problem = (schema, value) => validateWithDefaults(schema, value).problem;
const nested = (depth, wrap, leaf) => Array.from({ length: depth }).reduce(wrap, leaf);
const json = JSON.parse;

describe('verdicts that plain Ajv gets wrong', () => {
  test('multipleOf is exact in decimal', () => {
    const price = { multipleOf: 0.01 };
    const cents = Array.from({ length: 10_000 }, (_, n) => n / 100);
    expect(cents.filter((value) => !fits(price, value))).toEqual([]);
    expect([0.001, 19.991, 0.1 + 0.2, 1e-300].filter((value) => fits(price, value))).toEqual([]);
    expect(fits({ multipleOf: 0.5 }, -1e308)).toBe(true);
    expect(fits({ multipleOf: 3 }, 1e22)).toBe(false);
  });

  test.each(['constructor', 'toString', 'valueOf', '__proto__', ''])('the key %j is plain data', (key) => {
    const one = { [key]: 1 };
    expect(fits({ required: [key] }, {})).toBe(false);
    expect(fits({ required: [key] }, one)).toBe(true);
    const typed = { properties: { [key]: { type: 'string' } }, additionalProperties: false };
    expect([{}, one, { [key]: 'a' }].map((value) => fits(typed, value))).toEqual([true, false, true]);
    expect(fits({ patternProperties: { [key]: false } }, one)).toBe(false);
    expect(fits({ dependentRequired: { [key]: ['a'] } }, one)).toBe(false);
    expect(fits({ dependentRequired: { a: [key] } }, { a: 1 })).toBe(false);
    expect([{}, one].map((value) => fits({ dependentSchemas: { [key]: false } }, value))).toEqual([true, false]);
    expect(fits({ const: { [key]: {} } }, { [key]: {} })).toBe(true);
    expect(fits({ uniqueItems: true }, [{ [key]: {} }, { [key]: {} }])).toBe(false);
    expect(fits({ anyOf: [{ properties: { a: true } }], unevaluatedProperties: false }, one)).toBe(false);
    const filled = validateWithDefaults({ properties: { [key]: { default: { a: 1 } } } }, {}).value;
    expect(Object.entries(filled)).toEqual([[key, { a: 1 }]]);
    expect(fits({ format: key }, 'a')).toBe(true);
  });

  test('a short list does not switch other keywords off', () => {
    const prefixItems = [true, true, { type: 'string' }];
    expect(fits({ prefixItems, uniqueItems: true }, [1, 1])).toBe(false);
    expect(fits({ prefixItems, contains: { const: 2 } }, [1])).toBe(false);
    expect(fits({ items: { contains: { const: 1 } } }, [[1], []])).toBe(false);
  });

  test('$async does not make everything pass', () => {
    expect(fits({ $async: true, type: 'string' }, 1)).toBe(false);
  });

  test('neither $id nor $ref leaks between schemas', () => {
    const of = (type) => ({ $id: 'https://example.com/a', $ref: '#/$defs/a', $defs: { a: { type } } });
    const [text, number] = [of('string'), of('number')];
    expect([fits(text, 'a'), fits(number, 'a'), fits(number, 1), fits(text, 1)]).toEqual([true, false, true, false]);
  });

  test('unevaluated members are those that no passing branch covers', () => {
    const list = { prefixItems: [true], contains: { type: 'string' }, unevaluatedItems: false };
    expect([fits(list, [1, 'a']), fits(list, [1, 2, 'a'])]).toEqual([true, false]);
    const object = { if: { properties: { a: { const: 1 } } }, unevaluatedProperties: false };
    expect([fits(object, { a: 1 }), fits(object, { a: 2 })]).toEqual([true, false]);
  });

  test('a value that has changed since its last check is judged afresh', () => {
    const schema = { $ref: '#/$defs/a', $defs: { a: { required: ['a'] } } };
    const value = { a: 1 };
    expect(fits(schema, value)).toBe(true);
    delete value.a;
    expect(fits(schema, value)).toBe(false);
  });
});

test('elsewhere it agrees with plain Ajv, and can explain each refusal', () => {
  const key = fc.constantFrom('a', 'b', 'c');
  const scalar = fc.constantFrom(null, true, 0, 1, 2.5, '', 'a', 'ab');
  const { value, schema } = fc.letrec((tie) => {
    const some = fc.array(tie('schema'), { minLength: 1, maxLength: 3 });
    const names = fc.uniqueArray(key, { maxLength: 2 });
    const size = fc.nat(2);
    const leaves = {
      type: fc.constantFrom('string', 'integer', 'object', 'array', ['null', 'number']),
      enum: fc.array(scalar, { minLength: 1, maxLength: 3 }),
      required: names,
      dependentRequired: fc.dictionary(key, names),
      uniqueItems: fc.boolean(),
      pattern: fc.constant('^a'),
      $ref: fc.constant('#/$defs/shared'),
      ...Object.fromEntries(
        ['minimum', 'exclusiveMaximum', 'minLength', 'maxItems', 'minProperties'].map((k) => [k, size]),
      ),
    };
    const branches = {
      ...Object.fromEntries(
        ['not', 'if', 'else', 'items', 'additionalProperties', 'propertyNames'].map((k) => [k, tie('schema')]),
      ),
      ...Object.fromEntries(['allOf', 'anyOf', 'oneOf'].map((k) => [k, some])),
      ...Object.fromEntries(
        ['properties', 'patternProperties', 'dependentSchemas'].map((k) => [
          k,
          fc.dictionary(key, tie('schema'), { maxKeys: 2 }),
        ]),
      ),
    };
    const pick = (table) =>
      fc
        .array(fc.oneof(...Object.entries(table).map(([k, v]) => v.map((x) => [k, x]))), { maxLength: 3 })
        .map(Object.fromEntries);
    return {
      value: fc.oneof(
        { maxDepth: 2 },
        scalar,
        fc.array(tie('value'), { maxLength: 3 }),
        fc.dictionary(key, tie('value'), { noNullPrototype: true }),
      ),
      schema: fc.oneof({ maxDepth: 3 }, pick(leaves), fc.boolean(), {
        arbitrary: pick({ ...leaves, ...branches }),
        weight: 5,
      }),
    };
  });
  const ajv = new Ajv2020({ strict: false, validateSchema: false, allErrors: true });
  // Its tracking of evaluated fields can throw, and these schemas do not need it.
  ajv.opts.unevaluated = false;
  const property = fc.property(schema, fc.array(value, { minLength: 10, maxLength: 10 }), (inner, values) => {
    const root = { allOf: [inner], $defs: { shared: { type: ['object', 'string'], required: ['a'] } } };
    const plain = ajv.compile(root);
    for (const one of values) {
      const result = validateWithDefaults(root, one);
      expect(result.ok).toBe(plain(one));
      if (obviouslyFits(inner, one)) expect(result.ok).toBe(true);
      if (!result.ok)
        expect(result.problem).toMatch(/^(?!.*undefined).*(expected .+, found .+|but missing|not a declared field)/);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});

describe('hostile values', () => {
  test('deep ones are refused', () => {
    const tree = { anyOf: [{ type: 'null' }, { type: 'array', items: { $ref: '#' } }] };
    expect(
      fits(
        tree,
        nested(256, (inner) => [inner], null),
      ),
    ).toBe(true);
    expect(
      problem(
        tree,
        nested(256, (inner) => [inner], 1),
      ),
    ).toMatch(/\[0\]: expected null or a list, found a number$/);
    for (const schema of [tree, true])
      expect(problem(schema, json(`${'['.repeat(1e5)}${']'.repeat(1e5)}`))).toContain('at most 256 levels deep');
  });

  test('a recursive union is not exponential', () => {
    const arm = (kind) => ({ properties: { next: { $ref: '#' }, kind: { enum: [kind, 0] } } });
    const union = { oneOf: [arm('a'), arm('b')], unevaluatedProperties: false };
    const chain = (leaf) => nested(80, (next) => ({ next, kind: 'b' }), { kind: leaf });
    expect([fits(union, chain('a')), fits(union, chain('c'))]).toEqual([true, false]);
  });

  test('uniqueItems is not quadratic', () => {
    const items = Array.from({ length: 100_000 }, (_, id) => ({ id, a: 1 }));
    expect(problem({ uniqueItems: true }, [...items, { a: 1, id: 7 }])).toContain('items 7 and 100000 are equal');
    expect(fits({ uniqueItems: true }, [1, '1', [1], '[1]', true, null])).toBe(true);
  });

  test('a slow pattern stalls nothing, with or without maxLength', () => {
    const text = `${'a'.repeat(100_000)}!`;
    expect(problem({ pattern: '^(a+)+$', maxLength: 10 }, text)).toContain('at most 10 characters');
    for (const pattern of ['^(a+)+$', '^(?=(a|aa)*$)', 'a*a*a*b', '(?<=^(a*)*)b'])
      expect(fits({ pattern }, text)).toBe(false);
    expect(fits({ patternProperties: { '^(a+)+$': true }, additionalProperties: false }, { [text]: 1 })).toBe(false);
  });

  test('a forbidden pattern is named as a pattern', () => {
    expect(problem({ not: { pattern: '^/' } }, '/etc')).toContain(
      'a string that does not match ^/, found one that does',
    );
  });

  test('too much matching is refused each time, and never counts as a mismatch', () => {
    const schema = { not: { pattern: 'a{5000}b' } };
    for (const _ of [1, 2]) expect(problem(schema, 'a'.repeat(6000))).toContain('too much work');
    expect(fits(schema, 'aaa')).toBe(true);
  });

  test.each(Object.keys(FORMATS))('the format %s gets through long text', (format) => {
    for (const start of ['', 'http://', 'a@', 'P'])
      for (const unit of ['a', '1', 'a.', '/', ':'])
        expect(problem({ format }, `${start}${unit.repeat(50_000)} \\`) ?? 'in the format').toContain('in the format');
  });
});

test.each([
  ['email', ['a.b+c@example.com', '"a b"@example.com', 'a@[127.0.0.1]'], ['a', 'a..b@example.com', 'a@[1.2.3]']],
  [
    'date-time',
    ['2024-02-29T10:00:59.999999999999999Z', '1998-12-31T15:59:60-08:00'],
    [
      '2023-02-29T10:00:00Z',
      '2024-01-01 10:00:00Z',
      '2024-01-01T10:00:00',
      '2024-01-01T10:00:00+01',
      '2024-01-01T24:59:60+01:00',
    ],
  ],
  [
    'uri',
    ['http://u:p@[::1]:80/a?b=%20#c', 'mailto:a@b.c', `data:;base64,${'A'.repeat(2 ** 23)}`],
    ['/a', 'http://a:b/', 'http://a/b c', 'http://a/%zz', 'http://a/[b]', 'a:#b#c'],
  ],
  ['uri-reference', ['', '../a', '//a', '#b'], ['a b', '1:a', '\\a']],
  ['uri-template', ['/A/{Name}'], ['/{a']],
  ['url', ['http://localhost:8080/a'], ['example.com', 'http://']],
  ['uuid', ['2EB8AA08-AA98-11EA-B4AA-73B441D16380'], ['urn:uuid:2eb8aa08-aa98-11ea-b4aa-73b441d16380']],
  ['byte', ['', 'YQ=='], ['YQ', '!!\n\n']],
  ['int32', [1], [2 ** 31]],
])('the format %s is asserted', (format, good, bad) => {
  expect(good.filter((value) => !fits({ format }, value))).toEqual([]);
  expect(bad.filter((value) => fits({ format }, value))).toEqual([]);
});
