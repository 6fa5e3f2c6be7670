// The part of the compiler's interface that loads the compiler only when it has to. Importing index.ts evaluates the
// YAML parser, the type checker and the rest, which takes longer than a whole `validate` that is answered from the
// cache. So the commands that must start quickly import values from here, and only types from index.ts.
export { installedAddon } from './emit/addon.ts';
export { cachedValidation, compileCached, validateCached } from './incremental/disk-cache.ts';
export { CacheStore, StoredParseCache, trustedCacheFolder, tryOrUndefined } from './incremental/store.ts';
export { printDiagnostics, summarizeValidation, VALIDATION_FORMATS } from './report/index.ts';
