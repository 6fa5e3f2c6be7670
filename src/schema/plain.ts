import type { Json } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { ASSERTIONS, listedSchemas } from './keywords.ts';

/**
 * True where a glance shows that a scalar or an empty list fits; false says nothing. Nearly every default is settled
 * here, for a thousandth of what compiling its schema would cost.
 */
export function obviouslyFits(schema: Schema, value: Json): boolean {
  if (typeof schema === 'boolean') return schema;
  const empty = Array.isArray(value) && value.length === 0;
  const type = value === null ? 'null' : empty ? 'array' : typeof value;
  if (type === 'object') return false;
  return Object.entries(schema).every(([keyword, rule]) => {
    switch (keyword) {
      case 'type':
        return [rule].flat().some((name) => name === type || (name === 'integer' && Number.isInteger(value)));
      case 'const':
        return rule === value;
      case 'enum':
        return (rule as Json[]).includes(value);
      case 'minimum':
        return typeof value !== 'number' || value >= (rule as number);
      case 'exclusiveMinimum':
        return typeof value !== 'number' || value > (rule as number);
      case 'maximum':
        return typeof value !== 'number' || value <= (rule as number);
      case 'anyOf':
        return listedSchemas(rule).some((branch) => obviouslyFits(branch, value));
      case 'items':
        return true;
      default:
        return !ASSERTIONS.has(keyword);
    }
  });
}
