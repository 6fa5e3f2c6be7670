import { lstat } from 'node:fs/promises';
import { isAbsolute, join, relative, resolve, sep } from 'node:path';
import { ToolError } from '../tool-error.ts';

/** Where a path is on disk, unless it leaves the worktree, passes through a link or is git's own. */
export async function confine(worktree: string, path: string): Promise<string> {
  const inner = relative(worktree, resolve(worktree, path));
  const refusal = (cause: string): Error =>
    new ToolError('outside_worktree', `${path} ${cause}.`, { uncertain: false });
  if (isAbsolute(inner)) throw refusal('is outside the worktree');
  let file = worktree;
  for (const part of inner.split(sep)) {
    if (part === '..') throw refusal('is outside the worktree');
    if (part.toLowerCase() === '.git') throw refusal('belongs to git');
    file = join(file, part);
    if ((await lstat(file).catch(() => undefined))?.isSymbolicLink()) throw refusal('leads through a link');
  }
  return file;
}
