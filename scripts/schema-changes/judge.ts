import { Ajv } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import fc from 'fast-check';
import { Origins } from '../../src/compiler/origins.ts';
import { lowerSchema } from '../../src/compiler/schema/index.ts';
import type { Json, JsonObject } from '../../src/expr/value.ts';
import {
  type CompatibilityChange,
  type ContractDirection,
  type ContractShape,
  compareContract,
} from '../../src/review/breaking/index.ts';
import { typeOfSchema } from '../../src/types/index.ts';
import { valuesNear } from './values.ts';

export interface Judgement {
  verdicts: CompatibilityChange[];
  level: CompatibilityChange['level'];
  examples: number;
  /** Examples that do not show what they claim. */
  refuted: Json[];
  /** The number of distinct valid values that were tried against a verdict of "not breaking". */
  searched: number;
  /** The tried values that the change does break. */
  contradictions: Json[];
}

const DRAFT_7 = 'http://json-schema.org/draft-07/schema#';
const options = { strict: false, logger: false, addUsedSchema: false, validateSchema: false } as const;
const createValidators = (useDefaults: boolean): Record<'draft2020' | 'draft7', Ajv> => ({
  draft2020: addFormats(new Ajv2020({ ...options, useDefaults })),
  draft7: addFormats(new Ajv({ ...options, useDefaults })),
});
const [plain, withDefaults] = [createValidators(false), createValidators(true)];

/** Some schemas use draft-07's list under `items` without saying so. */
function withDialect(schema: JsonObject): JsonObject {
  return JSON.stringify(schema).includes('"items":[') ? { $schema: DRAFT_7, ...schema } : schema;
}

function contractOf(raw: JsonObject): ContractShape {
  const schema = lowerSchema(
    structuredClone(raw),
    { file: 'schema.json', path: [] },
    {
      origins: new Origins(),
      load: () => undefined,
      report({ severity, message }) {
        if (severity !== 'warning') throw new Error(message);
      },
    },
  );
  return { schema, type: typeOfSchema(schema) };
}

/** Returns Tenon's verdicts on a schema change, and checks them with plain Ajv. */
export function judgeChange(
  direction: ContractDirection,
  old: JsonObject,
  current: JsonObject,
  tries: number,
): Judgement {
  const [before, after] = [withDialect(old), withDialect(current)];
  const verdicts = compareContract(direction, contractOf(before), contractOf(after));
  const [source, target] = direction === 'input' ? [before, after] : [after, before];
  const validator = (schema: JsonObject, ajv = plain): ((value: Json) => boolean) =>
    ajv[schema.$schema === DRAFT_7 ? 'draft7' : 'draft2020'].compile(schema);
  // A run fills in the new schema's defaults, before a tool sees its input and before a caller sees an output.
  const filled = (value: Json): Json => {
    const copy = structuredClone(value);
    return validator(after, withDefaults)(copy) ? copy : value;
  };
  const [fitsSource, fitsTarget] = [validator(source), validator(target)];
  const levels = verdicts.map(({ level }) => level);
  const level = (['breaking', 'possibly-breaking'] as const).find((one) => levels.includes(one)) ?? 'compatible';
  const examples = verdicts.flatMap(({ example }) => (example === undefined ? [] : [example]));
  const values = level === 'compatible' ? fc.sample(valuesNear(source, target), { seed: 1, numRuns: tries }) : [];
  const valid = [...new Map(values.map((value) => [JSON.stringify(value), value])).values()].filter((value) =>
    fitsSource(value),
  );
  return {
    verdicts,
    level,
    examples: examples.length,
    refuted: examples.filter((value) => !fitsSource(value) || fitsTarget(value)),
    searched: valid.length,
    contradictions: valid.filter((value) => !fitsTarget(value) && !fitsTarget(filled(value))),
  };
}
