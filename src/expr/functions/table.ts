// The tables of every function and method that an expression can call.
import type { Builtin } from './builtin.ts';
import { DATA_FUNCTIONS } from './data.ts';
import { LIST_METHODS } from './lists.ts';
import { NUMBER_FUNCTIONS, NUMBER_METHODS } from './numbers.ts';
import { STRING_METHODS } from './strings.ts';

export type BuiltinTable = ReadonlyMap<string, Builtin>;
/** The kinds of value that have methods. */
export type Receiver = 'string' | 'number' | 'list';

const tableOf = (rows: Record<string, Builtin>): BuiltinTable => new Map(Object.entries(rows));

export const FUNCTIONS: BuiltinTable = tableOf({ ...NUMBER_FUNCTIONS, ...DATA_FUNCTIONS });

export const METHODS: Record<Receiver, BuiltinTable> = {
  string: tableOf(STRING_METHODS),
  number: tableOf(NUMBER_METHODS),
  list: tableOf(LIST_METHODS),
};

export function isReceiver(kind: string): kind is Receiver {
  return Object.hasOwn(METHODS, kind);
}
