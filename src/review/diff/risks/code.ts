// Inspects the code of tools: which files changed in a way that matters, and which APIs a handler uses to reach files,
// processes or the network.

import { posix } from 'node:path';
import { type Loader, transformSync } from 'esbuild';
import type { CodeModule } from '../../../compiler/index.ts';
import { assertNever } from '../../../expr/value.ts';
import { reachable } from '../../../plan/collections.ts';
import type { Implementation, Tool } from '../../../plan/definition.ts';
import { codeComparer, codePartOf, isPackagePart } from '../code.ts';
import type { DiffSide, DiffSides } from '../sides.ts';
import { IMPLEMENTATION, partKey } from './risky-change.ts';

const SCRIPT = /\.[cm]?([jt]s)$/;

/** Matches an import of a Node module that reaches files, processes or the network, or that runs text as code. */
const IO_MODULES =
  /\b(?:from|import|require|getBuiltinModule)\s*\(?\s*["'`](?:node:)?(fs|child_process|cluster|worker_threads|net|tls|dgram|dns|https?|http2|inspector|module|vm|wasi|sqlite|process)(?:\/\w+)?["'`]/g;
const IO_GLOBALS =
  /\b(fetch|WebSocket|EventSource|eval|Function|globalThis|global|process\.(?:env|binding|dlopen|kill|getBuiltinModule))\b(?=\s*[.([,;)}])/g;
/** Matches the functions and HTTP methods that suggest that code writes as well as reads. */
const WRITE_CALLS =
  /\b((?:rm|rmdir|unlink|rename|truncate|writeFile|appendFile|copyFile|cp|mkdir|chmod|chown|symlink)(?:Sync)?|(?:open|write|link)Sync|open(?=\()|createWriteStream)\b|["'`](POST|PUT|PATCH|DELETE|post|put|patch|delete)["'`]/g;
const IMPORT = /\b(from|import\(?|require\()"([^"]*)"/g;

const comparers = new WeakMap<DiffSide, ReturnType<typeof codeComparer>>();
const strippedScripts = new WeakMap<Buffer, string>();

/** Lists the files and packages of a tool that changed in more than comments, formatting or file names. */
export function changedCode(before: Tool, after: Tool, sides: DiffSides): string[] {
  const compare = comparers.get(sides.head) ?? codeComparer(sides);
  comparers.set(sides.head, compare);
  const files = compare(before, after).filter(({ field }) => {
    const [oldScript, newScript] = [sides.base, sides.head].map((side) => strippedScript(codePartOf(field), side));
    return oldScript === undefined || oldScript !== newScript;
  });
  const paths = files.map(({ field }) => codePartOf(field));
  const isOnlyLocalFiles = paths.length > 0 && !paths.some(isPackagePart);
  const content = isOnlyLocalFiles ? pathFreeCode(before, sides.base) : undefined;
  return content !== undefined && content === pathFreeCode(after, sides.head) ? [] : paths;
}

/**
 * Returns the code of a tool with all paths removed, so that renaming a file is not a change. It works for a handler
 * with no extra files and for a program of one file, and otherwise returns undefined.
 */
function pathFreeCode({ name, implementation }: Tool, side: DiffSide): string | undefined {
  const { handler, files: [file, another] = [] } = side.code.tools.get(name) ?? {};
  const isOnCommandLine = commandLineOf(implementation, side).some(
    (word) => typeof word === 'object' && 'file' in word,
  );
  // If the command line does not name the file, the program finds it by its name, so the name matters.
  if (another || (file && !isOnCommandLine)) return undefined;
  if (file) return `${posix.extname(file)} ${side.code.files.get(file)}`;
  const moduleNumbers = new Map(handler === undefined ? [] : [[handler, 0]]);
  const texts: unknown[] = [];
  for (const id of moduleNumbers.keys()) {
    const module = side.code.modules.get(id);
    if (!module) return undefined;
    if (module.npm) {
      texts.push(id);
      continue;
    }
    const targets = new Map<string, number>();
    for (const [key, imported] of module.imports) {
      if (!moduleNumbers.has(imported)) moduleNumbers.set(imported, moduleNumbers.size);
      targets.set(specifierOf(key), moduleNumbers.get(imported) as number);
    }
    const script = strippedScript(id, side)?.replace(IMPORT, (all, word, path) =>
      targets.has(path) ? `${word}#${targets.get(path)}` : all,
    );
    texts.push([module.loader, script ?? module.hash, [...targets.values()]]);
  }
  return JSON.stringify(texts);
}

/**
 * Returns the key that groups a change to `file` with the others that the same edit caused. A file is added or removed
 * because another file, or the tool itself, was edited, so that edit is the cause.
 */
export function groupKeyOfCodeChange(file: string, changed: string[], tool: Tool, { base, head }: DiffSides): string {
  const isInBothVersions = (path: string): boolean =>
    isPackagePart(path) || [base, head].every(({ code }) => code.modules.has(path) || code.files.has(path));
  const edited = [file, ...changed].find((path) => changed.includes(path) && isInBothVersions(path));
  if (edited) return `file ${edited}`;
  return tool.implementation.via === 'mcp' ? `server \`${tool.implementation.server}\`` : partKey(tool, IMPLEMENTATION);
}

/**
 * Finds the modules, globals and write functions that give a handler access to files, processes or the network, and
 * maps each to the first file that uses it. An npm package counts as one entry, and its code is not searched.
 */
export function findExternalAccess({ name }: Tool, side: DiffSide): Map<string, string> {
  const { tools, modules } = side.code;
  const localModule = (id: string): CodeModule | undefined => (modules.get(id)?.npm ? undefined : modules.get(id));
  const accesses = new Map<string, string>();
  for (const id of reachable([tools.get(name)?.handler ?? []].flat(), (from) => localModule(from)?.imports.values())) {
    const module = localModule(id);
    if (!module) continue;
    const code = module.loader === 'js' || module.loader === 'ts' ? (strippedScript(id, side) ?? '') : '';
    const matchesOf = (pattern: RegExp): string[] =>
      [...code.matchAll(pattern)].map((found) => found[1] ?? found[2] ?? '');
    const packages = [...module.imports.values()].flatMap((imported) => packageOf(modules.get(imported)) ?? []);
    const direct = [...matchesOf(IO_MODULES).map((name) => `node:${name}`), ...matchesOf(IO_GLOBALS), ...packages];
    for (const access of [...direct, ...(direct.length > 0 ? matchesOf(WRITE_CALLS) : [])])
      if (!accesses.has(access)) accesses.set(access, id);
  }
  return accesses;
}

/**
 * Returns the path that an import names. Its key in `CodeModule.imports` is the kind of import, a space and that path.
 */
function specifierOf(importKey: string): string {
  return importKey.slice(importKey.indexOf(' ') + 1);
}

/** Returns the package that a module belongs to, as `npm:NAME` without the version. */
function packageOf(module: CodeModule | undefined): string | undefined {
  return module?.npm?.entry.replace(/@[^@]+$/, '');
}

/** Returns a script without its comments, types and formatting, or undefined for any other file. */
function strippedScript(path: string, { code, tree }: DiffSide): string | undefined {
  const loader = (SCRIPT.exec(path)?.[1] ?? undefined) as Loader | undefined;
  const bytes = loader && (code.modules.get(path)?.bytes ?? (code.files.has(path) ? tree.read(path) : undefined));
  if (!bytes) return undefined;
  let text = strippedScripts.get(bytes);
  try {
    text ??= transformSync(bytes, { loader, minifyWhitespace: true, legalComments: 'none' }).code;
  } catch {
    // Code that does not parse is compared as it is written.
    text = bytes.toString();
  }
  strippedScripts.set(bytes, text);
  return text;
}

/** Returns the command line of the program that a tool starts, which is empty if it starts none. */
function commandLineOf(implementation: Implementation, { plan }: DiffSide): (string | object)[] {
  switch (implementation.via) {
    case 'command':
      return implementation.argv;
    case 'mcp':
      return plan.settings.servers[implementation.server]?.command ?? [];
    case 'handler':
    case 'http':
      return [];
    default:
      return assertNever(implementation);
  }
}
