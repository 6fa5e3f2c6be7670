// A three-way merge of values. An absent field is undefined.
import { diffArrays } from 'diff';
import { canonical, isObject, type Json } from '../../expr/value.ts';
import { groupBy } from '../../plan/collections.ts';
import { childOf } from '../../schema/pointer.ts';

type Value = Json | undefined;

export interface MergeResult {
  /** Where the sides conflict, it has my version. */
  value: Value;
  hasConflict: boolean;
}

/** The items of the old list from `start` up to `end` are replaced by `items`. */
interface Hunk {
  start: number;
  end: number;
  items: Json[];
  /** The part of the old list that it depends on, which is wider where an item is moved or occurs twice. */
  span: [from: number, to: number];
}

/** Comparing lists takes time in proportion to the square of their differences. With more, they conflict. */
const MOST_DIFFERENCES = 1_000;

const same = (a: Value, b: Value): boolean => (a === undefined) === (b === undefined) && canonical(a) === canonical(b);

export function mergeThreeWay(old: Value, mine: Value, theirs: Value): MergeResult {
  if (same(old, mine)) return { value: theirs, hasConflict: false };
  if (same(old, theirs) || same(mine, theirs)) return { value: mine, hasConflict: false };
  if (isObject(old) && isObject(mine) && isObject(theirs)) {
    const names = [...new Set([...Object.keys(mine), ...Object.keys(theirs)])];
    const fields = names.map((name) => mergeThreeWay(childOf(old, name), childOf(mine, name), childOf(theirs, name)));
    return {
      value: Object.fromEntries(fields.flatMap(({ value }, at) => (value === undefined ? [] : [[names[at], value]]))),
      hasConflict: fields.some(({ hasConflict }) => hasConflict),
    };
  }
  const list = Array.isArray(old) && Array.isArray(mine) && Array.isArray(theirs) && mergedList(old, mine, theirs);
  return { value: list || mine, hasConflict: !list };
}

/** Where both sides add items at one place, theirs come first. */
function mergedList(old: Json[], mine: Json[], theirs: Json[]): Json[] | undefined {
  const [myHunks, theirHunks] = [hunksOf(old, mine), hunksOf(old, theirs)];
  if (!myHunks || !theirHunks) return undefined;
  const madeByThem = new Set(theirHunks.map(canonical));
  const onlyMine = myHunks.filter((hunk) => !madeByThem.has(canonical(hunk)));
  const madeByMe = new Set(myHunks.map(canonical));
  const onlyTheirs = theirHunks.filter((hunk) => !madeByMe.has(canonical(hunk)));
  const addedByThem = new Set(theirHunks.flatMap(({ items }) => items.map(canonical)));
  const overlaps = (some: Hunk[], others: Hunk[]): boolean =>
    some.some(({ span: [from, to] }) => others.some(({ span }) => from < span[1] && span[0] < to));
  const addsTwice = onlyMine.some(({ items }) => items.some((item) => addedByThem.has(canonical(item))));
  if (addsTwice || overlaps(onlyMine, theirHunks) || overlaps(onlyTheirs, myHunks)) return undefined;
  let next = 0;
  // Of two insertions at one place, a moved item stays on the side that it came from.
  const parts = [...theirHunks, ...onlyMine]
    .sort((a, b) => a.start - b.start || a.end - b.end || a.span[0] - b.span[0] || a.span[1] - b.span[1])
    .flatMap(({ start, end, items }) => {
      const unchanged = old.slice(next, start);
      next = end;
      return [...unchanged, ...items];
    });
  return [...parts, ...old.slice(next)];
}

function hunksOf(old: Json[], edited: Json[]): Hunk[] | undefined {
  const keys = old.map(canonical);
  const changes = diffArrays(keys, edited.map(canonical), { maxEditLength: MOST_DIFFERENCES });
  if (!changes) return undefined;
  const positions = groupBy(keys.keys(), (at) => keys[at]);
  const hunks: Hunk[] = [];
  let [inOld, inEdited] = [0, 0];
  for (const { added, removed, value, count } of changes) {
    if (added || removed) {
      if (hunks.at(-1)?.end !== inOld) hunks.push({ start: inOld, end: inOld, items: [], span: [inOld, inOld] });
      const hunk = hunks.at(-1) as Hunk;
      if (added) hunk.items.push(...edited.slice(inEdited, inEdited + count));
      else hunk.end += count;
      for (const equal of value.map((key) => positions.get(key)))
        if (equal)
          hunk.span = [
            Math.min(hunk.span[0], equal[0] as number),
            Math.max(hunk.span[1], (equal.at(-1) as number) + 1),
          ];
    }
    if (!added) inOld += count;
    if (!removed) inEdited += count;
  }
  return hunks;
}
