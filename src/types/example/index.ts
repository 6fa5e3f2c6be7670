import { canonicalJson, type Json } from '../../expr/value.ts';
import type { Type } from '../type.ts';
import { type ExampleConstraint, Sampler } from './sampler.ts';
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
