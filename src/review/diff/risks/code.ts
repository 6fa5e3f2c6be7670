import { type Loader, transformSync } from 'esbuild';
import type { Module } from '../../../compiler/code/catalog-code.ts';
import type { Tool } from '../../../model/definition.ts';
import { reachable } from '../../../model/reachable.ts';
import { codeComparer } from '../code.ts';
import type { Side, Sides } from '../sides.ts';

const SCRIPT = /\.[cm]?([jt]s)$/;

/** Node's modules that reach files, processes or the network, or that run text as code. */
const MODULES =
  /\b(?:from|import|require|getBuiltinModule)\s*\(?\s*["'`](?:node:)?(fs|child_process|cluster|worker_threads|net|tls|dgram|dns|https?|http2|inspector|module|vm|wasi|sqlite|process)(?:\/\w+)?["'`]/g;
const GLOBALS =
  /\b(fetch|WebSocket|EventSource|eval|Function|globalThis|global|process\.(?:env|binding|dlopen|kill|getBuiltinModule))\b(?=\s*[.([,;)}])/g;
/** What turns code that reads into code that writes. */
const WRITES =
  /\b((?:rm|rmdir|unlink|rename|truncate|writeFile|appendFile|copyFile|cp|mkdir|chmod|chown|symlink)(?:Sync)?|createWriteStream)\b|["'`](POST|PUT|PATCH|DELETE)["'`]/g;

const comparers = new WeakMap<Side, ReturnType<typeof codeComparer>>();
const stripped = new WeakMap<Buffer, string>();

/** The files and packages that differ in what a tool runs, in more than comments and layout. */
export function changedCode(before: Tool, after: Tool, sides: Sides): string[] {
  const compare = comparers.get(sides.head) ?? codeComparer(sides);
  comparers.set(sides.head, compare);
  const files = compare(before, after).filter(({ field }) => {
    const [was, is] = [sides.base, sides.head].map((side) => scriptOf(field.slice('code '.length), side));
    return was === undefined || was !== is;
  });
  return files.map(({ field }) => field.replace(/^code /, ''));
}

/** Each way in which a handler reaches outside, with the first file that has it. A package counts as one. */
export function waysOutside({ name }: Tool, side: Side): Map<string, string> {
  const { tools, modules } = side.code;
  const own = (id: string): Module | undefined => (modules.get(id)?.npm ? undefined : modules.get(id));
  const ways = new Map<string, string>();
  for (const id of reachable([tools.get(name)?.handler ?? []].flat(), (from) => own(from)?.imports.values())) {
    const module = own(id);
    if (!module) continue;
    const code = module.loader === 'js' || module.loader === 'ts' ? (scriptOf(id, side) ?? '') : '';
    const named = (pattern: RegExp): string[] => [...code.matchAll(pattern)].map((found) => found[1] ?? found[2] ?? '');
    const packages = [...module.imports.values()].flatMap(
      (one) => modules.get(one)?.npm?.entry.replace(/@[^@]+$/, '') ?? [],
    );
    const direct = [...named(MODULES).map((one) => `node:${one}`), ...named(GLOBALS), ...packages];
    for (const way of [...direct, ...(direct.length > 0 ? named(WRITES) : [])]) if (!ways.has(way)) ways.set(way, id);
  }
  return ways;
}

/** A script without its comments, types and layout. Undefined for any other file. */
function scriptOf(path: string, { code, tree }: Side): string | undefined {
  const loader = (SCRIPT.exec(path)?.[1] ?? undefined) as Loader | undefined;
  const bytes = loader && (code.modules.get(path)?.bytes ?? (code.files.has(path) ? tree.read(path) : undefined));
  if (!bytes) return undefined;
  let text = stripped.get(bytes);
  try {
    text ??= transformSync(bytes, { loader, minifyWhitespace: true, legalComments: 'none' }).code;
  } catch {
    // Code that does not parse is compared as it is written.
    text = bytes.toString();
  }
  stripped.set(bytes, text);
  return text;
}
