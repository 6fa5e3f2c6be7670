export const FLOW_CODES = {
  'missing-argument': 'A call leaves out a required input.',
  'unknown-argument': "A call passes a field that the callee's input does not declare.",
  'missing-field': 'A result leaves out a field that `output` requires.',
  'open-object': 'An object may hold undeclared fields, which would fill declared ones or be refused where it goes.',
  'unmet-condition': 'A value may break a condition of its schema, such as `if`, `oneOf` or `dependentRequired`.',
  'invalid-literal': 'A value that is written out breaks a format, a pattern or a range.',
  'unreadable-step': 'An expression reads a step that has not run yet, or whose result does not reach there.',
  'unreachable-step': 'A step follows one that always returns or fails.',
  'unstable-type': 'The result of a loop has a type that grows with every round.',
  'unsafe-retry': 'A later attempt would rely on a write that `finally` may have taken back, or check a spent event.',
  'unknown-error-code': 'A code under `errors` can never match.',
} as const;
