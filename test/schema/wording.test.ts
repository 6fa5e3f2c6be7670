import { describe, expect, test } from 'vitest';
import { validateWithDefaults } from '../../src/schema/validate.ts';

const problem = (schema, value) => validateWithDefaults(schema, value).problem;

describe('a problem says where, what was expected and what was found, without the value', () => {
  const arm = (kind, field) => ({
    type: 'object',
    required: ['kind', field],
    properties: { kind: { const: kind }, [field]: { type: 'string' } },
  });
  const payment = { oneOf: [{ $ref: '#/$defs/card' }, arm('bank', 'iban')], $defs: { card: arm('card', 'number') } };
  test.each([
    [
      { properties: { to: { items: { type: 'string' } } } },
      { to: ['a', 1] },
      'to[1]: expected a string, found a number',
    ],
    [
      { additionalProperties: { type: 'integer' } },
      { 'a/b c': 1.5 },
      '["a/b c"]: expected an integer, found a number with a fraction',
    ],
    [{ required: ['to'] }, {}, 'to: required, but missing'],
    [
      { required: ['to', 'cc', 'body', 'toString'] },
      { cc: 1 },
      'to: required, but missing (also missing: body, toString)',
    ],
    [{ dependentRequired: { a: ['b'] } }, { a: 1 }, 'b: required with "a", but missing'],
    [
      { properties: { email: true }, additionalProperties: false },
      { emial: 1 },
      'emial: not a declared field (did you mean "email"?)',
    ],
    [{ enum: ['a', 'b', 1] }, 'secret', 'expected "a", "b" or 1, found another string'],
    [{ format: 'email' }, 'secret', 'expected a string in the format email, found one that is not'],
    [{ format: 'date' }, '1/2', 'expected a string in the format date, such as 2027-01-31, found one that is not'],
    [{ minimum: 5 }, 4, 'expected a number of at least 5, found a smaller one'],
    [{ prefixItems: [true], items: false }, [1, 2], 'expected a list of at most 1 item, found 2 items'],
    [
      { propertyNames: { maxLength: 1 } },
      { ab: 1 },
      'ab: expected a name that is a string of at most 1 character, found a longer one',
    ],
    [{ anyOf: [{ type: 'string' }, { type: 'null' }] }, 1, 'expected a string or null, found a number'],
    [
      { anyOf: [{ type: 'null' }, { type: 'string', minLength: 9 }] },
      'secret',
      'expected a string of at least 9 characters, found a shorter one',
    ],
    [{ anyOf: [{ required: ['a'] }, { required: ['b'] }] }, {}, 'expected the field a or b, found none of them'],
    [payment, { kind: 'bank', iban: 1 }, 'iban: expected a string, found a number'],
    [payment, { kind: 'card' }, 'number: required, but missing'],
    [payment, { kind: 'cash' }, 'kind: expected "card" or "bank", found another string'],
    [
      { oneOf: [{ type: 'number' }, { type: 'integer' }] },
      1,
      'expected a value that fits exactly one choice of "oneOf", found one that fits choices 1 and 2',
    ],
    [false, 'secret', 'expected no value, found a string'],
  ])('%j', (schema, value, expected) => expect(problem(schema, value)).toBe(expected));
});
