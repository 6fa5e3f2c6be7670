import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { validateWithDefaults } from '../../src/schema/validate.ts';
import {
  isSubtype,
  showPath,
  showType,
  typeMismatches,
  typeOfSamples,
  typeOfSchema,
  typeOfValue,
} from '../../src/types/index.ts';
import { object } from '../support/schemas.ts';

const string = { type: 'string' };
const integer = { type: 'integer' };
const faults = (source, target) =>
  typeMismatches(typeOfSchema(source), typeOfSchema(target, 'passed')).map(({ problem, path }) =>
    `${problem} ${showPath(path)}`.trim(),
  );

describe('a schema as a type', () => {
  test.each([
    [{}, 'unknown'],
    [false, 'never'],
    [{ type: ['string', 'null'] }, 'string | null'],
    [{ type: 'string', enum: ['a', 1] }, '"a"'],
    [{ allOf: [{ type: 'number' }, { type: ['integer', 'string'] }] }, 'integer'],
    [{ properties: { a: string } }, '{ a?: string }'],
    [{ type: 'object' }, 'object'],
    [{ type: 'object', additionalProperties: integer }, '{ [key: string]: integer }'],
    [{ type: 'array', prefixItems: [string, integer], items: false }, '[string, integer]'],
    [{ items: { anyOf: [string, integer] } }, '(string | integer)[]'],
    [{ allOf: [object({ a: string }), { properties: { b: integer } }] }, '{ a: string, b?: integer }'],
    [
      { properties: { a: string, b: string }, oneOf: [{ required: ['a'] }, { required: ['b'] }] },
      '{ a: string, b?: string } | { a?: string, b: string }',
    ],
    [{ properties: { next: { $ref: '#' } } }, '{ next?: { next?: object } }'],
    [
      JSON.parse('{"properties":{"__proto__":{"type":"null"}},"required":["constructor"]}'),
      '{ __proto__?: null, constructor: unknown }',
    ],
  ])('%j is %s', (schema, shown) => expect(showType(typeOfSchema(schema))).toBe(shown));

  test('a default makes a field present only where it is filled in', () => {
    const filled = { properties: { a: { type: 'string', default: '' }, b: { $ref: '#/$defs/b' } }, required: ['a'] };
    const $defs = { b: { type: 'integer', default: 1 } };
    expect(showType(typeOfSchema({ ...filled, $defs }))).toBe('{ a: string, b: integer }');
    expect(showType(typeOfSchema({ ...filled, $defs }, 'passed'))).toBe('{ a?: string, b?: integer }');
    expect(showType(typeOfSchema({ anyOf: [filled], $defs }, 'passed'))).toBe('{ a: string, b?: integer }');
  });
});

describe('the subtype relation', () => {
  const tagged = {
    oneOf: [object({ kind: { const: 'a' }, n: integer }), object({ kind: { const: 'b' }, n: { type: 'number' } })],
  };
  const patterned = { patternProperties: { '^x-': string }, additionalProperties: false };
  test.each([
    [integer, { type: 'number' }, []],
    [{ type: 'number' }, integer, ['type']],
    [{}, string, ['type']],
    [{ type: 'boolean' }, { enum: [true, false] }, []],
    [{ items: object({ a: integer }) }, { items: object({ a: string, b: string }) }, ['type [].a', 'missing [].b']],
    [{ properties: { a: string } }, object({ a: string }), ['absent a']],
    [object({ a: string, other: string }), object({ a: string }), []],
    [
      object({ a: string, other: string }),
      object({ a: string }, { additionalProperties: false }),
      ['undeclared other'],
    ],
    [object({ emial: string }), object({ email: string }), ['undeclared emial']],
    [{ type: 'object' }, { properties: { a: string } }, ['type a']],
    [object({ kind: { enum: ['a', 'b'] }, n: integer }), tagged, []],
    [object({ kind: { const: 'b' }, n: string }), tagged, ['type n']],
    [object({ 'x-a': integer, y: string }), patterned, ['type ["x-a"]', 'undeclared y']],
  ])('%j as %j gives %j', (source, target, found) => expect(faults(source, target)).toEqual(found));

  test('what was assumed inside a failed comparison is not kept', () => {
    const ring = (leaf) => ({ a: object({ b: { $ref: '#/$defs/b' }, leaf }), b: object({ a: { $ref: '#/$defs/a' } }) });
    const both = (first, $defs) => ({ ...object({ first, second: { $ref: '#/$defs/b' } }), $defs });
    const a = { $ref: '#/$defs/a' };
    expect(faults(both(a, ring(string)), both({ anyOf: [a, { type: 'object' }] }, ring(integer)))).toEqual([
      'type second.a.leaf',
    ]);
  });

  test.each([
    [string, 0],
    [integer, 100],
  ])('parts shared along 2^60 paths are compared once', (leaf, count) => {
    const ladder = (end) => {
      const next = (at) => ({ $ref: `#/$defs/${at + 1}` });
      const rungs = Array.from({ length: 60 }, (_, at) => [at, object({ left: next(at), right: next(at) })]);
      return { $ref: '#/$defs/0', $defs: { ...Object.fromEntries(rungs), 60: end } };
    };
    expect(faults(ladder(string), ladder(leaf))).toHaveLength(count);
  });

  test('settings read as wide types and still fit an enum', () => {
    const level = typeOfSamples(['low', 'high']);
    expect(showType(level)).toBe('string');
    expect(isSubtype(level, typeOfSchema({ enum: ['low', 'high'] }))).toBe(true);
    expect(isSubtype(level, typeOfSchema({ enum: ['low'] }))).toBe(false);
  });
});

describe('against the validator', () => {
  const key = fc.constantFrom('left', 'middle');
  const scalar = fc.constantFrom(null, true, false, 0, 1.5, 'a', 'b');
  const { value, schema } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 2 },
      scalar,
      fc.array(tie('value'), { maxLength: 2 }),
      fc.dictionary(key, tie('value'), { noNullPrototype: true }),
    ),
    schema: fc.oneof(
      { maxDepth: 2 },
      fc.record({ type: fc.subarray(['null', 'boolean', 'integer', 'number', 'string'], { minLength: 1 }) }),
      fc.record({ enum: fc.uniqueArray(scalar, { minLength: 1 }) }),
      fc.record({ type: fc.constant('array'), items: tie('schema') }),
      fc.record({
        type: fc.constant('object'),
        properties: fc.dictionary(key, tie('schema')),
        required: fc.uniqueArray(key),
        additionalProperties: fc.oneof(fc.boolean(), tie('schema')),
      }),
      fc.record({ anyOf: fc.tuple(tie('schema'), tie('schema')) }),
      fc.record({ allOf: fc.tuple(tie('schema'), tie('schema')) }),
    ),
  }));
  const values = fc.sample(value, { seed: 1, numRuns: 60 });
  const schemas = fc.sample(schema, { seed: 2, numRuns: 150 });
  const verdicts = new Map(schemas.map((one) => [one, values.map((sample) => validateWithDefaults(one, sample).ok)]));

  test("a value fits a schema's type exactly when it is valid", () => {
    for (const [one, valid] of verdicts) {
      const fits = values.map((sample) => isSubtype(typeOfValue(sample), typeOfSchema(one, 'passed')));
      expect(fits, JSON.stringify(one)).toEqual(valid);
    }
  });

  test('a subtype has no value that its supertype refuses', () => {
    const pairs = schemas.flatMap((a) =>
      schemas.filter((b) => a !== b && faults(a, b).length === 0).map((b) => [a, b]),
    );
    expect(pairs.length).toBeGreaterThan(500);
    const wrong = pairs.filter(([a, b]) => values.some((_, at) => verdicts.get(a)[at] && !verdicts.get(b)[at]));
    expect(wrong).toEqual([]);
  });
});
