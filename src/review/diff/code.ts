// Compares the code behind two versions of a tool: its handler's modules, its other files and its npm packages.

import { posix } from 'node:path';
import { structuredPatch } from 'diff';
import { normalizeAndHash } from '../../compiler/index.ts';
import { assertNever, canonicalJson } from '../../expr/value.ts';
import type { Implementation, Tool } from '../../plan/definition.ts';
import { isText } from '../../source/file-set.ts';
import type { CatalogChange, ChangeDetail } from './report.ts';
import type { DiffSide, DiffSides } from './sides.ts';

/** All the code that one tool runs. */
interface CodeSummary {
  /** Equal for equal code. It contains no paths, so moving the files is not a change. */
  identity: string;
  /** A short hash of each file and the versions of each package. */
  parts: Map<string, string>;
}

const [MAX_FILE_BYTES, MAX_EDITED_LINES] = [1_000_000, 2000];
const PACKAGE = /^npm:(.+)@([^@]+)$/;

const FIELD_PREFIX = 'code ';
const PACKAGE_PREFIX = 'npm:';

/** Returns the file or package that a detail's field names: `lib/pay.ts` for `code lib/pay.ts`. */
export function codePartOf(field: string): string {
  return field.startsWith(FIELD_PREFIX) ? field.slice(FIELD_PREFIX.length) : field;
}

/** Whether a part of a tool's code is an npm package, such as `npm:zod`, and not a file of the catalog. */
export function isPackagePart(part: string): boolean {
  return part.startsWith(PACKAGE_PREFIX);
}

/** Returns a function that lists the files and packages that differ between two versions of a tool. */
export function codeComparer({ base, head }: DiffSides): (before: Tool, after: Tool) => ChangeDetail[] {
  const [oldPackages, newPackages] = [packagesOf(base), packagesOf(head)];
  const isAllSame =
    canonicalJson([[...base.actualHashes], [...oldPackages]]) ===
    canonicalJson([[...head.actualHashes], [...newPackages]]);
  return (before, after) => {
    const [oldEntry, newEntry] = [base.code.tools.get(before.name), head.code.tools.get(after.name)];
    if (!oldEntry && !newEntry) return [];
    if (
      isAllSame &&
      canonicalJson([oldEntry, before.implementation]) === canonicalJson([newEntry, after.implementation])
    )
      return [];
    const [oldCode, newCode] = [summarizeCode(before, base, oldPackages), summarizeCode(after, head, newPackages)];
    if (oldCode.identity === newCode.identity) return [];
    const details = [...new Set([...newCode.parts.keys(), ...oldCode.parts.keys()])]
      .map((part) => ({ field: FIELD_PREFIX + part, before: oldCode.parts.get(part), after: newCode.parts.get(part) }))
      .filter((detail) => detail.before !== detail.after);
    return details.length > 0 ? details : [{ field: 'code', after: 'the same files, put to other use' }];
  };
}

/** Adds a patch for each changed text file. Many tools may share a file, so only its first mention gets the patch. */
export function withPatches(changes: CatalogChange[], { base, head }: DiffSides): CatalogChange[] {
  const seen = new Set<string>();
  const withPatch = (detail: ChangeDetail): ChangeDetail => {
    const path = codePartOf(detail.field);
    // A hidden file may hold secrets, and the report may be public.
    if (!detail.field.startsWith(FIELD_PREFIX) || seen.has(path) || /(^|\/)\./.test(path)) return detail;
    seen.add(path);
    const [before, after] = [textOf(path, base), textOf(path, head)];
    if (before === undefined || after === undefined || before === after) return detail;
    const found = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MAX_EDITED_LINES });
    const patch = found?.hunks.flatMap(({ oldStart, newStart, lines }) => [
      `@@ -${oldStart} +${newStart} @@`,
      ...lines.filter((line) => !line.startsWith('\\')),
    ]);
    return patch ? { ...detail, patch } : detail;
  };
  return changes.map((change) =>
    change.kind === 'tool' ? { ...change, details: change.details.map(withPatch) } : change,
  );
}

/**
 * Returns a file's text. It is empty if no tool of this version uses the file, and undefined if the file is binary or
 * too long to compare.
 */
function textOf(path: string, { code, tree }: DiffSide): string | undefined {
  const bytes = code.modules.get(path)?.bytes ?? (code.files.has(path) ? tree.read(path) : undefined);
  if (!bytes) return '';
  return bytes.length <= MAX_FILE_BYTES && isText(bytes) ? normalizeAndHash(bytes).bytes.toString() : undefined;
}

/**
 * Returns the versions of each package by its name. A git ref is compiled with the packages that are installed now, so
 * its own versions come from its lock file.
 */
function packagesOf({ tree, lockedHashes, actualHashes }: DiffSide): Map<string, string> {
  const versionsIn = (entries: Map<string, string>): Map<string, string> => {
    const versions = new Map<string, string>();
    for (const [entry, hash] of entries) {
      const [, name, version] = PACKAGE.exec(entry) ?? [];
      if (name) versions.set(name, [versions.get(name) ?? [], `${version} (${shortHash(hash)})`].flat().join(', '));
    }
    return versions;
  };
  return new Map([...versionsIn(actualHashes), ...(tree.onDisk ? [] : versionsIn(lockedHashes))]);
}

function summarizeCode({ name, implementation }: Tool, { code }: DiffSide, packages: Map<string, string>): CodeSummary {
  const { handler, files = [] } = code.tools.get(name) ?? {};
  const parts = new Map(files.map((path) => [path, shortHash(code.files.get(path))]));
  const moduleNumbers = new Map(handler === undefined ? [] : [[handler, 0]]);
  const modules: unknown[] = [];
  for (const id of moduleNumbers.keys()) {
    const { hash, npm, imports = new Map<string, string>() } = code.modules.get(id) ?? {};
    for (const imported of imports.values())
      if (!moduleNumbers.has(imported)) moduleNumbers.set(imported, moduleNumbers.size);
    const packageName = npm && PACKAGE.exec(npm.entry)?.[1];
    const version = packageName && packages.get(packageName);
    parts.set(packageName ? PACKAGE_PREFIX + packageName : id, version ?? shortHash(hash));
    modules.push([version ?? hash, [...imports].map(([key, imported]) => [key, moduleNumbers.get(imported)])]);
  }
  const fileArguments = filesNamedIn(implementation).map((file) => files.indexOf(file));
  const folder = commonFolder(files);
  const shipped = files.map((path) => [posix.relative(folder, path), code.files.get(path)]);
  return { identity: canonicalJson([modules, fileArguments, shipped]), parts };
}

/** Returns the tool's files that its implementation refers to by position, so that swapping two of them is a change. */
function filesNamedIn(implementation: Implementation): string[] {
  switch (implementation.via) {
    case 'command':
      return implementation.argv.flatMap((argument) => (typeof argument === 'string' ? [] : argument.file));
    case 'handler':
    case 'http':
    case 'mcp':
      return [];
    default:
      return assertNever(implementation);
  }
}

function commonFolder(paths: string[]): string {
  let folder = posix.dirname(paths[0] ?? '.');
  while (folder !== '.' && !paths.every((path) => path.startsWith(`${folder}/`))) folder = posix.dirname(folder);
  return folder;
}

function shortHash(hash = 'missing'): string {
  return hash.slice(0, 8);
}
