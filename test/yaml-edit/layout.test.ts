import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Document, isMap, visit } from 'yaml';
import { FieldMapping } from '../../src/migrate/mapping.ts';
import { reshape } from '../../src/migrate/reshape.ts';
import { memoryTree } from '../../src/source/memory-tree.ts';
import { typeOfValue } from '../../src/types/index.ts';
import { YamlEditor } from '../../src/yaml-edit/editor.ts';

const leaf = fc.constantFrom('x', 'two\nlines\n', 'a: b', '${{ a[0] }}', 'word '.repeat(30).trim(), '', 7, null, [
  'p',
  'q',
]);
const SOURCES = [['a'], ['b'], ['g', 'c'], ['g', 'd'], ['h', 'i', 'e']];
const TARGETS = [...SOURCES, ['n'], ['m', 'k'], ['m', 'l', 'j'], ['g', 'z'], ['404']];

const cases = fc.record({
  values: fc.array(leaf, { minLength: 5, maxLength: 5 }),
  targets: fc.shuffledSubarray(TARGETS, { minLength: 5, maxLength: 5 }),
  dice: fc.array(fc.constantFrom(5, 4, 3, 2, 1, 0), { minLength: 60, maxLength: 60 }),
  indent: fc.constantFrom(2, 3, 4),
  windows: fc.boolean(),
  isShared: fc.boolean(),
});

function nest(paths, values) {
  const top = {};
  for (const [at, path] of paths.entries()) {
    path.slice(0, -1).reduce((outer, name) => Object.assign(outer, { [name]: outer[name] ?? {} })[name], top)[
      path.at(-1)
    ] = values[at];
  }
  return top;
}

// `changes` reads each new text back and throws unless it holds the wanted value.
test('moving fields in any layout gives the wanted value, and keeps the comments and the rest of the file', () => {
  const property = fc.property(cases, ({ values, targets, dice, indent, windows, isShared }) => {
    const given = nest(SOURCES, structuredClone(values));
    const document = new Document({ first: 1, list: [given, isShared ? given : 2], last: 3 });
    let serial = 0;
    const roll = () => dice[serial++ % dice.length];
    visit(document.get('list').items[0], {
      Map(_key, map) {
        map.flow = roll() === 0;
      },
      Pair(_key, pair) {
        if (roll() === 0) pair.key.commentBefore = ` above ${serial}.`;
        if (roll() === 0 && !isMap(pair.value)) pair.value.comment = ` beside ${serial}.`;
      },
    });
    const before = document.toString({ indent }).replaceAll('\n', windows ? '\r\n' : '\n');
    const moves = SOURCES.map((from, at) => ({ from, to: targets[at], reason: '' }));
    const files = new YamlEditor(memoryTree({ 'a.yaml': before }));
    const mapping = new FieldMapping('input', typeOfValue(given), typeOfValue(nest(targets, values)), moves);
    reshape(files.itemAt({ file: 'a.yaml', path: ['list', 0] }), mapping, () => expect.unreachable());

    const after = files.changes()[0]?.after ?? before;
    const comments = (text) => text.match(/# \w+ \d+\./g)?.sort();
    expect(comments(after)).toEqual(comments(before));
    expect(after).toMatch(/^first: 1\r?\nlist:[\s\S]*\nlast: 3\r?\n$/);
    expect(/(?<!\r)\n/.test(after)).toBe(!windows);
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});
