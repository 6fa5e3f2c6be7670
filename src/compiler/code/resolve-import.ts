import { posix } from 'node:path';
import { suggest } from '../../plan/suggest.ts';
import { PARENT_SEGMENT, packageRootOf } from '../../source/mounts.ts';
import { resolveFrom } from '../../source/paths.ts';
import { type SourceTree, UnreadableFile } from '../../source/tree.ts';
import type { CodeError } from './errors.ts';

const IMPLIED_EXTENSIONS = ['.ts', '.tsx', '.js', '.jsx', '.json'];

/** Returns the catalog file that a relative import refers to, or an error if there is none. */
export function resolveRelativeImport(tree: SourceTree, importer: string, specifier: string): string | CodeError {
  const path = resolveFrom(importer, specifier);
  if (path === undefined || isInOtherPackage(importer, path)) {
    return {
      code: 'unresolved-import',
      message: `The import of "${specifier}" leaves the catalog.`,
      hint: 'Move the file into the catalog, or install it as an npm package and import it by name.',
    };
  }
  try {
    return candidates(path, specifier).find((file) => tree.read(file)) ?? missingFileError(tree, path, specifier);
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    return { code: 'unresolved-import', message: `Cannot read ${error.path}: ${error.message}.` };
  }
}

/** Only a package's own files may import it by a relative path. All others must use its name. */
function isInOtherPackage(importer: string, path: string): boolean {
  const home = `${packageRootOf(importer)}/`;
  const parts = (`${path}/`.startsWith(home) ? path.slice(home.length) : path).split('/');
  return parts.includes('node_modules') || (parts[0] === PARENT_SEGMENT && !importer.startsWith(`${PARENT_SEGMENT}/`));
}

/**
 * Lists the paths that TypeScript tries, in order: the path itself, `x.ts` for `x.js`, an implied extension, and a
 * folder's index file.
 */
function candidates(path: string, specifier: string): string[] {
  const indexes = IMPLIED_EXTENSIONS.map((extension) => posix.join(path, `index${extension}`));
  if (/(^|\/)\.{0,2}$/.test(specifier)) return indexes;
  const typed = [path.replace(/\.([cm]?)js(x?)$/, '.$1ts$2'), path.replace(/\.js$/, '.tsx')];
  return [...new Set([path, ...typed, ...IMPLIED_EXTENSIONS.map((extension) => path + extension), ...indexes])];
}

function missingFileError(tree: SourceTree, path: string, specifier: string): CodeError {
  const message = `Cannot import "${specifier}": the catalog has no file ${path}.`;
  return { code: 'unresolved-import', message, hint: similarFileHint(tree, path) };
}

/**
 * Suggests a file in the same folder whose name differs from the missing one by a typo, its letter case or its
 * extension.
 */
export function similarFileHint(tree: SourceTree, path: string): string | undefined {
  const folder = posix.dirname(path);
  const neighbours = tree.list(folder).filter((file) => posix.dirname(file) === folder && !/\.ya?ml$/.test(file));
  const byStem = new Map(neighbours.map((file) => [posix.parse(file).name, file]));
  const meant = byStem.get(suggest(posix.parse(path).name, byStem.keys()) ?? '');
  return meant && `Did you mean ${meant}?`;
}
