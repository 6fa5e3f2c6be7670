// Finds and fetches the git branch that a server follows.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { UserError } from '../plan/user-error.ts';
import { gitIn, resolveCommit } from './repository.ts';

const FETCH_TIMEOUT = 120_000;

export interface FollowedBranch {
  /** Null in a repository that has no remote. */
  remote: string | null;
  name: string;
}

/**
 * Resolves `REMOTE/NAME` or a plain branch name. For a plain name, the remote is the branch's upstream, `origin`, or
 * the only remote there is.
 */
export async function findBranch(directory: string, given: string): Promise<FollowedBranch> {
  const git = gitIn(directory);
  const listing = await git.raw(['remote']).catch((error: Error) => {
    throw new UserError(`Cannot follow a branch in ${directory}: ${error.message.trim().split('\n')[0]}`);
  });
  await git.raw(['check-ref-format', `refs/heads/${given}`]).catch(() => {
    throw new UserError(`${JSON.stringify(given)} is not the name of a branch.`);
  });
  const remotes = listing.split('\n').filter(Boolean);
  const named = remotes.find((remote) => given.startsWith(`${remote}/`));
  if (named) return { remote: named, name: given.slice(named.length + 1) };
  const { value: upstream } = await git.getConfig(`branch.${given}.remote`).catch(() => ({ value: null }));
  const remote = [upstream, 'origin'].find((each) => each && remotes.includes(each));
  if (!remote && remotes.length > 1) {
    throw new UserError(`There are several remotes. Name one, as in --follow ${remotes[0]}/${given}.`);
  }
  return { remote: remote ?? remotes[0] ?? null, name: given };
}

/**
 * Fetches the branch and returns its latest commit, even after a force push. It fetches into a ref under `refs/tenon/`,
 * so no local branch moves.
 */
export async function fetchTip(
  directory: string,
  { remote, name }: FollowedBranch,
  signal: AbortSignal,
): Promise<string> {
  if (remote === null) return resolveCommit(directory, `refs/heads/${name}`);
  // The name is encoded as one path segment, so that the branches `a` and `a/b` cannot clash.
  const localRef = `refs/tenon/${encodeURIComponent(`${remote}/${name}`)}`;
  const flags = ['--quiet', '--no-tags', '--no-write-fetch-head', '--no-recurse-submodules', '--refmap='];
  // This does not use simple-git, because the user's own GIT_SSH_COMMAND and credential settings must apply.
  const env = { ...process.env, GIT_TERMINAL_PROMPT: '0' };
  const args = ['fetch', ...flags, '--end-of-options', remote, `+refs/heads/${name}:${localRef}`];
  await promisify(execFile)('git', args, { cwd: directory, env, signal, timeout: FETCH_TIMEOUT }).catch((error) => {
    const reason = error.killed ? 'it did not answer in time' : (error.stderr || error.message).trim().split('\n')[0];
    throw new UserError(`Cannot fetch ${name} from ${remote}: ${reason.replace(/\/\/[^/\s]*@/g, '//')}`);
  });
  return resolveCommit(directory, localRef);
}
