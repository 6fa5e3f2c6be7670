// The built-in functions and methods for numbers, such as `Math.round` and `toFixed`.
import { ExpressionError } from '../error.ts';
import { exactNumber } from '../number.ts';
import type { Value } from '../value.ts';
import type { Builtin } from './builtin.ts';

const DECIMAL = /^[+-]?(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?$/i;

function math(apply: (value: number) => number, returns?: Builtin['returns']): Builtin {
  return { takes: ['number'], returns, run: ([value]: [number]) => exactNumber(apply(value)) };
}

function minOrMax(pick: (a: number, b: number) => number): Builtin {
  return {
    takes: [],
    rest: 'number',
    run(values: number[]) {
      if (values.length === 0) throw new ExpressionError('there is no number to choose from');
      return values.reduce((best, value) => pick(best, value));
    },
  };
}

export const NUMBER_FUNCTIONS = {
  'Math.abs': math(Math.abs),
  'Math.ceil': math(Math.ceil, 'integer'),
  'Math.floor': math(Math.floor, 'integer'),
  'Math.round': math(Math.round, 'integer'),
  'Math.trunc': math(Math.trunc, 'integer'),
  'Math.sign': math(Math.sign, 'integer'),
  'Math.sqrt': math(Math.sqrt, 'number'),
  'Math.pow': { takes: ['number', 'number'], run: ([base, power]: [number, number]) => exactNumber(base ** power) },
  'Math.min': minOrMax(Math.min),
  'Math.max': minOrMax(Math.max),
  'Number.isInteger': { takes: ['any'], returns: 'boolean', run: ([value]: [Value]) => Number.isInteger(value) },
  Number: {
    takes: ['scalar'],
    returns: 'number',
    run([value]: [string | number | boolean], budget) {
      if (typeof value === 'string') {
        budget.chargeForReading(value.length);
        if (!DECIMAL.test(value.trim())) throw new ExpressionError('the text is not a decimal number');
      }
      return exactNumber(Number(value));
    },
  },
} satisfies Record<string, Builtin>;

export const NUMBER_METHODS = {
  toFixed: {
    takes: [],
    optional: ['number'],
    returns: 'string',
    run([value, digits = 0]: [number, number?], budget) {
      if (digits < 0 || digits > 100) throw new ExpressionError('the number of digits is not from 0 to 100');
      budget.chargeForNewText(digits);
      return value.toFixed(digits);
    },
  },
} satisfies Record<string, Builtin>;
