// The code of every diagnostic, with a sentence on what it means.

export const DIAGNOSTIC_CODES = {
  // Files, their keys and the names in them.
  'unreadable-file': 'A file cannot be read, is not UTF-8, or is a link that leaves the catalog.',
  'stray-file': 'A file looks like a definition, but its folder or its ending keeps it from being one.',
  'file-limit': 'A file is larger than 4 MiB, nested over 100 levels deep, or expands too far through aliases.',
  'invalid-yaml': 'A file is not one well-formed YAML document.',
  'ambiguous-yaml': 'YAML would silently read a value as something other than what was written.',
  'duplicate-key': 'A mapping has the same key twice.',
  'unknown-key': 'A key is not part of the format.',
  'missing-key': 'A required key is missing.',
  'misplaced-key': 'A key stands where it would have no effect, or beside one that excludes it.',
  'invalid-value': 'A key has a value of the wrong type or form.',
  'invalid-path': 'A path leaves the catalog, or names a text file that is not there.',
  'invalid-name': "A file's name is not a valid name for a definition.",
  'duplicate-name': 'Two definitions of one kind have the same name, letter case aside.',
  'duplicate-id': 'Two steps in one file have the same id.',
  'unknown-reference': 'A name refers to no definition, sibling step or state.',
  'unknown-variable': 'An environment sets a variable that `vars` does not declare.',
  'secret-in-env': 'An expression reads a secret through `env`, which has none.',
  'dead-branch': 'An arm, a state or a transition can never be taken.',
  'step-cycle': 'Steps in `parallel` wait for each other.',
  'call-cycle': 'A workflow or skill calls itself, directly or through others.',
  'fallback-cycle': 'A model falls back to itself, directly or through others.',
  'missing-price': 'A cost limit covers a model that has no `price`.',
  'outside-chat': 'A step uses a conversation, but no definition with `chat` reaches it.',
  'deprecated-reference': 'Something in use refers to a deprecated definition.',
  'invalid-deprecation': '`deprecated.use` leads in a circle, or `deprecated.allow` lists something that is no caller.',

  // JSON Schemas.
  'invalid-schema': 'A JSON Schema is malformed.',

  // Expressions.
  'invalid-expression': 'An expression cannot be parsed, or uses syntax outside the language.',
  'type-mismatch': 'A value has another type than its place needs.',
  'unknown-name': 'An expression reads a name that does not exist there.',
  'unknown-step': 'A test mocks, or expects something of, a step that does not exist.',
  'unknown-field': 'An expression reads a field that the value does not declare.',
  'unknown-function': 'An expression calls a function or method that is not in the table.',
  'possibly-absent': 'A value that may be absent or null is used without a guard.',
  'untyped-value': 'A value without a schema is used as if its type were known.',
  'impossible-comparison': 'Two values are compared that can never be equal.',

  // The flow of data and failures between steps.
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

  // Sensitive data.
  'sensitive-leak': 'Data that is marked `x-sensitive`, or is computed from such data, can reach a public tool.',

  // The code that tools run.
  'hash-drift': 'The code that a tool runs differs from what tenon.lock records.',
  'invalid-lock': 'tenon.lock has a merge conflict, a malformed line or a newer format.',
  'missing-code': 'A handler, a file of a command or an entry of `files` does not exist.',
  'unlocked-code': 'A command runs a script or imports an npm package that the lock and the release would leave out.',
  'invalid-code': 'A file that a tool runs has a syntax error, cannot be read or cannot be bundled.',
  'unresolved-import': 'An import names no file, package or export, or leaves the catalog.',
  'computed-import': 'A handler loads code whose path is only known at run time.',
  'missing-export': 'A handler has no default export.',
  'idle-retry': 'A `retry` is around a write whose every failure is uncertain, so it repeats nothing.',

  // Packs.
  'invalid-pack': 'An entry of `packs` is no catalog, or a pack reaches into what is not its own.',
  'pack-setting': 'A pack needs something that only this catalog can give or decide.',

  // Tests.
  'orphan-test': 'A test or evaluation file is for a definition that does not exist.',
  'invalid-test': 'A test contradicts itself or the catalog.',
  'invalid-case': "An evaluation's case cannot be read, or does not fit its definition or its scores.",
} as const;

export type DiagnosticCode = keyof typeof DIAGNOSTIC_CODES;
