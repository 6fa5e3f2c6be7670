import { statSync } from 'node:fs';
import type { SourceTree } from '../../source/tree.ts';
import { changedSince, RecordingTree } from '../incremental/inputs.ts';
import { tryOrUndefined } from '../incremental/store.ts';
import type { HandlerScan } from './scan.ts';

type Scanner = (tree: SourceTree, handlers: string[]) => Promise<HandlerScan>;

/** The latest scan of a catalog's handlers, given again while nothing that it read has changed. */
export class LastScan {
  #last: { scan: HandlerScan; handlers: Set<string>; isCurrent: (tree: SourceTree) => boolean } | undefined;

  async of(tree: SourceTree, handlers: string[], scanner: Scanner): Promise<HandlerScan> {
    const last = this.#last;
    // A tool that is half typed drops out of the list. A scan without findings holds for the others all the same.
    const isClean = last?.scan.problems.length === 0 && last.scan.withoutDefault.size === 0;
    const covers =
      handlers.every((path) => last?.handlers.has(path)) && (isClean || handlers.length === last?.handlers.size);
    if (last && covers && tryOrUndefined(() => last.isCurrent(tree))) return last.scan;

    const [recording, started] = [new RecordingTree(tree), Date.now()];
    const scan = await scanner(recording, handlers);
    // Describing a file reads its package.json, which the result rests on too.
    const { loaded, installed } = scan.sources;
    for (const { path, inPackage } of loaded.values()) if (inPackage) installed.describe(path);
    const [inputs, outside] = [recording.inputs(), [...installed.inputs]];
    const stamps = tryOrUndefined(() => stampsOf(outside));
    const isSteady = tryOrUndefined(() => changedSince(started, outside)) === false;
    const isCurrent = (now: SourceTree): boolean =>
      isSteady && !!inputs && new RecordingTree(now).editedSince(inputs)?.length === 0 && stampsOf(outside) === stamps;
    this.#last = { scan, handlers: new Set(handlers), isCurrent };
    return scan;
  }
}

/** Packages are too large to hash on each edit. */
function stampsOf(paths: string[]): string {
  return paths
    .map((path) => statSync(path, { throwIfNoEntry: false }))
    .map((stats) => stats && `${stats.ino} ${stats.ctimeMs}`)
    .join();
}
