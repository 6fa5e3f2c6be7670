// Works out which two versions of a catalog `tenon diff` compares.
import { UserError } from '../plan/user-error.ts';
import { gitIn, resolveCommit, SHALLOW_CLONE_HINT } from './repository.ts';

/** The two commits to compare. Without `head`, the working tree is the new side. */
export interface CommitRange {
  base: string;
  head?: string;
  /** A sentence that describes the two sides. */
  caption: string;
}

const DEFAULT_BRANCHES = [
  'remotes/origin/HEAD',
  'remotes/origin/main',
  'remotes/origin/master',
  'heads/main',
  'heads/master',
];

/**
 * Accepts no refs, `BASE`, `BASE HEAD`, `BASE..HEAD`, or `BASE...HEAD`. The last compares with the merge base of the
 * two.
 */
export async function resolveRange(directory: string, given?: string, second?: string): Promise<CommitRange> {
  // An empty argument probably comes from a variable that a script forgot to set, so it must not mean the default.
  if (given === '' || second === '') throw new UserError('A ref is empty. Name a commit, or leave it out.');
  const [, left = given, dots, right] = /^(.+?)(\.{2,3})(.*)$/.exec(given ?? '') ?? [];
  if (right && second) throw new UserError(`"${given}" names both sides already. Leave out "${second}".`);
  const headRef = right || second;
  const baseRef = left ?? (await defaultBranch(directory));
  const [tip, head] = await Promise.all([
    resolveCommit(directory, baseRef),
    headRef && resolveCommit(directory, headRef),
  ]);
  const fromMergeBase = left === undefined || dots === '...';
  const base = fromMergeBase
    ? await mergeBase(directory, baseRef, tip, head ?? (await resolveCommit(directory, 'HEAD')))
    : tip;
  const from = base === tip ? named(baseRef, base) : named(`the merge base with ${baseRef}`, base);
  return { base, head, caption: `From ${from} to ${headRef && head ? named(headRef, head) : 'the working tree'}.` };
}

function named(ref: string, commit: string): string {
  return commit.startsWith(ref) ? commit.slice(0, 7) : `${ref} (${commit.slice(0, 7)})`;
}

async function defaultBranch(directory: string): Promise<string> {
  const refs = DEFAULT_BRANCHES.map((name) => `refs/${name}`);
  const listing = await gitIn(directory)
    .raw(['for-each-ref', '--format=%(refname) %(symref)', ...refs])
    .catch((error: Error) => {
      throw new UserError(`Cannot read the history from git in ${directory}: ${error.message.trim().split('\n')[0]}`);
    });
  const targets = new Map(listing.split('\n').map((line) => line.split(' ') as [string, string]));
  const found = refs.find((ref) => targets.has(ref));
  if (found) return (targets.get(found) || found).replace(/^refs\/\w+\//, '');
  await rejectShallowClone(directory);
  throw new UserError(
    'There is no origin/HEAD, main or master to compare with. Name the base, as in `tenon diff BRANCH...`, ' +
      'or fetch the default branch and run `git remote set-head origin --auto`.',
  );
}

async function mergeBase(directory: string, name: string, tip: string, head: string): Promise<string> {
  const [found] = await Promise.all([
    gitIn(directory)
      .raw(['merge-base', tip, head])
      .catch(() => undefined),
    rejectShallowClone(directory),
  ]);
  if (!found)
    throw new UserError(`"${name}" shares no history with this branch. To compare with its tip, give it as the base.`);
  return found.trim();
}

/** With only part of the history, git may find the wrong merge base, or mistake this branch for the default one. */
async function rejectShallowClone(directory: string): Promise<void> {
  const shallow = await gitIn(directory).revparse(['--is-shallow-repository']);
  if (shallow === 'true') throw new UserError(`Cannot find the merge base. ${SHALLOW_CLONE_HINT}`);
}

/** Lists the changed files under these paths, including untracked ones. All paths are from the repository's root. */
export async function changedFiles(directory: string, { base, head }: CommitRange, paths: string[]): Promise<string[]> {
  const git = gitIn(directory);
  const pathArguments = ['--', ...paths.map((path) => `:(top,literal)${path}`)];
  const listings = await Promise.all([
    git.raw([
      '--no-optional-locks',
      'diff',
      '--name-only',
      '--no-renames',
      '--no-relative',
      '-z',
      base,
      ...(head ? [head] : []),
      ...pathArguments,
    ]),
    head ? '' : git.raw(['ls-files', '--others', '--exclude-standard', '--full-name', '-z', ...pathArguments]),
  ]);
  return [...new Set(listings.flatMap((listing) => listing.split('\0')))].filter(Boolean).sort();
}
