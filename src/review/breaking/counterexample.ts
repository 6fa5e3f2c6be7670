// Searches for a concrete value that proves a schema change to be breaking.
import { isObject, type Json, type Value } from '../../expr/value.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import { examplesOf } from '../../types/example/index.ts';
import { membersOf, type PathSegment, type Type, withoutAbsent } from '../../types/index.ts';
import { boundaryValues } from './bounds.ts';
import type { Incompatibility } from './incompatibility.ts';
import { acceptsValue, ONE_OF_EACH_KIND } from './unions.ts';

const TRIES_FOR_FIELD = 60;
const TRIES_FOR_WHOLE_VALUE = 8;
const MAX_CANDIDATES = 6;

/** Returns a whole value of the source that the target rejects at the incompatibility's path, if one can be found. */
export function findCounterexample(
  incompatibility: Incompatibility,
  source: Type,
  isCounterexample: (value: Json) => boolean,
): Value {
  let tried = 0;
  for (const value of rejectedValues(incompatibility)) {
    for (const whole of examplesOf(source, TRIES_FOR_WHOLE_VALUE, { path: incompatibility.path, value })) {
      if (isCounterexample(whole)) return whole;
    }
    if (++tried >= MAX_CANDIDATES) break;
  }
  return undefined;
}

function* rejectedValues(incompatibility: Incompatibility): Generator<Value> {
  const { problem, found, expected, rule } = incompatibility;
  if (found.kind === 'never' && problem !== 'missing') return;
  if (problem === 'absent' || problem === 'missing') return yield undefined;
  const isRejected = (value: Json): boolean =>
    acceptsValue(found, value) &&
    (rule?.part
      ? !validateWithDefaults(expected.origin?.root ?? true, value, rule.part).ok
      : !acceptsValue(expected, value));
  for (const value of candidates(incompatibility)) if (isRejected(value)) yield shrink(value, isRejected);
}

function* candidates({ found, rule }: Incompatibility): Generator<Json> {
  const emptyPath: PathSegment[] = [];
  yield* rule?.values ?? [];
  const members = membersOf(withoutAbsent(found));
  const kinds: Type[] = [
    { kind: 'string' },
    { kind: 'list', item: { kind: 'string' } },
    { kind: 'object', fields: new Map() },
  ];
  const sized = found.kind === 'unknown' ? kinds.map((kind) => ({ ...kind, origin: found.origin })) : members;
  for (const size of rule?.sizes ?? []) for (const type of sized) yield* examplesOf(type, 2, { path: emptyPath, size });
  for (const member of members) yield* examplesOf(member, 1);
  yield* ONE_OF_EACH_KIND;
  for (const member of members) if (member.kind === 'number') yield* boundaryValues(member, 0.5);
  yield* examplesOf(found, TRIES_FOR_FIELD);
}

/** Removes the fields of an object that `isStillRejected` does not need. */
function shrink(value: Json, isStillRejected: (value: Json) => boolean): Json {
  if (!isObject(value)) return value;
  return Object.keys(value).reduce((kept, name) => {
    const { [name]: _dropped, ...rest } = kept;
    return isStillRejected(rest) ? rest : kept;
  }, value);
}
