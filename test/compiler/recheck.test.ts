import fc from 'fast-check';
import { expect, test } from 'vitest';
import { outlineOf } from '../../src/compiler/cache/outline.ts';
import { recheck } from '../../src/compiler/cache/recheck.ts';
import { renderLock } from '../../src/compiler/code/lock-file.ts';
import { compile } from '../../src/compiler/compile.ts';
import { RecordingTree } from '../../src/compiler/incremental/inputs.ts';
import { StoredParseCache } from '../../src/compiler/incremental/parse-cache.ts';
import { folderTree } from '../../src/source/folder-tree.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';
import { ROOT } from '../support/command.ts';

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

/** Follows edits as `validate` does. Each verdict that comes of a recheck must be that of a whole compilation. */
async function editor(first) {
  const lock = renderLock((await compile(memoryTree(first), { lock: false })).code);
  const tally = { whole: 0, passed: 0, codes: new Set() };
  let valid;
  async function edit(change) {
    const files = { ...valid?.files, ...change };
    const [whole, recording] = [new RecordingTree(memoryTree(files)), new RecordingTree(memoryTree(files))];
    const compilation = await compile(whole);
    const { ok, diagnostics, counts } = compilation;
    const edited = valid && recording.editedSince(valid.inputs);
    const found = edited && (await recheck(recording, valid.outline, edited, () => new StoredParseCache()));
    if (found) expect(found.verdict, JSON.stringify(change)).toEqual({ ok, diagnostics, counts });
    if (found) for (const { code } of diagnostics) tally.codes.add(code);
    tally[found ? 'passed' : 'whole']++;
    const outline = found ? found.outline : outlineOf(compilation, whole.reread);
    if (ok && outline) valid = { files, inputs: (found ? recording : whole).inputs(), outline };
    return diagnostics;
  }
  const start = { ...first, ...(lock && { 'tenon.lock': lock }) };
  expect((await edit(start)).filter(({ severity }) => severity === 'error')).toEqual([]);
  return { edit, reset: () => edit(start), tally };
}

test('after edits that bear on other files, a recheck says what a whole check says', async () => {
  const { edit, reset, tally } = await editor(Object.assign({}, ...CHANGES.toReversed()));
  for (const change of CHANGES) {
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
