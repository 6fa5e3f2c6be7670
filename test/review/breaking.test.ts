import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { judgeChange } from '../../scripts/schema-changes/judge.ts';
import { compareContract } from '../../src/review/breaking/index.ts';
import { validateWithDefaults } from '../../src/schema/validate.ts';
import { exampleOf } from '../../src/types/example/index.ts';
import { NUMBER, objectOf, STRING, tupleOf, typeOfSchema, typeOfValue, unionOf } from '../../src/types/index.ts';
import { changes, schemas } from '../support/schema-arbitraries.ts';

const [text, number, integer] = ['string', 'number', 'integer'].map((type) => ({ type }));
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const closed = { additionalProperties: false };
const contract = (schema) => ({ schema, type: typeOfSchema(schema) });
const lines = (verdicts) =>
  verdicts.map(({ level, field, message, example }) =>
    [`${level}:`, field, message, JSON.stringify(example)].filter(Boolean).join(' '),
  );
const compare = (direction, before, after) => lines(compareContract(direction, contract(before), contract(after)));
const tagged = (kind, more = {}) => object({ kind: { const: kind }, ...more }, { required: ['kind'] });
const tree = (value) => object({ value, children: { type: 'array', items: { $ref: '#' } } });

describe('an input', () => {
  test.each([
    ['only described anew', object({ a: text }), object({ a: { ...text, description: 'A.' } }), []],
    ['factored out', object({ a: text }), object({ a: { $ref: '#/$defs/a' } }, { $defs: { a: text } }), []],
    ['a new optional field', object({}), object({ a: text }), ['compatible: a is new and optional']],
    [
      'a new required field',
      object({}),
      object({ a: text }, { required: ['a'] }),
      ['breaking: a is new and required {}'],
    ],
    [
      'a new required field with a default',
      object({}),
      object({ a: { default: 1 } }, { required: ['a'] }),
      ['compatible: a is new and optional'],
    ],
    ['a removed field', object({ a: text }), object({}), ['breaking: a was removed']],
    [
      'a field removed from a closed object',
      object({ a: text }, closed),
      object({}, closed),
      ['breaking: a was removed {"a":"text"}'],
    ],
    [
      'a field made required',
      object({ a: text }),
      object({ a: text }, { required: ['a'] }),
      ['breaking: a is now required {}'],
    ],
    [
      'a field made optional',
      object({ a: text }, { required: ['a'] }),
      object({ a: text }),
      ['compatible: a may now be missing'],
    ],
    [
      'a changed default',
      object({ a: { default: 1 } }),
      object({ a: { default: 2 } }),
      ['compatible: a now defaults to 2 (it was 1)'],
    ],
    [
      'closed',
      object({}),
      object({}, closed),
      ['breaking: must now have only the fields that it declares {"other":"text"}'],
    ],
    ['an enum value gone', { enum: ['a', 'b'] }, { enum: ['a', 'c'] }, ['breaking: can no longer be "b" "b"']],
    [
      'an enum value cut off by a bound',
      { enum: [1, 2] },
      { enum: [1, 2], minimum: 2 },
      ['breaking: can no longer be 1 1'],
    ],
    [
      'both bounds',
      integer,
      { ...integer, minimum: 1, maximum: 5 },
      ['breaking: must now be at least 1 0', 'breaking: must now be at most 5 6'],
    ],
    ['the same whole numbers', { ...integer, exclusiveMinimum: 0 }, { ...integer, minimum: 1 }, []],
    [
      'a finer step',
      { ...number, multipleOf: 0.1 },
      { ...number, multipleOf: 0.01 },
      ['compatible: no longer has to be a multiple of 0.1'],
    ],
    [
      'a range covered by two',
      number,
      {
        anyOf: [
          { ...number, maximum: 3 },
          { ...number, minimum: 2 },
        ],
      },
      [],
    ],
    [
      'a range with a gap',
      integer,
      {
        anyOf: [
          { ...integer, maximum: 3 },
          { ...integer, minimum: 5 },
        ],
      },
      ['breaking: must now be at most 3 4'],
    ],
    ['a format', text, { ...text, format: 'email' }, ['breaking: must now have the format email "text"']],
    ['a format that is only a label', text, { ...text, format: 'phone' }, []],
    [
      'a shorter pattern',
      { ...text, pattern: '^\\d+$' },
      { ...text, pattern: '^\\d{1,3}$' },
      ['breaking: must now match the pattern ^\\d{1,3}$ "0000"'],
    ],
    [
      'a pattern that cannot be compared',
      { ...text, pattern: '^a$' },
      { ...text, pattern: '^[ab]$' },
      ['possibly-breaking: must now match the pattern ^[ab]$'],
    ],
    [
      'unique items',
      { type: 'array', items: text },
      { type: 'array', items: text, uniqueItems: true },
      ['breaking: must now have no item twice ["text","text"]'],
    ],
    [
      'a recursive schema',
      tree(number),
      tree(integer),
      [
        'breaking: value changed from number to integer {"value":0.5}',
        'breaking: children[].value changed from number to integer {"children":[{"value":0.5}]}',
      ],
    ],
    [
      'a branch that overlaps',
      { oneOf: [number, text] },
      { oneOf: [number, text, integer] },
      ['breaking: must now fit exactly one branch of oneOf 1'],
    ],
    [
      'a field named like a built-in',
      object({}),
      object({ constructor: text }, { required: ['constructor'] }),
      ['breaking: constructor is new and required {}'],
    ],
  ])('%s', (_name, before, after, expected) => {
    expect(compare('input', before, after)).toEqual(expected);
  });

  test('a new branch with its own tag breaks nothing, and a change inside one names its field', () => {
    const before = { oneOf: [tagged('a', { n: number }), tagged('b')] };
    expect(compare('input', before, { oneOf: [...before.oneOf, tagged('c')] }).join()).not.toContain('breaking');
    expect(compare('input', before, { oneOf: [tagged('b'), tagged('a', { n: { ...number, maximum: 9 } })] })).toEqual([
      'breaking: n must now be at most 9 {"kind":"a","n":10}',
    ]);
  });
});

describe('an output', () => {
  test.each([
    ['a new field', object({}), object({ a: text }, { required: ['a'] }), ['compatible: a is new']],
    ['a removed optional field', object({ a: text }), object({}), ['breaking: a was removed']],
    [
      'a field that may be missing',
      object({ a: text }, { required: ['a'] }),
      object({ a: text }),
      ['breaking: a may now be missing {}'],
    ],
    ['a new enum value', { enum: ['a'] }, { enum: ['a', 'b'] }, ['breaking: may now be "b" "b"']],
    ['null', text, { type: ['string', 'null'] }, ['breaking: may now be null null']],
    ['a tighter bound', number, { ...number, maximum: 1 }, ['compatible: must now be at most 1']],
    ['a looser bound', { ...number, maximum: 1 }, number, ['breaking: no longer has to be at most 1 2']],
  ])('%s', (_name, before, after, expected) => {
    expect(compare('output', before, after)).toEqual(expected);
  });

  test('that is inferred promises its fields and their types, not its constants', () => {
    const inferred = (before, after) => lines(compareContract('output', { type: before }, { type: after }));
    expect(inferred(typeOfValue({ a: 'Hello', b: [1] }), typeOfValue({ a: 'Hi', b: [1, 2], c: 1 }))).toEqual([
      'compatible: c is new',
    ]);
    expect(inferred(objectOf({ a: STRING }), objectOf({}))).toEqual(['breaking: a was removed {}']);
    expect(inferred(tupleOf([STRING]), tupleOf([NUMBER]))).toEqual(['breaking: [0] changed from string to number [1]']);
    const states = (...names) => unionOf(names.map(typeOfValue));
    expect(inferred(states('a', 'b'), states('a', 'b', 'c'))).toEqual(['breaking: may now be "c" "c"']);
  });
});

test('plain Ajv confirms every example, and finds no value against a "not breaking"', () => {
  const levels = new Set();
  const property = fc.property(changes, fc.constantFrom('input', 'output'), ([before, after], direction) => {
    const { level, refuted, contradictions } = judgeChange(direction, before, after, 100);
    levels.add(level);
    expect({ refuted, contradictions: contradictions.slice(0, 1) }).toEqual({ refuted: [], contradictions: [] });
  });
  fc.assert(property, { seed: 3, numRuns: 150, endOnFailure: true });
  expect(levels).toContain('breaking').toContain('compatible');
}, 120_000);

describe('an example of a schema', () => {
  const formats = 'date time date-time duration email hostname ipv4 ipv6 uri url uuid byte regex json-pointer';
  test.each([
    ...formats.split(' ').map((format) => ({ ...text, format })),
    { ...text, pattern: '^\\+[1-9]\\d{7,14}$' },
    { ...text, pattern: '^(?!\\.)[a-z.]+@[a-z]+\\.(com|org)$', minLength: 20 },
    { ...text, pattern: '^[一-龥]{2}$' },
    { ...text, format: 'email', minLength: 40 },
    { ...number, exclusiveMinimum: 0, exclusiveMaximum: 0.001 },
    { ...number, multipleOf: 0.07, maximum: -3 },
    { type: 'array', items: { enum: [1, 2, 3] }, minItems: 3, uniqueItems: true },
    { type: 'array', contains: { const: 7 } },
    { type: 'object', minProperties: 2, propertyNames: { pattern: '^x\\d+$' } },
    object({ a: text, b: text }, { oneOf: [{ required: ['a'] }, { required: ['b'] }] }),
    { ...tree(text), required: ['value', 'children'] },
    JSON.parse('{"type":"object","required":["__proto__"]}'),
  ])('fits %j', (schema) => {
    for (const seed of [0, 1, 2]) {
      const value = exampleOf(typeOfSchema(schema), seed);
      expect(value).toBeDefined();
      expect(validateWithDefaults(schema, value).ok).toBe(true);
      expect(exampleOf(typeOfSchema(schema), seed)).toEqual(value);
    }
  });

  test('differs by seed, and is absent where no value fits', () => {
    expect(new Set([0, 1, 2].map((seed) => exampleOf(typeOfSchema({ ...text, format: 'email' }), seed))).size).toBe(3);
    expect(exampleOf(typeOfSchema({ ...integer, minimum: 2, maximum: 1 }))).toBeUndefined();
    expect(exampleOf(typeOfSchema(object({ self: { $ref: '#' } }, { required: ['self'] })))).toBeUndefined();
  });

  test('is found for most random schemas, and always fits', () => {
    const made = fc
      .sample(schemas, { seed: 5, numRuns: 150 })
      .map((schema) => [schema, exampleOf(typeOfSchema(schema), 1)]);
    const found = made.filter(([, value]) => value !== undefined);
    expect(found.filter(([schema, value]) => !validateWithDefaults(schema, value).ok)).toEqual([]);
    expect(found.length).toBeGreaterThan(120);
  });
});
