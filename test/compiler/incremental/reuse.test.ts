import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compile, IncrementalCache, runPasses } from '../../../src/compiler/compile.ts';
import { InputRecorder } from '../../../src/compiler/incremental/inputs.ts';
import { DependencyTracker, serializeGraph } from '../../../src/compiler/incremental/tracker.ts';
import { folderTree } from '../../../src/source/folder-tree.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';
import { catalog, ROOT, write } from '../../support/command.ts';

const HTTP = 'http: { url: "https://example.com/" }\n';
const SHARED = (pointer) => `input: { $ref: "../schemas/shared.yaml#/$defs/${pointer}" }\n`;
const defs = (a, b) =>
  `$defs:\n  a: { type: object, properties: { to: ${a} } }\n  b: { type: object, properties: { to: ${b} } }\n`;
const step = (...lines) => `steps:\n  - ${lines.join('\n    ')}\n`;

/** Each file's versions. The first ones make a sound catalog, and each of the others bears on some other file. */
const VERSIONS = {
  'tenon.yaml': [
    'vars: { n: 1 }\nmodels: { default: { provider: openai-compatible, model: m, url: "https://example.com/" } }\n',
    'vars: { n: one }\nmodels: { default: { provider: openai-compatible, model: m, url: "https://example.com/" } }\n',
    'vars: { m: 1 }\n',
    'vars: { n: 1 }\nenvironments: { staging: { n: 2 } }\npolicies: [{ name: p, tools: a, if: input.to == "x", then: deny }]\n',
    'vars: { n: 1 }\npacks: [./vendor]\n',
    'packs: [{ from: ./vendor, triggers: { nightly: false } }]\n',
    'vars: [\n',
    '',
  ],
  'vendor/tenon.yaml': ['vars: { n: 2 }\n', 'vars: { n: two }\npolicies: [{ name: p, tools: "*", then: deny }]\n'],
  'vendor/tools/c.yaml': [HTTP, `${HTTP}input: { $ref: ../../schemas/shared.yaml }\n`],
  'vendor/workflows/nightly.yaml': [
    `triggers: [{ cron: "0 3 * * *" }]\n${step('id: one', 'value: ${{ vars.n + 1 }}')}`,
    step('id: one', 'tool: a'),
  ],
  'schemas/shared.yaml': [
    defs('{ type: string }', '{ type: string }'),
    defs('{ type: number }', '{ type: string, x-sensitive: true }'),
    defs('{ type: strng }', '{ type: nmber }'),
    defs('{ type: string, default: 1 }', '{ type: string, default: 2 }'),
    '$defs: [\n',
    Buffer.from([0xff, 0]),
  ],
  'tools/a.yaml': [
    `${HTTP}${SHARED('a')}output: { type: object, required: [n], properties: { n: { type: number } } }\n`,
    `${HTTP}${SHARED('b')}output: { type: object, required: [n], properties: { n: { type: string } } }\n`,
    `${HTTP}${SHARED('a')}deprecated: { use: b, allow: [inner] }\n`,
    `${HTTP}audience: public\n`,
    'handler: ./a.ts\n',
    'htp: [\n',
  ],
  'tools/b.yaml': [`handler: ./b.ts\n${SHARED('b')}`, `${HTTP}${SHARED('a')}`, 'handler: ./a.ts\n'],
  'tools/a.ts': ['export default () => 1;', 'export const other = 1;', 'import "./gone.ts"; export default () => 1;'],
  'tools/b.ts': ['import a from "./a.ts"; export default a;', 'export default () => 2;', 'export default ('],
  'tools/gone.ts': ['export {};'],
  'skills/base.yaml': [
    'requires: [{ id: ready, check: vars.n > 0 }]\n',
    'requires: [{ id: call, check: nope }]\n',
    'extends: inner\n',
  ],
  'skills/inner.yaml': [
    `extends: base\n${SHARED('b')}${step('id: call', 'tool: a', 'with: ${{ input }}')}`,
    step('id: call', 'value: { n: text }'),
    step('id: other', 'value: vars.n'),
    step('id: call', 'workflow: inner'),
  ],
  'workflows/inner.yaml': [
    step('id: call', 'skill: inner', 'with: { to: x }'),
    step('id: call', 'tool: a'),
    step('id: call', 'agent: helper'),
  ],
  'workflows/outer.yaml': [`${step('id: first', 'workflow: inner')}result: \${{ steps.first.n + vars.n }}\n`],
  'workflows/outer.test.yaml': [
    '- name: t\n  mocks: { first/call/call: { output: { n: 1 } } }\n  vars: { n: 2 }\n',
    '- name: t\n  env: staging\n',
  ],
  'agents/helper.yaml': ['instructions: { file: ./helper.md }\ntools: [a]\nmax_turns: 2\n'],
  'agents/helper.md': ['Count to ${{ vars.n }}.', 'Count to ${{ vars.m }}.'],
};
const FIRST = Object.fromEntries(Object.entries(VERSIONS).map(([file, [first]]) => [file, first]));

const filesOf = (directory, ...folders) => {
  const tree = folderTree(directory);
  return Object.fromEntries(folders.flatMap((folder) => tree.list(folder)).map((path) => [path, tree.read(path)]));
};

async function expectSame(tree, memory, lock = false) {
  const [again, fresh] = [await compile(tree, { cache: memory, lock }), await compile(tree, { lock })];
  expect(again.diagnostics).toEqual(fresh.diagnostics);
  expect(again.plan.definitions()).toEqual(fresh.plan.definitions());
  return again;
}

test('only the work that an edit bears on is done again', async () => {
  const memory = new IncrementalCache();
  expect((await expectSame(memoryTree(FIRST), memory)).diagnostics).toEqual([]);
  const before = memory.graph;
  await expectSame(memoryTree({ ...FIRST, 'agents/helper.md': 'Hello.' }), memory);
  const redone = memory.graph
    .filter((record, id) => record !== before[id])
    .map(({ name, argument }) => `${name} ${argument}`.trim());
  expect(redone.sort()).toEqual([
    'check agent:helper',
    'definitions',
    'failures agent:helper',
    'lower agent:helper',
    'summary agent:helper',
    'text agents/helper.md',
  ]);
});

test('after any changes to files that rest on each other, reused work gives what a fresh compilation gives', async () => {
  const changes = Object.entries(VERSIONS).flatMap(([file, versions]) =>
    [...versions, versions[0], undefined].map((version) => ({ [file]: version })),
  );
  const codes = new Set();
  const property = fc.asyncProperty(
    fc.array(fc.constantFrom(...changes), { minLength: 12, maxLength: 12 }),
    async (edits) => {
      const [memory, files] = [new IncrementalCache(), { ...FIRST }];
      let stored = '[]';
      for (const edit of [{}, ...edits]) {
        const present = Object.entries(Object.assign(files, edit)).filter(([, content]) => content !== undefined);
        const tree = memoryTree(Object.fromEntries(present));
        const { diagnostics } = await expectSame(tree, memory);
        // The cache on disk holds the same graph, but as JSON.
        const tracker = new DependencyTracker(new InputRecorder(tree), JSON.parse(stored));
        expect((await runPasses(tree, tracker, { lock: false })).result.diagnostics).toEqual(diagnostics);
        stored = serializeGraph(tracker.graph);
        for (const { code } of diagnostics) codes.add(code);
      }
    },
  );
  await fc.assert(property, { seed: 7, numRuns: 25, endOnFailure: true });
  expect(codes.size).toBeGreaterThan(12);
});

test('so it does after random edits to the lines of a real catalog', async () => {
  const original = filesOf(ROOT, 'skills', 'workflows', 'schemas');
  original['tenon.yaml'] = folderTree(ROOT).read('tenon.yaml');
  for (const [file, content] of Object.entries(filesOf(ROOT, 'tools'))) {
    if (file.endsWith('.yaml')) original[file] = String(content).replace(/^handler: .*/m, HTTP);
  }
  const manglers = [
    () => '',
    (line) => line.slice(0, -1),
    (line) => line.slice(2),
    (line) => line.replace('string', 'number'),
  ];
  const edit = fc.tuple(
    fc.constantFrom(...Object.keys(original)),
    fc.nat(),
    fc.constantFrom(...manglers),
    fc.boolean(),
  );
  const property = fc.asyncProperty(fc.array(edit, { minLength: 8, maxLength: 8 }), async (edits) => {
    const memory = new IncrementalCache();
    let files = original;
    for (const [file, at, mangle, mendsOthers] of edits) {
      const lines = String(files[file]).split('\n');
      const text = lines.with(at % lines.length, mangle(lines[at % lines.length])).join('\n');
      files = { ...(mendsOthers ? original : files), [file]: text };
      await expectSame(memoryTree(files), memory);
    }
  });
  await fc.assert(property, { seed: 7, numRuns: 6, endOnFailure: true });
});

test('each known mistake is found again from memory', async () => {
  const [findings, memory] = [join(ROOT, 'test/fixtures/findings'), new IncrementalCache()];
  for (const code of readdirSync(findings)) {
    for (const directory of readdirSync(join(findings, code)).map((name) => join(findings, code, name))) {
      const tree = memoryTree(filesOf(directory, '.'), directory);
      await compile(tree, { cache: memory });
      await expectSame(tree, memory, true);
    }
  }
});

test('a package that is installed, changed or removed is seen', async () => {
  const directory = catalog({
    'tools/a.yaml': 'handler: ./a.ts',
    'tools/a.ts': 'export { default } from "only-here";',
  });
  const memory = new IncrementalCache();
  const codes = async () => (await expectSame(folderTree(directory), memory)).diagnostics.map(({ code }) => code);
  expect(await codes()).toEqual(['unresolved-import']);
  write(directory, { 'node_modules/only-here/index.js': 'export default () => 1;' });
  expect(await codes()).toEqual([]);
  expect(await codes()).toEqual([]);
  write(directory, { 'node_modules/only-here/index.js': 'export default (' });
  expect(await codes()).toEqual(['invalid-code']);
  rmSync(join(directory, 'node_modules'), { recursive: true });
  expect(await codes()).toEqual(['unresolved-import']);
});
