// The compiler is imported only on a miss, so that a hit loads no parser, validator or bundler.
import { hash } from 'node:crypto';
import type { SourceTree } from '../../source/tree.ts';
import type { Outline } from '../cache/outline.ts';
import type { Compilation, CompileOptions } from '../compile.ts';
import type { ValidationResult } from '../diagnostics/diagnostic.ts';
import { changedSince, type Inputs, RecordingTree } from './inputs.ts';
import { StoredParseCache } from './parse-cache.ts';
import { CacheStore, tryOrUndefined } from './store.ts';

/** The latest verdict, and the outline of the latest catalog that was valid. */
interface Entries {
  verdict: { inputs: Inputs; verdict: ValidationResult };
  outline: { inputs: Inputs; outline: Outline };
}

export interface CachedValidation {
  verdict: ValidationResult;
  /**
   * A hash of the toolchain and of all that was read: the same fingerprint means the same release.
   * Undefined where there is no cache to trust.
   */
  fingerprint?: string;
}

/** The verdict on a catalog, with no more compiled than what has changed calls for. */
export async function validateCached(tree: SourceTree): Promise<CachedValidation> {
  const recording = new RecordingTree(tree);
  return cachedValidation(recording) ?? (await recheckEdits(recording)) ?? compileCached(tree);
}

/** The latest verdict, if nothing that it rests on has changed. */
export function cachedValidation(recording: RecordingTree): CachedValidation | undefined {
  const store = CacheStore.open(recording.directory);
  const last = store && entryOf(store, 'verdict');
  if (!store || !last || tryOrUndefined(() => recording.editedSince(last.inputs))?.length !== 0) return undefined;
  return { verdict: last.verdict, fingerprint: fingerprintOf(store, last.inputs) };
}

async function recheckEdits(recording: RecordingTree): Promise<CachedValidation | undefined> {
  const store = CacheStore.open(recording.directory);
  const valid = store && entryOf(store, 'outline');
  const edited = valid && tryOrUndefined(() => recording.editedSince(valid.inputs));
  if (!store || !valid || !edited) return undefined;
  const { recheck } = await import('../cache/recheck.ts');
  const found = await recheck(recording, valid.outline, edited, () => new StoredParseCache(store));
  const inputs = recording.inputs();
  return found && inputs && remember(store, inputs, found.verdict, found.outline);
}

/** Compiles, parsing only the files that are new, and remembers the verdict of a full check. */
export async function compileCached(
  tree: SourceTree,
  options: CompileOptions = {},
): Promise<CachedValidation & { compilation: Compilation }> {
  const [{ compile }, { outlineOf }] = await Promise.all([import('../compile.ts'), import('../cache/outline.ts')]);
  const store = CacheStore.open(tree.directory);
  const values = store && new StoredParseCache(store);
  const recording = store && options.lock !== false ? new RecordingTree(tree) : undefined;
  const started = Date.now();
  const compilation = await compile(recording ?? tree, { ...options, values });
  values?.save();

  const { ok, diagnostics, counts, code } = compilation;
  const verdict = { ok, diagnostics, counts };
  const inputs = tryOrUndefined(() => recording?.inputs(code.inputs));
  if (!store || !recording || !inputs || tryOrUndefined(() => changedSince(started, code.inputs)) !== false)
    return { verdict, compilation };
  return { ...remember(store, inputs, verdict, outlineOf(compilation, recording.reread)), compilation };
}

function entryOf<Name extends keyof Entries>(store: CacheStore, name: Name): Entries[Name] | undefined {
  const text = store.read(name);
  return text === undefined ? undefined : JSON.parse(text);
}

function remember(
  store: CacheStore,
  inputs: Inputs,
  verdict: ValidationResult,
  outline: Outline | undefined,
): CachedValidation {
  store.write('verdict', JSON.stringify({ inputs, verdict } satisfies Entries['verdict']));
  if (verdict.ok && outline) store.write('outline', JSON.stringify({ inputs, outline } satisfies Entries['outline']));
  return { verdict, fingerprint: fingerprintOf(store, inputs) };
}

function fingerprintOf(store: CacheStore, inputs: Inputs): string {
  return hash('sha256', JSON.stringify([store.toolchain, inputs]));
}
