// Finds the most useful reason that a value does not match a schema, and turns it into a message.
import type { ErrorObject } from 'ajv';
import type { Json, JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { suggest } from '../plan/suggest.ts';
import { missingDependent } from './ajv.ts';
import { listedSchemas } from './keywords.ts';
import { firstInvalidUnevaluated } from './members.ts';
import { expectedAndFound, listChoices, quoteJson, showJsonPath } from './messages.ts';
import { childOf, type JsonPath, pointerKeys } from './pointer.ts';
import type { SchemaValidator } from './validator.ts';

interface Problem {
  path: JsonPath;
  /** Descriptions of what would have been valid. Any one of them is enough. */
  expected: string[];
  found: string;
  /** Replaces "expected …, found …" where another wording reads better. */
  message?: string;
  /** Whether the value has a different type or constant altogether, so this branch of a union was not meant. */
  isWrongKind?: boolean;
}

const MAX_NAMED = 8;
const WRONG_KIND_KEYWORDS = new Set(['type', 'const', 'enum', 'false schema']);

/** Says why a value does not match a schema, such as `to[1]: expected a string, found a number`. */
export function explainMismatch(validator: SchemaValidator, schema: Schema, value: Json): string {
  const { path, expected, found, message } = new Explainer(validator).of(schema, value);
  return `${path.length > 0 ? `${showJsonPath(path)}: ` : ''}${message ?? `expected ${listChoices(expected)}, found ${found}`}`;
}

const prefixPath = (path: JsonPath, problem: Problem): Problem => ({ ...problem, path: [...path, ...problem.path] });

class Explainer {
  readonly #validator: SchemaValidator;
  readonly #cache = new Map<Schema, Map<Json, Problem>>();

  constructor(validator: SchemaValidator) {
    this.#validator = validator;
  }

  of(schema: Schema, value: Json): Problem {
    const byValue = this.#cache.get(schema) ?? new Map<Json, Problem>();
    this.#cache.set(schema, byValue);
    let problem = byValue.get(value);
    if (!problem) {
      const error = this.#validator.errorOf(schema, value) as ErrorObject;
      problem = prefixPath(pathIn(value, error.instancePath), this.#ofError(error));
      byValue.set(value, problem);
    }
    return problem;
  }

  #ofError(error: ErrorObject): Problem {
    const { keyword, params } = error;
    const [parent, value] = [error.parentSchema as JsonObject, error.data as JsonObject];
    switch (keyword) {
      case '$ref':
        return this.of(this.#validator.target(parent.$ref as string), value);
      case 'if':
        return this.of(parent[params.failingKeyword] as Schema, value);
      case 'anyOf':
      case 'oneOf':
        return this.#ofUnion(listedSchemas(parent[keyword]), value);
      case 'required': {
        const others = (parent.required as string[]).filter(
          (name) => name !== params.missingProperty && !Object.hasOwn(value, name as string),
        );
        return missingField(params.missingProperty, 'required', others);
      }
      case 'dependentRequired': {
        const [given, missing] = missingDependent(parent[keyword] as Json, value) as [string, string];
        return missingField(missing, `required with ${quoteJson(given)}`);
      }
      case 'additionalProperties':
        return unknownField(params.additionalProperty, parent);
      case 'propertyNames': {
        const { expected, found } = this.of(parent.propertyNames as Schema, params.propertyName);
        return { path: [params.propertyName], expected: [`a name that is ${listChoices(expected)}`], found };
      }
      case 'unevaluatedItems':
      case 'unevaluatedProperties': {
        const key = firstInvalidUnevaluated(this.#validator, parent, value) as string | number;
        if (parent[keyword] === false && typeof key === 'string') return unknownField(key, parent);
        return prefixPath([key], this.of(parent[keyword] as Schema, value[key] as Json));
      }
      default:
        return { path: [], ...expectedAndFound(error), isWrongKind: WRONG_KIND_KEYWORDS.has(keyword) };
    }
  }

  /** Reports only the branches that came closest to matching, because a list of all of them is hard to read. */
  #ofUnion(branches: Schema[], value: Json): Problem {
    const fitting = branches.flatMap((branch, index) => (this.#validator.fits(branch, value) ? [index + 1] : []));
    if (fitting.length > 0) {
      const found = `one that fits choices ${fitting.slice(0, 2).join(' and ')}`;
      return { path: [], expected: ['a value that fits exactly one choice of "oneOf"'], found };
    }
    const tags = branches.map((branch) => this.#wrongTag(branch, value));
    const problems = branches.map((branch, index) => tags[index] ?? this.of(branch, value));
    const ranks = problems.map(({ isWrongKind, path }, index) =>
      tags[index] ? 1 : isWrongKind && path.length === 0 ? 0 : 2,
    );
    const closest = problems.filter((_problem, index) => ranks[index] === Math.max(...ranks));
    const deepest = closest.reduce((a, b) => (b.path.length > a.path.length ? b : a));
    const peers = closest.filter(({ path }) => path.length === deepest.path.length);
    const samePlace = peers.filter(({ path }) => path.every((key, index) => key === deepest.path[index]));
    if (samePlace.length < peers.length && peers.every(({ found }) => found === 'nothing')) {
      const fields = listChoices([...new Set(peers.map(({ path }) => showJsonPath(path)))]);
      return { path: [], expected: [`the field ${fields}`], found: 'none of them' };
    }
    const found = samePlace.find((problem) => problem.found.startsWith('another'))?.found ?? deepest.found;
    return { ...deepest, expected: [...new Set(samePlace.flatMap((problem) => problem.expected))], found };
  }

  /** Returns the problem with a tag field such as `kind: { const: card }`. It shows that another branch was meant. */
  #wrongTag(branch: Schema, value: Json): Problem | undefined {
    if (typeof branch === 'boolean') return undefined;
    if (typeof branch.$ref === 'string') return this.#wrongTag(this.#validator.target(branch.$ref), value);
    for (const [name, field] of Object.entries((branch.properties ?? {}) as Record<string, JsonObject>)) {
      const member = childOf(value, name);
      const isTag = field.const !== undefined || listedSchemas(field.enum).length === 1;
      if (isTag && member !== undefined && !this.#validator.fits(field, member))
        return prefixPath([name], this.of(field, member));
    }
    return undefined;
  }
}

function missingField(name: string, why: string, others: string[] = []): Problem {
  const names = others.slice(0, MAX_NAMED).map((other) => showJsonPath([other]));
  if (others.length > MAX_NAMED) names.push(`${others.length - MAX_NAMED} more`);
  const also = names.length > 0 ? ` (also missing: ${names.join(', ')})` : '';
  return { path: [name], expected: ['a value'], found: 'nothing', message: `${why}, but missing${also}` };
}

function unknownField(name: string, schema: JsonObject): Problem {
  const suggestion = suggest(name, Object.keys(schema.properties ?? {}));
  const hint = suggestion === undefined ? '' : ` (did you mean ${quoteJson(suggestion)}?)`;
  return { path: [name], expected: ['no value'], found: 'one', message: `not a declared field${hint}` };
}

/** Converts a JSON pointer into `value` to a path, in which list positions are numbers. */
function pathIn(value: Json, pointer: string): JsonPath {
  let at: Json | undefined = value;
  return pointerKeys(pointer).map((key) => {
    const step = Array.isArray(at) ? Number(key) : key;
    at = childOf(at, key);
    return step;
  });
}
