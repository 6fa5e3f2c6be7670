import { isScalar } from '../../../expr/text.ts';
import { ABSENT_NAME, childrenOf, type Expr, type ExprOf } from '../../../expr/tree.ts';
import { isObject, type Json } from '../../../expr/value.ts';
import type { Schema } from '../../../plan/reference.ts';
import { pairSchemas } from '../schemas.ts';
import type { Source } from './node.ts';
import { ABSENT, bare, derived, fieldOf, isSame, literal, not, record, type Term, term, via } from './term.ts';

/** What the names in an expression stand for. */
export interface Scope {
  names: Record<string, Term>;
  step?(id: string): Term;
  onReveal?(value: Term, written: Expr): void;
}

export function termOf(expr: Expr | undefined, scope: Scope, depth = 0): Term {
  const inner = (one: Expr): Term => termOf(one, scope, depth);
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
      return fieldOf(inner(expr.object), expr.name);
    case 'index': {
      const [object, index] = [inner(expr.object), inner(expr.index)];
      const { value } = bare(index);
      return typeof value === 'string' ? derived(fieldOf(object, value), index) : term('index', [object, index]);
    }
    case 'arrow': {
      const params = Object.fromEntries(expr.params.map((name, at) => [name, term(`parameter ${depth} ${at}`)]));
      return term('arrow', [termOf(expr.body, { ...scope, names: { ...scope.names, ...params } }, depth + 1)]);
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
      return text(expr.parts.map((part) => (typeof part === 'string' ? literal(part) : inner(part))));
    case 'object':
      if (expr.entries.every(({ key }) => typeof key === 'string')) {
        return record(expr.entries.map(({ key, value }) => [key as string, inner(value)]));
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
  const { value } = bare(operand);
  if (op === '-' && typeof value === 'number') return derived(literal(-value), operand);
  return op === '!' ? not(operand) : term(op, [operand]);
}

/** `previous.id == 'draft'` asks about a state, whatever that is called. */
function operation(op: string, left: Term, right: Term): Term {
  const [id, name] = [bare(left), bare(right).value];
  const state = id.op === 'state id' && typeof name === 'string' && id.fields?.get(name);
  return state ? term(`previous state ${op}`, [state]) : term(op, [left, right]);
}

/** Text made of parts. Those that are known are joined, so it does not matter which of them a variable held. */
export function text(parts: Term[]): Term {
  const joined: Term[] = [];
  const flat = parts.flatMap((part) => {
    const { op, args } = bare(part);
    return op === 'text' && args.length < 100 ? args.map((arg) => derived(arg, part)) : part;
  });
  for (const part of flat) {
    const last = joined.at(-1);
    const [before, value] = [last && bare(last).value, bare(part).value];
    if (!isScalar(value)) joined.push(part);
    else if (last && typeof before === 'string' && before.length < 100_000) {
      joined[joined.length - 1] = derived(literal(before + value), last, part);
    } else if (value !== '') joined.push(derived(literal(String(value)), part));
  }
  const [only = literal('')] = joined;
  return joined.length <= 1 && typeof bare(only).value === 'string' ? only : term('text', joined);
}

/** A value once a schema's defaults are filled in. */
export function conformed(value: Term, schema: Schema | undefined, source: Source): Term {
  const defaults = defaultsOf(schema);
  const [op, filled] = defaults.elsewhere ? ['nested defaults', defaults.elsewhere] : ['defaults', defaults.fields];
  const inner = bare(value);
  const isFilled = filled.args.length === 0 || (inner.op === op && isSame(inner.args[1] as Term, filled));
  return isFilled ? via(source, value) : term(op, [value, via(source, filled)]);
}

/** The default that a schema gives one of its own fields. */
export function defaultOf(schema: Schema | undefined, field: string): Term {
  return fieldOf(defaultsOf(schema).fields, field);
}

interface Defaults {
  /** Those of the schema's own fields. */
  fields: Term;
  /** All of them by their paths, if some stand further in or are shared between places. */
  elsewhere?: Term;
}

const NO_DEFAULTS: Defaults = { fields: record([]) };
const knownDefaults = new WeakMap<object, Defaults>();

function defaultsOf(schema: Schema | undefined): Defaults {
  if (!isObject(schema)) return NO_DEFAULTS;
  const defaults = knownDefaults.get(schema) ?? findDefaults(schema);
  knownDefaults.set(schema, defaults);
  return defaults;
}

function findDefaults(schema: Schema): Defaults {
  if (!JSON.stringify(schema).includes('"default"')) return NO_DEFAULTS;
  const places = pairSchemas('', undefined, schema);
  const all = places.flatMap(({ path, after }): [string, Term][] =>
    isObject(after) && after.default !== undefined ? [[path, literal(after.default)]] : [],
  );
  const top = places[0]?.after;
  const own = Object.entries((isObject(top) && top.properties) || {}).flatMap(
    ([name, field]: [string, Json]): [string, Term][] =>
      isObject(field) && field.default !== undefined ? [[name, literal(field.default)]] : [],
  );
  return { fields: record(own), elsewhere: all.length > own.length ? record(all) : undefined };
}
