/** The starts and all that `next` leads to from them, nearest first. */
export function reachable<T>(starts: Iterable<T>, next: (from: T) => Iterable<T> | undefined): Set<T> {
  const found = new Set(starts);
  // A set's iterator also yields what is added meanwhile.
  for (const from of found) for (const to of next(from) ?? []) found.add(to);
  return found;
}
