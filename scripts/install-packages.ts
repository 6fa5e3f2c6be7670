import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

/**
 * Runs `npm install` in a folder with its own package.json, unless its packages are already there. Large packages that
 * few contributors need are listed in such folders, which keeps the main install small.
 */
export function installPackagesIn(folder: string, notice: string): void {
  const wanted = Object.entries(manifestIn(folder)?.dependencies ?? {});
  if (wanted.every(([name, version]) => manifestIn(join(folder, 'node_modules', name))?.version === version)) return;
  console.error(notice);
  execFileSync('npm', ['install', '--no-package-lock', '--no-audit', '--no-fund'], {
    cwd: folder,
    stdio: ['ignore', 2, 2],
  });
}

function manifestIn(folder: string): { version?: string; dependencies?: Record<string, string> } | undefined {
  const file = join(folder, 'package.json');
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}
