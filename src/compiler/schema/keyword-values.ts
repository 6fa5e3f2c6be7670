// Checks that each keyword of a JSON Schema has the right kind of value.
import { isObject, type Json, type JsonObject } from '../../expr/value.ts';
import { firstDuplicate } from '../../schema/exact-comparison.ts';
import { ASSERTIONS, type KeywordForm } from '../../schema/keywords.ts';
import { describeKind, listChoices, quoteJson, TYPE_NAMES } from '../../schema/messages.ts';
import { parsePattern } from '../../schema/pattern/index.ts';
import { keyPlace, type Place } from '../diagnostics/diagnostic.ts';
import { type SchemaNode, type SchemaReporter, suggestQuoted } from './node.ts';
import { isUnrecognizedKey, suggestFormat, suggestType } from './suggestions.ts';

const isNonEmptyList = (value: Json): boolean => Array.isArray(value) && value.length > 0;

/**
 * This table does the job of the meta-schema. It costs far less than loading a validator, and gives better messages.
 */
const FORMS: Record<KeywordForm, [wanted: string, test: (value: Json) => boolean]> = {
  any: ['', () => true],
  schema: ['', () => true],
  schemas: ['a list of one schema or more', isNonEmptyList],
  'named schemas': ['an object with a schema for each name', isObject],
  text: ['a string', (value) => typeof value === 'string'],
  flag: ['true or false', (value) => typeof value === 'boolean'],
  list: ['a list', Array.isArray],
  number: ['a number', (value) => typeof value === 'number'],
  positive: ['a number above 0', (value) => typeof value === 'number' && value > 0],
  count: ['a whole number, 0 or more', (value) => Number.isInteger(value) && (value as number) >= 0],
  names: ['a list of field names', Array.isArray],
  'named names': ['an object with a list of field names for each name', isObject],
  types: ['a type name or a list of them', (value) => !isObject(value) && (!Array.isArray(value) || value.length > 0)],
};

const ANCHOR = /^[A-Za-z_][-\w.]*$/;

export function describeValue(value: Json): string {
  if (Array.isArray(value) && value.length === 0) return 'an empty list';
  return typeof value === 'object' ? describeKind(value) : quoteJson(value);
}

/**
 * Checks a keyword's value, but not the subschemas in it. It returns whether the value is well formed enough to be read
 * further.
 */
export function checkKeywordValue(
  keyword: string,
  form: KeywordForm,
  node: SchemaNode,
  report: SchemaReporter,
): boolean {
  const { value } = node;
  const [wanted, test] = FORMS[form];
  if (!test(value)) {
    const message = `"${keyword}" must be ${wanted}, but is ${describeValue(value)}.`;
    report({ at: node.place, message, hint: hintFor(keyword, value) });
    return false;
  }
  if (form === 'names') checkNames(keyword, node, report);
  else if (form === 'named names')
    for (const [, names] of node.children) checkKeywordValue(keyword, 'names', names, report);
  else if (form === 'types') checkTypes(node, report);
  else if (keyword === 'pattern') checkPattern(value as string, node.place, report);
  else if (keyword === 'patternProperties')
    for (const [pattern, inner] of node.children) checkPattern(pattern, keyPlace(inner.place), report);
  else if (keyword === 'format') checkFormat(node, report);
  else if ((keyword === '$anchor' || keyword === '$dynamicAnchor') && !ANCHOR.test(value as string))
    report({ at: node.place, message: `"${keyword}" must be a plain name, but is ${describeValue(value)}.` });
  return true;
}

function hintFor(keyword: string, value: Json): string | undefined {
  if (keyword === 'required' && typeof value === 'boolean')
    return 'List the field under "required" beside "properties", in the object that holds it.';
  if (keyword === 'required' && typeof value === 'string') return `Write [${value}].`;
  if (keyword.startsWith('exclusiveM') && typeof value === 'boolean') return `Give the bound itself: ${keyword}: 0.`;
  if (keyword === '$ref' && value === null) return `Put it in quotes, since # starts a comment: $ref: '#/$defs/name'.`;
  if ((keyword === 'type' || keyword === 'description' || keyword === 'title') && isObject(value))
    return `If "${keyword}" is the name of a field, put it under "properties".`;
  return undefined;
}

function checkNames(keyword: string, list: SchemaNode, report: SchemaReporter): void {
  for (const [index, name] of (list.value as Json[]).entries()) {
    if (typeof name === 'string') continue;
    const message = `"${keyword}" must list field names, but has ${describeValue(name)}.`;
    report({ at: (list.child(index) as SchemaNode).place, message, hint: 'Put the name in quotes.' });
  }
  checkRepeats(keyword, list, report);
}

function checkRepeats(keyword: string, list: SchemaNode, report: SchemaReporter): void {
  const repeat = firstDuplicate(list.value as Json[]);
  const node = repeat && list.child(repeat[1]);
  if (node) report({ at: node.place, message: `"${keyword}" lists ${describeValue(node.value)} twice.` });
}

function checkTypes(types: SchemaNode, report: SchemaReporter): void {
  const isList = Array.isArray(types.value);
  if (isList) checkRepeats('type', types, report);
  for (const node of isList ? types.children.values() : [types]) {
    const { value } = node;
    if (TYPE_NAMES.has(value as string)) continue;
    const message = `Expected the type ${listChoices([...TYPE_NAMES.keys()])}, but found ${describeValue(value)}.`;
    if (value === null) {
      const hint = 'The name of the type needs quotes in YAML: "null".';
      report({ at: node.place, message: '"type" must name a type, but has no value.', hint, replacement: '"null"' });
    } else {
      report({
        at: node.place,
        message,
        ...suggestQuoted(typeof value === 'string' ? suggestType(value) : undefined),
      });
    }
  }
}

const validPatterns = new Set<string>();

function checkPattern(pattern: string, at: Place, report: SchemaReporter): void {
  if (validPatterns.has(pattern)) return;
  try {
    parsePattern(pattern);
    validPatterns.add(pattern);
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    const hint = 'Patterns are JavaScript regular expressions, without the slashes or flags.';
    report({ at, message: `The pattern ${quoteJson(pattern)} cannot be used: ${error.message}.`, hint });
  }
}

function checkFormat(node: SchemaNode, report: SchemaReporter): void {
  const meant = suggestFormat(node.value as string);
  if (meant === undefined) return;
  const message = `Unknown format ${quoteJson(node.value)}, so nothing would be checked.`;
  report({ at: node.place, message, ...suggestQuoted(meant) });
}

const FIELD_TYPES: unknown[] = ['string', 'number', 'integer', 'boolean', 'array', 'object'];
const BESIDE_PROPERTIES = ['type', 'required', 'additionalProperties'];

/**
 * Reports fields that are written directly in a schema, and not under `properties`. They would be ignored as unknown
 * keywords, and the schema would allow anything.
 */
export function checkMisplacedFields(schema: JsonObject, node: SchemaNode, report: SchemaReporter): void {
  if (schema.properties !== undefined || (schema.type ?? 'object') !== 'object') return;
  const keys = Object.keys(schema);
  if (keys.some((key) => ASSERTIONS.has(key) && !BESIDE_PROPERTIES.includes(key))) return;
  for (const key of keys.filter(isUnrecognizedKey)) {
    const diagnostic = explainMisplacedField(key, schema[key] as Json);
    if (!diagnostic) continue;
    report({ at: keyPlace((node.child(key) as SchemaNode).place), ...diagnostic });
    return;
  }
}

function explainMisplacedField(key: string, value: Json): { message: string; hint: string } | undefined {
  if (typeof value === 'string' && value.includes('${{')) {
    return {
      message: 'Expected a JSON Schema, but this holds an expression.',
      hint: 'A schema gives only the type. Values go under `result`, or under `with` for a call.',
    };
  }
  const type = isObject(value) ? value.type : value;
  if (!FIELD_TYPES.includes(type)) return undefined;
  return {
    message: `"${key}" is not a keyword of JSON Schema, so it would be ignored.`,
    hint: `Fields go under "properties": { type: object, properties: { ${key}: { type: ${type} } } }.`,
  };
}
