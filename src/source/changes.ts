// Describes edits to a catalog's files, previews them, and writes either all of them or none.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { createTwoFilesPatch, FILE_HEADERS_ONLY } from 'diff';
import { byCodeUnit } from '../expr/value.ts';
import { UserError } from '../plan/user-error.ts';
import { isText } from './file-set.ts';
import { memoryTree } from './memory-tree.ts';
import { isInside, requireInside } from './paths.ts';
import { foldersUpFrom } from './root.ts';
import type { SourceTree } from './tree.ts';

/** One file to write. Its path is from the catalog's root, with `/` as the separator. */
export interface FileChange {
  path: string;
  /** The content that the file must have now. If this is absent, the file must not exist. */
  before?: string | undefined;
  after: string;
  /** The encoding of `before` and `after`, for a binary file. */
  encoding?: 'base64';
}

/**
 * Returns the change that gives a file this content, or no change if it has that content. Line ends are ignored,
 * because they depend on the checkout.
 */
export function changeToContent(tree: SourceTree, path: string, content: string | Buffer): FileChange[] {
  if (typeof content !== 'string' && !isText(content)) {
    const [before, after] = [tree.read(path)?.toString('base64'), content.toString('base64')];
    return before === after ? [] : [{ path, before, after, encoding: 'base64' }];
  }
  const after = content.toString();
  const before = tree.read(path)?.toString();
  return before?.replaceAll('\r\n', '\n') === after.replaceAll('\r\n', '\n') ? [] : [{ path, before, after }];
}

/** Returns the tree as the changes would leave it, so that it can be compiled before anything is written. */
export function withChanges(tree: SourceTree, changes: FileChange[]): SourceTree {
  const changed = memoryTree(
    Object.fromEntries(changes.map(({ path, after, encoding }) => [path, Buffer.from(after, encoding)])),
  );
  return {
    directory: tree.directory,
    onDisk: false,
    list: (folder) => [...new Set([...tree.list(folder), ...changed.list(folder)])].sort(byCodeUnit),
    read: (path) => changed.read(path) ?? tree.read(path),
  };
}

/** Returns the change as a unified diff that `git apply` accepts. */
export function showChange({ path, before, after, encoding }: FileChange): string {
  const old = before === undefined ? '/dev/null' : `a/${path}`;
  if (encoding) return `Binary files ${old} and b/${path} differ\n`;
  const options = { context: 3, headerOptions: FILE_HEADERS_ONLY };
  return createTwoFilesPatch(old, `b/${path}`, before ?? '', after, undefined, undefined, options);
}

/** Throws unless each file is inside the folder and has the content that its change expects. */
export function checkChanges(directory: string, changes: FileChange[]): void {
  const root = realPathOf(resolve(directory));
  const problems = changes.flatMap((change) => {
    const problem = problemWith(root, change);
    return problem ? [`${change.path} ${problem}`] : [];
  });
  if (problems.length > 0) throw new UserError(`Nothing was written: ${problems.join('; ')}.`);
}

/**
 * Writes all the files. If one fails, it restores those that it has written. It creates the folder if that is missing.
 */
export function applyChanges(directory: string, changes: FileChange[]): void {
  checkChanges(directory, changes);
  const undo: (() => void)[] = [];
  try {
    // All writing, which can run out of space, comes first. Each rename that follows replaces a whole file atomically.
    const replacements = changes.map((change) => stage(realPathOf(resolve(directory, change.path)), change, undo));
    for (const replace of replacements) replace();
  } catch (error) {
    for (const step of undo.reverse()) step();
    throw new UserError(`Nothing was written: ${(error as Error).message}.`);
  }
}

function stage(file: string, { before, after, encoding }: FileChange, undo: (() => void)[]): () => void {
  for (const folder of foldersUpFrom(dirname(file)).reverse()) {
    if (fs.existsSync(folder)) continue;
    fs.mkdirSync(folder);
    undo.push(() => fs.rmdirSync(folder));
  }
  const written = before === undefined ? file : join(dirname(file), `.${randomUUID()}.tmp`);
  // The `wx` flag fails if the file has appeared since the check.
  fs.closeSync(fs.openSync(written, 'wx'));
  undo.push(() => fs.rmSync(written, { force: true }));
  fs.writeFileSync(written, after, encoding);
  if (before === undefined) return () => {};
  fs.chmodSync(written, fs.statSync(file).mode);
  return () => {
    fs.renameSync(written, file);
    undo.push(() => fs.writeFileSync(file, before, encoding));
  };
}

function problemWith(root: string, { path, before, encoding }: FileChange): string | undefined {
  const file = join(root, requireInside(path));
  if (!isInside(root, realPathOf(file))) return 'is behind a link that leaves the catalog';
  if (before === undefined) return fs.existsSync(file) ? 'is already there' : undefined;
  const isSame = fs.existsSync(file) && fs.readFileSync(file).equals(Buffer.from(before, encoding));
  return isSame ? undefined : 'has changed since it was read, or is not UTF-8';
}

/** Resolves the links in the part of a path that exists. */
export function realPathOf(path: string): string {
  const existing = foldersUpFrom(path).find((candidate) => fs.existsSync(candidate)) ?? path;
  return join(fs.realpathSync.native(existing), path.slice(existing.length));
}
