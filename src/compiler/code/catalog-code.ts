// Describes the code that a catalog's tools run: handlers, the modules they import, and the files that commands use.
import { hash } from 'node:crypto';
import type { Loader } from 'esbuild';
import type { Tool } from '../../plan/definition.ts';
import { isText } from '../../source/file-set.ts';
import type { Pack } from '../packs/pack.ts';

/** Everything that a catalog's tools run. */
export interface CatalogCode {
  /** The handlers' paths, sorted. */
  handlers: string[];
  /** Holds each handler and every module that it imports, by id. A release is bundled from these and nothing else. */
  modules: Map<string, CodeModule>;
  /** The hash of each `command` file and `files` entry, by path. */
  files: Map<string, string>;
  /** The handler and files of each tool, by the tool's name. */
  tools: Map<string, ToolCode>;
  /** The files that are used from each pack. A pack is locked as a whole, including its definitions. */
  packs: PackContent[];
  /** The paths and ids for which an error has been reported. */
  broken: Set<string>;
  /** False if an error kept the compiler from finding all of the code. */
  isComplete: boolean;
}

/** The parts of a tool that decide which code it runs. */
export type CodeTool = Pick<Tool, 'name' | 'implementation' | 'files'>;

export interface PackContent {
  pack: Pack;
  /** The pack's name in tenon.lock, which is `pack:NAME@VERSION`. */
  entry: string;
  hash: string;
  files: Map<string, Buffer>;
}

export interface ToolCode {
  handler?: string;
  files: string[];
}

export interface CodeModule extends HashedContent {
  /** A path in the catalog, or `npm:NAME@VERSION/PATH`. It does not depend on where the package is installed. */
  id: string;
  loader: Loader;
  /** Maps the `importKey` of each import to the id of the imported module. Node's built-in modules are not listed. */
  imports: Map<string, string>;
  npm?: PackageFile;
}

export interface PackageFile {
  /** The package's name in tenon.lock, which is `npm:NAME@VERSION`. */
  entry: string;
  /** The path on disk of each installed copy of the file. */
  copies: string[];
  /** Its package.json says `"type": "module"`. */
  isEsm: boolean;
  /** Its package.json says `"sideEffects": false`. */
  isSideEffectFree: boolean;
}

/** Identifies an import. The kind matters because a package may give `import` and `require` different files. */
export function importKey(kind: string, specifier: string): string {
  return `${kind} ${specifier}`;
}

/** Returns a text that covers everything that decides how a module behaves in the bundle. */
export function moduleFingerprint({ id, hash, imports, npm }: CodeModule): string {
  return JSON.stringify([id, hash, [...imports], npm?.isEsm, npm?.isSideEffectFree]);
}

export interface HashedContent {
  bytes: Buffer;
  hash: string;
}

export function sha256(content: Uint8Array | string): string {
  return hash('sha256', content);
}

/**
 * Returns a file as it is hashed and shipped. Text gets LF line ends and no BOM, so that a checkout on Windows gives
 * the same release.
 */
export function normalizeAndHash(raw: Buffer): HashedContent {
  const bytes = isText(raw) ? Buffer.from(new TextDecoder().decode(raw).replaceAll('\r\n', '\n')) : raw;
  return { bytes, hash: sha256(bytes) };
}
