// The compiler's driver: it reads a catalog, lowers it to a plan, and runs each check in turn.
import type { Plan } from '../plan/plan.ts';
import { KINDS, refKey } from '../plan/reference.ts';
import { SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';
import { type CatalogTypes, checkTypes } from './check/index.ts';
import type { CatalogCode } from './code/catalog-code.ts';
import { checkCode } from './code/index.ts';
import type { ValidationResult } from './diagnostics/diagnostic.ts';
import { type LocatedFiles, LocationResolver, toDiagnostics } from './diagnostics/resolve.ts';
import { checkEvaluations, type Evaluation } from './evaluations/index.ts';
import { checkFailureHandling } from './failures/index.ts';
import { InputRecorder } from './incremental/inputs.ts';
import { DependencyTracker, type TaskGraph } from './incremental/tracker.ts';
import { checkFileNames, checkLinks } from './link/index.ts';
import { lowerCatalog } from './lower/catalog.ts';
import { type LowerContext, openFile } from './lower/lowering.ts';
import { Origins, OriginTables } from './origins.ts';
import { checkPackReferences } from './packs/isolation.ts';
import { type ListedPack, openPacks } from './packs/open.ts';
import { mayReference, type Pack, packOf, showPack } from './packs/pack.ts';
import { type Discovery, discoverFiles } from './parse/discover.ts';
import { CatalogReader, type ParseCache } from './parse/reader.ts';
import { checkSensitive } from './sensitive/index.ts';
import { checkTests, type TestFile } from './tests/index.ts';

/** Holds the results of the last compilation of a catalog, so that the next one in this process redoes only a part. */
export class IncrementalCache {
  graph: TaskGraph | undefined;
  readonly origins = new OriginTables({ isLongLived: true });
  readonly locatedFiles: LocatedFiles = new Map();
}

export interface CompileOptions {
  /** `false` leaves out the check against tenon.lock. */
  lock?: boolean;
  parseCache?: ParseCache;
  /** It only saves time: the result is the same without it. */
  cache?: IncrementalCache;
}

/** All that the compiler found out about a catalog. Unless it is `ok`, the plan holds placeholders and must not run. */
export interface Compilation extends ValidationResult {
  discovery: Discovery;
  packs: Pack[];
  /** The text of each definition, test, schema and text file that was read. */
  texts: ReturnType<CatalogReader['texts']>;
  plan: Plan;
  origins: Origins;
  /** Turns a place from `origins` into a line and a column. */
  locations: LocationResolver;
  typing: CatalogTypes;
  code: CatalogCode;
  tests: TestFile[];
  evaluations: Evaluation[];
}

/** Compiles a whole catalog and reports all its errors at once. None of the catalog's code is run. */
export async function compile(tree: SourceTree, options: CompileOptions = {}): Promise<Compilation> {
  const { cache } = options;
  const inputs = cache && new InputRecorder(tree, 'metadata');
  const previous = cache?.graph;
  const tracker = new DependencyTracker(inputs, previous);
  // A compilation that starts while this one waits for esbuild, as in `diff`, reuses the work done by then.
  if (cache) cache.graph = tracker.graph;
  const { compilation } = await runPasses(tree, tracker, options);
  if (cache && inputs?.hasConcurrentChange) cache.graph = previous;
  return compilation();
}

/** Runs every pass. `compilation` may be called unless the tracker's previous graph came from disk. */
export async function runPasses(
  source: SourceTree,
  tracker: DependencyTracker,
  { lock = true, parseCache, cache }: CompileOptions = {},
): Promise<{ result: ValidationResult; compilation: () => Compilation }> {
  const { report } = tracker;
  const { tree, dependOnDiskPath } = tracker.trackFiles(source);
  const reader = new CatalogReader(tree, report, parseCache, tracker);
  const origins = new Origins(cache?.origins);

  // tenon.yaml, the packs' settings and the list of files are read on every compilation, outside any task.
  const context: LowerContext = {
    origins,
    report,
    reader,
    mayReference: (file, path) => mayReference(packs(), file, path),
  };
  const settingsFile = openFile('tenon', SETTINGS_FILE, context);
  const openedPacks = openPacks(settingsFile, context);
  const packs = tracker.input<ListedPack[]>('packs', openedPacks, () =>
    openedPacks.map(({ settings: _, ...listed }) => listed),
  );
  const discovery = discoverFiles(tree, report, openedPacks);
  checkFileNames(discovery.definitions, openedPacks, report);

  const catalog = lowerCatalog({ discovery, settingsFile, openedPacks, packs }, context, tracker);
  checkLinks(catalog, tracker.input('unlisted kinds', [...discovery.unlisted]), report);
  const typing = checkTypes(catalog, report);
  checkFailureHandling(catalog, report);
  checkSensitive(catalog, report);
  const tests = checkTests(catalog, discovery, reader, report);
  const evaluations = checkEvaluations(catalog, typing, discovery, context);
  checkPackReferences(catalog, packs, report);
  const code = await checkCode(catalog, { reader, packs, lock, dependOnDiskPath }, report);

  const locations = new LocationResolver((file) => reader.text(file), cache?.locatedFiles);
  const diagnostics = toDiagnostics(tracker.diagnostics, locations).map((diagnostic) => {
    const pack = packOf(openedPacks, diagnostic.file);
    return pack ? { ...diagnostic, pack: showPack(pack) } : diagnostic;
  });
  tracker.finish();
  const ok = diagnostics.every(({ severity }) => severity !== 'error');
  const counts = Object.fromEntries(
    KINDS.map((kind) => [kind, discovery.definitions.filter((file) => file.kind === kind).length]),
  );
  const result = { ok, diagnostics, counts };
  const compilation = (): Compilation => ({
    ...result,
    discovery,
    packs: openedPacks,
    texts: reader.texts(),
    plan: untrackedPlan(catalog.plan),
    origins,
    locations,
    typing,
    code: code as CatalogCode,
    tests: tests(),
    evaluations: evaluations(),
  });
  return { result, compilation };
}

function untrackedPlan({ settings, definitions }: Plan): Plan {
  const all = definitions();
  const byKey = new Map(all.map((definition) => [refKey(definition), definition]));
  return { settings, find: (ref) => byKey.get(refKey(ref)), definitions: () => all };
}
