// Describes the signature of a built-in function or method, and checks arguments against it at run time.
import type { EvaluationBudget } from '../budget.ts';
import { ExpressionError, wrongTypeError } from '../error.ts';
import { isObject, isScalar, type Value } from '../value.ts';

export type Callback = (...args: Value[]) => Value;
export type BuiltinArgument = Value | Callback;

/** For each kind of parameter, how messages describe it and which values it accepts. */
export const PARAMETERS = {
  string: { description: 'a string', accepts: (value) => typeof value === 'string' },
  number: { description: 'a number', accepts: (value) => typeof value === 'number' },
  scalar: { description: 'a string, a number or a boolean', accepts: isScalar },
  null: { description: 'null', accepts: (value) => value === null },
  list: { description: 'a list', accepts: Array.isArray },
  object: { description: 'an object', accepts: isObject },
  json: { description: 'a value', accepts: (value) => value !== undefined && typeof value !== 'function' },
  any: { description: 'a value', accepts: (value) => typeof value !== 'function' },
  callback: { description: 'an arrow function', accepts: (value) => typeof value === 'function' },
} satisfies Record<string, { description: string; accepts: (value: BuiltinArgument) => boolean }>;

export type ParameterKind = keyof typeof PARAMETERS;

/** A built-in function or method. The evaluator and the type checker both check calls against it. */
export interface Builtin {
  takes: ParameterKind[];
  /** Parameters after `takes` that may be left out or be absent. */
  optional?: ParameterKind[];
  /** The kind of any further arguments. */
  rest?: ParameterKind;
  /** The type of the result. It is left out if the type depends on the arguments. */
  returns?: 'string' | 'number' | 'integer' | 'boolean';
  /** Computes the result from arguments that are already checked. A method's receiver comes first in `args`. */
  run(args: never, budget: EvaluationBudget): Value;
}

export function parameterAt({ takes, optional, rest }: Builtin, position: number): ParameterKind | undefined {
  return takes[position] ?? optional?.[position - takes.length] ?? rest;
}

export function isOptionalAt({ takes, optional = [] }: Builtin, position: number): boolean {
  return position >= takes.length && position < takes.length + optional.length;
}

export function checkArguments(builtin: Builtin, args: BuiltinArgument[]): void {
  for (let position = 0; position < Math.max(args.length, builtin.takes.length); position++) {
    const parameter = parameterAt(builtin, position);
    if (!parameter) throw new ExpressionError('expected fewer arguments');
    const value = args[position];
    if (PARAMETERS[parameter].accepts(value) || (value === undefined && isOptionalAt(builtin, position))) continue;
    throw wrongTypeError(`${PARAMETERS[parameter].description} as argument ${position + 1}`, value);
  }
}
