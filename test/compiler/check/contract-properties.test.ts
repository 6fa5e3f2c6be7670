// Passes a value of one generated schema to another, and holds the checker's verdict against what runs really do.
// biome-ignore-all lint/suspicious/noThenProperty: `then` is a keyword of JSON Schema.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compile } from '../../../src/compiler/compile.ts';
import { Execution } from '../../../src/engine/execution.ts';
import { validateWithDefaults } from '../../../src/schema/validate.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';

const CATALOGS = Number(process.env.FLOW_CONTRACTS ?? 600);
const NAMES = ['a', 'b', 'k'];
/** Only a field that its schema does not name gets this value, so it shows where such a field ends up. */
const UNDECLARED = 'undeclared';
const VALUES = { a: ['text', 1], b: ['text', 1, 1.5], k: ['card', 'cash', 'other'], z: [1] };

function randomCatalog(seed) {
  const numbers = fc.sample(fc.noBias(fc.nat(9999)), { seed, numRuns: 300 });
  const below = (limit) => numbers.pop() % limit;
  const pick = (...choices) => choices[below(choices.length)];
  const some = (names, odds) => names.filter(() => below(odds) > 0);
  const FIELDS = {
    a: pick({ type: 'string' }, { type: 'string' }, { type: ['string', 'integer'] }, {}),
    b: pick({ type: 'string' }, { type: 'number' }),
    k: pick({ enum: ['card', 'cash'] }, { type: 'string' }),
  };
  const has = () => ({ required: [pick(...NAMES)] });
  const isCard = () => ({ properties: { k: { const: 'card' } }, ...pick({}, { required: ['k'] }) });
  const simple = () => pick(has(), has(), isCard(), { not: has() }, { properties: { b: { type: 'integer' } } });
  const condition = () =>
    pick(
      { if: isCard(), then: simple() },
      { if: simple(), then: simple(), else: simple() },
      { oneOf: [has(), simple()] },
      { anyOf: [simple(), simple()] },
      { dependentRequired: { a: ['b'] } },
      { dependentSchemas: { [pick(...NAMES)]: simple() } },
      { not: { required: ['a', 'b'] } },
      { propertyNames: { enum: ['a', 'k', 'z'] } },
    );
  const shared = condition();
  const object = (required, isTarget) => {
    const names = some(NAMES, 5);
    const properties = Object.fromEntries(names.map((name) => [name, FIELDS[name]]));
    if (isTarget && properties.k && below(4) === 0) properties.k = { ...properties.k, default: 'card' };
    const others = pick(
      {},
      {},
      ...[false, false, true, { type: 'string' }].map((rule) => ({ additionalProperties: rule })),
    );
    const rules = pick({}, shared, shared, condition());
    return { type: 'object', properties, required: required(names), ...others, ...rules };
  };
  const source = object((names) => some(names, 2), false);
  const target = object((names) => names.filter(() => below(6) === 0), true);

  const [wrap, wrapValue, read] = pick(
    [(schema) => schema, (value) => value, 'input'],
    [(schema) => ({ type: 'object', required: ['o'], properties: { o: schema } }), (o) => ({ o }), 'input.o'],
  );
  const copied = Object.keys(source.properties).filter((name) => name in target.properties);
  const passed = pick(
    read,
    read,
    `{ ...${read} }`,
    `{ k: 'card', ...${read} }`,
    `{ ...${read}, k: '${pick('card', 'cash')}' }`,
    `{ ${copied.map((name) => `${name}: ${read}.${name}`).join(', ')} }`,
    `{ ${copied.map((name) => `${name}: ${read}.${name}`).join(', ')} }`,
  );
  const [nest, written, unnest] = pick(
    [(schema) => schema, passed, (value) => value],
    [(p) => ({ type: 'object', properties: { p } }), `{ p: ${passed} }`, ({ p }) => p],
    [
      (items) => ({ type: 'object', properties: { l: { type: 'array', items } } }),
      `{ l: [${passed}] }`,
      ({ l }) => l[0],
    ],
  );
  const files = {
    'tenon.yaml': '',
    'workflows/w.yaml': JSON.stringify({
      input: wrap(source),
      steps: [{ id: 'call', skill: 'callee', with: `\${{ ${written} }}` }],
    }),
    'skills/callee.yaml': JSON.stringify({ input: nest(target), steps: [{ id: 'got', value: '${{ input }}' }] }),
  };
  // A condition declares the fields that it requires or describes.
  const { properties, required, additionalProperties, type, ...rules } = source;
  const isNamed = (name) => name in properties || JSON.stringify(rules).includes(`"${name}"`);
  const inputs = Object.entries(VALUES)
    .reduce(
      (objects, [name, values]) =>
        objects.flatMap((one) => [
          one,
          ...[...values, ...(isNamed(name) ? [] : [UNDECLARED])].map((value) => ({ ...one, [name]: value })),
        ]),
      [{}],
    )
    .filter((value) => validateWithDefaults(source, value).ok);
  const leaks = (output) => Object.keys(target.properties).some((name) => unnest(output)[name] === UNDECLARED);
  return { files, inputs: inputs.map(wrapValue), leaks };
}

function endingOf(plan, input) {
  const run = { id: 'r', key: null, started_at: '2030-01-01T00:00:00Z', actor: 'a' };
  const target = { kind: 'workflow', name: 'w' };
  const execution = new Execution({
    plan,
    host: { conform: validateWithDefaults, emit() {} },
    target,
    input,
    vars: {},
    run,
    now: 0,
  });
  execution.start();
  return execution.ending;
}

test('accepted arguments fit at run time, and no undeclared field fills a declared one', async () => {
  const counts = { accepted: 0, 'open-object': 0, 'unmet-condition': 0, needless: 0 };
  for (let seed = 0; seed < CATALOGS; seed++) {
    const { files, inputs, leaks } = randomCatalog(seed);
    const { ok, plan, diagnostics } = await compile(memoryTree(files));
    const [{ code } = { code: 'accepted' }] = diagnostics.filter(({ severity }) => severity === 'error');
    if (!(code in counts) || inputs.length === 0) continue;
    counts[code]++;
    const fault = inputs.find((input) => {
      const { status, output } = endingOf(plan, input);
      return status !== 'completed' || leaks(output);
    });
    if (ok) expect(fault, `Seed ${seed}: ${Object.values(files).join('\n')}`).toBeUndefined();
    else if (!fault) counts.needless++;
  }
  const { needless, ...verdicts } = counts;
  for (const count of Object.values(verdicts)) expect(count).toBeGreaterThan(CATALOGS / 50);
  // A checker that refused everything would be sound too.
  expect(needless).toBeLessThan(CATALOGS / 25);
}, 600_000);

const names = Array.from({ length: 40 }, (_, at) => `f${at}`);
const properties = Object.fromEntries(names.map((name) => [name, { type: 'string' }]));
const node = (tag) => ({
  type: 'object',
  required: ['tag'],
  properties: { tag: { const: tag }, children: { type: 'array', items: { $ref: '#' } } },
});

test.each(
  Object.entries({
    'a recursive union of many tags': { oneOf: Array.from({ length: 150 }, (_, at) => node(at)) },
    'one of many fields': { type: 'object', properties, oneOf: names.map((name) => ({ required: [name] })) },
    'a chain of dependent fields': {
      type: 'object',
      properties,
      dependentRequired: Object.fromEntries(names.slice(1).map((name, at) => [name, [names[at]]])),
    },
    'conditions that only a run can decide': {
      type: 'object',
      minProperties: 1,
      properties: {
        ip: { type: 'string', oneOf: [{ format: 'ipv4' }, { format: 'ipv6' }] },
        tags: { type: 'array', uniqueItems: true },
        labels: { type: 'object', propertyNames: { pattern: '^[a-z]+$' } },
        anything: { not: { type: 'null' } },
      },
    },
  }),
)('a value is passed whole to its own schema: %s', async (_, input) => {
  const { diagnostics } = await compile(
    memoryTree({
      'tenon.yaml': '',
      'tools/callee.yaml': JSON.stringify({ input, command: ['cat'] }),
      'workflows/w.yaml': JSON.stringify({ input, steps: [{ id: 'call', tool: 'callee', with: '${{ input }}' }] }),
    }),
  );
  expect(diagnostics).toEqual([]);
});
