import type { Plan } from '../plan/plan.ts';
import { KINDS, type Ref, refKey } from '../plan/reference.ts';
import { SETTINGS_FILE } from '../source/root.ts';
import type { SourceTree } from '../source/tree.ts';
import { type CatalogTypes, checkTypes } from './check/index.ts';
import { type CatalogCode, checkLock, emptyCatalogCode, scanCode } from './code/index.ts';
import type { ValidationResult } from './diagnostics/diagnostic.ts';
import { LocationResolver, toDiagnostics } from './diagnostics/resolve.ts';
import { checkFailureHandling, checkIdleRetries } from './failures/index.ts';
import { DependencyTracker } from './incremental/tracker.ts';
import { checkLinks } from './link/index.ts';
import { lowerCatalog } from './lower/catalog.ts';
import type { LowerContext } from './lower/lowering.ts';
import { openFile } from './lower/open.ts';
import { Origins } from './origins.ts';
import { packContents } from './packs/content.ts';
import { checkPackIsolation } from './packs/isolation.ts';
import { openPacks } from './packs/open.ts';
import { mayReference, type Pack, packOf, showPack } from './packs/pack.ts';
import { type Discovery, discoverFiles } from './parse/discover.ts';
import { CatalogReader, type ParseCache } from './parse/reader.ts';
import type { IncrementalCache } from './reuse/memory.ts';
import { checkSensitive } from './sensitive/index.ts';
import { readTests, type TestFile } from './tests/index.ts';

export interface CompileOptions {
  /** `false` leaves out the check against tenon.lock. */
  lock?: boolean;
  values?: ParseCache;
  /** Holds the work of earlier compilations of this catalog. The result is the same without it. */
  memory?: IncrementalCache;
  /** Compiles only these definitions, by `refKey`, and follows no code. They must include all that they name. */
  only?: ReadonlySet<string>;
}

/** Unless it is `ok`, the plan holds stand-ins and must not be run. */
export interface Compilation extends ValidationResult {
  discovery: Discovery;
  packs: Pack[];
  /** The definitions, tests, schemas and long texts that were read. */
  texts: CatalogReader['texts'];
  /** Which of them each piece of work read, unless it came from a `IncrementalCache`. */
  filesRead: DependencyTracker['filesRead'];
  plan: Plan;
  origins: Origins;
  /** Gives the line and column of a place from `origins`. */
  locations: LocationResolver;
  typing: CatalogTypes;
  code: CatalogCode;
  tests: TestFile[];
}

/** Checks a whole catalog in one pass, without running any of its code. */
export async function compile(tree: SourceTree, options: CompileOptions = {}): Promise<Compilation> {
  const { memory, only } = options;
  const isWanted = (ref: Ref): boolean => only?.has(refKey(ref)) ?? true;
  const reuse = new DependencyTracker(memory);
  const { report, findings } = reuse;
  const reader = new CatalogReader(tree, report, options.values, reuse);
  const origins = new Origins(memory?.places);
  const isAllowed = reuse.watch('may name', ([file, path]: [string, string]) => mayReference(packs, file, path));
  const workshop: LowerContext = { origins, report, reader, mayReference: (file, path) => isAllowed([file, path]) };

  const settings = openFile('tenon', SETTINGS_FILE, workshop);
  const packs = openPacks(settings, workshop);
  const discovery = discoverFiles(tree, report, packs);
  const plan = lowerCatalog(discovery.definitions, settings, packs, workshop, reuse, isWanted);
  const draft = reuse.watchDraft({ plan, origins });
  checkLinks(draft, discovery, packs, report);
  const typing = checkTypes(draft, report, { reuse });
  checkFailureHandling(draft, report);
  checkSensitive(draft, report);
  const tests = readTests(draft, { ...discovery, tests: discovery.tests.filter(isWanted) }, reader, report, reuse);
  const code = only ? emptyCatalogCode() : await scanCode(tree, draft, report, memory?.scan);
  if (!only) {
    checkIdleRetries(draft, code, report);
    checkPackIsolation(draft, code, packs, report);
    code.packs = packContents(packs, reader, code);
    code.complete &&= packs.every(({ isFound }) => isFound);
    if (options.lock !== false) checkLock(tree, draft, code, report);
  }

  const locations = new LocationResolver((file) => reader.texts.get(file) ?? reader.text(file), memory?.located);
  const diagnostics = toDiagnostics(findings, locations).map((one) => {
    const pack = packOf(packs, one.file);
    return pack ? { ...one, pack: showPack(pack) } : one;
  });
  const ok = diagnostics.every(({ severity }) => severity !== 'error');
  const counts = Object.fromEntries(
    KINDS.map((kind) => [kind, discovery.definitions.filter((one) => one.kind === kind).length]),
  );
  return {
    ok,
    diagnostics,
    counts,
    discovery,
    packs,
    texts: reader.texts,
    filesRead: reuse.filesRead,
    plan,
    origins,
    locations,
    typing,
    code,
    tests,
  };
}
