// Handles the differences between the two supported dialects of JSON Schema, 2020-12 and draft-07.
import { isObject, type JsonObject } from '../../expr/value.ts';
import { ANNOTATIONS, ASSERTIONS, type KeywordForm } from '../../schema/keywords.ts';
import { quoteJson } from '../../schema/messages.ts';
import { keyPlace } from '../diagnostics/diagnostic.ts';
import { checkKeywordValue } from './keyword-values.ts';
import { type SchemaNode, type SchemaReporter, suggestQuoted } from './node.ts';
import { suggestKeyword } from './suggestions.ts';

const DRAFT_07 = /^https?:\/\/json-schema\.org\/draft-07\/schema#?$/;
const DRAFT_2020 = /^https?:\/\/json-schema\.org\/draft\/2020-12\/schema#?$/;
const NOT_IN_DRAFT_07 = /^(prefixItems|dependent(Required|Schemas)|unevaluated(Items|Properties)|m(in|ax)Contains)$/;
const UNSUPPORTED = new Map([
  ['$async', 'it would let every value pass'],
  ['$recursiveRef', 'use "$ref"'],
]);

export function isDraft07(node: SchemaNode | undefined): boolean {
  if (!node) return false;
  const declared = node.text('$schema');
  return declared === undefined ? isDraft07(node.parent) : DRAFT_07.test(declared);
}

export function checkDialect(node: SchemaNode, report: SchemaReporter): void {
  const declared = node.text('$schema');
  if (declared === undefined || DRAFT_07.test(declared) || DRAFT_2020.test(declared)) return;
  report({
    at: (node.child('$schema') as SchemaNode).place,
    message: `The dialect ${quoteJson(declared)} is not supported: a schema is JSON Schema 2020-12 or draft-07.`,
    hint: 'Leave "$schema" out for 2020-12.',
  });
}

/** A keyword, under the name that 2020-12 has for it. An unknown keyword has the form `any`. */
export interface SchemaKeyword {
  name: string;
  form: KeywordForm;
  node: SchemaNode;
}

/** Returns the keywords of a schema object that are well formed and have an effect, and reports the others. */
export function keywordsOf(schema: SchemaNode, draft07: boolean, report: SchemaReporter): SchemaKeyword[] {
  const written = schema.value as JsonObject;
  const keywords: SchemaKeyword[] = [];
  for (const [key, node] of schema.children) {
    const reject = (message: string, more = {}): void => report({ at: keyPlace(node.place), message, ...more });
    const name = draft07 && Array.isArray(written.items) ? (TUPLE_NAMES.get(key) ?? key) : key;
    const form = ASSERTIONS.get(name) ?? ANNOTATIONS.get(name) ?? OTHER_FORMS.get(name);
    if (UNSUPPORTED.has(key)) {
      reject(`"${key}" is not supported: ${UNSUPPORTED.get(key)}.`);
    } else if (draft07 && NOT_IN_DRAFT_07.test(key)) {
      reject(`Draft-07 has no "${key}", so it would be ignored.`, { hint: 'Leave "$schema" out for 2020-12.' });
    } else if (draft07 && '$ref' in written && key !== '$ref' && ASSERTIONS.has(key)) {
      reject(`Draft-07 ignores "${key}" beside "$ref".`, { severity: 'warning', hint: 'Put both under "allOf".' });
    } else if (key === 'dependencies' && ('dependentRequired' in written || 'dependentSchemas' in written)) {
      reject('"dependencies" is not supported beside "dependentRequired" or "dependentSchemas", which replace it.');
    } else if (!draft07 && key === 'items' && Array.isArray(node.value)) {
      const hint = 'Leave out the list for one schema for all items, or write "prefixItems" for one a position.';
      reject('"items" must be one schema, but is a list.', { hint });
    } else if (!draft07 && name === 'additionalItems') {
      if (!Array.isArray(written.items))
        reject('2020-12 has no "additionalItems".', { hint: 'After "prefixItems", "items" covers the rest.' });
    } else if (form) {
      if (checkKeywordValue(key, form, node, report)) keywords.push({ name, form, node });
    } else {
      const meant = suggestKeyword(key);
      if (meant === undefined || meant === key) keywords.push({ name, form: 'any', node });
      else reject(`Unknown keyword ${quoteJson(key)}, which would be ignored.`, suggestQuoted(meant));
    }
  }
  return keywords;
}

const TUPLE_NAMES = new Map([
  ['items', 'prefixItems'],
  ['additionalItems', 'items'],
]);
const OTHER_FORMS = new Map<string, KeywordForm>([
  ['dependencies', 'named schemas'],
  ['$dynamicRef', 'text'],
]);

/** Rewrites OpenAPI's `nullable: true` as a `type` that includes null. */
export function widenNullable(schema: JsonObject): void {
  if (schema.nullable !== true || schema.type === undefined || isObject(schema.type)) return;
  schema.type = [...new Set([schema.type, 'null'].flat())];
  delete schema.nullable;
}
