import fc from 'fast-check';
import { expect, test } from 'vitest';
import { filterByOnly, importChanges } from '../../src/interop/definitions.ts';
import { safeName, safeNames } from '../../src/interop/names.ts';
import { caseFoldName, NAME_PATTERN } from '../../src/plan/reference.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';

const tool = (name, more = {}) => ({ kind: 'tool' as const, name, content: { description: 'x' }, ...more });

test('any names from outside become distinct names that fit a file system', () => {
  const name = fc.oneof(
    fc.string({ unit: 'binary', maxLength: 90 }),
    fc.constantFrom('a.b', 'a/b', 'A_b', '..', 'nul'),
  );
  const property = fc.property(fc.array(name), (outside) => {
    const names = [...safeNames(outside).values()];
    expect(new Set(names.map(caseFoldName)).size).toBe(new Set(outside).size);
    for (const one of names) expect(NAME_PATTERN.test(one) && Buffer.byteLength(`${one}.test.yaml`) <= 255).toBe(true);
  });
  fc.assert(property, { seed: 1 });
  expect(['get-sum', '../../x', 'a.test', '天气', 'CON'].map(safeName)).toEqual([
    'get-sum',
    '_x',
    'a_test',
    '天气',
    'CON_',
  ]);
});

test('an import replaces a file only when told, and where it lies', () => {
  const tree = memoryTree({ 'tools/moved/a.yml': 'description: mine\n', 'tools/b.yaml': 'description: x\r\n' });
  const imports = [tool('a'), tool('b'), tool('c', { group: '../up', files: { 'c.ts': '' } })];
  expect(() => importChanges(tree, imports, {})).toThrow(/differ:\n {2}tools\/moved\/a.yml\nWith --force/);
  const paths = importChanges(tree, imports, { force: true }).map(({ path }) => path);
  expect(paths).toEqual(['tools/moved/a.yml', 'tools/_up/c.yaml', 'tools/_up/c.ts']);
  expect(() => importChanges(tree, [tool('B')], { force: true })).toThrow('letter case');
  expect(() => importChanges(tree, [tool('c'), tool('C')], {})).toThrow('two tools');
  expect(() => importChanges(tree, [tool('c', { files: { '../tenon.yaml': '' } })], {})).toThrow('no path in tools/');
});

test('--only refuses what is not offered', () => {
  expect(filterByOnly(['read', 'write'], ['write'], (name) => [name])).toEqual(['write']);
  expect(() => filterByOnly(['read', 'write'], ['wriet'], (name) => [name])).toThrow('did you mean write?');
});
