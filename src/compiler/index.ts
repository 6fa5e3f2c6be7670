// The compiler's public interface. The rest of src/ imports only this file and lazy.ts, and scripts/check-imports.ts
// enforces that. Start reading at compile.ts.
export type { TypeScope } from './check/expression/index.ts';
export { declaredField, isNullish, itemsOf, withoutNullish } from './check/expression/type-parts.ts';
export { type CatalogTypes, checkTypes } from './check/index.ts';
export { AS_REPLACEMENT } from './check/settings.ts';
export { type CodeModule, normalizeAndHash, type PackContent } from './code/catalog-code.ts';
export { codeHasher, lockEntries } from './code/hashes.ts';
export { type LockChange, lockChange } from './code/lock-change.ts';
export { LOCK_FILE, parseLock } from './code/lock-file.ts';
export { type Compilation, type CompileOptions, compile, IncrementalCache } from './compile.ts';
export {
  childPlace,
  type Diagnostic,
  keyPlace,
  type Place,
  type RawDiagnostic,
  type SourceLocation,
  type ValidationResult,
} from './diagnostics/diagnostic.ts';
export { escapeControlCharacters, escapeLogLine, escapeMarkdownProse, fencedCodeBlock } from './diagnostics/escape.ts';
export { PLAIN_TEXT, spanFinder } from './diagnostics/locate.ts';
export { renderDiagnostics } from './diagnostics/render.ts';
export { LineIndex, toDiagnostics } from './diagnostics/resolve.ts';
export type { DraftPlan } from './draft.ts';
export { writeRelease } from './emit/index.ts';
export { type LocatedCase, placeInCase } from './evaluations/cases.ts';
export type { Evaluation } from './evaluations/index.ts';
export { namesForScores } from './evaluations/scores.ts';
export { parseValue } from './expression/parse.ts';
export type { CachedValidation } from './incremental/disk-cache.ts';
export * from './lazy.ts';
export { HOLDS_STEPS, REQUIRED_PARENT_KEY, REQUIRED_SIBLING_KEYS, STEP_KINDS } from './lower/placement.ts';
export { globToPattern } from './lower/policies.ts';
export { Origins } from './origins.ts';
export { originOf, type Pack, packOf } from './packs/pack.ts';
export { discoverFiles } from './parse/discover.ts';
export { aliasResolver, isMergeKey, keyName, parseYamlDocument } from './parse/document.ts';
export { CatalogReader } from './parse/reader.ts';
export type { YamlProblem } from './parse/syntax-errors.ts';
export { decodeText, readText } from './parse/text.ts';
export { parseYaml } from './parse/yaml.ts';
export { lowerSchema } from './schema/index.ts';
export { checkKeywordValue } from './schema/keyword-values.ts';
export { SchemaNode } from './schema/node.ts';
export { suggestField } from './schema/suggestions.ts';
export { mocksAt } from './tests/case.ts';
export { readTestFile, type TestFile } from './tests/index.ts';
