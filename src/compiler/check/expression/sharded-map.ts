const SHARDS = 64;

/**
 * An immutable map that is cheap to copy with one change, because the copy shares all shards but one. A long workflow
 * makes such a copy of its narrowed types at every condition.
 */
export class ShardedMap<V> {
  readonly #shards: (ReadonlyMap<string, V> | undefined)[];

  constructor(shards: (ReadonlyMap<string, V> | undefined)[] = []) {
    this.#shards = shards;
  }

  get(key: string): V | undefined {
    return this.#shards[shardOf(key)]?.get(key);
  }

  /** Returns a copy with the key set, or removed if `value` is undefined. */
  with(key: string, value: V | undefined): ShardedMap<V> {
    if (this.get(key) === value) return this;
    const at = shardOf(key);
    const shard = new Map(this.#shards[at]);
    if (value === undefined) shard.delete(key);
    else shard.set(key, value);
    const shards = this.#shards.slice();
    shards[at] = shard;
    return new ShardedMap(shards);
  }

  /** Yields the entries that were added or changed since the copy `earlier`. */
  *changesSince(earlier: ShardedMap<V>): Generator<[string, V]> {
    for (const [at, shard] of this.#shards.entries()) {
      const before = earlier.#shards[at];
      if (shard !== before) for (const entry of shard ?? []) if (before?.get(entry[0]) !== entry[1]) yield entry;
    }
  }

  intersect(other: ShardedMap<V>, merge: (a: V, b: V) => V): ShardedMap<V> {
    return new ShardedMap(this.#shards.map((shard, at) => shard && intersect(shard, other.#shards[at], merge)));
  }
}

/** Returns the keys that both maps have, with their values merged. */
export function intersect<V>(
  a: ReadonlyMap<string, V>,
  b: ReadonlyMap<string, V> | undefined,
  merge: (a: V, b: V) => V,
): ReadonlyMap<string, V> {
  if (a === b) return a;
  const both = new Map<string, V>();
  for (const [key, value] of a) {
    const other = b?.get(key);
    if (other !== undefined) both.set(key, merge(value, other));
  }
  return both;
}

function shardOf(key: string): number {
  let hash = 0;
  for (let at = 0; at < key.length; at++) hash = (hash * 31 + key.charCodeAt(at)) % 65_521;
  return hash % SHARDS;
}
