// A taint says which parts of a value are sensitive, and why. This file defines taints and the operations that combine
// them.
import type { Expr } from '../expr/tree.ts';
import type { Definition, Routine, Tool } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';

/** The key that matches every field of an object. */
export const ANY_FIELD = Symbol('field');
/** The key that matches every item of a list. */
export const ANY_ITEM = Symbol('item');
/** The key for what can be learnt without reading a field or an item: the value's kind and its field names. */
export const STRUCTURE = Symbol('names');

/** Identifies a part of a value: a field name, an item's position, or one of the three symbols above. */
export type PartKey = string | number | symbol;

/** Returns `ANY_FIELD` for a field name and `ANY_ITEM` for a position. */
export function wildcardOf(key: PartKey): PartKey | undefined {
  if (typeof key === 'symbol') return undefined;
  return typeof key === 'string' ? ANY_FIELD : ANY_ITEM;
}

/** Whether `keys` has this key or the wildcard that matches it. */
export function isCoveredBy(key: PartKey, keys: Pick<ReadonlySet<PartKey>, 'has'>): boolean {
  return keys.has(key) || keys.has(wildcardOf(key) ?? key);
}

export function keyText(key: PartKey): string {
  return typeof key === 'symbol' ? key.toString() : JSON.stringify(key);
}

/**
 * The reason that a value may be sensitive. It is an `x-sensitive: true` mark, a schema with such marks inside, or a
 * part of the definition's input, which the caller may make sensitive.
 */
export interface TaintOrigin {
  /** Two origins have the same id if they make the same data sensitive. */
  readonly id: string;
  /** A coarser origin that covers all origins of this class. It replaces them when a value has too many. */
  readonly widest?: TaintOrigin;
  /** Returns the origins of one part of the value. */
  at(key: PartKey): TaintOrigin[];
  /** Returns the origin of a new value that is computed from this whole value, leaving out the parts in `except`. */
  collapse(except: ReadonlySet<PartKey>): TaintOrigin | undefined;
}

/** An origin, with the route by which its data reached the value. */
export interface TaintSource {
  origin: TaintOrigin;
  provenance: Provenance;
}

/**
 * What is sensitive in a value. Taints are immutable. A field or an item that has an entry in `parts` is described by
 * that entry alone, and `sources` describe the rest of the value.
 */
export interface Taint {
  readonly sources: readonly TaintSource[];
  readonly parts: ReadonlyMap<PartKey, Taint>;
  /** The number of taints in this tree, including this one. */
  readonly size: number;
  readonly depth: number;
}

/** The taint of a value that holds nothing sensitive. Every such value gets this object, so `===` tests for it. */
export const CLEAN: Taint = { sources: [], parts: new Map(), size: 1, depth: 0 };

/**
 * A value that contains an earlier value twice can double in size at every step. Past these limits, its parts are no
 * longer tracked separately.
 */
const MAX_PARTS = 4096;
const MAX_DEPTH = 32;
/** A value that is made from more parts of the input than this is treated as made from the whole input. */
const MAX_SOURCES = 256;

const isWidest = ({ origin }: TaintSource): boolean => origin.id === origin.widest?.id;

/** Keeps the first source of each origin, because its provenance starts furthest back. */
function distinctSources(list: readonly TaintSource[]): TaintSource[] {
  const byId = new Map<string, TaintSource>();
  for (const source of list) if (!byId.has(source.origin.id)) byId.set(source.origin.id, source);
  return [...byId.values()];
}

/**
 * Replaces origins with their widest form if there are too many. Once one is widened, all later ones are too: otherwise
 * a loop could widen them and add narrow ones again for ever.
 */
function widenIfTooMany(sources: TaintSource[]): TaintSource[] {
  const widest = sources.find(isWidest);
  if (!widest && sources.length <= MAX_SOURCES) return sources;
  return distinctSources(
    sources.map((source) => (source.origin.widest ? (widest ?? { ...source, origin: source.origin.widest }) : source)),
  );
}

/** Builds a taint within the size limits. Returns `CLEAN` if nothing in it is sensitive. */
export function makeTaint(list: readonly TaintSource[], newParts: Iterable<readonly [PartKey, Taint]> = []): Taint {
  const sources = widenIfTooMany(distinctSources(list));
  const parts = new Map(newParts);
  let [size, depth, isClean] = [1, 0, sources.length === 0];
  for (const part of parts.values()) {
    size += part.size;
    depth = Math.max(depth, part.depth + 1);
    isClean &&= part === CLEAN;
  }
  if (isClean) return CLEAN;
  const taint = { sources, parts, size, depth };
  return size > MAX_PARTS || depth > MAX_DEPTH ? computedFrom(taint) : taint;
}

/** Returns the taint of one part of a value. For a wildcard, it joins all the parts that the wildcard matches. */
export function taintAtKey(taint: Taint, key: PartKey): Taint {
  const atKey = taint.parts.get(key) ?? taint.parts.get(wildcardOf(key) ?? key) ?? partFromSources(taint, key);
  if (typeof key !== 'symbol') return atKey;
  return joinTaints(atKey, ...[...taint.parts].flatMap(([name, part]) => (wildcardOf(name) === key ? part : [])));
}

function partFromSources({ sources }: Taint, key: PartKey): Taint {
  return makeTaint(
    sources.flatMap(({ origin, provenance }) =>
      origin.at(key).map((partOrigin) => ({ origin: partOrigin, provenance })),
    ),
  );
}

/** Returns the taint of a value that may be any one of these values. Fields and items stay separate. */
export function joinTaints(...list: Taint[]): Taint {
  const taints = [...new Set(list)].filter((taint) => taint !== CLEAN);
  if (taints.length <= 1) return taints[0] ?? CLEAN;
  const keys = new Set(taints.flatMap(({ parts }) => [...parts.keys()]));
  const at = (taint: Taint, key: PartKey): Taint =>
    typeof key === 'symbol' ? (taint.parts.get(key) ?? partFromSources(taint, key)) : taintAtKey(taint, key);
  return makeTaint(
    taints.flatMap(({ sources }) => sources),
    [...keys].map((key) => [key, joinTaints(...taints.map((taint) => at(taint, key)))]),
  );
}

/** Returns the taint of a value in which every part may depend on every part of these values. */
export function computedFrom(...taints: Taint[]): Taint {
  const found: TaintSource[] = [];
  const visit = ({ sources, parts }: Taint): void => {
    const except = new Set(parts.keys());
    for (const { origin, provenance } of sources) {
      const collapsed = origin.collapse(except);
      if (collapsed) found.push({ origin: collapsed, provenance });
    }
    for (const part of parts.values()) if (part !== CLEAN) visit(part);
  };
  for (const taint of taints) if (taint !== CLEAN) visit(taint);
  return makeTaint(found);
}

/** Returns the taint with these parts replaced. */
export function withParts(taint: Taint, newParts: Iterable<readonly [PartKey, Taint]>): Taint {
  const parts = new Map(newParts);
  if (parts.size === 0) return taint;
  return makeTaint(taint.sources, [...[...taint.parts].filter(([key]) => !isCoveredBy(key, parts)), ...parts]);
}

/** Returns the taint with `provenance` appended to the route of each of its sources. */
export function withProvenance(taint: Taint, provenance: Provenance): Taint {
  if (taint === CLEAN || !provenance) return taint;
  return {
    ...taint,
    sources: taint.sources.map((source) => ({
      origin: source.origin,
      provenance: concatProvenance(source.provenance, provenance),
    })),
    parts: new Map([...taint.parts].map(([key, part]) => [key, withProvenance(part, provenance)])),
  };
}

/** Whether joining something to `before` added nothing. A join never removes, so equal counts are enough. */
export function isUnchanged(before: Taint, after: Taint): boolean {
  if (before === after) return true;
  if (before.sources.length !== after.sources.length || before.parts.size !== after.parts.size) return false;
  const ids = new Set(before.sources.map(({ origin }) => origin.id));
  return (
    after.sources.every(({ origin }) => ids.has(origin.id)) &&
    [...after.parts].every(([key, part]) => isUnchanged(before.parts.get(key) ?? CLEAN, part))
  );
}

/** What an expression is used for. Diagnostics name the role when they show how data travelled. */
export type ExpressionRole =
  'with' | 'value' | 'result' | 'for_each' | 'from' | 'message' | 'lock' | 'key' | 'prompt' | 'say' | 'remember';

/**
 * One move of data on its way from where it is marked sensitive. A `read` without a `step` is in the definition's
 * `result` or in a trigger.
 */
export type ProvenanceHop =
  | { type: 'read'; expr: Expr; use: ExpressionRole; definition: Routine; step?: Step }
  /** The data passes from the input of a tool to its `output` or to its errors (`failure`). */
  | { type: 'output' | 'failure'; definition: Definition }
  /** An agent's model sees the data (`seen`), and may pass it to a call (`chosen`) or with its conversation (`handoff`). */
  | { type: 'seen' | 'chosen' | 'handoff'; definition: Routine; step: Step }
  /** The data stays in a chat's history for later messages. */
  | { type: 'kept'; definition: Routine }
  /** A step calls a definition that may read that history. */
  | { type: 'history'; definition: Routine; step: Step }
  /** The data reaches a tool with `audience: public`. */
  | { type: 'exposed'; definition: Tool };

/** The hops that data took, in order. It is a tree, so that joining two routes takes constant time. */
export type Provenance = ProvenanceHop | { type: 'both'; first: Provenance; second: Provenance } | undefined;

function concatProvenance(first: Provenance, second: Provenance): Provenance {
  return first && second ? { type: 'both', first, second } : (first ?? second);
}

/** Lists the hops in order. Each appears once, even if a loop or a second call of the same skill repeats it. */
export function hopsOf(provenance: Provenance): ProvenanceHop[] {
  const seen = new Set<Provenance>();
  const hops: ProvenanceHop[] = [];
  for (const stack = [provenance]; stack.length > 0; ) {
    const next = stack.pop();
    if (!next || seen.has(next)) continue;
    seen.add(next);
    if (next.type === 'both') stack.push(next.second, next.first);
    else hops.push(next);
  }
  return hops;
}
