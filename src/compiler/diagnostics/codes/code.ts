export const CODE_CODES = {
  'hash-drift': 'The code that a tool runs differs from what tenon.lock records.',
  'invalid-lock': 'tenon.lock has a merge conflict, a malformed line or a newer format.',
  'missing-code': 'A handler, a file of a command or an entry of `files` does not exist.',
  'unlocked-code': 'A command runs a script or imports an npm package that the lock and the release would leave out.',
  'invalid-code': 'A file that a tool runs has a syntax error, cannot be read or cannot be bundled.',
  'unresolved-import': 'An import names no file, package or export, or leaves the catalog.',
  'computed-import': 'A handler loads code whose path is only known at run time.',
  'missing-export': 'A handler has no default export.',
  'idle-retry': 'A `retry` is around a write whose every failure is uncertain, so it repeats nothing.',
} as const;
