import { TypeScope, typeOfExpr } from '../../src/compiler/check/expression/index.ts';
import { parseCondition, parseValue } from '../../src/compiler/expression/parse.ts';
import { Origins } from '../../src/compiler/origins.ts';
import { evaluate } from '../../src/expr/evaluate.ts';
import { typeOfSchema } from '../../src/types/index.ts';

const PLACE = { file: 'test.yaml', path: [] };

function parseWith(parser, source) {
  const findings = [];
  const context = { origins: new Origins(), report: (finding) => findings.push(finding) };
  return { expr: parser(source, PLACE, context), findings, context };
}

/** Parses an expression without braces. */
export const parse = (source) => parseWith(parseCondition, source);
export const parseYamlValue = (value) => parseWith(parseValue, value);

export const scopeOf = (input) => ({ name: () => input, step: () => undefined });

export function compute(source, input?, ...limits) {
  const { expr, findings } = parse(source);
  if (findings.length > 0) throw new Error(`Does not parse: ${findings[0].message}`);
  return evaluate(expr, scopeOf(input), ...limits);
}

const text = { type: 'string' };
const integer = { type: 'integer' };
const list = (items, more = {}) => ({ type: 'array', items, ...more });
const object = (required, optional = {}, more = {}) => ({
  type: 'object',
  required: Object.keys(required),
  properties: { ...required, ...optional },
  ...more,
});
const closed = { additionalProperties: false };

export const INPUT = object(
  {
    n: { type: 'number' },
    i: integer,
    s: text,
    b: { type: 'boolean' },
    level: { enum: ['low', 'high'] },
    nullable: { type: ['string', 'null'] },
    mixed: { anyOf: [text, { type: 'number' }, list(text)] },
    ns: list(integer),
    ss: list(text),
    some: list(text, { minItems: 1 }),
    pair: list(false, { prefixItems: [text, integer], minItems: 2 }),
    users: list(object({ name: text }, { age: integer, tags: list(text) })),
    open: object({ name: text }),
    shut: object({ age: integer }, { name: text }, closed),
    counts: { type: 'object', additionalProperties: integer },
    shape: {
      oneOf: [object({ kind: { const: 'circle' }, r: integer }), object({ kind: { const: 'label' }, text })],
    },
    either: { oneOf: [object({ ok: text }, {}, closed), object({ code: integer }, {}, closed)] },
    tree: { $ref: '#/$defs/tree' },
    any: {},
  },
  {
    on: { type: 'number' },
    os: text,
    ob: { type: 'boolean' },
    ol: list(text),
    user: object({ name: text }, { age: integer }),
    'first-name': text,
  },
  { $defs: { tree: object({ id: integer }, { next: { $ref: '#/$defs/tree' } }) } },
);

const STEPS = new Map([['my_step', typeOfSchema(object({ total: integer }))]]);
export const SCOPE = TypeScope.of(
  { input: typeOfSchema(INPUT) },
  { find: (id) => STEPS.get(id), ids: () => STEPS.keys() },
);

/** Checks an expression over `INPUT`. */
export function check(source) {
  const { expr, findings, context } = parse(source);
  const types = new Map();
  const type = typeOfExpr(expr, SCOPE, { ...context, onNode: (node, found) => types.set(node, found) });
  return { expr, type, types, findings };
}
