// Checks that a release's files are those that were built, before anything in them is used.
import { hash } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isObject } from '../../../expr/value.ts';
import { MANIFEST_FILE, type Manifest, releaseIdText } from '../../../plan/release.ts';
import { UserError } from '../../../plan/user-error.ts';

export interface VerifiedRelease {
  directory: string;
  manifest: Manifest;
  /** The exact bytes that were checked, by path. */
  contents: Map<string, Buffer>;
}

/** Describes a copy in a state folder: which release it must be, and which of the files it should have. */
interface InstalledCopy {
  id: string;
  has(path: string): boolean;
}

/** Checks a release's files against the hashes in its manifest, and throws if any differs. */
export function verifyRelease(directory: string, installed?: InstalledCopy): VerifiedRelease {
  const refuse = (reason: string): never => {
    const advice = installed
      ? 'Delete that folder, then use the release again to restore it.'
      : 'Build or copy it again.';
    throw new UserError(`The release in ${directory} was altered: ${reason}. ${advice}`);
  };
  const read = (path: string): Buffer => {
    try {
      return readFileSync(join(directory, path));
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      return refuse(code === 'ENOENT' ? `${path} is missing` : `${path} cannot be read (${code})`);
    }
  };

  const manifest = parseManifest(read(MANIFEST_FILE)) ?? refuse(`${MANIFEST_FILE} is not a manifest`);
  const id = hash('sha256', releaseIdText(manifest.files));
  if (id !== manifest.release || id !== (installed?.id ?? id))
    refuse(`the id in ${MANIFEST_FILE} is not that of its files`);
  const contents = new Map<string, Buffer>();
  for (const [path, expected] of Object.entries(manifest.files)) {
    if (installed && !installed.has(path)) continue;
    if (path.split(/[/\\]/).includes('..')) refuse(`${path} lies outside it`);
    const content = read(path);
    if (hash('sha256', content) !== expected) refuse(`${path} does not have the hash that ${MANIFEST_FILE} lists`);
    contents.set(path, content);
  }
  return { directory, manifest, contents };
}

function parseManifest(bytes: Buffer): Manifest | undefined {
  try {
    const manifest = JSON.parse(new TextDecoder().decode(bytes));
    return isObject(manifest.files) && (manifest.commit === null || typeof manifest.commit === 'string')
      ? manifest
      : undefined;
  } catch {
    return undefined;
  }
}
