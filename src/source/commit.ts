// Creates a commit and a branch by writing git objects directly, so that the working tree, the index and HEAD are not
// touched.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { UserError } from '../plan/user-error.ts';
import type { FileChange } from './changes.ts';

export interface NewBranch {
  name: string;
  parent: string;
  /** Their paths are from the catalog's root. Each must be a file that the parent commit has. */
  changes: FileChange[];
  author: string;
  message: string;
}

/** File names in a git tree are bytes, and this encoding carries them unchanged. */
const BYTE_ENCODING = 'latin1';

/** Maps git's English messages for failures that a user can fix to plainer ones. */
const PLAIN_MESSAGES: [RegExp, string][] = [
  [/name too long/i, "The branch's name is too long for the server's file system. Choose a shorter one."],
  [/\.lock': File exists/, 'Another git command has locked this branch. Try again, or choose another name.'],
  [/permission|read-only file system/i, 'The server is not allowed to write to its git repository.'],
  [/no space left|quota exceeded/i, "The server's disk is full."],
  [/aborted by (the reference-transaction )?hook/, 'A hook of the repository refused the branch.'],
  [/NUL byte/, 'A commit message cannot hold the character U+0000.'],
];

/** Runs git without simple-git, which handles only UTF-8 input and output. */
async function git(cwd: string, args: string[], input?: Buffer | string, env = {}): Promise<string> {
  const options = {
    cwd,
    env: { ...process.env, LC_ALL: 'C', ...env },
    encoding: 'buffer',
    maxBuffer: Infinity,
  } as const;
  const running = promisify(execFile)('git', args, options);
  running.child.stdin?.on('error', () => {}).end(input);
  const { stdout } = await running.catch((error) => {
    const output = (String(error.stderr ?? '') || error.message).trim();
    const [, message] = PLAIN_MESSAGES.find(([pattern]) => pattern.test(output)) ?? [];
    // Git's own message names paths on the server, so it goes to the server's log and not to the user.
    throw message ? new UserError(`Nothing was saved. ${message}`) : new Error(`git ${args.join(' ')}: ${output}`);
  });
  return stdout.toString(BYTE_ENCODING).replace(/\n$/, '');
}

export function isBranchName(catalog: string, name: string): Promise<boolean> {
  return git(catalog, ['check-ref-format', `refs/heads/${name}`]).then(
    () => true,
    () => false,
  );
}

/** Creates the branch and returns its commit. A branch that already exists, or appears meanwhile, is never moved. */
export async function commitToNewBranch(catalog: string, branch: NewBranch): Promise<string> {
  const commit = await writeCommit(catalog, branch);
  const args = ['update-ref', '--no-deref', `refs/heads/${branch.name}`, commit, ''];
  await git(catalog, args, undefined, identityOf(branch)).catch(async (error) => {
    throw (await nameClash(catalog, branch.name)) ?? error;
  });
  return commit;
}

/**
 * Returns an error if an existing branch rules out this name. Git stores branches as files, so `a` and `a/b` cannot
 * both exist.
 */
async function nameClash(catalog: string, name: string): Promise<UserError | undefined> {
  const listing = await git(catalog, ['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads']);
  const names = Buffer.from(listing, BYTE_ENCODING).toString().split('\n');
  const other = names.find((one) => `${name}/`.startsWith(`${one}/`) || one.startsWith(`${name}/`));
  if (other === undefined) return undefined;
  if (other === name) return new UserError(`There is already a branch ${name}. Choose another name.`);
  const hint = name.startsWith(`${other}/`) && !other.includes('/') ? `Rename ${other} first` : 'Choose another name';
  return new UserError(`There is a branch ${other}, and git cannot have ${name} beside it. ${hint}.`);
}

export interface BranchTip {
  commit: string;
  parent: string;
  date: string;
}

export async function branchTip(catalog: string, name: string): Promise<BranchTip | undefined> {
  const format = '--format=%(objectname)%00%(parent)%00%(authordate:raw)%00%(refname:lstrip=2)';
  const listing = await git(catalog, ['for-each-ref', '--count=1', format, `refs/heads/${name}`]);
  const [commit = '', parent = '', date = '', found] = Buffer.from(listing, BYTE_ENCODING).toString().split('\0');
  // The pattern also matches branches under that name, such as `name/x`.
  return found === name ? { commit, parent, date } : undefined;
}

function identityOf({ author }: NewBranch, date = new Date().toISOString()): Record<string, string> {
  const fields = Object.entries({ NAME: author, EMAIL: author.includes('@') ? author : '', DATE: date });
  return Object.fromEntries(
    ['AUTHOR', 'COMMITTER'].flatMap((role) => fields.map(([field, value]) => [`GIT_${role}_${field}`, value])),
  );
}

/** Writes a commit that is on no branch, and returns its id. The same changes and date always give the same commit. */
export async function writeCommit(catalog: string, branch: NewBranch, date?: string): Promise<string> {
  const { parent, changes, message } = branch;
  const prefix = await git(catalog, ['rev-parse', '--show-prefix']);
  let tree = `${parent}^{tree}`;
  for (const { path, after } of changes) {
    const blob = await git(catalog, ['hash-object', '-w', '--no-filters', '--stdin'], after);
    tree = await withBlob(catalog, tree, (prefix + Buffer.from(path).toString(BYTE_ENCODING)).split('/'), blob, path);
  }
  const args = ['-c', 'i18n.commitEncoding=UTF-8', 'commit-tree', '-p', parent, tree];
  return git(catalog, args, `${message.trim()}\n`, identityOf(branch, date));
}

async function withBlob(catalog: string, tree: string, path: string[], blob: string, shown: string): Promise<string> {
  const [name, ...below] = path;
  const entries = (await git(catalog, ['ls-tree', '-z', '--full-tree', tree])).split('\0');
  const at = entries.findIndex((entry) => entry.slice(entry.indexOf('\t') + 1) === name);
  const [mode = '', type, id = ''] = entries[at]?.split(/[ \t]/) ?? [];
  if (below.length > 0 ? type !== 'tree' : !mode.startsWith('100'))
    throw new UserError(`${shown} is reached through a link. Edit it by hand.`);
  const inner = below.length > 0 ? await withBlob(catalog, id, below, blob, shown) : blob;
  entries[at] = `${mode} ${type} ${inner}\t${name}`;
  // `--missing` is needed because a partial clone lacks some of the objects that its trees name.
  return git(catalog, ['mktree', '-z', '--missing'], Buffer.from(entries.join('\0'), BYTE_ENCODING));
}
