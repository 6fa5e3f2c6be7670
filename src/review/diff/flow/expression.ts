// Turns expressions into terms (symbolic values), and applies the defaults of a schema to a term.

import { ABSENT_NAME, childrenOf, type Expr, type ExprOf } from '../../../expr/tree.ts';
import { isObject, isScalar, type Json } from '../../../expr/value.ts';
import type { Schema } from '../../../plan/reference.ts';
import { pairSchemas } from '../schemas.ts';
import type { FlowSource } from './node.ts';
import {
  ABSENT,
  fieldTerm,
  inheritSources,
  isSameTerm,
  literal,
  not,
  objectTerm,
  stripSources,
  type Term,
  term,
  withSource,
} from './term.ts';

/** The terms that the names in an expression stand for. */
export interface TermScope {
  names: Record<string, Term>;
  step?(id: string): Term;
  onReveal?(value: Term, written: Expr): void;
}

export function exprToTerm(expr: Expr | undefined, scope: TermScope, depth = 0): Term {
  const inner = (expr: Expr): Term => exprToTerm(expr, scope, depth);
  switch (expr?.t) {
    case undefined:
      return ABSENT;
    case 'literal':
      return literal(expr.value);
    case 'name':
      if (Object.hasOwn(scope.names, expr.name)) return scope.names[expr.name] as Term;
      return expr.name === ABSENT_NAME ? ABSENT : term(expr.name);
    case 'step':
      return scope.step?.(expr.id) ?? ABSENT;
    case 'chain':
      return inner(expr.value);
    case 'member':
      return fieldTerm(inner(expr.object), expr.name);
    case 'index': {
      const [object, index] = [inner(expr.object), inner(expr.index)];
      const { value } = stripSources(index);
      return typeof value === 'string'
        ? inheritSources(fieldTerm(object, value), index)
        : term('index', [object, index]);
    }
    case 'arrow': {
      const params = Object.fromEntries(expr.params.map((name, index) => [name, term(`parameter ${depth} ${index}`)]));
      return term('arrow', [exprToTerm(expr.body, { ...scope, names: { ...scope.names, ...params } }, depth + 1)]);
    }
    case 'call': {
      const value = term(`${expr.name}()`, expr.args.map(inner));
      if (expr.name === 'reveal') scope.onReveal?.(value, expr);
      return value;
    }
    case 'method':
      return term(`method ${expr.name}`, childrenOf(expr).map(inner));
    case 'unary':
      return unary(expr, inner(expr.value));
    case 'binary':
    case 'logical':
      return operation(expr.op, inner(expr.left), inner(expr.right));
    case 'template':
      return concatTerms(expr.parts.map((part) => (typeof part === 'string' ? literal(part) : inner(part))));
    case 'object':
      if (expr.entries.every(({ key }) => typeof key === 'string')) {
        return objectTerm(expr.entries.map(({ key, value }) => [key as string, inner(value)]));
      }
      return term(
        'merge',
        expr.entries.flatMap(({ key, value }) => [typeof key === 'object' ? inner(key) : literal(key), inner(value)]),
      );
    case 'spread':
    case 'conditional':
    case 'list':
      return term(expr.t, childrenOf(expr).map(inner));
  }
}

function unary({ op }: ExprOf<'unary'>, operand: Term): Term {
  const { value } = stripSources(operand);
  if (op === '-' && typeof value === 'number') return inheritSources(literal(-value), operand);
  return op === '!' ? not(operand) : term(op, [operand]);
}

/**
 * Builds a binary operation. `previous.id == 'draft'` becomes a reference to the state itself, so that renaming the
 * state is not a change.
 */
function operation(op: string, left: Term, right: Term): Term {
  const [id, name] = [stripSources(left), stripSources(right).value];
  const state = id.op === 'state id' && typeof name === 'string' && id.fields?.get(name);
  return state ? term(`previous state ${op}`, [state]) : term(op, [left, right]);
}

/**
 * Concatenates terms as text. Adjacent literals are joined, so moving a part of a text into a variable is not a change.
 */
export function concatTerms(parts: Term[]): Term {
  const joined: Term[] = [];
  const flat = parts.flatMap((part) => {
    const { op, args } = stripSources(part);
    return op === 'text' && args.length < 100 ? args.map((arg) => inheritSources(arg, part)) : part;
  });
  for (const part of flat) {
    const last = joined.at(-1);
    const [before, value] = [last && stripSources(last).value, stripSources(part).value];
    if (!isScalar(value)) joined.push(part);
    else if (last && typeof before === 'string' && before.length < 100_000) {
      joined[joined.length - 1] = inheritSources(literal(before + value), last, part);
    } else if (value !== '') joined.push(inheritSources(literal(String(value)), part));
  }
  const [only = literal('')] = joined;
  return joined.length <= 1 && typeof stripSources(only).value === 'string' ? only : term('text', joined);
}

/** Returns the term for a value after the schema's defaults are filled in. */
export function withSchemaDefaults(value: Term, schema: Schema | undefined, source: FlowSource): Term {
  const defaults = defaultsOf(schema);
  const [op, filled] = defaults.byPath ? ['nested defaults', defaults.byPath] : ['defaults', defaults.fields];
  const inner = stripSources(value);
  const isFilled = filled.args.length === 0 || (inner.op === op && isSameTerm(inner.args[1] as Term, filled));
  return isFilled ? withSource(source, value) : term(op, [value, withSource(source, filled)]);
}

/** Returns the default that a schema gives one of its top-level fields. */
export function fieldDefault(schema: Schema | undefined, field: string): Term {
  return fieldTerm(defaultsOf(schema).fields, field);
}

interface Defaults {
  /** The defaults of the schema's top-level fields. */
  fields: Term;
  /** All the defaults by path. It is set only if some are nested or shared between places. */
  byPath?: Term;
}

const NO_DEFAULTS: Defaults = { fields: objectTerm([]) };
const defaultsCache = new WeakMap<object, Defaults>();

function defaultsOf(schema: Schema | undefined): Defaults {
  if (!isObject(schema)) return NO_DEFAULTS;
  const defaults = defaultsCache.get(schema) ?? findDefaults(schema);
  defaultsCache.set(schema, defaults);
  return defaults;
}

function findDefaults(schema: Schema): Defaults {
  if (!JSON.stringify(schema).includes('"default"')) return NO_DEFAULTS;
  const places = pairSchemas('', undefined, schema);
  const all = places.flatMap(({ path, after }): [string, Term][] =>
    isObject(after) && after.default !== undefined ? [[path, literal(after.default)]] : [],
  );
  const top = places[0]?.after;
  const topLevel = Object.entries((isObject(top) && top.properties) || {}).flatMap(
    ([name, field]: [string, Json]): [string, Term][] =>
      isObject(field) && field.default !== undefined ? [[name, literal(field.default)]] : [],
  );
  return { fields: objectTerm(topLevel), byPath: all.length > topLevel.length ? objectTerm(all) : undefined };
}
