// Compiles with the help of the cache on disk, which holds the last result and the task graph that led to it.
// The compiler is imported only on a miss, so that a hit loads no parser, validator or bundler.
import { hash } from 'node:crypto';
import type { SourceTree } from '../../source/tree.ts';
import type { Compilation, CompileOptions } from '../compile.ts';
import type { RawDiagnostic, ValidationResult } from '../diagnostics/diagnostic.ts';
import { InputRecorder, type RecordedInputs } from './inputs.ts';
import { CacheStore, StoredParseCache } from './store.ts';
import { DependencyTracker, type TaskGraph, type TaskRecord, taskKey } from './tracker.ts';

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
  const tracker = new DependencyTracker(inputs, stored === undefined ? undefined : parseGraph(stored));
  const parseCache = new StoredParseCache(store, stored === undefined ? 0 : FEW_FILES);
  const { result } = await runPasses(tree, tracker, { parseCache });
  // Saving keeps only the files that were asked for, and reused tasks ask for none.
  if (stored === undefined) parseCache.save();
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
  store.write('graph', serializeGraph(tracker.graph));
  return { result, fingerprint: fingerprintOf(store, inputs) };
}

function fingerprintOf(store: CacheStore, inputs: RecordedInputs): string {
  return hash('sha256', JSON.stringify([store.toolchain, inputs]));
}

/** A record as it is stored, with each dependency as the index of its row. */
type Row = [
  name: string,
  argument: string,
  kind: TaskRecord['kind'],
  dependencies: number[],
  diagnostics: RawDiagnostic[],
  stamp: string | null,
  digest: string | null,
  value: unknown,
];

export function serializeGraph(graph: TaskGraph): string {
  const indexes = new Map<string, number>();
  for (const key of graph.keys()) indexes.set(key, indexes.size);
  const indexOf = (key: string): number => indexes.get(key) as number;
  const rows: Row[] = [];
  graph.forEach(({ name, argument, kind, dependencies, diagnostics, stamp = null, digest = null, value }) => {
    const json = kind === 'json' ? value : null;
    rows.push([name, argument, kind, dependencies.map(indexOf), diagnostics, stamp, digest, json]);
  });
  return JSON.stringify(rows);
}

export function parseGraph(text: string): TaskGraph {
  const rows: Row[] = JSON.parse(text);
  const keys = rows.map((row) => taskKey(row[0], row[1]));
  const keyAt = (index: number): string => keys[index] as string;
  const graph: TaskGraph = new Map();
  // Rows are read by index, because destructuring an array is slow until V8 has optimized the code.
  rows.forEach((row, index) => {
    graph.set(keyAt(index), {
      name: row[0],
      argument: row[1],
      kind: row[2],
      dependencies: row[3].map(keyAt),
      diagnostics: row[4],
      stamp: row[5] ?? undefined,
      digest: row[6] ?? undefined,
      hasValue: row[2] === 'json',
      value: row[7] ?? undefined,
    });
  });
  return graph;
}
