import { extname, parse } from 'node:path';
import type { BuildOptions, Loader } from 'esbuild';

/** Returns the options that the import scan and the release's bundle share, so that both see the same imports. */
export function esbuildOptions(directory: string): BuildOptions & { write: false; absWorkingDir: string } {
  return {
    absWorkingDir: parse(directory).root,
    bundle: true,
    write: false,
    format: 'esm',
    platform: 'node',
    target: 'node20',
    // These two settings leave only Node's own export conditions, and make esbuild ignore every tsconfig.json.
    conditions: [],
    tsconfigRaw: {},
    minify: true,
    keepNames: true,
    logLevel: 'silent',
  };
}

const LOADERS = new Map<string, Loader>([
  ['.ts', 'ts'],
  ['.tsx', 'tsx'],
  ['.mts', 'ts'],
  ['.cts', 'ts'],
  ['.js', 'js'],
  ['.jsx', 'jsx'],
  ['.mjs', 'js'],
  ['.cjs', 'js'],
  ['.json', 'json'],
  ['.txt', 'text'],
  ['', 'js'],
]);

export const IMPORTABLE_EXTENSIONS = [...LOADERS.keys()].filter(Boolean);

export function esbuildLoaderFor(path: string): Loader | undefined {
  return LOADERS.get(extname(path).toLowerCase());
}
