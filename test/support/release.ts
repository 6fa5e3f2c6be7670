import { createHash } from 'node:crypto';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { basename, join } from 'node:path';
import { tenon } from './command.ts';

/** The files of an npm package in a folder, whose last part is its name. */
export function npmPackage(directory, files, fields = {}) {
  const all = { 'package.json': { name: basename(directory), version: '1.0.0', ...fields }, ...files };
  return Object.fromEntries(Object.entries(all).map(([path, content]) => [`${directory}/${path}`, content]));
}

/** Locks and builds a catalog, and gives what `build --json` printed. `run` is `tenon` or `tenonProcess`. */
export async function lockAndBuild(directory, args = [], { run = tenon, ...options } = {}) {
  for (const command of [['lock'], ['build', '--json', ...args]]) {
    const result = await run(directory, command, options);
    if (result.code !== 0) throw new Error(`${command[0]} failed: ${result.stdout}${result.stderr}`);
    if (command[0] === 'build') return result.json;
  }
}

/** The SHA-256 of every file below a folder. */
export function hashesBelow(directory) {
  const files = readdirSync(directory, { recursive: true }).filter((path) => statSync(join(directory, path)).isFile());
  const hashOf = (path) =>
    createHash('sha256')
      .update(readFileSync(join(directory, path)))
      .digest('hex');
  return Object.fromEntries(files.sort().map((path) => [path, hashOf(path)]));
}
