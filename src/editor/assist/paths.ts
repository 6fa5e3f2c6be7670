import { posix } from 'node:path';
import { CompletionItemKind as Kinds } from 'vscode-languageserver';
import { tryOrUndefined } from '../../compiler/lazy.ts';
import { pointerKeys } from '../../schema/pointer.ts';
import { resolveFrom } from '../../source/paths.ts';
import type { Named } from './named.ts';
import type { Slot } from './slot.ts';
import type { View } from './view.ts';

const REF = 'a JSON Schema.$ref';
const TAKE_PATHS = [
  REF,
  'a tool.handler',
  'a tool.files',
  'a tool.command',
  'a server.files',
  'a server.command',
  'a text file.file',
];

/** The files in the folder that a written path leads into, each as it would be written there. */
export function filesFor({ file, tree }: View, { role }: Slot, written: string): Named[] {
  if (!TAKE_PATHS.includes(role) || (role.endsWith('.command') && !written.startsWith('.'))) return [];
  if (role === REF && written.includes('#')) return partOfSchema(file, written);
  const prefix = written.slice(0, written.lastIndexOf('/') + 1) || (/^\.*$/.test(written) ? './' : '');
  const folder = resolveFrom(file, prefix);
  if (folder === undefined) return [];
  const entries = new Map<string, Named>();
  for (const path of tryOrUndefined(() => tree.list(folder)) ?? []) {
    const [first = '', inner] = posix.relative(`/${folder}`, `/${path}`).split('/');
    if (first.startsWith('.') || path === file) continue;
    const entry = inner ? { kind: Kinds.Folder } : { kind: Kinds.File, target: { file: path, path: [] } };
    entries.set(first, { name: prefix + first + (inner ? '/' : ''), ...entry });
  }
  return [...entries.values()];
}

function partOfSchema(from: string, written: string): Named[] {
  const [address = '', pointer = ''] = written.split('#').map((part) => tryOrUndefined(() => decodeURIComponent(part)));
  const file = address === '' ? from : resolveFrom(from, address);
  return file === undefined ? [] : [{ name: written, kind: Kinds.File, target: { file, path: pointerKeys(pointer) } }];
}
