// The built-in functions for objects, JSON and text encoding, such as `Object.keys` and `JSON.parse`.
import { type EvaluationBudget, FIELD_WORK } from '../budget.ts';
import { ExpressionError, wrongTypeError } from '../error.ts';
import { JsonError, parseJson } from '../json.ts';
import { asString } from '../operators.ts';
import { type Json, type JsonObject, scalarText, type Value, writeField } from '../value.ts';
import type { Builtin } from './builtin.ts';

/** Replaces the JSON parser's own messages, which quote the text and so could reveal a secret. */
const PARSE_ERRORS: Record<JsonError['reason'], string> = {
  syntax: 'the text is not JSON',
  'too large': 'a number is too large to hold exactly',
  'too precise': 'a number is too precise to hold exactly',
  depth: 'the text is nested too deeply',
};

function objectLister(list: (object: JsonObject) => Json[]): Builtin {
  return {
    takes: ['object'],
    run([object]: [JsonObject], budget) {
      const items = list(object);
      budget.spend(items.length * FIELD_WORK);
      return items;
    },
  };
}

function textEncoder(convert: (text: string) => string, reason: string): Builtin {
  return {
    takes: ['string'],
    returns: 'string',
    run([text]: [string], budget) {
      budget.chargeForReading(text.length);
      let result: string;
      try {
        result = convert(text);
      } catch {
        throw new ExpressionError(reason);
      }
      budget.chargeForNewText(result.length);
      return result;
    },
  };
}

function parse(text: string, { rounding }: EvaluationBudget): Json {
  try {
    return parseJson(text, 'refuse', rounding);
  } catch (error) {
    if (!(error instanceof JsonError)) throw error;
    throw new ExpressionError(PARSE_ERRORS[error.reason], error.reason === 'depth' ? 'limit' : 'expression');
  }
}

function chargeForParts(value: Json, budget: EvaluationBudget): void {
  budget.spend(1);
  if (typeof value !== 'object' || value === null) return;
  budget.spend(FIELD_WORK);
  for (const inner of Object.values(value)) chargeForParts(inner, budget);
}

export const DATA_FUNCTIONS = {
  'Object.keys': objectLister(Object.keys),
  'Object.values': objectLister(Object.values),
  'Object.entries': objectLister(Object.entries),
  'Object.fromEntries': {
    takes: ['list'],
    run([pairs]: [Json[]], budget) {
      budget.spend(pairs.length * FIELD_WORK);
      const object: JsonObject = {};
      for (const pair of pairs) {
        if (!Array.isArray(pair)) throw wrongTypeError('a [key, value] pair', pair);
        writeField(object, asString(pair[0]), pair[1]);
      }
      return object;
    },
  },
  'Array.isArray': { takes: ['any'], returns: 'boolean', run: ([value]: [Value]) => Array.isArray(value) },
  'JSON.stringify': {
    takes: ['json'],
    optional: ['null', 'number'],
    returns: 'string',
    run([value, , indent = 0]: [Json, null?, number?], budget) {
      if (!Number.isInteger(indent) || indent < 0 || indent > 10) {
        throw new ExpressionError('the indent is not a whole number from 0 to 10');
      }
      budget.spend(budget.measure(value, indent) / 4);
      const text = JSON.stringify(value, null, indent);
      budget.chargeForNewText(text.length);
      return text;
    },
  },
  'JSON.parse': {
    takes: ['string'],
    run([text]: [string], budget) {
      budget.chargeForReading(text.length);
      const value = parse(text, budget);
      chargeForParts(value, budget);
      return value;
    },
  },
  String: { takes: ['scalar'], returns: 'string', run: ([value]: [Value]) => scalarText(value) },
  encodeURIComponent: textEncoder(encodeURIComponent, 'the text holds half a character'),
  decodeURIComponent: textEncoder(decodeURIComponent, 'the text is not percent-encoded UTF-8'),
  reveal: { takes: ['any'], run: ([value]: [Value]) => value },
} satisfies Record<string, Builtin>;
