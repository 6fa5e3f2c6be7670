// Stores and restores the fixture's state. Git holds the files that 0.1.0 left, each compressed with Brotli.
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync, constants } from 'node:zlib';
import type { Run, TimelineEntry } from '../../src/runtime/core/runtime.ts';
import type { Call } from './mock-server.ts';

export const FIXTURE = join(import.meta.dirname, '../../test/fixtures/state-0.1.0');
/** A file beside the state folder that maps each run's key to a `CapturedRun`. */
export const CAPTURED_RUNS_FILE = 'seen.json';
/** A file beside the state folder with a token for the role `cfo`. The token is valid only for this fixture. */
export const TOKEN_FILE = 'token';
export type Host = 'embedded' | 'temporal';

/** A run as 0.1.0 showed it just before the kill, and the calls that it had made. */
export interface CapturedRun {
  run: Run;
  timeline: TimelineEntry[];
  calls: Call[];
}

export function filesBelow(folder: string): string[] {
  const paths = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  return paths.filter((path) => statSync(join(folder, path)).isFile());
}

function put(file: string, bytes: Buffer): void {
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, bytes);
}

export function pack(folder: string, host: Host): void {
  rmSync(join(FIXTURE, host), { recursive: true, force: true });
  // Temporal's database has several copies of the release, which Brotli finds only with a large window.
  const params = { [constants.BROTLI_PARAM_LGWIN]: 24 };
  for (const path of filesBelow(folder)) {
    put(join(FIXTURE, host, `${path}.br`), brotliCompressSync(readFileSync(join(folder, path)), { params }));
  }
}

export function unpack(host: Host, folder: string): Record<string, CapturedRun> {
  for (const path of filesBelow(join(FIXTURE, host))) {
    put(join(folder, path.replace(/\.br$/, '')), brotliDecompressSync(readFileSync(join(FIXTURE, host, path))));
  }
  return JSON.parse(readFileSync(join(folder, CAPTURED_RUNS_FILE), 'utf8'));
}
