// Replaces parts of a JSON value, to hide sensitive data.
import { isObject, type Json } from '../expr/value.ts';
import { addToGroup } from './collections.ts';

/** The keys and indexes that lead to a part of a value. The empty path means the whole value. */
export type ValuePath = (string | number)[];

/** What is shown in place of sensitive data. */
export const MASKED = '[sensitive]';

/** A copy of the value with a placeholder at each of these paths. A path that does not exist is ignored. */
export function mask(
  value: Json,
  paths: ValuePath[],
  placeholder: (real: Json, path: ValuePath) => Json = () => MASKED,
): Json {
  const replace = (part: Json, matchingPaths: ValuePath[], depth: number): Json => {
    const byKey = new Map<string | number, ValuePath[]>();
    for (const path of matchingPaths) {
      const key = path[depth];
      if (key === undefined) return placeholder(part, path);
      addToGroup(byKey, key, path);
    }
    const inner = (child: Json, key: string | number): Json => {
      const below = byKey.get(key);
      return below ? replace(child, below, depth + 1) : child;
    };
    if (Array.isArray(part)) return part.map(inner);
    if (!isObject(part)) return part;
    return Object.fromEntries(Object.entries(part).map(([key, child]) => [key, inner(child, key)]));
  };
  return paths.length === 0 ? value : replace(value, paths, 0);
}
