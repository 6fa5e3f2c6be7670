import { isObject, type Json, type Value } from '../../expr/value.ts';
import { conform } from '../../schema/conform.ts';
import { examplesOf } from '../../types/example/index.ts';
import { membersOf, type PathStep, type Type, withoutAbsent } from '../../types/index.ts';
import { boundaryValues } from './bounds.ts';
import type { Incompatibility } from './incompatibility.ts';
import { acceptsValue, ONE_OF_EACH_KIND } from './unions.ts';

const TRIES_AT_FIELD = 60;
const TRIES_AROUND = 8;
const MOST_CANDIDATES = 6;

/** A whole value of the source that the target refuses at the place of the doubt, if one can be found. */
export function findCounterexample(doubt: Incompatibility, source: Type, shows: (value: Json) => boolean): Value {
  let tried = 0;
  for (const value of refusedAt(doubt)) {
    for (const whole of examplesOf(source, TRIES_AROUND, { path: doubt.path, value })) {
      if (shows(whole)) return whole;
    }
    if (++tried >= MOST_CANDIDATES) break;
  }
  return undefined;
}

function* refusedAt(doubt: Incompatibility): Generator<Value> {
  const { problem, found, expected, rule } = doubt;
  if (found.kind === 'never' && problem !== 'missing') return;
  if (problem === 'absent' || problem === 'missing') return yield undefined;
  const isRefused = (value: Json): boolean =>
    acceptsValue(found, value) &&
    (rule?.part ? !conform(expected.origin?.root ?? true, value, rule.part).ok : !acceptsValue(expected, value));
  for (const value of candidates(doubt)) if (isRefused(value)) yield smallest(value, isRefused);
}

function* candidates({ found, rule }: Incompatibility): Generator<Json> {
  const here: PathStep[] = [];
  yield* rule?.values ?? [];
  const members = membersOf(withoutAbsent(found));
  const kinds: Type[] = [
    { kind: 'string' },
    { kind: 'list', item: { kind: 'string' } },
    { kind: 'object', fields: new Map() },
  ];
  const sized = found.kind === 'unknown' ? kinds.map((kind) => ({ ...kind, origin: found.origin })) : members;
  for (const size of rule?.sizes ?? []) for (const type of sized) yield* examplesOf(type, 2, { path: here, size });
  for (const member of members) yield* examplesOf(member, 1);
  yield* ONE_OF_EACH_KIND;
  for (const member of members) if (member.kind === 'number') yield* boundaryValues(member, 0.5);
  yield* examplesOf(found, TRIES_AT_FIELD);
}

/** Without the fields that play no part. */
function smallest(value: Json, holds: (value: Json) => boolean): Json {
  if (!isObject(value)) return value;
  return Object.keys(value).reduce((kept, name) => {
    const { [name]: _dropped, ...rest } = kept;
    return holds(rest) ? rest : kept;
  }, value);
}
