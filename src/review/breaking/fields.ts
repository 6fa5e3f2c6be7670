import type { JsonObject } from '../../expr/value.ts';
import { keywordValues, schemasOf } from '../../types/constraints.ts';
import { hasKind, NEVER, restOf, STRING, type Type, type TypeOf, UNKNOWN, withoutAbsent } from '../../types/index.ts';
import { type CompareTypes, prefixPaths } from '../../types/subtype.ts';
import { schemaFingerprint } from './fingerprint.ts';
import { type ContractDirection, type Incompatibility, toIncompatibility } from './incompatibility.ts';

type ObjectType = TypeOf<'object'>;

/**
 * Compares the fields of two object types. `validate` lets callers use only declared fields. So removing a field breaks
 * them even if an open schema still accepts it, and adding an optional field does not.
 */
export function compareFields(
  direction: ContractDirection,
  source: ObjectType,
  target: ObjectType,
  found: Incompatibility[],
  compare: CompareTypes,
): Incompatibility[] {
  const isAboutOwnField = ({ path, problem }: Incompatibility): boolean =>
    path.length === 1 && (problem === 'undeclared' || problem === 'missing');
  const incompatibilities = found.filter((one) => !isAboutOwnField(one));
  const [before, after] = direction === 'input' ? [source, target] : [target, source];
  const isClosed = target.origin !== undefined && !target.inexact;

  for (const [name, field] of before.fields) {
    if (field.kind === 'absent' || after.fields.has(name) || restOf(after, name)) continue;
    // There is no counterexample if the target accepts the field anyway (for an input) or its absence (for an output).
    const hasCounterexample = direction === 'input' ? isClosed : !hasKind(field, 'absent');
    const removal = toIncompatibility(
      hasCounterexample ? field : NEVER,
      NEVER,
      { message: 'was removed', certain: true },
      [name],
    );
    incompatibilities.push(hasCounterexample && direction === 'output' ? { ...removal, problem: 'missing' } : removal);
  }
  for (const [name, field] of after.fields) {
    if (field.kind === 'absent' || before.fields.has(name) || restOf(before, name)) continue;
    if (direction === 'input' && !hasKind(field, 'absent'))
      incompatibilities.push({ problem: 'missing', path: [name], found: NEVER, expected: field });
    if (direction === 'output' && isClosed)
      incompatibilities.push(
        toIncompatibility(field, NEVER, { message: 'is new, and the old schema forbade other fields' }, [name]),
      );
  }

  if (allowsOtherFields(before) && !after.rest && (direction === 'output' || !isClosed)) {
    const message = `no longer ${direction === 'input' ? 'takes' : 'gives'} fields that it does not declare`;
    incompatibilities.push(toIncompatibility(NEVER, NEVER, { message, certain: true }));
  }
  if (isClosed && !target.rest && (allowsOtherFields(source) || source.inexact)) {
    const requirement = 'have only the fields that it declares';
    incompatibilities.push(
      toIncompatibility(
        source.rest ?? STRING,
        NEVER,
        { requirement, certain: direction === 'input' && allowsOtherFields(source) },
        [null],
      ),
    );
  } else if (source.inexact && !source.rest && target.rest && !target.restAt) {
    incompatibilities.push(...prefixPaths(null, compare(UNKNOWN, withoutAbsent(target.rest))));
  }
  if (patternsDiffer(source, target))
    incompatibilities.push(toIncompatibility(source, target, { requirement: 'meet patternProperties' }));
  return incompatibilities;
}

function allowsOtherFields(object: ObjectType): boolean {
  return object.rest !== undefined && object.rest.kind !== 'never';
}

/**
 * Whether `patternProperties` differs. A type records what the other fields may hold but not which names hold what, so
 * the schemas are compared instead.
 */
function patternsDiffer(source: ObjectType, target: ObjectType): boolean {
  if (keywordValues(target, 'patternProperties').length === 0 || !(source.rest || source.inexact)) return false;
  const fingerprint = (type: Type): string => {
    const parts = schemasOf(type).map(
      ({ patternProperties = {}, additionalProperties = true }): JsonObject => ({
        patternProperties,
        additionalProperties,
      }),
    );
    return schemaFingerprint(type.origin?.root ?? true, { allOf: parts });
  };
  return fingerprint(source) !== fingerprint(target);
}
