// A three-way merge of JSON values. `old` is the common ancestor, `mine` is the proposal's version and `theirs` is the
// newer commit's. An absent field is undefined.
import { diffArrays } from 'diff';
import { canonicalJson, isObject, type Json } from '../../expr/value.ts';
import { groupBy } from '../../plan/collections.ts';
import { childOf } from '../../schema/pointer.ts';

type Value = Json | undefined;

export interface MergeResult {
  /** The merged value. Where the two sides conflict, it holds the part from `mine`. */
  value: Value;
  hasConflict: boolean;
}

/** The items of the old list from `start` up to `end` are replaced by `items`. */
interface Hunk {
  start: number;
  end: number;
  items: Json[];
  /**
   * The range of the old list that the hunk depends on. It is wider than the hunk if an item is moved or occurs twice.
   */
  dependsOn: [from: number, to: number];
}

/**
 * Comparing lists takes time quadratic in the number of differences, so lists with more than this count as a conflict.
 */
const MAX_DIFFERENCES = 1_000;

const isEqual = (a: Value, b: Value): boolean =>
  (a === undefined) === (b === undefined) && canonicalJson(a) === canonicalJson(b);

export function mergeThreeWay(old: Value, mine: Value, theirs: Value): MergeResult {
  if (isEqual(old, mine)) return { value: theirs, hasConflict: false };
  if (isEqual(old, theirs) || isEqual(mine, theirs)) return { value: mine, hasConflict: false };
  if (isObject(old) && isObject(mine) && isObject(theirs)) {
    const names = [...new Set([...Object.keys(mine), ...Object.keys(theirs)])];
    const fields = names.map((name) => mergeThreeWay(childOf(old, name), childOf(mine, name), childOf(theirs, name)));
    return {
      value: Object.fromEntries(
        fields.flatMap(({ value }, index) => (value === undefined ? [] : [[names[index], value]])),
      ),
      hasConflict: fields.some(({ hasConflict }) => hasConflict),
    };
  }
  const list = Array.isArray(old) && Array.isArray(mine) && Array.isArray(theirs) && mergeLists(old, mine, theirs);
  return { value: list || mine, hasConflict: !list };
}

/**
 * Merges lists, or returns undefined for a conflict. Where both sides insert at the same place, the items of `theirs`
 * come first.
 */
function mergeLists(old: Json[], mine: Json[], theirs: Json[]): Json[] | undefined {
  const [myHunks, theirHunks] = [hunksOf(old, mine), hunksOf(old, theirs)];
  if (!myHunks || !theirHunks) return undefined;
  const theirHunkKeys = new Set(theirHunks.map(canonicalJson));
  const onlyMine = myHunks.filter((hunk) => !theirHunkKeys.has(canonicalJson(hunk)));
  const myHunkKeys = new Set(myHunks.map(canonicalJson));
  const onlyTheirs = theirHunks.filter((hunk) => !myHunkKeys.has(canonicalJson(hunk)));
  const addedByThem = new Set(theirHunks.flatMap(({ items }) => items.map(canonicalJson)));
  const overlaps = (some: Hunk[], others: Hunk[]): boolean =>
    some.some(({ dependsOn: [from, to] }) => others.some(({ dependsOn }) => from < dependsOn[1] && dependsOn[0] < to));
  const addsTwice = onlyMine.some(({ items }) => items.some((item) => addedByThem.has(canonicalJson(item))));
  if (addsTwice || overlaps(onlyMine, theirHunks) || overlaps(onlyTheirs, myHunks)) return undefined;
  let next = 0;
  // When two insertions are at the same place, a moved item stays on the side that it came from.
  const parts = [...theirHunks, ...onlyMine]
    .sort(
      (a, b) =>
        a.start - b.start || a.end - b.end || a.dependsOn[0] - b.dependsOn[0] || a.dependsOn[1] - b.dependsOn[1],
    )
    .flatMap(({ start, end, items }) => {
      const unchanged = old.slice(next, start);
      next = end;
      return [...unchanged, ...items];
    });
  return [...parts, ...old.slice(next)];
}

function hunksOf(old: Json[], edited: Json[]): Hunk[] | undefined {
  const keys = old.map(canonicalJson);
  const changes = diffArrays(keys, edited.map(canonicalJson), { maxEditLength: MAX_DIFFERENCES });
  if (!changes) return undefined;
  const positions = groupBy(keys.keys(), (index) => keys[index]);
  const hunks: Hunk[] = [];
  let [oldIndex, editedIndex] = [0, 0];
  for (const { added, removed, value, count } of changes) {
    if (added || removed) {
      if (hunks.at(-1)?.end !== oldIndex)
        hunks.push({ start: oldIndex, end: oldIndex, items: [], dependsOn: [oldIndex, oldIndex] });
      const hunk = hunks.at(-1) as Hunk;
      if (added) hunk.items.push(...edited.slice(editedIndex, editedIndex + count));
      else hunk.end += count;
      for (const equal of value.map((key) => positions.get(key)))
        if (equal)
          hunk.dependsOn = [
            Math.min(hunk.dependsOn[0], equal[0] as number),
            Math.max(hunk.dependsOn[1], (equal.at(-1) as number) + 1),
          ];
    }
    if (!added) oldIndex += count;
    if (!removed) editedIndex += count;
  }
  return hunks;
}
