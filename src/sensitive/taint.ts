import type { Expr } from '../expr/tree.ts';
import type { Definition, Routine, Tool } from '../plan/definition.ts';
import type { Step } from '../plan/step.ts';

/** Any field of an object, whatever its name. */
export const ANY_FIELD = Symbol('field');
/** Any item of a list, whatever its position. */
export const ANY_ITEM = Symbol('item');
/** What can be learnt of a value without reading a part of it: its kind, and the names of its fields. */
export const STRUCTURE = Symbol('names');

/** A part of a value: a field by name, an item by position, or one of the above. */
export type PartKey = string | number | symbol;

/** The key that stands for this one where it is not named itself. */
export function wildcardOf(key: PartKey): PartKey | undefined {
  if (typeof key === 'symbol') return undefined;
  return typeof key === 'string' ? ANY_FIELD : ANY_ITEM;
}

export function isCoveredBy(key: PartKey, keys: Pick<ReadonlySet<PartKey>, 'has'>): boolean {
  return keys.has(key) || keys.has(wildcardOf(key) ?? key);
}

export function keyText(key: PartKey): string {
  return typeof key === 'symbol' ? key.toString() : JSON.stringify(key);
}

/** Why a value may be sensitive: a mark, a schema that has marks inside, or a part of the definition's input. */
export interface TaintOrigin {
  /** Equal for origins that make the same things sensitive. */
  readonly id: string;
  /** One that covers this and all its like. */
  readonly widest?: TaintOrigin;
  /** The origins of a part of the value. */
  at(key: PartKey): TaintOrigin[];
  /** The origin of what is computed from all of the value but these parts. */
  whole(except: ReadonlySet<PartKey>): TaintOrigin | undefined;
}

export interface TaintSource {
  origin: TaintOrigin;
  trail: Provenance;
}

/** What is sensitive in a value. `parts` speak for themselves, and `sources` for everything else. Never changed. */
export interface Taint {
  readonly sources: readonly TaintSource[];
  readonly parts: ReadonlyMap<PartKey, Taint>;
  readonly size: number;
  readonly depth: number;
}

export const CLEAN: Taint = { sources: [], parts: new Map(), size: 1, depth: 0 };

/** Values that hold one another can double at every step. Past these bounds a value counts as one piece. */
const MAX_PARTS = 4096;
const MAX_DEPTH = 32;
/** A value that is made from more parts of the input counts as made from all of it. */
const MAX_SOURCES = 256;

const isWidest = ({ origin }: TaintSource): boolean => origin.id === origin.widest?.id;

/** Of sources with one origin, the first is kept: its trail starts furthest back. */
function distinctSources(all: readonly TaintSource[]): TaintSource[] {
  const byId = new Map<string, TaintSource>();
  for (const source of all) if (!byId.has(source.origin.id)) byId.set(source.origin.id, source);
  return [...byId.values()];
}

/** Once widened, sources stay so, or a loop could widen them and add to them for ever. */
function widenIfTooMany(sources: TaintSource[]): TaintSource[] {
  const widest = sources.find(isWidest);
  if (!widest && sources.length <= MAX_SOURCES) return sources;
  return distinctSources(
    sources.map((one) => (one.origin.widest ? (widest ?? { ...one, origin: one.origin.widest }) : one)),
  );
}

export function makeTaint(all: readonly TaintSource[], given: Iterable<readonly [PartKey, Taint]> = []): Taint {
  const sources = widenIfTooMany(distinctSources(all));
  const parts = new Map(given);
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

export function taintAtKey(taint: Taint, key: PartKey): Taint {
  const own = taint.parts.get(key) ?? taint.parts.get(wildcardOf(key) ?? key) ?? partFromSources(taint, key);
  if (typeof key !== 'symbol') return own;
  return joinTaints(own, ...[...taint.parts].flatMap(([name, part]) => (wildcardOf(name) === key ? part : [])));
}

function partFromSources({ sources }: Taint, key: PartKey): Taint {
  return makeTaint(sources.flatMap(({ origin, trail }) => origin.at(key).map((inner) => ({ origin: inner, trail }))));
}

/** A value that may be any of these. */
export function joinTaints(...all: Taint[]): Taint {
  const taints = [...new Set(all)].filter((taint) => taint !== CLEAN);
  if (taints.length <= 1) return taints[0] ?? CLEAN;
  const keys = new Set(taints.flatMap(({ parts }) => [...parts.keys()]));
  const at = (taint: Taint, key: PartKey): Taint =>
    typeof key === 'symbol' ? (taint.parts.get(key) ?? partFromSources(taint, key)) : taintAtKey(taint, key);
  return makeTaint(
    taints.flatMap(({ sources }) => sources),
    [...keys].map((key) => [key, joinTaints(...taints.map((taint) => at(taint, key)))]),
  );
}

/** A value of which every part may depend on every part of these. */
export function computedFrom(...taints: Taint[]): Taint {
  const found: TaintSource[] = [];
  const visit = ({ sources, parts }: Taint): void => {
    const except = new Set(parts.keys());
    for (const { origin, trail } of sources) {
      const whole = origin.whole(except);
      if (whole) found.push({ origin: whole, trail });
    }
    for (const part of parts.values()) if (part !== CLEAN) visit(part);
  };
  for (const taint of taints) if (taint !== CLEAN) visit(taint);
  return makeTaint(found);
}

/** The same value with these parts replaced. */
export function withParts(taint: Taint, given: Iterable<readonly [PartKey, Taint]>): Taint {
  const parts = new Map(given);
  if (parts.size === 0) return taint;
  return makeTaint(taint.sources, [...[...taint.parts].filter(([key]) => !isCoveredBy(key, parts)), ...parts]);
}

/** The same value, after it has come this way. */
export function withProvenance(taint: Taint, trail: Provenance): Taint {
  if (taint === CLEAN || !trail) return taint;
  return {
    ...taint,
    sources: taint.sources.map((source) => ({ origin: source.origin, trail: concatProvenance(source.trail, trail) })),
    parts: new Map([...taint.parts].map(([key, part]) => [key, withProvenance(part, trail)])),
  };
}

/** Whether a join, which only adds, has added nothing. */
export function isUnchanged(before: Taint, after: Taint): boolean {
  if (before === after) return true;
  if (before.sources.length !== after.sources.length || before.parts.size !== after.parts.size) return false;
  const ids = new Set(before.sources.map(({ origin }) => origin.id));
  return (
    after.sources.every(({ origin }) => ids.has(origin.id)) &&
    [...after.parts].every(([key, part]) => isUnchanged(before.parts.get(key) ?? CLEAN, part))
  );
}

/** What an expression is for. */
export type ExpressionRole = 'with' | 'value' | 'result' | 'for_each' | 'from' | 'message' | 'lock' | 'key' | 'prompt';

/** One move of data, on its way from where it is marked. Without `step`, a read is in the definition's `result` or a trigger. */
export type ProvenanceHop =
  | { type: 'read'; expr: Expr; use: ExpressionRole; definition: Routine; step?: Step }
  /** From the input of something that cannot be seen into, to its output or to its errors. */
  | { type: 'through' | 'failure'; definition: Definition }
  /** An agent's model sees it, and may pass it to one of the calls that it can choose. */
  | { type: 'seen' | 'chosen'; definition: Routine; step: Step }
  | { type: 'exposed'; definition: Tool };

/** Hops in order. Joining two takes no time, however long they are. */
export type Provenance = ProvenanceHop | { type: 'both'; first: Provenance; second: Provenance } | undefined;

export function concatProvenance(first: Provenance, second: Provenance): Provenance {
  return first && second ? { type: 'both', first, second } : (first ?? second);
}

/** Each hop once: a loop or a second call of one skill adds nothing to the story. */
export function hopsOf(trail: Provenance): ProvenanceHop[] {
  const seen = new Set<Provenance>();
  const hops: ProvenanceHop[] = [];
  for (const stack = [trail]; stack.length > 0; ) {
    const next = stack.pop();
    if (!next || seen.has(next)) continue;
    seen.add(next);
    if (next.type === 'both') stack.push(next.second, next.first);
    else hops.push(next);
  }
  return hops;
}
