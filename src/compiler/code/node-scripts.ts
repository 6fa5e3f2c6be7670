// Checks the scripts that a `command` runs with Node. Such a script is shipped without bundling, so every file that it
// imports must be shipped too.
import { isBuiltin } from 'node:module';
import { posix } from 'node:path';
import type { BuildFailure } from 'esbuild';
import type { SourceTree } from '../../source/tree.ts';
import type { Place, Reporter } from '../diagnostics/diagnostic.ts';
import { fromEsbuildMessage, type LocatedCodeError } from './errors.ts';
import { esbuildLoaderFor, esbuildOptions } from './esbuild-options.ts';
import { resolveRelativeImport } from './resolve-import.ts';
import { type CommandWord, relativePathFrom } from './unlocked-scripts.ts';

export interface NodeCommand {
  /** The files that Node starts from. */
  entries: string[];
  /** All the files that the tool ships. */
  files: Set<string>;
  at: Place;
}

const NODE = /(^|[/\\])(node|nodejs|tsx|ts-node)(\.exe)?$/;
const NODE_SHEBANG = /^#!.*\b(node|nodejs|tsx|ts-node)\b/;
const PRELOADS = ['-r', '--require', '--import', '--loader'];
const INLINE = ['-e', '--eval', '-p', '--print'];
/** Matches every import, and also text that only looks like one, such as an import in a comment. */
const IMPORT_LIKE = /\b(?:from|import|require)\s*\(?\s*(?:\/\*.*?\*\/\s*)?(['"`])([^'"`\n]+)\1/g;
const LOCAL = /^\.\.?(\/|$)/;
/** Matches an absolute path, a URL or a package.json alias. The catalog alone does not tell where these lead. */
const EXTERNAL = /^([/#]|\w+:)/;

/**
 * Returns the script and the preloads that Node runs for a command. Files named after the script are only its
 * arguments.
 */
export function nodeEntries(tree: SourceTree, words: CommandWord[], files: Set<string>): string[] {
  const fileAt = (word: CommandWord | undefined): string[] =>
    typeof word === 'object' ? [word.file, posix.join(word.file, 'index.js')].filter((path) => files.has(path)) : [];
  const [program] = fileAt(words[0]);
  if (program) return NODE_SHEBANG.test(String(tree.read(program)?.subarray(0, 200))) ? [program] : [];
  const start = words.findIndex((word) => typeof word === 'string' && NODE.test(word));
  const entries: string[] = [];
  for (let at = start + 1; start >= 0 && at < words.length && !INLINE.includes(words[at] as string); at++) {
    entries.push(...fileAt(words[at]));
    if (typeof words[at] === 'object' && !PRELOADS.includes(words[at - 1] as string)) break;
  }
  return entries;
}

export async function checkNodeScripts(tree: SourceTree, commands: NodeCommand[], report: Reporter): Promise<void> {
  const reported = new Set<string>();
  // The tools of one MCP server share its command, which is checked once.
  const distinct = new Map(commands.map((one) => [JSON.stringify([one.at, one.entries]), one]));
  for (const { entries, files, at } of distinct.values()) {
    const scripts = new Set(entries);
    // The set grows during the loop, so that one pass reports every missing file.
    for (const script of scripts) {
      const loader = esbuildLoaderFor(script);
      if (loader === undefined || loader === 'json' || loader === 'text') continue;
      const text = String(tree.read(script));
      const targetOf = (specifier: string): ReturnType<typeof resolveRelativeImport> | undefined =>
        LOCAL.test(specifier) ? resolveRelativeImport(tree, script, specifier) : undefined;
      const likely = [...text.matchAll(IMPORT_LIKE)]
        .map(([, , specifier]) => specifier as string)
        .filter((specifier) => !isBuiltin(specifier) && !EXTERNAL.test(specifier))
        .map(targetOf);
      // Starting esbuild takes longer than checking a small catalog, so it runs only if a likely import is not shipped.
      if (likely.every((target) => typeof target === 'string' && files.has(target))) {
        for (const target of likely) scripts.add(target as string);
        continue;
      }
      for (const { specifier, position } of await requiredImports(tree, script, text)) {
        const target = targetOf(specifier);
        if (typeof target === 'string') {
          if (!files.has(target) && !scripts.has(target)) {
            const message = `${script} imports ${target}, which would be neither locked nor in the release.`;
            report({
              code: 'unlocked-code',
              at,
              message,
              hint: `List \`${relativePathFrom(at, target)}\` under \`files\`.`,
            });
          }
          scripts.add(target);
        } else if (!EXTERNAL.test(specifier) && !reported.has(`${script} ${specifier}`)) {
          reported.add(`${script} ${specifier}`);
          report({ ...(target ?? packageImportError(script, specifier)), at: { file: script, ...position } });
        }
      }
    }
  }
}

function packageImportError(script: string, specifier: string): Pick<LocatedCodeError, 'code' | 'message' | 'hint'> {
  const bundle = `npx esbuild ${script} --bundle --platform=node --outfile=${script.replace(/\.\w+$/, '')}.bundle.cjs`;
  return {
    code: 'unlocked-code',
    message: `A command's script is shipped without npm packages, so a release could not import "${specifier}".`,
    hint: `Make the tool a \`handler\`, whose packages are bundled and locked. Or run a bundle of the script: \`${bundle}\`.`,
  };
}

/**
 * Returns the imports without which the script would fail. esbuild is given no folder to search, so it reports every
 * import as unresolved, except for Node's built-in modules and imports whose failure the script catches.
 */
async function requiredImports(
  tree: SourceTree,
  script: string,
  text: string,
): Promise<{ specifier: string; position: NonNullable<LocatedCodeError['position']> }[]> {
  const { build } = await import('esbuild');
  // esbuild follows only the global `require`, so a local one is renamed. The new name has the same length, to keep
  // positions right.
  const contents = text.replace(/\brequire(\s*=\s*(?:\w+\.)?createRequire\b)/g, 'requir_$1');
  const options = {
    ...esbuildOptions(tree.directory),
    stdin: { contents, loader: esbuildLoaderFor(script) },
    minify: false,
  };
  for (const format of ['esm', 'cjs'] as const) {
    const { errors = [] } = await build({ ...options, format }).catch((failure: BuildFailure) => failure);
    const found = errors.flatMap((error) => {
      const specifier = /^Could not resolve "(.+)"$/.exec(error.text)?.[1];
      const position = specifier && fromEsbuildMessage(error).position;
      return position ? [{ specifier, position }] : [];
    });
    // Any other error may come from syntax that only the other module format allows, so that format is tried next.
    if (found.length > 0 || errors.length === 0) return found;
  }
  return [];
}
