import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderLock } from '../../../src/compiler/code/lock-file.ts';
import { compile, runPasses } from '../../../src/compiler/compile.ts';
import { InputRecorder } from '../../../src/compiler/incremental/inputs.ts';
import { DependencyTracker, serializeGraph } from '../../../src/compiler/incremental/tracker.ts';
import { folderTree } from '../../../src/source/folder-tree.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';
import { ROOT } from '../../support/command.ts';

const HTTP = 'http: { url: "https://example.com/" }\n';
const object = (field) => `{ type: object, required: [to], properties: { to: ${field} } }`;
const [TEXT, NUMBER, SECRET] = ['{ type: string }', '{ type: number }', '{ type: string, x-sensitive: true }'].map(
  object,
);
const steps = (...list) => `steps:\n${list.map((one, index) => `  - { id: s${index}, ${one} }\n`).join('')}`;
const pass = (tool, value = 'x') => `tool: ${tool}, with: { to: "${value}" }`;
const hook = (schema, more) =>
  `triggers: [{ webhook: { signature: github, secret: "\${{ secrets.S }}", schema: ${schema} }, ${more} }]\n${steps('wait: { event: done }')}`;
const SEND = 'send: done, key: k, with: "${{ event.body }}"';
const policies = (condition) =>
  `policies:\n  - { name: p, tools: [guarded, "ol*"], if: '${condition}', then: deny }\n  - { name: q, effect: destructive, then: deny }\n`;

/** Each file's versions. The first ones make a valid catalog, and most of the others break some other file. */
const VERSIONS = {
  'tenon.yaml': [policies('input.to == "x"'), policies('input.to == 1')],
  'schemas/to.yaml': [TEXT, NUMBER, SECRET, object('{ type: string, default: 1 }'), '['],
  'schemas/shipped.yaml': [TEXT, `${TEXT}\n# edited`],
  'tools/source.yaml': [
    `${HTTP}output: { $ref: ../schemas/to.yaml }`,
    ...[TEXT, SECRET, NUMBER].map((output) => `${HTTP}output: ${output}`),
    `${HTTP}output: { $ref: ../schemas/shipped.yaml }`,
    `${HTTP}output: { $ref: "./guarded.yaml#/input" }`,
    `${HTTP}output: ${TEXT}\ndeprecated: true`,
    `http: { url: "\${{ env.S }}" }\noutput: ${TEXT}`,
    '[',
  ],
  'tools/post.yaml': [`${HTTP}input: ${TEXT}\naudience: public`, `${HTTP}input: ${TEXT}`, `${HTTP}input: ${NUMBER}`],
  'tools/guarded.yaml': [TEXT, NUMBER, SECRET].map((input) => `${HTTP}input: ${input}`),
  'tools/old.yaml': [
    'use: new, allow: [late]',
    'use: new',
    'use: wipe, allow: [late]',
    'use: new, allow: [late, top]',
  ].map((how) => `${HTTP}input: ${TEXT}\ndeprecated: { ${how} }`),
  'tools/new.yaml': [`${HTTP}input: ${TEXT}`, `${HTTP}input: ${NUMBER}`, `${HTTP}deprecated: { use: old }`],
  'tools/wipe.yaml': [`${HTTP}effect: destructive`, HTTP, `${HTTP}effect: destructive\ndescription: Wipes.`],
  'tools/script.yaml': [
    'command: [sh, ./x.sh]\nfiles: [../schemas/shipped.yaml]',
    'command: [sh, ./x.sh]\nfiles: [../schemas/shipped.yaml]\ninput: { $ref: ../schemas/shipped.yaml }',
    'command: [sh, ./x.sh]',
    'command: [sh, x.sh]',
    HTTP,
  ],
  'tools/x.sh': ['cat', 'true'],
  'skills/base.yaml': [
    'requires: [{ id: ready, check: "true" }]',
    'requires: [{ id: s0, check: "true" }]',
    'extends: inner',
  ],
  'skills/inner.yaml': [
    `extends: base\n${steps('tool: source')}`,
    ...['value: { to: x }', 'value: 1', 'workflow: top', 'tool: sorce', 'workflow: apart'].map((one) => steps(one)),
  ],
  'workflows/top.yaml': [steps('skill: inner', pass('post', '${{ steps.s0.to }}')), steps('value: 1')],
  'workflows/top.test.yaml': [
    '- { name: t, mocks: { s0/s0: { output: { to: x } } } }',
    '- { name: t, mocks: { s9: { output: 1 } } }',
    '[]',
  ],
  'workflows/late.yaml': [steps(pass('old')), steps(pass('new')), steps(pass('old'), 'value: 1')],
  'workflows/apart.yaml': [steps('value: { to: x }'), steps(pass('old')), steps('agent: helper'), hook(SECRET, SEND)],
  'workflows/sender.yaml': [hook(TEXT, SEND), hook(SECRET, SEND), hook(SECRET, 'key: k')],
  'workflows/waiter.yaml': [
    steps(`wait: { event: done, key: k, schema: ${TEXT} }`, pass('post', '${{ steps.s0.data.to }}')),
    steps(`wait: { event: done, key: k, schema: ${TEXT} }`),
  ],
  'agents/helper.yaml': ['instructions: { file: ./helper.md }\ntools: [source, guarded]\nmax_turns: 2'],
  'agents/helper.md': ['Help.', 'Help ${{ vars.nobody }}.'],
};
const MODEL = 'models: { default: { provider: openai-compatible, model: m, url: "https://example.com/" } }\n';
VERSIONS['tenon.yaml'] = VERSIONS['tenon.yaml'].map((text) => MODEL + text);
const CHANGES = Object.entries(VERSIONS).flatMap(([file, versions]) => versions.map((text) => ({ [file]: text })));
const REMOVALS = Object.keys(VERSIONS).map((file) => ({ [file]: undefined }));

/** Validates with a task graph that has been through JSON, as `validate` does, and lists the files that it parsed. */
async function validateFrom(stored, files) {
  const tree = memoryTree(files);
  const tracker = new DependencyTracker(new InputRecorder(tree), stored && JSON.parse(stored));
  const texts = new Set();
  const parseCache = { get: (text) => void texts.add(text), set() {} };
  const { result } = await runPasses(tree, tracker, { parseCache });
  return {
    result,
    graph: serializeGraph(tracker.graph),
    parsed: Object.keys(files).filter((file) => texts.has(files[file])),
  };
}

/** Follows a series of edits. Each incremental result must be that of a whole compilation. */
async function editor(first) {
  const lock = renderLock((await compile(memoryTree(first), { lock: false })).code);
  const tally = { whole: 0, passed: 0, codes: new Set() };
  let [valid, stored] = [{}, undefined];
  async function edit(change) {
    const files = Object.fromEntries(Object.entries({ ...valid, ...change }).filter(([, text]) => text !== undefined));
    const { ok, diagnostics, counts } = await compile(memoryTree(files));
    const { result, graph, parsed } = await validateFrom(stored, files);
    expect(result, JSON.stringify(change)).toEqual({ ok, diagnostics, counts });
    const isPartial = parsed.length < Object.keys(files).filter((file) => file.endsWith('.yaml')).length;
    if (isPartial) for (const { code } of diagnostics) tally.codes.add(code);
    tally[isPartial ? 'passed' : 'whole']++;
    stored = graph;
    if (ok) valid = files;
    return diagnostics;
  }
  const start = { ...first, ...(lock && { 'tenon.lock': lock }) };
  expect((await edit(start)).filter(({ severity }) => severity === 'error')).toEqual([]);
  return { edit, reset: () => edit(start), tally };
}

test('after edits that bear on other files, a recheck says what a whole check says', async () => {
  const { edit, reset, tally } = await editor(Object.assign({}, ...CHANGES.toReversed()));
  for (const change of [...CHANGES, ...REMOVALS]) {
    await edit(change);
    await reset();
  }
  const together = fc.array(fc.constantFrom(...CHANGES), { minLength: 1, maxLength: 2 });
  for (const changes of fc.sample(together, { seed: 7, numRuns: 150 })) await edit(Object.assign({}, ...changes));
  expect(tally.passed).toBeGreaterThan(tally.whole);
  expect([...tally.codes]).toEqual(
    expect.arrayContaining(['type-mismatch', 'sensitive-leak', 'call-cycle', 'deprecated-reference', 'unknown-step']),
  );
});

test('so it does after random edits to the lines of a real catalog', async () => {
  const root = folderTree(ROOT);
  const paths = ['agents', 'skills', 'workflows', 'schemas', 'tools'].flatMap((folder) => root.list(folder));
  const read = (file) => String(root.read(file)).replace(/^handler: .*/m, HTTP);
  const files = Object.fromEntries([...paths, 'tenon.yaml'].map((file) => [file, read(file)]));
  const { edit, tally } = await editor(files);
  const manglers = [() => '', (line) => line.slice(0, -1), (line) => line.replace('string', 'number')];
  const yaml = fc.constantFrom(...paths.filter((file) => file.endsWith('.yaml')));
  for (const [file, at, mangle] of fc.sample(fc.tuple(yaml, fc.nat(), fc.constantFrom(...manglers)), {
    seed: 7,
    numRuns: 12,
  })) {
    const lines = files[file].split('\n');
    await edit({ [file]: lines.with(at % lines.length, mangle(lines[at % lines.length])).join('\n') });
  }
  expect(tally.passed).toBeGreaterThan(tally.whole);
});

test('an edit parses only the files that it can affect, and a long chain of calls does not overflow the stack', async () => {
  const files = { 'tenon.yaml': '', 'tools/a.yaml': HTTP, 'tools/b.yaml': `${HTTP}effect: read` };
  for (let n = 0; n < 3000; n++) files[`workflows/w${n}.yaml`] = steps(n === 0 ? 'value: 1' : `workflow: w${n - 1}`);
  const { graph } = await validateFrom(undefined, files);
  const tool = await validateFrom(graph, { ...files, 'tools/a.yaml': `${HTTP}description: A.` });
  expect(tool.parsed).toEqual(['tenon.yaml', 'tools/a.yaml']);
  const added = await validateFrom(graph, {
    ...files,
    'workflows/top.yaml': steps('workflow: w2999', 'value: ${{ steps.s0.x }}'),
  });
  expect(added.result.diagnostics.map(({ file }) => file)).toEqual(['workflows/top.yaml']);
});

test('a task reruns exactly when something that it read gives another result', async () => {
  let runs = 0;
  const run = (previous, files) => {
    const tracker = new DependencyTracker(new InputRecorder(memoryTree(files)), previous && JSON.parse(previous));
    const { tree } = tracker.trackFiles(memoryTree(files));
    const size = tracker.define('size', (file) => tree.read(file).length, { isJson: true });
    const total = tracker.define(
      'total',
      () => ++runs && tree.list('.').reduce((sum, file) => sum + size.get(file), 0),
      { isJson: true },
    );
    return [total.get(), runs, serializeGraph(tracker.graph)];
  };
  const [, , graph] = run(undefined, { a: 'x', b: 'y' });
  expect(run(graph, { a: 'z', b: 'y' }).slice(0, 2)).toEqual([2, 1]);
  expect(run(graph, { a: 'xx', b: 'y' }).slice(0, 2)).toEqual([3, 2]);
  expect(run(graph, { a: 'x', b: 'y', c: 'z' }).slice(0, 2)).toEqual([3, 3]);
});
