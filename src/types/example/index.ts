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
 * A value of this type that also meets the bounds, patterns and formats of the schema behind it, or undefined where
 * none was found. Seed 0 gives the plainest; another seed gives another value, the same one each time.
 */
export function exampleOf(type: Type, seed = 0): Json | undefined {
  return new Sampler().sample(type, new SeededRandom(seed, seed === 0 ? 0 : 1));
}

/** The different values that so many tries give, from the plainest to the most varied. */
export function* examplesOf(type: Type, tries: number, pin?: ExampleConstraint): Generator<Json> {
  const seen = new Set<string>();
  const sampler = new Sampler();
  for (let seed = 0; seed < tries; seed++) {
    const value = sampler.sample(type, new SeededRandom(seed, Math.min(1, (2 * seed) / tries)), pin);
    if (value === undefined || seen.has(canonicalJson(value))) continue;
    seen.add(canonicalJson(value));
    yield value;
  }
}

/** What must hold at one place in the value: it is `value`, or has this `size`. */
export type ExampleConstraint = { path: PathSegment[] } & ({ value: Value } | { size: number });

const TRIES = 24;
/** Past this depth only what is required is made, so that a recursive schema ends. */
const OPTIONAL_DEPTH = 4;
const MAX_DEPTH = 24;
const ANY_VALUE: Type[] = [STRING, INTEGER, BOOLEAN, NULL, objectOf({}), listOf(STRING)];

const oneLevelDown = (pin: ExampleConstraint | undefined): ExampleConstraint | undefined =>
  pin && { ...pin, path: pin.path.slice(1) };
const sizeIn = (pin: ExampleConstraint | undefined): number | undefined =>
  pin?.path.length === 0 && 'size' in pin ? pin.size : undefined;

/** Makes values by trial: each part is checked against its own schema as soon as it is made. */
export class Sampler {
  /** Some schemas have no value at all, so the search has to be cut off. */
  #failuresLeft = 400;

  sample(type: Type, first: SeededRandom, pin?: ExampleConstraint, depth = 0): Value {
    if (pin?.path.length === 0 && 'value' in pin) return pin.value;
    const members = membersOf(withoutAbsent(type)).filter((member) => !pin || canContainPath(member, pin.path));
    // Null says least about a value, so it comes last.
    members.sort((a, b) => Number(a.kind === 'null') - Number(b.kind === 'null'));
    if (members.length === 0 || depth > MAX_DEPTH) return undefined;
    let dice = first;
    for (let attempt = 0; attempt < TRIES + members.length && this.#failuresLeft > 0; attempt++) {
      const member = members[(attempt + dice.below(members.length)) % members.length] as Type;
      const shown = attempt === TRIES / 2 && !pin ? keywordValues<Json[]>(member, 'examples')[0]?.[0] : undefined;
      const value = shown ?? this.#make(member, dice, pin, depth);
      if (value !== undefined && literalProblem(member.origin, value) === undefined) return value;
      this.#failuresLeft--;
      // A part that could not be made has had its own tries.
      if (value === undefined && attempt >= members.length - 1) return undefined;
      dice = dice.wilder();
    }
    return undefined;
  }

  #make(type: Type, dice: SeededRandom, pin: ExampleConstraint | undefined, depth: number): Value {
    const known = literalOf(type) ?? dice.pick(type.among ?? []);
    if (known !== undefined) return known;
    switch (type.kind) {
      case 'null':
        return null;
      case 'boolean':
        return dice.below(2) === 0;
      case 'number':
        return exampleNumber(type, dice);
      case 'string':
        return exampleString(type, dice, sizeIn(pin));
      case 'list':
        return this.#list(type, dice, pin, depth);
      case 'object':
        return this.#object(type, dice, pin, depth);
      case 'unknown':
        return this.#make({ ...(dice.pick(ANY_VALUE) as Type), origin: type.origin }, dice, pin, depth);
      default:
        return undefined;
    }
  }

  #list(type: TypeOf<'list'>, first: SeededRandom, pin: ExampleConstraint | undefined, depth: number): Value {
    const { least, most } = sizeBoundsOf(type, 'Items');
    const prefix = type.prefix ?? [];
    const pinned = pin?.path.length ? ((pin.path[0] as number | null) ?? prefix.length) : -1;
    const wanted = Math.max(least, pinned + 1, depth < OPTIONAL_DEPTH ? first.below(prefix.length + 4) : 0);
    const length = sizeIn(pin) ?? Math.min(wanted, most);
    if (length > MAX_EXAMPLE_LENGTH) return undefined;
    const [needed] = keywordValues<JsonObject>(type, 'contains');
    const seen = keywordValues<boolean>(type, 'uniqueItems').includes(true) ? new Set<string>() : undefined;
    const items: Json[] = [];
    for (let dice = first, repeats = 0; items.length < length; ) {
      const at = items.length;
      const isNeeded = needed !== undefined && type.origin && at !== pinned && dice.below(2) === 1;
      const itemType = isNeeded ? typeOfSubschema(type.origin?.root ?? true, needed) : (prefix[at] ?? type.item);
      const item = this.sample(itemType, dice, at === pinned ? oneLevelDown(pin) : undefined, depth + 1);
      if (item === undefined) return at >= least && at > pinned ? items : undefined;
      if (seen?.has(canonicalJson(item)) && repeats++ < TRIES + length * 8) dice = dice.wilder();
      else items.push(item);
      seen?.add(canonicalJson(item));
    }
    return items;
  }

  #object(type: TypeOf<'object'>, dice: SeededRandom, pin: ExampleConstraint | undefined, depth: number): Value {
    const pinned = pin?.path.length
      ? ((pin.path[0] as string | null) ?? undeclaredFieldName(type, dice, 0))
      : undefined;
    const size = Math.min(sizeIn(pin) ?? sizeBoundsOf(type, 'Properties').least, MAX_EXAMPLE_LENGTH);
    const entries = new Map<string, Json>();
    const add = (name: string, at?: ExampleConstraint): boolean => {
      const field = type.fields.get(name) ?? restOf(type, name) ?? STRING;
      const value = entries.has(name) ? entries.get(name) : this.sample(field, dice, at, depth + 1);
      if (value !== undefined) entries.set(name, value);
      return value !== undefined || (at !== undefined && 'value' in at && at.path.length === 0);
    };
    const required = new Set(keywordValues<string[]>(type, 'required').flat());
    for (const [name, field] of type.fields) {
      const isNeeded = name === pinned || required.has(name) || !hasKind(field, 'absent');
      if (!isNeeded && (depth >= OPTIONAL_DEPTH || dice.below(2) === 0)) continue;
      if (!add(name, name === pinned ? oneLevelDown(pin) : undefined) && isNeeded) return undefined;
    }
    if (pinned !== undefined && !type.fields.has(pinned) && !add(pinned, oneLevelDown(pin))) return undefined;
    for (const needs of keywordValues<Record<string, string[]>>(type, 'dependentRequired')) {
      for (const [name, others] of Object.entries(needs)) if (entries.has(name)) for (const other of others) add(other);
    }
    for (const name of type.fields.keys()) if (entries.size < size && name !== pinned) add(name);
    const others = Math.max(size - entries.size, type.rest && depth < OPTIONAL_DEPTH ? dice.below(2) : 0);
    for (let serial = 1; serial <= others; serial++) add(undeclaredFieldName(type, dice, serial));
    return Object.fromEntries(entries);
  }
}

/** A name for a field that the object does not declare. */
function undeclaredFieldName(type: TypeOf<'object'>, dice: SeededRandom, serial: number): string {
  const [names] = keywordValues<JsonObject>(type, 'propertyNames');
  const pattern = dice.pick(keywordValues<JsonObject>(type, 'patternProperties').flatMap(Object.keys));
  if (pattern !== undefined) return textMatching(pattern, serial, dice);
  const name =
    names &&
    type.origin &&
    new Sampler().sample(
      typeOfSubschema(type.origin.root, names),
      new SeededRandom(serial + dice.below(1000), serial > 1 ? 1 : 0),
    );
  if (typeof name === 'string') return name;
  const other = `other${serial || ''}`;
  return type.fields.has(other) ? undeclaredFieldName(type, dice, serial + 1000) : other;
}

function canContainPath(type: Type, [step]: PathSegment[]): boolean {
  if (step === undefined) return true;
  return type.kind === 'list' ? typeof step !== 'string' : type.kind === 'object' && typeof step !== 'number';
}
