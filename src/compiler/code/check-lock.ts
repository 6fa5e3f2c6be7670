import { type SourceTree, UnreadableFile } from '../../source/tree.ts';
import type { Reporter, TextPosition } from '../diagnostics/diagnostic.ts';
import type { DraftPlan } from '../draft.ts';
import { checkPackRecord, describePackDrift } from '../packs/record.ts';
import type { CatalogCode, PackContent } from './catalog-code.ts';
import { lockEntries } from './hashes.ts';
import { LOCK_FILE, type LockFile, type LockLine, parseLock } from './lock-file.ts';
import { type CodeUsage, usageFinder } from './usage.ts';

const RELOCK_HINT = 'If this is meant, run `tenon lock` and commit the result.';
const REINSTALL_HINT = 'If this is meant, run `tenon lock`. If not, install the packages that were locked (`npm ci`).';

const isPackage = (entry: string): boolean => /^(npm|pack):/.test(entry);
const lineOf = (line: number): TextPosition => ({ file: LOCK_FILE, line, column: 1 });

/** Reports `hash-drift` unless the code that the tools run is exactly what tenon.lock records. */
export function checkLock(tree: SourceTree, draft: DraftPlan, code: CatalogCode, report: Reporter): void {
  const lock = readLock(tree);
  if (lock?.error) {
    const { line, message, isNewerFormat } = lock.error;
    const hint = isNewerFormat ? 'Upgrade Tenon.' : 'Run `tenon lock` to write it again.';
    report({ code: 'invalid-lock', at: lineOf(line), message, hint });
    return;
  }
  // If an error hides some imports, then neither the hash of a package nor the full list of entries is known.
  const hasKnownHash = ([entry]: [string, string]): boolean =>
    !code.broken.has(entry) && (code.isComplete || !isPackage(entry));
  const actual = new Map([...lockEntries(code)].filter(hasKnownHash));
  let finder: ((entry: string) => CodeUsage) | undefined;
  const usageOf = (entry: string): CodeUsage => {
    const content = code.packs.find((one) => one.entry === entry);
    if (content) return { at: content.pack.at, sentence: describePackDrift(tree, content) };
    finder ??= usageFinder(draft, code);
    return finder(entry);
  };
  if (lock) {
    compare(lock.lines, actual, usageOf, code, report);
    const isLocked = ({ entry, hash }: PackContent): boolean =>
      lock.lines.some((locked) => locked.entry === entry && locked.hash === hash);
    const count = new Set(lock.lines.flatMap(({ entry }) => (entry.startsWith('pack:') ? entry : []))).size;
    if (code.isComplete && count === code.packs.length && code.packs.every(isLocked))
      checkPackRecord(tree, code.packs, report);
  } else if (actual.size > 0 && code.broken.size === 0) {
    const [first = ''] = actual.keys();
    const { at } = usageOf(first);
    const what = first.startsWith('pack:') ? 'The catalog has a pack' : 'Tools run code of the catalog';
    const message = `${what}, but there is no ${LOCK_FILE}.`;
    report({ code: 'hash-drift', at, message, hint: 'Run `tenon lock` and commit the result.' });
  }
}

function readLock(tree: SourceTree): LockFile | undefined {
  try {
    const bytes = tree.read(LOCK_FILE);
    return bytes && parseLock(bytes);
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    return { lines: [], error: { line: 1, message: `Cannot read ${LOCK_FILE}: ${error.message}.` } };
  }
}

function compare(
  lines: LockLine[],
  actual: Map<string, string>,
  usageOf: (entry: string) => CodeUsage,
  code: CatalogCode,
  report: Reporter,
): void {
  const lockedEntries = new Set(lines.map(({ entry }) => entry));
  const extra = new Set(lines.filter(({ entry }) => !actual.has(entry)));
  const drifts = new Map<string, { message: string; locked?: LockLine }>();
  for (const locked of lines) {
    if (extra.has(locked) || actual.get(locked.entry) === locked.hash) continue;
    const what = locked.entry.startsWith('npm:') ? `The code used from ${locked.entry}` : locked.entry;
    drifts.set(locked.entry, { message: `${what} has changed since it was locked.`, locked });
  }
  // An upgraded package or a renamed file removes one entry and adds another. The pair is reported as one change.
  const identity = (entry: string, hash: string): string =>
    isPackage(entry) ? entry.replace(/(?<!:)@[^@]*$/, '') : hash;
  const removed = new Map([...extra].map((locked) => [identity(locked.entry, locked.hash), locked]));
  for (const [entry, hash] of actual) {
    if (lockedEntries.has(entry)) continue;
    const locked = removed.get(identity(entry, hash));
    const instead = locked && code.isComplete && extra.delete(locked) ? `, which has ${locked.entry} instead` : '';
    drifts.set(entry, { message: `${entry} is not in ${LOCK_FILE}${instead}.` });
  }

  for (const [entry, { message, locked }] of drifts) {
    const { at, sentence } = usageOf(entry);
    const related = locked && [{ at: lineOf(locked.line), message: 'It is locked here.' }];
    const hint = isPackage(entry) ? REINSTALL_HINT : RELOCK_HINT;
    report({ code: 'hash-drift', at, message: `${message} ${sentence}`, hint, related });
  }
  for (const { entry, line } of code.isComplete ? extra : []) {
    if (code.broken.has(entry)) continue;
    const reason = entry.startsWith('pack:') ? 'tenon.yaml does not list it' : 'no tool uses it';
    report({ code: 'hash-drift', at: lineOf(line), message: `${entry} is locked, but ${reason}.`, hint: RELOCK_HINT });
  }
}
