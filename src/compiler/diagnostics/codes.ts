import { CODE_CODES } from './codes/code.ts';
import { EXPRESSION_CODES } from './codes/expression.ts';
import { FLOW_CODES } from './codes/flow.ts';
import { FORMAT_CODES } from './codes/format.ts';
import { PACK_CODES } from './codes/pack.ts';
import { SCHEMA_CODES } from './codes/schema.ts';
import { SENSITIVE_CODES } from './codes/sensitive.ts';
import { TEST_CODES } from './codes/test.ts';

/** Every diagnostic code, with what it means. */
export const DIAGNOSTIC_CODES = {
  ...FORMAT_CODES,
  ...SCHEMA_CODES,
  ...EXPRESSION_CODES,
  ...FLOW_CODES,
  ...SENSITIVE_CODES,
  ...CODE_CODES,
  ...PACK_CODES,
  ...TEST_CODES,
};

export type DiagnosticCode = keyof typeof DIAGNOSTIC_CODES;
