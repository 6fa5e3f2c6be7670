import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { compile, IncrementalCache } from '../../../src/compiler/compile.ts';
import { compareSides, compileSides, diff } from '../../../src/review/diff/index.ts';
import { toMarkdown } from '../../../src/review/diff/render/markdown.ts';
import { folderTree } from '../../../src/source/folder-tree.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';
import { ROOT } from '../../support/command.ts';

test('any two trees give the report as plain data', async () => {
  const report = await diff(
    memoryTree({ 'tenon.yaml': 'vars: { n: 1 }' }),
    memoryTree({ 'tenon.yaml': 'vars: { n: 2 }' }),
  );
  expect(JSON.parse(JSON.stringify(report))).toEqual(report);
  expect(report.changes).toMatchObject([{ kind: 'var', details: [{ field: 'vars.n', before: '1', after: '2' }] }]);
});

test('no phase changes a definition that two compilations share', async () => {
  const freeze = (value) => {
    if (typeof value === 'object' && value !== null) Object.values(Object.freeze(value)).forEach(freeze);
    return value;
  };
  const options = { cache: new IncrementalCache(), lock: false };
  const first = await compile(folderTree(ROOT), options);
  freeze(first.plan.definitions());
  // Only the lowered definitions and what they read are reused, so every later phase runs again on frozen values.
  const { graph } = options.cache;
  const kept = new Set(graph.flatMap((task, id) => (task?.name === 'lower' ? [id] : [])));
  for (const id of kept) for (const dependency of graph[id].dependencies ?? []) kept.add(dependency);
  options.cache.graph = graph.map((task, id) => (kept.has(id) ? task : undefined));
  const second = await compile(folderTree(ROOT), options);
  expect([first.ok, second.ok]).toEqual([true, true]);
  expect(second.plan.definitions().some((one) => one === first.plan.find(one))).toBe(true);
});

test('a catalog with any of the known mistakes equals itself, and can be compared with another', async () => {
  const findings = join(ROOT, 'test/fixtures/findings');
  const trees = readdirSync(findings).flatMap((code) =>
    readdirSync(join(findings, code)).map((name) => {
      const files = folderTree(join(findings, code, name));
      const contents = Object.fromEntries(files.list('.').map((path) => [path, files.read(path)]));
      return memoryTree({ 'tenon.yaml': '', ...contents }, files.directory);
    }),
  );
  for (const [index, tree] of trees.entries()) {
    expect(await diff(tree, tree), tree.directory).toMatchObject({ changes: [], affected: [], risks: [] });
    const sides = await compileSides(tree, trees.at(index - 1));
    expect(toMarkdown(compareSides(sides), sides, ''), tree.directory).toMatch(/^### /);
  }
});
