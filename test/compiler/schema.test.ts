import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, test } from 'vitest';
import { Origins } from '../../src/compiler/origins.ts';
import { lowerSchema } from '../../src/compiler/schema/index.ts';
import { ANNOTATIONS, ASSERTIONS } from '../../src/schema/keywords.ts';
import { validateWithDefaults } from '../../src/schema/validate.ts';
import { literalProblem } from '../../src/types/constraints.ts';

const DRAFT_07 = 'http://json-schema.org/draft-07/schema#';

function lower(raw, files = {}, { file = 'tools/a.yaml', origins = new Origins() } = {}) {
  const findings = [];
  const context = { origins, report: (finding) => findings.push(finding), load: (path) => files[path] };
  const schema = lowerSchema(raw, { file, path: ['input'] }, context);
  return {
    schema,
    findings,
    broken: origins.isBroken(schema),
    fits: (value) => validateWithDefaults(schema, value).ok,
  };
}
const where = ({ at }) => `${at.path.slice(1).join('.')}${at.key ? ':' : ''}`;
const fields = (count, schema) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`f${n}`, schema(n)]));

test.each(
  [
    [{ requried: ['a'] }, 'requried:', 'Unknown keyword', 'required'],
    [{ min_length: 1 }, 'min_length:', 'Unknown keyword', 'minLength'],
    [{ ref: '#' }, 'ref:', 'Unknown keyword', '$ref'],
    [{ 'x-sensitve': true }, 'x-sensitve:', 'Unknown keyword', 'x-sensitive'],
    [{ sensitive: true }, 'sensitive:', 'Unknown keyword', 'x-sensitive'],
    [{ 'x-sensitive': 'yes' }, 'x-sensitive', 'true or false'],
    [{ items: { format: 'emial' } }, 'items.format', 'Unknown format', 'email'],
    [{ format: 'datetime' }, 'format', 'Unknown format', 'date-time'],
    [{ type: 'strng' }, 'type', 'Expected the type', 'string'],
    [{ type: ['null', 'int'] }, 'type.1', 'Expected the type', 'integer'],
    [{ type: ['string', null] }, 'type.1', 'no value', '"null"'],
    [{ properties: { email: {} }, required: ['emial'] }, 'required.0', 'does not have', 'email'],
    [{ properties: { id: {} }, anyOf: [{ required: ['ID'] }] }, 'anyOf.0.required.0', 'does not have', 'id'],
    [{ properties: { a: { required: true } } }, 'properties.a.required', 'a list of field names'],
    [{ properties: { a: 'string' } }, 'properties.a', 'Expected a schema'],
    [null, '', 'Expected a schema'],
    [{ items: [{}], additionalItems: false }, 'items:', 'one schema'],
    [{ pattern: '(' }, 'pattern', 'unterminated group'],
    [{ pattern: '\\Aa\\z' }, 'pattern', 'invalid escape'],
    [{ pattern: '^[[:alpha:]]$' }, 'pattern', 'cannot be used'],
    [{ pattern: '(a)\\1' }, 'pattern', 'backreference'],
    [{ pattern: '(a{1000}){1000}' }, 'pattern', 'maxLength'],
    [{ pattern: `${'('.repeat(20_000)}${')'.repeat(20_000)}` }, 'pattern', 'nested'],
    [{ patternProperties: { '[': {} } }, 'patternProperties.[:', 'cannot be used'],
    [{ $async: true }, '$async:', 'not supported'],
    [{ $schema: 'http://json-schema.org/draft-04/schema#' }, '$schema', 'not supported'],
    [{ $schema: DRAFT_07, prefixItems: [{}] }, 'prefixItems:', 'Draft-07 has no'],
    [{ $ref: '#/$defs/b', $defs: {} }, '$ref', 'leads nowhere'],
    [{ $ref: '#/constructor' }, '$ref', 'leads nowhere'],
    [{ $ref: '#nothing' }, '$ref', 'leads nowhere'],
    [{ $ref: '#/%' }, '$ref', 'no escape'],
    [{ $ref: '#/title', title: 'a' }, '$ref', 'not to a schema'],
    [{ $ref: '#a', $defs: { a: { $anchor: 'a' }, b: { $anchor: 'a' } } }, '$ref', 'ambiguous'],
    [{ $ref: './missing.yaml' }, '$ref', 'no file tools/missing.yaml'],
    [{ $ref: '../../outside.yaml' }, '$ref', 'out of the catalog'],
    [{ $ref: '%2e%2e/%2e%2e/outside.yaml' }, '$ref', 'out of the catalog'],
    [{ $ref: 'https://example.com/a.json' }, '$ref', 'only to files of the catalog'],
    [{ $ref: '#' }, '$ref', 'back to itself'],
    [
      { anyOf: [{ type: 'null' }, { $ref: '#/$defs/a' }], $defs: { a: { not: { $ref: '#' } } } },
      '$defs.a.not.$ref',
      'back to itself',
    ],
    [{ $defs: fields(5000, (n) => (n < 4999 ? { $ref: `#/$defs/f${n + 1}` } : {})) }, '$defs.f0.$ref', 'chain'],
    [{ properties: fields(1001, () => ({})) }, 'properties', 'More than 1000'],
  ].map((row) => [row[1], row[2], row[0], row[3]]),
)('one finding at %s: %s', (at, message, raw, replacement) => {
  const { findings, broken } = lower(raw);
  expect(findings.map(where)).toEqual([at]);
  expect(findings[0]).toMatchObject({ code: 'invalid-schema', message: expect.stringContaining(message) });
  expect(findings[0].replacement).toBe(replacement);
  expect(broken).toBe(true);
});

test.each([
  { 'x-order': 1, 'x-example': 1, 'x-case-sensitive': true, example: 1, discriminator: {}, id: 'a', xml: {} },
  { anyOf: ['iri', 'uri-map', 'uint32', 'uuid4', 'phone', 'idn-email'].map((format) => ({ format })) },
  { properties: { requried: { const: { tpye: 1 } }, $ref: {} }, 'x-data': { $ref: 'nowhere', $anchor: '!' } },
  { properties: { line1: {}, a: {} }, required: ['line2', 'b', 'other'] },
  { allOf: [{ properties: { names: {} } }, { properties: { name: {} }, required: ['names'] }] },
  JSON.parse('{ "__proto__": 1, "properties": { "__proto__": { "type": "string" } } }'),
  { $schema: DRAFT_07, properties: { a: { $ref: '#/definitions/a' } }, definitions: { a: {} } },
])('%j is let be', (raw) => {
  const { schema, findings } = lower(raw);
  expect(findings).toEqual([]);
  expect(JSON.parse(JSON.stringify(schema))).toEqual(raw);
});

test('the gate refuses what the meta-schema refuses, and what it passes runs', () => {
  const meta = new Ajv2020({ strict: false });
  const values = [
    null,
    true,
    -1,
    0,
    1,
    1.5,
    'string',
    [],
    ['string'],
    ['string', 'string'],
    [1],
    [{}],
    {},
    { a: {} },
    { a: 1 },
    { a: ['b'] },
    { a: [1] },
  ];
  const stricter = ['$schema', '$ref', 'x-sensitive'];
  for (const keyword of [...ASSERTIONS.keys(), ...ANNOTATIONS.keys(), 'dependencies'].filter(
    (k) => !stricter.includes(k),
  )) {
    for (const value of values) {
      const { broken, fits } = lower({ [keyword]: value });
      expect(broken, JSON.stringify({ [keyword]: value })).toBe(!meta.validateSchema({ [keyword]: value }));
      for (const instance of values) fits(instance);
    }
  }
});

test('the widest schemas that pass run', () => {
  const properties = fields(1000, (n) => ({ type: 'integer', const: n }));
  const [object, union] = [lower({ properties }), lower({ oneOf: Object.values(properties) })];
  expect([object.fits({ f999: 999 }), object.fits({ f999: 1 }), union.fits(999), union.fits(-1)]).toEqual([
    true,
    false,
    true,
    false,
  ]);
});

test('a wrong default warns and is not applied', () => {
  const { schema, findings, broken } = lower({ properties: { a: { enum: ['x'], default: 'y' }, b: { default: 1 } } });
  expect(findings.map((finding) => [finding.severity, where(finding)])).toEqual([['warning', 'properties.a.default']]);
  expect(broken).toBe(false);
  expect(schema.properties.a).toEqual({ enum: ['x'] });
  expect(validateWithDefaults(schema, {}).value).toEqual({ b: 1 });
});

test('draft-07 keeps its meaning', () => {
  const { fits, findings } = lower({
    $schema: DRAFT_07,
    properties: {
      pair: { items: [{ type: 'string' }, { $ref: '#/properties/pair/items/0' }], additionalItems: false },
      named: { $ref: '#text', maxLength: 1 },
    },
    dependencies: { a: ['b'], c: { required: ['d'] } },
    definitions: { text: { $id: '#text', type: 'string' } },
  });
  expect(findings.map((finding) => [finding.severity, where(finding)])).toEqual([
    ['warning', 'properties.named.maxLength:'],
  ]);
  expect([{ pair: ['a', 'b'] }, { named: 'long' }, { a: 1, b: 1 }].map(fits)).toEqual([true, true, true]);
  expect([{ pair: ['a', 1] }, { pair: ['a', 'b', 'c'] }, { named: 1 }, { a: 1 }, { c: 1 }].filter(fits)).toEqual([]);
});

test('nullable, $anchor, $id and $dynamicRef work', () => {
  const { fits } = lower({
    $id: 'https://example.com/root',
    $dynamicAnchor: 'node',
    type: 'object',
    properties: {
      a: { $ref: '#text' },
      b: { $ref: 'inner' },
      c: { $dynamicRef: '#node' },
      d: { $ref: '#/$defs/a~1b%20%25' },
    },
    $defs: {
      text: { $anchor: 'text', type: 'string', nullable: true },
      inner: { $id: 'inner', $ref: '#/$defs/text', $defs: { text: { type: 'number' } } },
      'a/b %': false,
    },
  });
  expect(fits({ a: null, b: 1, c: { a: 'a' } })).toBe(true);
  expect([{ a: 1 }, { b: 'a' }, { c: { c: 1 } }, { d: 1 }].filter(fits)).toEqual([]);
});

test("one schema cannot reach another's $id", () => {
  const origins = new Origins();
  for (const _ of [1, 2])
    expect(lower({ $id: 'urn:a', items: { $ref: 'urn:a' } }, {}, { origins }).findings).toEqual([]);
  expect(lower({ $ref: 'urn:a' }, {}, { origins }).broken).toBe(true);
});

describe('files', () => {
  const layout = (person, common, toPerson, toCommon) => ({
    [person]: {
      type: 'object',
      properties: { name: { $ref: `${toCommon}#/Name` }, team: { $ref: `${toCommon}#/Team` } },
    },
    [common]: { Name: { type: 'string' }, Team: { type: 'array', items: { $ref: toPerson } }, Unused: 1 },
  });
  const files = layout('schemas/person.yaml', 'schemas/parts/common.yaml', '../person.yaml', 'parts/common.yaml');

  test('are folded in, with fragments and recursion', () => {
    const { fits, findings, schema } = lower(
      { items: { $ref: '../schemas/person.yaml' }, $defs: { Name: false } },
      files,
    );
    expect(findings).toEqual([]);
    expect(Object.keys(schema.$defs)).toEqual(['Name', 'schema', 'Name_2', 'Team']);
    expect([fits([{ team: [{ name: 'a' }] }]), fits([{ team: [{ name: 1 }] }])]).toEqual([true, false]);
  });

  test('give the same text wherever they lie', () => {
    const moved = lower(
      { items: { $ref: '../../人 b.json' } },
      layout('人 b.json', 'z/a.yml', '../人%20b.json', 'z/a.yml'),
      { file: 'tools/x/a.yaml' },
    );
    expect(moved.findings).toEqual([]);
    expect(JSON.stringify(moved.schema)).toBe(
      JSON.stringify(lower({ items: { $ref: '../schemas/person.yaml' } }, files).schema),
    );
  });

  test('give the same text as the schema written in place', () => {
    const tree = { type: 'object', properties: { next: { $ref: '#' } } };
    expect(lower({ $ref: 'tree.yaml' }, { 'tools/tree.yaml': tree }).schema).toEqual(lower(tree).schema);
  });

  test('keep their own dialect', () => {
    const { fits } = lower(
      { items: { $ref: 'pair.json' } },
      { 'tools/pair.json': { $schema: DRAFT_07, items: [{ type: 'string' }] } },
    );
    expect([fits([['a', 1]]), fits([[1]])]).toEqual([true, false]);
  });

  test('give each user the same diagnostics, which are merged later, and break each', () => {
    const shared = { 'a.yaml': { type: 'strng', allOf: [{ $ref: 'b.yaml' }] }, 'b.yaml': { $ref: 'a.yaml' } };
    const origins = new Origins();
    const users = ['../a.yaml', '../b.yaml'].map(($ref) => lower({ $ref }, shared, { origins }));
    expect(users[1].findings).toEqual(users[0].findings);
    expect(users[0].findings.map(({ at }) => at)).toEqual([
      { file: 'a.yaml', path: ['type'] },
      { file: 'a.yaml', path: ['allOf', 0, '$ref'] },
    ]);
    expect(users.map(({ broken }) => broken)).toEqual([true, true]);
  });
});

test('a literal is checked against each schema that its type came from', () => {
  const root = { $defs: { short: { maxLength: 6 } } };
  const origin = { root, schemas: [{ format: 'email' }, { $ref: '#/$defs/short' }] };
  expect(literalProblem(origin, 'a@b.co')).toBeUndefined();
  expect(literalProblem(origin, 'a')).toContain('format email');
  expect(literalProblem(origin, 'a@b.com')).toContain('at most 6');
});
