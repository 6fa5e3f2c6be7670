// Generates example values that match a type and the schema behind it.
import { canonicalJson, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import { keywordValues, literalProblem, sizeBoundsOf } from '../constraints.ts';
import { typeOfSubschema } from '../of-schema.ts';
import type { PathSegment } from '../show.ts';
import {
  BOOLEAN,
  INTEGER,
  listOf,
  literalOf,
  NULL,
  objectOf,
  restOf,
  STRING,
  type Type,
  type TypeOf,
} from '../type.ts';
import { hasKind, membersOf, withoutAbsent } from '../union.ts';
import { exampleNumber, exampleString, MAX_EXAMPLE_LENGTH, textMatching } from './scalars.ts';
import { SeededRandom } from './seeded-random.ts';

/**
 * Returns a value of this type that also satisfies its schema's bounds, patterns and formats, or undefined if none was
 * found. Seed 0 gives the simplest value, and each other seed always gives the same varied one.
 */
export function exampleOf(type: Type, seed = 0): Json | undefined {
  return new Sampler().sample(type, new SeededRandom(seed, seed === 0 ? 0 : 1));
}

/** Yields the distinct values found in `tries` tries, from the simplest to the most varied. */
export function* examplesOf(type: Type, tries: number, constraint?: ExampleConstraint): Generator<Json> {
  const seen = new Set<string>();
  const sampler = new Sampler();
  for (let seed = 0; seed < tries; seed++) {
    const value = sampler.sample(type, new SeededRandom(seed, Math.min(1, (2 * seed) / tries)), constraint);
    if (value === undefined || seen.has(canonicalJson(value))) continue;
    seen.add(canonicalJson(value));
    yield value;
  }
}

/** Requires the part of the example at `path` to equal `value`, or to have `size`. */
export type ExampleConstraint = { path: PathSegment[] } & ({ value: Value } | { size: number });

const TRIES = 24;
/** Below this depth only required parts are generated, so that a recursive schema gives a finite value. */
const OPTIONAL_DEPTH = 4;
const MAX_DEPTH = 24;
const ANY_VALUE: Type[] = [STRING, INTEGER, BOOLEAN, NULL, objectOf({}), listOf(STRING)];

const oneLevelDown = (constraint: ExampleConstraint | undefined): ExampleConstraint | undefined =>
  constraint && { ...constraint, path: constraint.path.slice(1) };
const sizeIn = (constraint: ExampleConstraint | undefined): number | undefined =>
  constraint?.path.length === 0 && 'size' in constraint ? constraint.size : undefined;

/** Generates values by trial and error. Each part is validated against its own schema as soon as it is made. */
class Sampler {
  /** Limits the search, because some schemas match no value at all. */
  #failuresLeft = 400;

  sample(type: Type, initialRandom: SeededRandom, constraint?: ExampleConstraint, depth = 0): Value {
    if (constraint?.path.length === 0 && 'value' in constraint) return constraint.value;
    const members = membersOf(withoutAbsent(type)).filter(
      (member) => !constraint || canContainPath(member, constraint.path),
    );
    // Null is the least informative example, so it is tried last.
    members.sort((a, b) => Number(a.kind === 'null') - Number(b.kind === 'null'));
    if (members.length === 0 || depth > MAX_DEPTH) return undefined;
    let random = initialRandom;
    for (let attempt = 0; attempt < TRIES + members.length && this.#failuresLeft > 0; attempt++) {
      const member = members[(attempt + random.below(members.length)) % members.length] as Type;
      const fromSchema =
        attempt === TRIES / 2 && !constraint ? keywordValues<Json[]>(member, 'examples')[0]?.[0] : undefined;
      const value = fromSchema ?? this.#make(member, random, constraint, depth);
      if (value !== undefined && literalProblem(member.origin, value) === undefined) return value;
      this.#failuresLeft--;
      // A part that could not be generated has already used up its own tries.
      if (value === undefined && attempt >= members.length - 1) return undefined;
      random = random.moreVaried();
    }
    return undefined;
  }

  #make(type: Type, random: SeededRandom, constraint: ExampleConstraint | undefined, depth: number): Value {
    const known = literalOf(type) ?? random.pick(type.samples ?? []);
    if (known !== undefined) return known;
    switch (type.kind) {
      case 'null':
        return null;
      case 'boolean':
        return random.below(2) === 0;
      case 'number':
        return exampleNumber(type, random);
      case 'string':
        return exampleString(type, random, sizeIn(constraint));
      case 'list':
        return this.#list(type, random, constraint, depth);
      case 'object':
        return this.#object(type, random, constraint, depth);
      case 'unknown':
        return this.#make({ ...(random.pick(ANY_VALUE) as Type), origin: type.origin }, random, constraint, depth);
      default:
        return undefined;
    }
  }

  #list(
    type: TypeOf<'list'>,
    initialRandom: SeededRandom,
    constraint: ExampleConstraint | undefined,
    depth: number,
  ): Value {
    const { min, max } = sizeBoundsOf(type, 'Items');
    const prefix = type.prefix ?? [];
    const constrainedKey = constraint?.path.length ? ((constraint.path[0] as number | null) ?? prefix.length) : -1;
    const wanted = Math.max(
      min,
      constrainedKey + 1,
      depth < OPTIONAL_DEPTH ? initialRandom.below(prefix.length + 4) : 0,
    );
    const length = sizeIn(constraint) ?? Math.min(wanted, max);
    if (length > MAX_EXAMPLE_LENGTH) return undefined;
    const [needed] = keywordValues<JsonObject>(type, 'contains');
    const seen = keywordValues<boolean>(type, 'uniqueItems').includes(true) ? new Set<string>() : undefined;
    const items: Json[] = [];
    for (let random = initialRandom, repeats = 0; items.length < length; ) {
      const at = items.length;
      const isNeeded = needed !== undefined && type.origin && at !== constrainedKey && random.below(2) === 1;
      const itemType = isNeeded ? typeOfSubschema(type.origin?.root ?? true, needed) : (prefix[at] ?? type.item);
      const item = this.sample(
        itemType,
        random,
        at === constrainedKey ? oneLevelDown(constraint) : undefined,
        depth + 1,
      );
      if (item === undefined) return at >= min && at > constrainedKey ? items : undefined;
      if (seen?.has(canonicalJson(item)) && repeats++ < TRIES + length * 8) random = random.moreVaried();
      else items.push(item);
      seen?.add(canonicalJson(item));
    }
    return items;
  }

  #object(
    type: TypeOf<'object'>,
    random: SeededRandom,
    constraint: ExampleConstraint | undefined,
    depth: number,
  ): Value {
    const constrainedKey = constraint?.path.length
      ? ((constraint.path[0] as string | null) ?? undeclaredFieldName(type, random, 0))
      : undefined;
    const size = Math.min(sizeIn(constraint) ?? sizeBoundsOf(type, 'Properties').min, MAX_EXAMPLE_LENGTH);
    const entries = new Map<string, Json>();
    const add = (name: string, at?: ExampleConstraint): boolean => {
      const field = type.fields.get(name) ?? restOf(type, name) ?? STRING;
      const value = entries.has(name) ? entries.get(name) : this.sample(field, random, at, depth + 1);
      if (value !== undefined) entries.set(name, value);
      return value !== undefined || (at !== undefined && 'value' in at && at.path.length === 0);
    };
    const required = new Set(keywordValues<string[]>(type, 'required').flat());
    for (const [name, field] of type.fields) {
      const isNeeded = name === constrainedKey || required.has(name) || !hasKind(field, 'absent');
      if (!isNeeded && (depth >= OPTIONAL_DEPTH || random.below(2) === 0)) continue;
      if (!add(name, name === constrainedKey ? oneLevelDown(constraint) : undefined) && isNeeded) return undefined;
    }
    if (
      constrainedKey !== undefined &&
      !type.fields.has(constrainedKey) &&
      !add(constrainedKey, oneLevelDown(constraint))
    )
      return undefined;
    for (const dependencies of keywordValues<Record<string, string[]>>(type, 'dependentRequired')) {
      for (const [name, others] of Object.entries(dependencies))
        if (entries.has(name)) for (const other of others) add(other);
    }
    for (const name of type.fields.keys()) if (entries.size < size && name !== constrainedKey) add(name);
    const others = Math.max(size - entries.size, type.rest && depth < OPTIONAL_DEPTH ? random.below(2) : 0);
    for (let serial = 1; serial <= others; serial++) add(undeclaredFieldName(type, random, serial));
    return Object.fromEntries(entries);
  }
}

/** Makes up a name for a field that the object does not declare. */
function undeclaredFieldName(type: TypeOf<'object'>, random: SeededRandom, serial: number): string {
  const [names] = keywordValues<JsonObject>(type, 'propertyNames');
  const pattern = random.pick(keywordValues<JsonObject>(type, 'patternProperties').flatMap(Object.keys));
  if (pattern !== undefined) return textMatching(pattern, serial, random);
  const name =
    names &&
    type.origin &&
    new Sampler().sample(
      typeOfSubschema(type.origin.root, names),
      new SeededRandom(serial + random.below(1000), serial > 1 ? 1 : 0),
    );
  if (typeof name === 'string') return name;
  const other = `other${serial || ''}`;
  return type.fields.has(other) ? undeclaredFieldName(type, random, serial + 1000) : other;
}

function canContainPath(type: Type, [step]: PathSegment[]): boolean {
  if (step === undefined) return true;
  return type.kind === 'list' ? typeof step !== 'string' : type.kind === 'object' && typeof step !== 'number';
}
