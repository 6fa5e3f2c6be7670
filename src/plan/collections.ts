// Small generic helpers for maps and graphs.
/** `Map.groupBy`, which Node 20 lacks. */
export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) addToGroup(groups, keyOf(item), item);
  return groups;
}

export function addToGroup<K, T>(groups: Map<K, T[]>, key: K, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** The start nodes and every node that `next` leads to from them, in breadth-first order. */
export function reachable<T>(starts: Iterable<T>, next: (from: T) => Iterable<T> | undefined): Set<T> {
  const found = new Set(starts);
  // Iterating over a set also visits the values that are added during the loop.
  for (const from of found) for (const to of next(from) ?? []) found.add(to);
  return found;
}
