// Builds a release from a compiled catalog: the snapshot, the runtime bundle, the tools' files and the manifest.
import { byCodeUnit } from '../../expr/value.ts';
import type { Plan } from '../../plan/plan.ts';
import {
  BUNDLE_FILE,
  FILES_FOLDER,
  type Manifest,
  releaseIdText,
  SNAPSHOT_FILE,
  TYPES_FILE,
} from '../../plan/release.ts';
import { commandFiles } from '../../plan/settings.ts';
import { snapshotRows } from '../../plan/snapshot/write.ts';
import { UserError } from '../../plan/user-error.ts';
import { hasSkipTrailer } from '../../source/repository.ts';
import type { SourceTree } from '../../source/tree.ts';
import type { CatalogCode } from '../code/catalog-code.ts';
import { normalizeAndHash, sha256 } from '../code/catalog-code.ts';
import { codeHasher } from '../code/hashes.ts';
import { sqliteAddon } from './addon.ts';
import { bundleText } from './bundle.ts';
import { type OutputFile, replaceRelease } from './output.ts';

/** Matches the first bytes, in hex, of a script with `#!` and of an ELF or Mach-O program. */
const PROGRAM_START = /^(2321|7f454c46|cffaedfe)/;

export interface WriteReleaseOptions {
  commit?: string | null;
  /** The platform whose SQLite addon is shipped. The default is this machine's. */
  platform?: string;
  /** The text of the release's TypeScript declaration file. */
  types?: string;
}

/** Writes the release of a catalog that compiled without errors. It replaces any release that is in `outDir`. */
export async function writeRelease(
  tree: SourceTree,
  { plan, code }: { plan: Plan; code: CatalogCode },
  outDir: string,
  { commit = null, platform, types }: WriteReleaseOptions = {},
): Promise<Manifest> {
  const addon = sqliteAddon(platform);
  // Only a build needs sql.js, so importing the compiler does not load it.
  const { snapshotBytes } = await import('./snapshot.ts');
  const [bundle, snapshot] = await Promise.all([
    bundleText(plan, code, tree.directory),
    snapshotBytes(snapshotRows(plan, codeHasher(code))),
  ]);
  const files = [
    outputFile(SNAPSHOT_FILE, snapshot),
    outputFile(BUNDLE_FILE, Buffer.from(bundle)),
    outputFile(addon.path, addon.bytes),
    ...(types === undefined ? [] : [outputFile(TYPES_FILE, Buffer.from(types))]),
    ...toolFiles(tree, plan, code),
  ].sort((a, b) => byCodeUnit(a.path, b.path));
  const hashes = Object.fromEntries(files.map(({ path, hash }) => [path, hash]));
  const manifest: Manifest = { release: sha256(releaseIdText(hashes)), commit, files: hashes };
  if (commit && plan.settings.rollout && (await hasSkipTrailer(tree.directory, commit))) manifest.skips_rollout = true;
  replaceRelease(outDir, files, manifest);
  return manifest;
}

function outputFile(path: string, bytes: Uint8Array): OutputFile {
  return { path, bytes, hash: sha256(bytes), executable: false };
}

/**
 * Returns the files that tools use. A file's content and use decide whether it is executable, because Windows and many
 * ways of copying lose that bit.
 */
function toolFiles(tree: SourceTree, plan: Plan, code: CatalogCode): OutputFile[] {
  const programs = new Set(
    plan.definitions().flatMap((tool) => {
      const [program] = tool.kind === 'tool' ? commandFiles(plan.settings, tool) : [];
      return program?.file ?? [];
    }),
  );
  return [...code.files].map(([path, checkedHash]) => {
    const raw = tree.read(path);
    const content = raw && normalizeAndHash(raw);
    if (content?.hash !== checkedHash) throw new UserError(`${path} changed during the build. Build again.`);
    const executable = programs.has(path) || PROGRAM_START.test(content.bytes.toString('hex', 0, 4));
    return { ...content, path: `${FILES_FOLDER}/${path}`, executable };
  });
}
