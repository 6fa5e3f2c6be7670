import { isObject } from '../../../expr/value.ts';
import { chatOf, type Definition } from '../../../plan/definition.ts';
import type { Schema } from '../../../plan/reference.ts';
import { UNKNOWN } from '../../../types/index.ts';
import { compareContract } from '../../breaking/index.ts';
import { catchesAny, showEffect } from '../flow/relevance.ts';
import { showRef } from '../report.ts';
import { hasLimit, pairSchemas } from '../schemas.ts';
import { type RiskContext, type RiskyChange, riskInPart } from './risky-change.ts';

/**
 * Finds the risks in a changed `input` or `output` schema. A schema acts as a guard, because a value that does not fit
 * it stops the run.
 */
export function schemaRisks(before: Definition, after: Definition, { headVersion, usage }: RiskContext): RiskyChange[] {
  return (['input', 'output'] as const).flatMap((part): RiskyChange | [] => {
    const [oldSchema, newSchema] = [before[part], after[part]];
    if (JSON.stringify(oldSchema) === JSON.stringify(newSchema)) return [];
    const loosened = findLoosenedField(oldSchema, newSchema, part);
    const { writes, guard } = headVersion.capabilitiesOf(after);
    if (loosened) {
      const isGuarding = part === 'input' && (writes || guard);
      const effect = isGuarding ? undefined : usage.of(after).dependsOnSuccess;
      const message = `In ${showRef(after)}, \`${loosened}\` takes values that it refused`;
      const consequence = effect ? `, which bears on ${showEffect(effect)}` : '';
      if (isGuarding || effect) return riskInPart(after, part, 'protection-weakened', message + consequence);
    }
    if (!findLoosenedField(newSchema, oldSchema) || !catchesAny(usage.of(after), `invalid_${part}`)) return [];
    const message = `${showRef(after)} refuses more as its \`${part}\`, and a caller then goes on in another way`;
    return riskInPart(after, part, 'write-changed', message);
  });
}

/** A limit in a chat's state guards later messages, since a run that would break it remembers nothing. */
export function stateRisks(before: Definition, after: Definition, { headVersion }: RiskContext): RiskyChange[] {
  const [oldState, newState] = [chatOf(before)?.state, chatOf(after)?.state];
  if (oldState === undefined || newState === undefined) return [];
  const { writes, guard } = headVersion.capabilitiesOf(after);
  const loosened = (writes || guard) && findLoosenedField(oldState, newState, 'chat.state');
  const message = `In ${showRef(after)}, \`${loosened}\` takes values that it refused`;
  return loosened ? [riskInPart(after, 'chat.state', 'protection-weakened', message)] : [];
}

/** Returns a field that accepts a value in the new schema that the old one rejected, such as `input.cents`. */
export function findLoosenedField(
  oldSchema: Schema | undefined,
  newSchema: Schema | undefined,
  name = 'value',
): string | undefined {
  // An added or removed field is reported where it is read. The exception is a removed field with a limit, which an
  // open schema now accepts without that limit.
  const fields = pairSchemas('', oldSchema, newSchema).filter(
    ({ path, before, after, isParentInBoth }) =>
      isParentInBoth && path.startsWith('.') && !path.endsWith(')') && (before === undefined) !== (after === undefined),
  );
  const isClosed = isObject(newSchema) && newSchema.additionalProperties === false;
  const unlimited = fields.find(({ before }) => hasLimit(before));
  if (unlimited && !isClosed) return name + unlimited.path;
  const oneSided = new Set(fields.map(({ path }) => path.slice(1)));
  const [first] = compareContract(
    'input',
    { schema: newSchema ?? true, type: UNKNOWN },
    { schema: oldSchema ?? true, type: UNKNOWN },
  ).filter(({ level, field }) => level !== 'compatible' && !oneSided.has(field));
  return first && (first.field ? `${name}.${first.field}` : name);
}
