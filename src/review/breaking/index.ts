// Decides whether a change to an input or output schema breaks callers, and looks for an example value that shows it.
import type { Json } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import { showPath, type Type, typeOfSchema } from '../../types/index.ts';
import { findIncompatibilities, findInferredIncompatibilities } from './compare.ts';
import { findCounterexample } from './counterexample.ts';
import { schemaFingerprint } from './fingerprint.ts';
import { type ContractDirection, failsValidation, type Incompatibility } from './incompatibility.ts';
import { describeIncompatibility, harmlessChanges } from './messages.ts';
import { acceptsValue } from './unions.ts';

export type { ContractDirection } from './incompatibility.ts';

/** An input or an output of a definition. `type` is used when no schema is written. */
export interface ContractShape {
  schema?: Schema;
  type: Type;
}

export interface CompatibilityChange {
  level: 'breaking' | 'possibly-breaking' | 'compatible';
  /** The path of the field, such as `to.lines[].sku`. It is empty for the whole value. */
  field: string;
  /** What changed, worded to follow the field's name, such as "is now required". */
  message: string;
  /** A whole input that only the old schema takes, or a whole output that only the new one allows. */
  example?: Json;
}

/** Lists what a change to an input or an output means for callers. The list is empty if only descriptions changed. */
export function compareContract(
  direction: ContractDirection,
  before: ContractShape,
  after: ContractShape,
): CompatibilityChange[] {
  const [oldFingerprint, newFingerprint] = [before, after].map(({ schema }) =>
    schema === undefined ? undefined : schemaFingerprint(schema, schema),
  );
  if (oldFingerprint !== undefined && oldFingerprint === newFingerprint) return [];
  const typeOf = ({ schema, type }: ContractShape): Type =>
    schema === undefined ? type : typeOfSchema(schema, direction === 'input' ? 'passed' : 'read');
  const accepts = ({ schema, type }: ContractShape, value: Json): boolean =>
    schema === undefined ? acceptsValue(type, value) : validateWithDefaults(schema, value).ok;
  const [source, target] = direction === 'input' ? [before, after] : [after, before];

  const [sourceType, targetType] = [typeOf(source), typeOf(target)];
  const isInferred = direction === 'output' && before.schema === undefined;
  const incompatibilities = isInferred
    ? findInferredIncompatibilities(sourceType, targetType)
    : findIncompatibilities(direction, sourceType, targetType);
  const breaks = incompatibilities.map((incompatibility): CompatibilityChange => {
    const example = findCounterexample(
      incompatibility,
      sourceType,
      (value) => accepts(source, value) && !accepts(target, value),
    );
    const level = example !== undefined || failsValidation(incompatibility) ? 'breaking' : 'possibly-breaking';
    const change: CompatibilityChange = {
      level,
      field: fieldOf(incompatibility),
      message: describeIncompatibility(direction, incompatibility),
    };
    return example === undefined ? change : { ...change, example };
  });

  // Comparing in the opposite direction finds what this change loosens.
  const opposite = direction === 'input' ? 'output' : 'input';
  const loosened = (
    isInferred || after.schema === undefined ? [] : findIncompatibilities(opposite, targetType, sourceType)
  )
    .filter(({ rule, problem }) => (rule ? rule.requirement : problem !== 'missing'))
    .map((incompatibility) => ({
      field: fieldOf(incompatibility),
      message: describeIncompatibility(opposite, incompatibility),
    }));
  const noted = harmlessChanges(typeOf(before), typeOf(after)).map(({ path, message }) => ({
    field: showPath(path),
    message,
  }));
  const broken = new Set(breaks.map(({ field }) => field));
  const harmless = [...loosened, ...noted].filter(({ field }) => !broken.has(field));
  return [...breaks, ...harmless.map((note): CompatibilityChange => ({ level: 'compatible', ...note }))];
}

/** Returns the field to report. A requirement to have no other fields is reported on the object itself. */
function fieldOf({ path, rule, expected }: Incompatibility): string {
  return showPath(rule?.requirement && expected.kind === 'never' ? path.slice(0, -1) : path);
}
