import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { addonFile } from '../../plan/release.ts';
import { UserError } from '../../plan/user-error.ts';

const MUSL = '-musl';

const packageJson = (): string => createRequire(import.meta.url).resolve('@photostructure/sqlite/package.json');

/** Where this machine's addon is installed. */
export function installedAddon(): string {
  const loader: { path(folder: string): string } = createRequire(packageJson())('node-gyp-build');
  return loader.path(dirname(packageJson()));
}

/** The SQLite addon that Node 20 needs, for this machine or for a platform such as `linux-arm64` or `linux-x64-musl`. */
export function sqliteAddon(platform?: string): { path: string; bytes: Buffer } {
  if (platform === undefined) {
    return { path: addonFile(process.platform, process.arch), bytes: readFileSync(installedAddon()) };
  }
  const prebuilds = join(dirname(packageJson()), 'prebuilds');
  const fileOf = (name: string): string =>
    join(prebuilds, name.replace(MUSL, ''), `@photostructure+sqlite.${name.endsWith(MUSL) ? 'musl' : 'glibc'}.node`);
  const known = readdirSync(prebuilds)
    .flatMap((name) => [name, name + MUSL])
    .filter((name) => existsSync(fileOf(name)));
  if (!known.includes(platform)) throw new UserError(`Unknown platform "${platform}". Choose ${known.join(', ')}.`);
  const [system = '', arch = ''] = platform.split('-');
  return { path: addonFile(system, arch), bytes: readFileSync(fileOf(platform)) };
}
