import { existsSync, mkdirSync, readdirSync, renameSync, rmdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parentFolders } from './release-folder.ts';

export interface FileSwap {
  out: string;
  /** Holds the changed files below `new/`. */
  stage: string;
  /** The manifest comes last. */
  changed: string[];
  stale: string[];
}

/** Moves the old files out and the new ones in. If a rename fails, those before it are taken back. */
export function swapFiles({ out, stage, changed, stale }: FileSwap): void {
  const done: [from: string, to: string][] = [];
  const move = (from: string, to: string): void => {
    mkdirSync(dirname(to), { recursive: true });
    renameSync(from, to);
    done.push([from, to]);
  };
  const retire = (path: string): void => move(join(out, path), join(stage, 'old', path));
  try {
    for (const path of stale) {
      retire(path);
      removeEmptyFolders(out, path);
    }
    for (const path of changed) {
      if (existsSync(join(out, path)) && statSync(join(out, path)).isFile()) retire(path);
      move(join(stage, 'new', path), join(out, path));
    }
  } catch (error) {
    for (const [from, to] of done.toReversed()) move(to, from);
    throw error;
  }
}

function removeEmptyFolders(out: string, path: string): void {
  for (const folder of parentFolders(path).reverse()) {
    if (readdirSync(join(out, folder)).length > 0) return;
    rmdirSync(join(out, folder));
  }
}
