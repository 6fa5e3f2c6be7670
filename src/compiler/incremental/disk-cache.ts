// Compiles with the help of the cache on disk, which holds the last result and the task graph that led to it.
// The compiler is imported only on a miss, so that a hit loads no parser, validator or bundler.
import { hash } from 'node:crypto';
import { channel } from 'node:diagnostics_channel';
import type { SourceTree } from '../../source/tree.ts';
import type { Compilation, CompileOptions } from '../compile.ts';
import type { ValidationResult } from '../diagnostics/diagnostic.ts';
import { InputRecorder, type RecordedInputs } from './inputs.ts';
import { CacheStore, StoredParseCache } from './store.ts';
import { DependencyTracker, serializeGraph } from './tracker.ts';

export interface CachedValidation {
  result: ValidationResult;
  /**
   * A hash of the toolchain and of everything that was read: the same fingerprint means the same release.
   * It is undefined when there is no cache that can be trusted.
   */
  fingerprint?: string;
}

interface ResultEntry {
  inputs: RecordedInputs;
  result: ValidationResult;
}

/** Parsing this many files is quicker than loading the parsed values of a whole catalog. */
const FEW_FILES = 30;

/** Tells the launcher (cli/script.ts) that every pass has run, so that V8's bytecode is now worth saving. */
const fullCompilation = channel('tenon:full-compilation');

/** Returns the last result if no input has changed since. */
export function cachedValidation(tree: SourceTree): CachedValidation | undefined {
  const store = CacheStore.open(tree.directory);
  return store && readResult(store, new InputRecorder(tree));
}

/** Validates a catalog, and runs only the tasks that the changes since the last compilation affect. */
export async function validateCached(tree: SourceTree): Promise<CachedValidation> {
  const store = CacheStore.open(tree.directory);
  const inputs = new InputRecorder(tree);
  const cached = store && readResult(store, inputs);
  if (cached) return cached;

  const { runPasses } = await import('../compile.ts');
  if (!store) return { result: (await runPasses(tree, new DependencyTracker())).result };
  const stored = store.read('graph');
  const tracker = new DependencyTracker(inputs, stored === undefined ? undefined : JSON.parse(stored));
  const parseCache = new StoredParseCache(store, stored === undefined ? 0 : FEW_FILES);
  const { result } = await runPasses(tree, tracker, { parseCache });
  if (stored === undefined) {
    // Saving keeps only the files that were asked for, and reused tasks ask for none.
    parseCache.save();
    fullCompilation.publish({});
  }
  return save(store, tracker, result);
}

/** Compiles a whole catalog, parsing only the files that have changed, and fills the cache for `validateCached`. */
export async function compileCached(
  tree: SourceTree,
  { lock }: Pick<CompileOptions, 'lock'> = {},
): Promise<CachedValidation & { compilation: Compilation }> {
  const { runPasses } = await import('../compile.ts');
  const store = CacheStore.open(tree.directory);
  const parseCache = store && new StoredParseCache(store);
  const tracker = new DependencyTracker(store && lock !== false ? new InputRecorder(tree) : undefined);
  const { result, compilation } = await runPasses(tree, tracker, { lock, parseCache });
  parseCache?.save();
  fullCompilation.publish({});
  return { ...(store ? save(store, tracker, result) : { result }), compilation: compilation() };
}

function readResult(store: CacheStore, inputs: InputRecorder): CachedValidation | undefined {
  const entry: ResultEntry | null = JSON.parse(store.read('result') ?? 'null');
  if (!entry || !inputs.matches(entry.inputs)) return undefined;
  return { result: entry.result, fingerprint: fingerprintOf(store, entry.inputs) };
}

function save(store: CacheStore, tracker: DependencyTracker, result: ValidationResult): CachedValidation {
  const inputs = tracker.inputs?.recorded();
  if (!inputs) return { result };
  store.write('result', JSON.stringify({ inputs, result } satisfies ResultEntry));
  // An older graph is still correct. It is kept while redoing the work since then costs less than writing a new one.
  if (tracker.tasksRun > tracker.graph.length / 100) store.write('graph', serializeGraph(tracker.graph));
  return { result, fingerprint: fingerprintOf(store, inputs) };
}

function fingerprintOf(store: CacheStore, inputs: RecordedInputs): string {
  return hash('sha256', JSON.stringify([store.toolchain, inputs]));
}
