import type { Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { conform } from '../../schema/conform.ts';
import { showPath, type Type, typeOfSchema } from '../../types/index.ts';
import { findIncompatibilities, findInferredIncompatibilities } from './compare.ts';
import { findCounterexample } from './counterexample.ts';
import { schemaFingerprint } from './fingerprint.ts';
import { type ContractDirection, failsValidation, type Incompatibility } from './incompatibility.ts';
import { describeIncompatibility } from './messages.ts';
import { harmlessChanges } from './notes.ts';
import { acceptsValue } from './unions.ts';

export type { ContractDirection } from './incompatibility.ts';

/** An input or an output. `type` counts where no schema is written. */
export interface ContractShape {
  schema?: Schema;
  type: Type;
}

export interface CompatibilityChange {
  level: 'breaking' | 'possibly-breaking' | 'compatible';
  /** Such as `to.lines[].sku`; empty for the whole value. */
  field: string;
  /** What changed, in words that follow the field's name. */
  message: string;
  /** A whole input that only the old schema takes, or a whole output that only the new one allows. */
  example?: Json;
}

/** What a change to an input or an output means for its callers. Nothing, if it changes only descriptions. */
export function compareContract(
  direction: ContractDirection,
  before: ContractShape,
  after: ContractShape,
): CompatibilityChange[] {
  const [old, current] = [before, after].map(({ schema }) =>
    schema === undefined ? undefined : schemaFingerprint(schema, schema),
  );
  if (old !== undefined && old === current) return [];
  const typeOf = ({ schema, type }: ContractShape): Type =>
    schema === undefined ? type : typeOfSchema(schema, direction === 'input' ? 'passed' : 'read');
  const takes = ({ schema, type }: ContractShape, value: Json): boolean =>
    schema === undefined ? acceptsValue(type, value) : conform(schema, value).ok;
  const [source, target] = direction === 'input' ? [before, after] : [after, before];

  const [given, wanted] = [typeOf(source), typeOf(target)];
  const isInferred = direction === 'output' && before.schema === undefined;
  const doubts = isInferred
    ? findInferredIncompatibilities(given, wanted)
    : findIncompatibilities(direction, given, wanted);
  const breaks = doubts.map((doubt): CompatibilityChange => {
    const example = findCounterexample(doubt, given, (value) => takes(source, value) && !takes(target, value));
    const level = example !== undefined || failsValidation(doubt) ? 'breaking' : 'possibly-breaking';
    const verdict: CompatibilityChange = {
      level,
      field: fieldOf(doubt),
      message: describeIncompatibility(direction, doubt),
    };
    return example === undefined ? verdict : { ...verdict, example };
  });

  // What would break if values flowed the other way is what this change loosens.
  const opposite = direction === 'input' ? 'output' : 'input';
  const loosened = (isInferred || after.schema === undefined ? [] : findIncompatibilities(opposite, wanted, given))
    .filter(({ rule, problem }) => (rule ? rule.demand : problem !== 'missing'))
    .map((doubt) => ({ field: fieldOf(doubt), message: describeIncompatibility(opposite, doubt) }));
  const noted = harmlessChanges(typeOf(before), typeOf(after)).map(({ path, message }) => ({
    field: showPath(path),
    message,
  }));
  const broken = new Set(breaks.map(({ field }) => field));
  const harmless = [...loosened, ...noted].filter(({ field }) => !broken.has(field));
  return [...breaks, ...harmless.map((note): CompatibilityChange => ({ level: 'compatible', ...note }))];
}

/** A demand that an object have no other fields is made of the object. */
function fieldOf({ path, rule, expected }: Incompatibility): string {
  return showPath(rule?.demand && expected.kind === 'never' ? path.slice(0, -1) : path);
}
