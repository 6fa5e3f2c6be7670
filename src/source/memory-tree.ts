import { byCodeUnit } from '../expr/value.ts';
import { isIgnoredFolder, requireInside } from './paths.ts';
import type { SourceTree } from './tree.ts';

/** Returns a source tree that holds the given files, by path. npm packages are looked up from `directory`. */
export function memoryTree(files: Record<string, string | Buffer>, directory: string = process.cwd()): SourceTree {
  const contents = new Map(Object.entries(files));
  const paths = [...contents.keys()].sort(byCodeUnit);
  return {
    directory,
    onDisk: false,
    list(folder) {
      const plain = requireInside(folder);
      const prefix = plain === '.' ? '' : `${plain}/`;
      return paths.filter(
        (path) => path.startsWith(prefix) && !path.slice(prefix.length).split('/').some(isIgnoredFolder),
      );
    },
    read(path) {
      const content = contents.get(requireInside(path));
      return typeof content === 'string' ? Buffer.from(content) : content;
    },
  };
}
