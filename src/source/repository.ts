// Runs the git commands that read a repository.
import { execFileSync } from 'node:child_process';
import { type SimpleGit, type SimpleGitOptions, simpleGit } from 'simple-git';
import { UserError } from '../plan/user-error.ts';

export const SHALLOW_CLONE_HINT =
  'This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0` in GitHub Actions.';

/** Runs git in a folder. A command that exits with an error always rejects, even if it printed nothing. */
export function gitIn(directory: string, options: Partial<SimpleGitOptions> = {}): SimpleGit {
  return simpleGit({
    baseDir: directory,
    // By default, simple-git returns 50 ms after git exits, whether or not all the output has arrived.
    completion: { onClose: true, onExit: false },
    errors: (error, { exitCode }) => error ?? (exitCode === 0 ? undefined : new Error(`git exited with ${exitCode}`)),
    ...options,
  });
}

/** Returns the full id of the commit that a branch, a tag or any other ref names. */
export async function resolveCommit(directory: string, ref: string): Promise<string> {
  const git = gitIn(directory);
  try {
    const object = await git.revparse(['--verify', '--quiet', '--end-of-options', ref]);
    return await git.revparse(['--verify', '--quiet', '--end-of-options', `${object}^{commit}`]);
  } catch {
    const shallow = await git.revparse(['--is-shallow-repository']).catch((error: Error) => {
      throw new UserError(`Cannot read "${ref}" from git in ${directory}: ${error.message.trim().split('\n')[0]}`);
    });
    const hint = shallow === 'true' ? SHALLOW_CLONE_HINT : 'Check the name, or fetch it with `git fetch`.';
    throw new UserError(`Git has no commit "${ref}". ${hint}`);
  }
}

/** Whether a commit has the trailer `Tenon-Rollout: skip`. For a merge, so may any commit that it brings in. */
export async function hasSkipTrailer(directory: string, commit: string): Promise<boolean> {
  const format = '--format=%(trailers:key=Tenon-Rollout,valueonly)';
  // A first commit has no parent, and neither has the only commit of a shallow clone.
  const range = ['--ignore-missing', commit, `^${commit}^`, '--'];
  return /^skip\s*$/im.test(await gitIn(directory).raw(['log', '--no-show-signature', format, ...range]));
}

/**
 * Returns the id of HEAD if the folder has no uncommitted changes outside the paths in `except`. It returns null
 * otherwise, and where there is no git.
 */
export async function cleanCommit(directory: string, except: string[]): Promise<string | null> {
  const git = gitIn(directory);
  const paths = ['.', ...except.map((path) => `:(exclude,literal)${path}`)];
  try {
    const [commit, changes, tracked] = await Promise.all([
      git.revparse(['--verify', '--quiet', 'HEAD']),
      git.raw(['--no-optional-locks', 'status', '--porcelain', '--untracked-files=normal', '--', ...paths]),
      // A folder that git ignores shows no changes either, so this checks that HEAD has the folder.
      git.raw(['ls-tree', '--name-only', 'HEAD']),
    ]);
    return changes === '' && tracked !== '' ? commit : null;
  } catch {
    return null;
  }
}

/** Reads many blobs with one git process. A blob that git does not have is left out. */
export async function readBlobs(directory: string, ids: string[]): Promise<Map<string, Buffer>> {
  const blobs = new Map<string, Buffer>();
  if (ids.length === 0) return blobs;
  const output: Buffer = await gitIn(directory, { input: () => `${ids.join('\n')}\n` }).binaryCatFile(['--batch']);
  for (let at = 0; at < output.length; ) {
    const start = output.indexOf('\n', at) + 1;
    const [id = '', type, size] = output.toString('latin1', at, start - 1).split(' ');
    const end = start + Number(size);
    if (start === 0 || end > output.length) throw new UserError('Git stopped before it had given every file.');
    if (type === 'blob') blobs.set(id, output.subarray(start, end));
    at = type === 'blob' ? end + 1 : start;
  }
  return blobs;
}

/** Reads one blob for a source tree's `read`, which is synchronous and so cannot use simple-git. */
export function readBlobSync(directory: string, id: string): Buffer {
  return execFileSync('git', ['cat-file', 'blob', id], { cwd: directory, maxBuffer: Infinity, stdio: 'pipe' });
}

/** Lists the files in a folder that were added, changed or deleted since HEAD, relative to that folder. */
export async function uncommittedFiles(directory: string): Promise<string[]> {
  const git = gitIn(directory);
  // Unlike `git diff`, `git status` can be kept from writing to the index.
  const status = ['--no-optional-locks', 'status', '--porcelain', '-z', '--no-renames', '--untracked-files=normal'];
  const [prefix, listing] = await Promise.all([git.revparse(['--show-prefix']), git.raw([...status, '--', '.'])]);
  return listing.split('\0').flatMap((entry) => entry.slice('XY '.length + prefix.length) || []);
}
