import type { JsonObject } from '../../expr/value.ts';
import { hasKind, NEVER, restOf, STRING, type Type, type TypeOf, UNKNOWN, withoutAbsent } from '../../types/index.ts';
import { schemasOf, stated } from '../../types/limits.ts';
import { type Compare, under } from '../../types/mismatch.ts';
import { schemaFingerprint } from './fingerprint.ts';
import { type ContractDirection, type Incompatibility, toIncompatibility } from './incompatibility.ts';

type Fields = TypeOf<'object'>;

/**
 * Callers are held to the declared fields, so a field that goes breaks them even though an open schema takes it, and
 * one that comes does not.
 */
export function compareFields(
  direction: ContractDirection,
  source: Fields,
  target: Fields,
  found: Incompatibility[],
  compare: Compare,
): Incompatibility[] {
  const isOwn = ({ path, problem }: Incompatibility): boolean =>
    path.length === 1 && (problem === 'undeclared' || problem === 'missing');
  const doubts = found.filter((one) => !isOwn(one));
  const [before, after] = direction === 'input' ? [source, target] : [target, source];
  const isClosed = target.origin !== undefined && !target.inexact;

  for (const [name, field] of before.fields) {
    if (field.kind === 'absent' || after.fields.has(name) || restOf(after, name)) continue;
    // No value shows it where the target would take the field, or its lack, all the same.
    const isShown = direction === 'input' ? isClosed : !hasKind(field, 'absent');
    const gone = toIncompatibility(isShown ? field : NEVER, NEVER, { message: 'was removed', certain: true }, [name]);
    doubts.push(isShown && direction === 'output' ? { ...gone, problem: 'missing' } : gone);
  }
  for (const [name, field] of after.fields) {
    if (field.kind === 'absent' || before.fields.has(name) || restOf(before, name)) continue;
    if (direction === 'input' && !hasKind(field, 'absent'))
      doubts.push({ problem: 'missing', path: [name], found: NEVER, expected: field });
    if (direction === 'output' && isClosed)
      doubts.push(
        toIncompatibility(field, NEVER, { message: 'is new, and the old schema forbade other fields' }, [name]),
      );
  }

  if (takesAny(before) && !after.rest && (direction === 'output' || !isClosed)) {
    const message = `no longer ${direction === 'input' ? 'takes' : 'gives'} fields that it does not declare`;
    doubts.push(toIncompatibility(NEVER, NEVER, { message, certain: true }));
  }
  if (isClosed && !target.rest && (takesAny(source) || source.inexact)) {
    const demand = 'have only the fields that it declares';
    doubts.push(
      toIncompatibility(source.rest ?? STRING, NEVER, { demand, certain: direction === 'input' && takesAny(source) }, [
        null,
      ]),
    );
  } else if (source.inexact && !source.rest && target.rest && !target.restAt) {
    doubts.push(...under(null, compare(UNKNOWN, withoutAbsent(target.rest))));
  }
  if (patternsDiffer(source, target))
    doubts.push(toIncompatibility(source, target, { demand: 'meet patternProperties' }));
  return doubts;
}

function takesAny(object: Fields): boolean {
  return object.rest !== undefined && object.rest.kind !== 'never';
}

/** A type knows what the other fields may hold, not which name takes which. */
function patternsDiffer(source: Fields, target: Fields): boolean {
  if (stated(target, 'patternProperties').length === 0 || !(source.rest || source.inexact)) return false;
  const meaning = (type: Type): string => {
    const parts = schemasOf(type).map(
      ({ patternProperties = {}, additionalProperties = true }): JsonObject => ({
        patternProperties,
        additionalProperties,
      }),
    );
    return schemaFingerprint(type.origin?.root ?? true, { allOf: parts });
  };
  return meaning(source) !== meaning(target);
}
