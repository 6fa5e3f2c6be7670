import { posix } from 'node:path';
import { structuredPatch } from 'diff';
import { normalizeAndHash } from '../../compiler/code/content.ts';
import { canonical } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { isText } from '../../source/file-set.ts';
import type { CatalogChange, ChangeDetail } from './report.ts';
import type { DiffSide, DiffSides } from './sides.ts';

/** All that one tool runs. */
interface Code {
  /** Says nothing of where the files are, so that moving them is no change. */
  identity: string;
  /** A short hash of each file and the versions of each package. */
  parts: Map<string, string>;
}

const [LONGEST_TEXT, MOST_EDITED_LINES] = [1_000_000, 2000];
const PACKAGE = /^npm:(.+)@([^@]+)$/;

/** Gives the files and packages that differ in what two versions of a tool run. */
export function codeComparer({ base, head }: DiffSides): (before: Tool, after: Tool) => ChangeDetail[] {
  const [oldPackages, newPackages] = [packagesOf(base), packagesOf(head)];
  const isAllSame = canonical([[...base.found], [...oldPackages]]) === canonical([[...head.found], [...newPackages]]);
  return (before, after) => {
    const [oldStart, newStart] = [base.code.tools.get(before.name), head.code.tools.get(after.name)];
    if (!oldStart && !newStart) return [];
    if (isAllSame && canonical([oldStart, before.implementation]) === canonical([newStart, after.implementation]))
      return [];
    const [old, now] = [codeOf(before, base, oldPackages), codeOf(after, head, newPackages)];
    if (old.identity === now.identity) return [];
    const details = [...new Set([...now.parts.keys(), ...old.parts.keys()])]
      .map((part) => ({ field: `code ${part}`, before: old.parts.get(part), after: now.parts.get(part) }))
      .filter((detail) => detail.before !== detail.after);
    return details.length > 0 ? details : [{ field: 'code', after: 'the same files, put to other use' }];
  };
}

/** Adds the changed lines to the first detail of each text file, since many tools may share one. */
export function withPatches(changes: CatalogChange[], { base, head }: DiffSides): CatalogChange[] {
  const seen = new Set<string>();
  const patched = (detail: ChangeDetail): ChangeDetail => {
    const path = detail.field.slice('code '.length);
    // A hidden file may hold secrets, and the report may be public.
    if (!detail.field.startsWith('code ') || seen.has(path) || /(^|\/)\./.test(path)) return detail;
    seen.add(path);
    const [before, after] = [textOf(path, base), textOf(path, head)];
    if (before === undefined || after === undefined || before === after) return detail;
    const found = structuredPatch('', '', before, after, '', '', { context: 2, maxEditLength: MOST_EDITED_LINES });
    const patch = found?.hunks.flatMap(({ oldStart, newStart, lines }) => [
      `@@ -${oldStart} +${newStart} @@`,
      ...lines.filter((line) => !line.startsWith('\\')),
    ]);
    return patch ? { ...detail, patch } : detail;
  };
  return changes.map((change) =>
    change.kind === 'tool' ? { ...change, details: change.details.map(patched) } : change,
  );
}

/** Empty if this side's tools do not have the file, and undefined if it is no text or too long to compare. */
function textOf(path: string, { code, tree }: DiffSide): string | undefined {
  const bytes = code.modules.get(path)?.bytes ?? (code.files.has(path) ? tree.read(path) : undefined);
  if (!bytes) return '';
  return bytes.length <= LONGEST_TEXT && isText(bytes) ? normalizeAndHash(bytes).bytes.toString() : undefined;
}

/** The versions of each package by its name. A ref is scanned with what is installed now, so only its lock knows. */
function packagesOf({ tree, locked, found }: DiffSide): Map<string, string> {
  const versionsIn = (entries: Map<string, string>): Map<string, string> => {
    const versions = new Map<string, string>();
    for (const [entry, hash] of entries) {
      const [, name, version] = PACKAGE.exec(entry) ?? [];
      if (name) versions.set(name, [versions.get(name) ?? [], `${version} (${short(hash)})`].flat().join(', '));
    }
    return versions;
  };
  return new Map([...versionsIn(found), ...(tree.onDisk ? [] : versionsIn(locked))]);
}

function codeOf({ name, implementation }: Tool, { code }: DiffSide, packages: Map<string, string>): Code {
  const { handler, files = [] } = code.tools.get(name) ?? {};
  const parts = new Map(files.map((path) => [path, short(code.files.get(path))]));
  const numbers = new Map(handler === undefined ? [] : [[handler, 0]]);
  const modules: unknown[] = [];
  for (const id of numbers.keys()) {
    const { hash, npm, imports = new Map<string, string>() } = code.modules.get(id) ?? {};
    for (const imported of imports.values()) if (!numbers.has(imported)) numbers.set(imported, numbers.size);
    const inPackage = npm && PACKAGE.exec(npm.entry)?.[1];
    const version = inPackage && packages.get(inPackage);
    parts.set(inPackage ? `npm:${inPackage}` : id, version ?? short(hash));
    modules.push([version ?? hash, [...imports].map(([key, imported]) => [key, numbers.get(imported)])]);
  }
  const argv = implementation.via === 'command' ? implementation.argv : [];
  const run = argv.flatMap((argument) => (typeof argument === 'string' ? [] : [files.indexOf(argument.file)]));
  const home = commonFolder(files);
  const shipped = files.map((path) => [posix.relative(home, path), code.files.get(path)]);
  return { identity: canonical([modules, run, shipped]), parts };
}

function commonFolder(paths: string[]): string {
  let folder = posix.dirname(paths[0] ?? '.');
  while (folder !== '.' && !paths.every((path) => path.startsWith(`${folder}/`))) folder = posix.dirname(folder);
  return folder;
}

function short(hash = 'missing'): string {
  return hash.slice(0, 8);
}
