// Reads the git history of a definition's files.
import { gitIn } from './repository.ts';

export interface FileCommit {
  commit: string;
  author: string;
  email: string;
  /** The author date, in ISO 8601. */
  date: string;
  subject: string;
  /** The files that the commit changed, under the names they had then, from the repository's root. */
  files: string[];
}

export interface FileHistory {
  /** Newest first. */
  commits: FileCommit[];
  /** Whether earlier commits may be missing from the clone. */
  shallow: boolean;
  uncommitted: boolean;
}

/** Returns who changed these files and when, following renames. It returns null outside a git repository. */
export async function fileHistory(directory: string, paths: string[]): Promise<FileHistory | null> {
  const git = gitIn(directory);
  const literal = paths.map((path) => `:(literal)${path}`);
  const shallow = await git.revparse(['--is-shallow-repository']).catch(() => undefined);
  if (shallow === undefined) return null;
  const status = await git.raw(['--no-optional-locks', 'status', '--porcelain', '--ignored', '--', ...literal]);
  const hasCommits = await git.revparse(['--verify', '--quiet', 'HEAD']).then(Boolean, () => false);
  const format = '--format=%x00%x01%H%x00%aN%x00%aE%x00%aI%x00%s%x00%P%x00%ct';
  const logs = await Promise.all(
    (hasCommits ? literal : []).map((path) =>
      git.raw(['log', '--follow', '--no-show-signature', '--name-status', '-z', format, '--', path]),
    ),
  );
  const commits = new Map<string, LogEntry>();
  for (const entry of logs.flatMap(readLog)) {
    // The oldest commit of a shallow clone appears to add every file, whoever really wrote them.
    if (entry.isFirst && shallow === 'true') continue;
    const { commit, files } = entry.revision;
    if (commits.has(commit)) commits.get(commit)?.revision.files.push(...files);
    else commits.set(commit, entry);
  }
  const newestFirst = [...commits.values()].sort((a, b) => b.committedAt - a.committedAt);
  return {
    commits: newestFirst.map(({ revision }) => revision),
    shallow: shallow === 'true',
    uncommitted: status !== '',
  };
}

interface LogEntry {
  revision: FileCommit;
  committedAt: number;
  isFirst: boolean;
}

function readLog(log: string): LogEntry[] {
  const entries: LogEntry[] = [];
  for (const record of log.split('\0\x01').slice(1)) {
    const [commit = '', author = '', email = '', date = '', subject = '', parents, committedAt, status = '', ...names] =
      record.split('\0');
    const files = names.filter(Boolean).slice(-1);
    entries.push({
      revision: { commit, author, email, date, subject, files },
      committedAt: Number(committedAt),
      isFirst: !parents,
    });
    // `git log --follow` also follows a copy back to its original, but that is a different definition.
    if (/^\s*[AC]/.test(status)) break;
  }
  return entries;
}
