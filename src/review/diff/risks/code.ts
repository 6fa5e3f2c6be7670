import { posix } from 'node:path';
import { type Loader, transformSync } from 'esbuild';
import type { CodeModule } from '../../../compiler/code/catalog-code.ts';
import { reachable } from '../../../plan/collections.ts';
import type { Tool } from '../../../plan/definition.ts';
import { codeComparer } from '../code.ts';
import type { DiffSide, DiffSides } from '../sides.ts';
import { IMPLEMENTATION, partKey } from './risky-change.ts';

const SCRIPT = /\.[cm]?([jt]s)$/;

/** Node's modules that reach files, processes or the network, or that run text as code. */
const MODULES =
  /\b(?:from|import|require|getBuiltinModule)\s*\(?\s*["'`](?:node:)?(fs|child_process|cluster|worker_threads|net|tls|dgram|dns|https?|http2|inspector|module|vm|wasi|sqlite|process)(?:\/\w+)?["'`]/g;
const GLOBALS =
  /\b(fetch|WebSocket|EventSource|eval|Function|globalThis|global|process\.(?:env|binding|dlopen|kill|getBuiltinModule))\b(?=\s*[.([,;)}])/g;
/** What turns code that reads into code that writes. */
const WRITES =
  /\b((?:rm|rmdir|unlink|rename|truncate|writeFile|appendFile|copyFile|cp|mkdir|chmod|chown|symlink)(?:Sync)?|(?:open|write|link)Sync|open(?=\()|createWriteStream)\b|["'`](POST|PUT|PATCH|DELETE|post|put|patch|delete)["'`]/g;
const IMPORT = /\b(from|import\(?|require\()"([^"]*)"/g;

const comparers = new WeakMap<DiffSide, ReturnType<typeof codeComparer>>();
const stripped = new WeakMap<Buffer, string>();

/** The files and packages that differ in what a tool runs, in more than comments, layout and the names of files. */
export function changedCode(before: Tool, after: Tool, sides: DiffSides): string[] {
  const compare = comparers.get(sides.head) ?? codeComparer(sides);
  comparers.set(sides.head, compare);
  const files = compare(before, after).filter(({ field }) => {
    const [was, is] = [sides.base, sides.head].map((side) => scriptOf(field.slice('code '.length), side));
    return was === undefined || was !== is;
  });
  const paths = files.map(({ field }) => field.replace(/^code /, ''));
  const isOwn = paths.length > 0 && !paths.some((path) => path.startsWith('npm:'));
  const content = isOwn ? contentOf(before, sides.base) : undefined;
  return content !== undefined && content === contentOf(after, sides.head) ? [] : paths;
}

/** What a handler with no other files, or a program of one file, runs, without any path. Undefined for others. */
function contentOf({ name, implementation: run }: Tool, side: DiffSide): string | undefined {
  const { handler, files: [file, another] = [] } = side.code.tools.get(name) ?? {};
  const words = run.via === 'mcp' ? side.plan.settings.servers[run.server]?.command : run.via === 'command' && run.argv;
  const isNamed = (words || []).some((word) => typeof word === 'object' && 'file' in word);
  // A file that is not named on a command line is found by its name.
  if (another || (file && !isNamed)) return undefined;
  if (file) return `${posix.extname(file)} ${side.code.files.get(file)}`;
  const numbers = new Map(handler === undefined ? [] : [[handler, 0]]);
  const texts: unknown[] = [];
  for (const id of numbers.keys()) {
    const module = side.code.modules.get(id);
    if (!module) return undefined;
    if (module.npm) {
      texts.push(id);
      continue;
    }
    const targets = new Map<string, number>();
    for (const [key, imported] of module.imports) {
      if (!numbers.has(imported)) numbers.set(imported, numbers.size);
      targets.set(key.slice(key.indexOf(' ') + 1), numbers.get(imported) as number);
    }
    const script = scriptOf(id, side)?.replace(IMPORT, (all, word, path) =>
      targets.has(path) ? `${word}#${targets.get(path)}` : all,
    );
    texts.push([module.loader, script ?? module.hash, [...targets.values()]]);
  }
  return JSON.stringify(texts);
}

/** A file comes or goes because another one, or the tool itself, was edited to use it. */
export function causeOfCodeChange(file: string, changed: string[], tool: Tool, { base, head }: DiffSides): string {
  const isKept = (path: string): boolean =>
    path.startsWith('npm:') || [base, head].every(({ code }) => code.modules.has(path) || code.files.has(path));
  const edited = [file, ...changed].find((path) => changed.includes(path) && isKept(path));
  if (edited) return `file ${edited}`;
  return tool.implementation.via === 'mcp' ? `server \`${tool.implementation.server}\`` : partKey(tool, IMPLEMENTATION);
}

/** Each way in which a handler reaches outside, with the first file that has it. A package counts as one. */
export function findExternalAccess({ name }: Tool, side: DiffSide): Map<string, string> {
  const { tools, modules } = side.code;
  const own = (id: string): CodeModule | undefined => (modules.get(id)?.npm ? undefined : modules.get(id));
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
function scriptOf(path: string, { code, tree }: DiffSide): string | undefined {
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
