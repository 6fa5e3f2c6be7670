// Configures Ajv, the JSON Schema library, and replaces the keywords that it gets wrong or checks too slowly.
import type { FuncKeywordDefinition, Vocabulary } from 'ajv';
import core from 'ajv/dist/core.js';
import applicator from 'ajv/dist/vocabularies/applicator/index.js';
import format from 'ajv/dist/vocabularies/format/index.js';
import validation from 'ajv/dist/vocabularies/validation/index.js';
import { isObject, type Json, type JsonObject } from '../expr/value.ts';
import type { Schema } from '../plan/reference.ts';
import { firstDuplicate, isMultiple, ValueIndex } from './exact-comparison.ts';
import { FORMATS } from './formats.ts';
import { firstInvalidUnevaluated } from './members.ts';
import { patternOf } from './pattern/index.ts';
import type { SchemaValidator } from './validator.ts';

export type Ajv = InstanceType<typeof core>;
type KeywordTest<T> = (this: SchemaValidator, value: T) => boolean;

/** Unwraps a CommonJS module. Node imports `exports` as the default, but bundlers may import `exports.default`. */
const defaultExport = <T>(module: T): T => (module as { default?: T }).default ?? module;

function keyword<S, T>(
  name: string,
  type: FuncKeywordDefinition['type'],
  compile: (value: S, parent: JsonObject) => KeywordTest<T>,
): FuncKeywordDefinition {
  return { keyword: name, type, errors: false, compile };
}

/** For `dependentRequired`, returns the first field that is present and the field it requires that is missing. */
export function missingDependent(dependencies: Json, value: JsonObject): [string, string] | undefined {
  for (const [name, others] of Object.entries(dependencies as Record<string, string[]>)) {
    const missing = Object.hasOwn(value, name) ? others.find((other) => !Object.hasOwn(value, other)) : undefined;
    if (missing !== undefined) return [name, missing];
  }
  return undefined;
}

function oneOfValues(values: Json[]): KeywordTest<Json> {
  const index = new ValueIndex(values);
  return (value) => index.has(value);
}

function unevaluated(_rest: Schema, parent: JsonObject): KeywordTest<Json[] | JsonObject> {
  return function (value) {
    return firstInvalidUnevaluated(this, parent, value) === undefined;
  };
}

/** Replacements for the keywords that Ajv gets wrong or checks in more than linear time. */
const REPLACED_KEYWORDS: FuncKeywordDefinition[] = [
  keyword('$ref', undefined, (ref: string): KeywordTest<Json> => {
    return function (value) {
      return this.fitsRef(ref, value);
    };
  }),
  keyword('const', undefined, (constant: Json) => oneOfValues([constant])),
  keyword('enum', undefined, oneOfValues),
  keyword('multipleOf', 'number', (step: number) => (value: number) => isMultiple(value, step)),
  keyword('uniqueItems', 'array', (unique: boolean) => (items: Json[]) => !unique || !firstDuplicate(items)),
  keyword('dependentRequired', 'object', (dependencies: Json) => (value: Json) => {
    return isObject(value) && !missingDependent(dependencies, value);
  }),
  keyword('contains', 'array', (wanted: Schema, parent): KeywordTest<Json[]> => {
    const { minContains = 1, maxContains = Infinity } = parent as Record<string, number>;
    return function (items) {
      const count = items.filter((item) => this.fits(wanted, item)).length;
      return count >= minContains && count <= maxContains;
    };
  }),
  keyword('unevaluatedItems', 'array', unevaluated),
  keyword('unevaluatedProperties', 'object', unevaluated),
];

/** Creates an Ajv with only the keywords that are needed. It loads no meta-schema and registers no schema by `$id`. */
export function createAjv(): Ajv {
  const ajv = new (defaultExport(core))({
    meta: false,
    validateSchema: false,
    addUsedSchema: false,
    strict: false,
    strictNumbers: true,
    logger: false,
    ownProperties: true,
    passContext: true,
    messages: false,
    verbose: true,
    // When Ajv unrolls `required` instead of looping, it skips a field named "".
    loopRequired: 1,
    formats: FORMATS,
    code: { optimize: false, regExp: Object.assign((source: string) => patternOf(source), { code: 'patternOf' }) },
  });
  const replaced = new Set(REPLACED_KEYWORDS.map((definition) => definition.keyword));
  const builtIn: Vocabulary = [
    ...defaultExport(validation),
    ...defaultExport(format),
    ...defaultExport(applicator)(true),
  ];
  ajv.addVocabulary(
    builtIn.filter((definition) => typeof definition === 'string' || !replaced.has(definition.keyword)),
  );
  return ajv.addVocabulary(REPLACED_KEYWORDS);
}
