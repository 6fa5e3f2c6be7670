import fc from 'fast-check';
import { expect, test } from 'vitest';
import { applyEdits } from '../../../src/gitops/proposals/edits.ts';
import { mergeThreeWay } from '../../../src/gitops/proposals/merge.ts';
import { memoryTree } from '../../../src/source/memory-tree.ts';

const FLOW = { kind: 'workflow', name: 'w' };

/** The edit as it reads on a commit with these steps, or its conflict. */
function on(steps, edit) {
  const tree = memoryTree({ 'workflows/w.yaml': JSON.stringify({ steps }) });
  const { rejected, merged: results } = applyEdits(tree, [{ ...FLOW, ...edit }]);
  return rejected[0] ?? results[0]?.result;
}

test.each([
  ['abc', 'abcx', 'abcy', 'abcyx'],
  ['abc', 'xbc', 'ayc', 'xyc'],
  ['abc', 'abcx', 'ac', 'acx'],
  ['abc', 'acx', 'yac', 'yacx'],
  ['abcde', 'bacde', 'abced', 'baced'],
  ['abc', 'axc', 'ayc', undefined],
  ['abc', 'bca', 'bc', undefined],
  ['abc', 'xabc', 'abcx', undefined],
  ['abc', 'bac', 'acb', undefined],
  ['ab', 'bb', 'ax', undefined],
])('the list %s, changed to %s and to %s, merges to %s', (old, mine, theirs, wanted) => {
  const { value, hasConflict } = mergeThreeWay([...old], [...mine], [...theirs]);
  expect(hasConflict ? undefined : value.join('')).toBe(wanted);
});

test('a merge of lists undoes no addition, removal or move of either side', () => {
  const change = fc.tuple(fc.nat(8), fc.nat(8), fc.constantFrom('move', 'remove', 'x', 'y', 'z'));
  const old = [...'abcdefgh'];
  const side = fc.array(change, { maxLength: 3 }).map((changes) => {
    const list = [...old];
    for (const [from, to, what] of changes) {
      const taken = what.length > 1 ? list.splice(from, 1) : [what];
      if (what !== 'remove') list.splice(to, 0, ...taken);
    }
    return [...new Set(list)];
  });
  const isBefore = (list, a, b) =>
    list.includes(a) && list.includes(b) ? list.indexOf(a) < list.indexOf(b) : undefined;
  let merges = 0;
  const property = fc.property(side, side, (mine, theirs) => {
    const { value, hasConflict } = mergeThreeWay(old, mine, theirs);
    if (hasConflict) return;
    merges++;
    const wanted = [...new Set([...mine, ...theirs])].filter(
      (one) => !old.includes(one) || (mine.includes(one) && theirs.includes(one)),
    );
    expect(value.toSorted()).toEqual(wanted.sort());
    const undone = [mine, theirs].flatMap((list) =>
      value.flatMap((a, at) => value.slice(at + 1).filter((b) => isBefore(list, b, a) && !isBefore(old, b, a))),
    );
    expect(undone).toEqual([]);
  });
  fc.assert(property, { seed: 5, numRuns: 5_000 });
  expect(merges).toBeGreaterThan(2_000);
});

test('mappings merge by key, and a conflict overrules only the key at fault', () => {
  const old = { a: 1, b: 1, c: null, d: { e: 1 } };
  expect(mergeThreeWay(old, { ...old, a: 2 }, { a: 1, b: 1, d: { e: 1, f: 1 } })).toEqual({
    value: { a: 2, b: 1, d: { e: 1, f: 1 } },
    hasConflict: false,
  });
  expect(mergeThreeWay(old, { ...old, a: 2 }, { ...old, a: 3, b: 3 })).toEqual({
    value: { ...old, a: 2, b: 3 },
    hasConflict: true,
  });
  expect(mergeThreeWay(old, { ...old, d: { e: 2 } }, { a: 1 }).hasConflict).toBe(true);
});

test("a step's field that both sides changed conflicts, unless it is a fallback that merges", () => {
  const step = { id: 'a', if: 'theirs', fallback: { errors: ['x'], value: 1 } };
  expect(on([step], { step: 'a', field: 'if', was: 'old', text: '' }).conflict).toMatchObject({ theirs: 'theirs' });
  expect(on([step], { step: 'a', field: 'timeout', was: '1s', text: '2s' }).conflict).toMatchObject({ theirs: '' });
  expect(on([step], { step: 'a', field: 'fallback', was: 'value: 1', text: 'value: 2' }).text).toBe(
    'value: 2\nerrors:\n  - x',
  );
});

test('a transition is found by where it leads and by its condition, or else conflicts', () => {
  const edit = { step: 's', field: 'next.0.if', to: 'b', was: 'old', text: 'mine' };
  const withNext = (...next) => on([{ id: 's', next }], edit);
  expect(withNext({ to: 'b', if: 'new' }, { to: 'b', if: 'old' }).field).toBe('next.1.if');
  expect(withNext({ to: 'c', if: 'old' }).conflict).toEqual({ mine: 'mine', theirs: '' });
  expect(withNext({ to: 'b', if: 'one' }, { to: 'b', if: 'two' }).conflict).toEqual({
    mine: 'mine',
    theirs: 'one\ntwo',
  });
  expect(withNext({ to: 'c' }, { to: 'b', if: 'new' }).conflict.override).toMatchObject({
    field: 'next.1.if',
    was: 'new',
  });
});

test('an order merges with steps that were added or removed elsewhere, and conflicts with one put in between', () => {
  const withSteps = (ids) =>
    on(
      [...ids].map((id) => ({ id })),
      { was: [...'abcd'], order: [...'acbd'] },
    );
  expect(withSteps('bcdx').order).toEqual([...'cbdx']);
  expect(withSteps('abxcd').conflict.override.order).toEqual([...'acxbd']);
});
