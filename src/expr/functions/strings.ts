// The built-in methods of strings, such as `includes` and `split`. Each charges the budget for the text that it reads
// or makes.
import type { EvaluationBudget } from '../budget.ts';
import { ExpressionError } from '../error.ts';
import type { Builtin } from './builtin.ts';

/** In the worst case a search compares much of `part` at every position, so a long `part` costs more. */
function chargeForSearch(text: string, part: string, budget: EvaluationBudget): void {
  budget.chargeForReading(text.length + Math.max(0, text.length - part.length) * Math.floor(part.length / 256));
}

function searchMethod(
  returns: Builtin['returns'],
  find: (text: string, part: string, from?: number) => boolean | number,
): Builtin {
  return {
    takes: ['string'],
    optional: ['number'],
    returns,
    run([text, part, from]: [string, string, number?], budget) {
      chargeForSearch(text, part, budget);
      return find(text, part, from);
    },
  };
}

function affixMethod(name: 'startsWith' | 'endsWith'): Builtin {
  return {
    takes: ['string'],
    returns: 'boolean',
    run([text, part]: [string, string], budget) {
      budget.chargeForReading(part.length);
      return text[name](part);
    },
  };
}

function transformMethod(name: 'toLowerCase' | 'toUpperCase' | 'trim' | 'trimStart' | 'trimEnd'): Builtin {
  return {
    takes: [],
    returns: 'string',
    run([text]: [string], budget) {
      const result = text[name]();
      budget.chargeForNewText(Math.max(text.length, result.length));
      return result;
    },
  };
}

function sliceMethod(name: 'slice' | 'substring'): Builtin {
  return {
    takes: ['number'],
    optional: ['number'],
    returns: 'string',
    run([text, start, end]: [string, number, number?], budget) {
      const part = text[name](start, end);
      budget.chargeForReading(part.length);
      return part;
    },
  };
}

function padMethod(name: 'padStart' | 'padEnd'): Builtin {
  return {
    takes: ['number'],
    optional: ['string'],
    returns: 'string',
    run([text, length, filler]: [string, number, string?], budget) {
      budget.chargeForNewText(Math.max(text.length, length));
      return text[name](length, filler);
    },
  };
}

function replaceMethod(name: 'replace' | 'replaceAll'): Builtin {
  return {
    takes: ['string', 'string'],
    returns: 'string',
    run([text, part, replacement]: [string, string, string], budget) {
      chargeForSearch(text, part, budget);
      const count = countOccurrences(text, part, name === 'replace' ? 1 : Infinity, budget);
      budget.chargeForNewText(text.length + count * (replacement.length - part.length));
      // The replacement is passed as a function, so that `$&` in it stays plain text.
      return text[name](part, () => replacement);
    },
  };
}

function countOccurrences(text: string, part: string, limit: number, budget: EvaluationBudget): number {
  let count = 0;
  for (let from = 0; count < limit && from <= text.length; count++) {
    const at = text.indexOf(part, from);
    if (at < 0) break;
    budget.spend(2);
    from = at + Math.max(1, part.length);
  }
  return count;
}

export const STRING_METHODS = {
  at: { takes: ['number'], run: ([text, index]: [string, number]) => text.at(index) },
  includes: searchMethod('boolean', (text, part, from) => text.includes(part, from)),
  indexOf: searchMethod('integer', (text, part, from) => text.indexOf(part, from)),
  lastIndexOf: searchMethod('integer', (text, part, from) => text.lastIndexOf(part, from)),
  startsWith: affixMethod('startsWith'),
  endsWith: affixMethod('endsWith'),
  slice: sliceMethod('slice'),
  substring: sliceMethod('substring'),
  toLowerCase: transformMethod('toLowerCase'),
  toUpperCase: transformMethod('toUpperCase'),
  trim: transformMethod('trim'),
  trimStart: transformMethod('trimStart'),
  trimEnd: transformMethod('trimEnd'),
  padStart: padMethod('padStart'),
  padEnd: padMethod('padEnd'),
  replace: replaceMethod('replace'),
  replaceAll: replaceMethod('replaceAll'),
  repeat: {
    takes: ['number'],
    returns: 'string',
    run([text, count]: [string, number], budget) {
      if (count < 0) throw new ExpressionError('the count is negative');
      budget.chargeForNewText(text.length * Math.trunc(count));
      return text.repeat(count);
    },
  },
  split: {
    takes: ['string'],
    optional: ['number'],
    run([text, separator, limit]: [string, string, number?], budget) {
      chargeForSearch(text, separator, budget);
      countOccurrences(text, separator, limit === undefined ? Infinity : limit >>> 0, budget);
      return text.split(separator, limit);
    },
  },
} satisfies Record<string, Builtin>;
