import type { ValidateFunction } from 'ajv';
import { Ajv2020 } from 'ajv/dist/2020.js';

export const precompiler = new Ajv2020({
  allErrors: true,
  verbose: true,
  ownProperties: true,
  messages: false,
  strict: false,
  inlineRefs: false,
  code: { source: true, esm: true },
});

/**
 * Compiles a validator for one of Tenon's own schemas. Call it only in a module named `*.precompiled.ts` that exports
 * nothing but such validators. The package's build replaces that module with the generated code, so that the command
 * loads neither Ajv's compiler nor the schemas.
 */
export function precompile(schema: object): ValidateFunction {
  return precompiler.compile(schema);
}
