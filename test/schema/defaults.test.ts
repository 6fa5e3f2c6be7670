import { describe, expect, test } from 'vitest';
import { defaultOf, validateWithDefaults } from '../../src/schema/validate.ts';

describe('defaults', () => {
  const schema = {
    required: ['size'],
    properties: {
      size: { type: 'integer', default: 10 },
      wrong: { type: 'integer', default: 'ten' },
      options: { default: {}, properties: { tags: { default: [] } } },
      rows: { items: { $ref: '#/$defs/row' } },
      unit: { $ref: '#/$defs/unit' },
      either: { anyOf: [{ properties: { never: { default: 1 } } }] },
    },
    $defs: { row: { allOf: [{ properties: { n: { default: 1 } } }] }, unit: { default: 'kg' } },
  };

  test('are filled in without changing the value passed', () => {
    const value = { rows: [{}, { n: null }], either: {} };
    const before = structuredClone(value);
    const filled = { size: 10, options: { tags: [] }, rows: [{ n: 1 }, { n: null }], unit: 'kg', either: {} };
    expect(validateWithDefaults(schema, value)).toEqual({ ok: true, value: filled });
    expect(value).toEqual(before);
  });

  test('are never shared between results', () => {
    validateWithDefaults(schema, {}).value.options.tags.push('a');
    expect(validateWithDefaults(schema, {}).value.options.tags).toEqual([]);
  });

  test('copy nothing when there is nothing to fill', () => {
    const value = validateWithDefaults(schema, { rows: [{}] }).value;
    expect(validateWithDefaults(schema, value).value).toBe(value);
    expect(validateWithDefaults({ type: 'object' }, value).value).toBe(value);
  });

  test('are known to the type checker', () => {
    const filled = Object.keys(schema.properties).filter(
      (name) => defaultOf(schema, schema.properties[name]) !== undefined,
    );
    expect(filled).toEqual(['size', 'options', 'unit']);
  });

  test('end in a recursive schema', () => {
    expect(validateWithDefaults({ properties: { next: { $ref: '#', default: {} } } }, {}).value).toEqual({ next: {} });
  });
});
