import { isObject } from '../../../expr/value.ts';
import type { Definition } from '../../../plan/definition.ts';
import type { Schema } from '../../../plan/reference.ts';
import { UNKNOWN } from '../../../types/index.ts';
import { compareContract } from '../../breaking/index.ts';
import { catchesAny, showEffect } from '../flow/relevance.ts';
import { showRef } from '../report.ts';
import { hasLimit, pairSchemas } from '../schemas.ts';
import { type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

/** A schema is a guard: what does not fit it stops there. */
export function schemaRisks(before: Definition, after: Definition, { now, uses }: RiskContext): RiskyChange[] {
  return (['input', 'output'] as const).flatMap((part): RiskyChange | [] => {
    const [was, is] = [before[part], after[part]];
    if (JSON.stringify(was) === JSON.stringify(is)) return [];
    const loosened = findLoosenedField(was, is, part);
    const { writes, guard } = now.powersOf(after);
    if (loosened) {
      const isGuarding = part === 'input' && (writes || guard);
      const effect = isGuarding ? undefined : uses.of(after).decides;
      const message = `In ${showRef(after)}, \`${loosened}\` takes values that it refused`;
      const bearing = effect ? `, which bears on ${showEffect(effect)}` : '';
      if (isGuarding || effect) return riskInPart(after, part, 'protection-weakened', message + bearing);
    }
    if (!findLoosenedField(is, was) || !catchesAny(uses.of(after), `invalid_${part}`)) return [];
    const message = `${showRef(after)} refuses more as its \`${part}\`, and a caller then goes on in another way`;
    return riskInPart(after, part, 'write-changed', message);
  });
}

/** A place where the second schema takes a value that the first refuses, such as `input.cents`. */
export function findLoosenedField(was: Schema | undefined, is: Schema | undefined, name = 'value'): string | undefined {
  // A field that comes or goes is judged by what reads it, unless it can now come undeclared and without its limit.
  const fields = pairSchemas('', was, is).filter(
    ({ path, before, after, parentKept }) =>
      parentKept && path.startsWith('.') && !path.endsWith(')') && (before === undefined) !== (after === undefined),
  );
  const isClosed = isObject(is) && is.additionalProperties === false;
  const unlimited = fields.find(({ before }) => hasLimit(before));
  if (unlimited && !isClosed) return name + unlimited.path;
  const oneSided = new Set(fields.map(({ path }) => path.slice(1)));
  const [first] = compareContract(
    'input',
    { schema: is ?? true, type: UNKNOWN },
    { schema: was ?? true, type: UNKNOWN },
  ).filter(({ level, field }) => level !== 'compatible' && !oneSided.has(field));
  return first && (first.field ? `${name}.${first.field}` : name);
}
