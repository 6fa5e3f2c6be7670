/**
 * Read-only access to a catalog's files, which may be in a folder, a git ref or memory. Paths are from the catalog's
 * root, with `/` as the separator. A file that exists but cannot be read, such as a link that leaves the catalog,
 * throws `UnreadableFile`. It is never treated as missing.
 */
export interface SourceTree {
  /** The catalog's folder on disk, from which npm packages are looked up. */
  readonly directory: string;
  /** Whether the files are exactly those in `directory`, so that a tool may read them there itself. */
  readonly onDisk: boolean;
  /** Lists every file in a folder, at any depth, sorted. The list is empty if there is no such folder. */
  list(folder: string): string[];
  /** Returns undefined if there is no such file. */
  read(path: string): Buffer | undefined;
}

export class UnreadableFile extends Error {
  readonly path: string;

  constructor(path: string, reason: string) {
    super(reason);
    this.path = path;
  }
}
