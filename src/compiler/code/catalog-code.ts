import { hash } from 'node:crypto';
import type { Loader } from 'esbuild';
import type { Tool } from '../../plan/definition.ts';
import { isText } from '../../source/file-set.ts';
import type { Pack } from '../packs/pack.ts';

/** Everything that a catalog's tools run. */
export interface CatalogCode {
  /** The handlers' paths, sorted. */
  handlers: string[];
  /** Each handler and all that it reaches by import, by id. A release is bundled from these and nothing else. */
  modules: Map<string, CodeModule>;
  /** The hash of each `command` file and `files` entry, by path. */
  files: Map<string, string>;
  /** What each tool starts from, by the tool's name. */
  tools: Map<string, ToolCode>;
  /** What is used of each pack. A pack is locked as a whole, its definitions too. */
  packs: PackContent[];
  /** Paths and ids whose mistake is reported. */
  broken: Set<string>;
  /** False if a mistake hides some of the code. */
  complete: boolean;
}

/** The parts of a tool that decide which code it runs. */
export type CodeTool = Pick<Tool, 'name' | 'implementation' | 'files'>;

export interface PackContent {
  pack: Pack;
  /** `pack:NAME@VERSION`: its line in the lock. */
  entry: string;
  hash: string;
  files: Map<string, Buffer>;
}

export interface ToolCode {
  handler?: string;
  files: string[];
}

export interface CodeModule extends HashedContent {
  /** A catalog path, or `npm:NAME@VERSION/PATH`, which does not depend on where the package is installed. */
  id: string;
  loader: Loader;
  /** The id that each import leads to, by `importKey`. Node's own modules are not listed. */
  imports: Map<string, string>;
  npm?: PackageFile;
}

export interface PackageFile {
  /** `npm:NAME@VERSION`: its line in the lock. */
  entry: string;
  /** Where each installed copy of the file is. */
  copies: string[];
  /** Its package.json says `"type": "module"`. */
  esm: boolean;
  /** Its package.json says `"sideEffects": false`. */
  pure: boolean;
}

/** A package may give `import` and `require` different files for one name. */
export function importKey(kind: string, specifier: string): string {
  return `${kind} ${specifier}`;
}

/** All that decides what a module does in the bundle. */
export function moduleFingerprint({ id, hash, imports, npm }: CodeModule): string {
  return JSON.stringify([id, hash, [...imports], npm?.esm, npm?.pure]);
}

export interface HashedContent {
  bytes: Buffer;
  hash: string;
}

export function sha256(content: Uint8Array | string): string {
  return hash('sha256', content);
}

/** A file as it is hashed and shipped: text with LF and no BOM, so that a checkout on Windows gives the same release. */
export function normalizeAndHash(raw: Buffer): HashedContent {
  const bytes = isText(raw) ? Buffer.from(new TextDecoder().decode(raw).replaceAll('\r\n', '\n')) : raw;
  return { bytes, hash: sha256(bytes) };
}
