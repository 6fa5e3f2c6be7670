import { type BuildFailure, build, type Message, type Metafile } from 'esbuild';
import type { SourceTree } from '../../source/tree.ts';
import { COMPUTED_IDS, COMPUTED_IMPORT, fromEsbuildMessage, type LocatedCodeError } from './errors.ts';
import { esbuildOptions } from './esbuild-options.ts';
import { esbuildNameOf, SourceLoader } from './source-loader.ts';

export interface HandlerScan {
  handlers: Set<string>;
  sources: SourceLoader;
  /** Each file that esbuild read, with its imports. */
  inputs: Metafile['inputs'];
  problems: LocatedCodeError[];
  /** The handlers that have no default export. */
  withoutDefault: Set<string>;
}

const ENTRY = '<stdin>';
const UNDEFINED_IMPORT = 'import-is-undefined';

/** Follows the imports of all handlers in one call to esbuild, which parses the code and never runs it. */
export async function scanHandlers(tree: SourceTree, handlers: string[]): Promise<HandlerScan> {
  const sources = new SourceLoader(tree);
  const messages: Message[] = [];
  const { inputs } = await buildSkippingBrokenFiles(tree, handlers, sources, messages);
  const withoutDefault = messages
    .filter(({ id, location }) => id === UNDEFINED_IMPORT && location?.file === ENTRY)
    .map(({ location }) => handlers[Number(location?.line) - 1] as string);
  const withoutExports = handlers.filter((path) => !inputs[esbuildNameOf(path)]?.format);
  const problems = [
    ...sources.problems,
    ...messages.filter(isError).map(fromEsbuildMessage),
    ...createRequireErrors(sources),
  ];
  const unique = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
  return {
    handlers: new Set(handlers),
    sources,
    inputs,
    problems: [...unique.values()],
    withoutDefault: new Set([...withoutDefault, ...withoutExports]),
  };
}

/**
 * Runs esbuild until it succeeds. It returns no import graph once a file has an error, so each such file is replaced by
 * a placeholder for the next run.
 */
async function buildSkippingBrokenFiles(
  tree: SourceTree,
  handlers: string[],
  sources: SourceLoader,
  log: Message[],
): Promise<Metafile> {
  const options = esbuildOptions(tree.directory);
  const lines = handlers.map(
    (path, index) => `import * as h${index} from ${JSON.stringify(esbuildNameOf(path))}; keep(h${index}.default);`,
  );
  try {
    const { metafile, warnings } = await build({
      ...options,
      stdin: { contents: lines.join('\n') },
      metafile: true,
      minify: false,
      minifySyntax: true,
      logOverride: Object.fromEntries([...COMPUTED_IDS, UNDEFINED_IMPORT].map((id) => [id, 'warning'])),
      plugins: [sources.plugin(options.absWorkingDir)],
    });
    for (const warning of warnings) log.push(warning);
    return metafile;
  } catch (error) {
    const { errors = [], warnings = [] } = error as BuildFailure;
    const problems = errors.map(fromEsbuildMessage);
    const newlyBroken = problems.filter(({ file }) => sources.loaded.has(file) && !sources.broken.has(file));
    if (newlyBroken.length === 0) throw error;
    for (const { file } of newlyBroken) sources.broken.add(file);
    for (const problem of problems) sources.problems.push(problem);
    for (const warning of warnings) log.push(warning);
    return buildSkippingBrokenFiles(tree, handlers, sources, log);
  }
}

/**
 * A computed import is an error only in the catalog's own files. Packages use them for optional features, and their
 * users cannot change that.
 */
function isError({ id, detail, location }: Message): boolean {
  return detail !== undefined || (COMPUTED_IDS.includes(id) && location?.file.startsWith(esbuildNameOf('')) === true);
}

/** Reports each use of `createRequire` in the catalog, because esbuild does not follow the `require` that it makes. */
function createRequireErrors({ loaded }: SourceLoader): LocatedCodeError[] {
  return [...loaded].flatMap(([file, { bytes, inPackage }]) => {
    if (inPackage || !bytes.includes('createRequire')) return [];
    const text = bytes.toString();
    if (!/['"](node:)?module['"]/.test(text)) return [];
    const lines = text.split('\n');
    const line = lines.findIndex((code) => !/^\s*(\/\/|\/?\*)/.test(code) && /\bcreateRequire\b/.test(code));
    if (line < 0) return [];
    const position = { line: line + 1, column: Number(lines[line]?.indexOf('createRequire')) + 1, length: 13 };
    const message = 'What `createRequire` loads cannot be locked or bundled.';
    return [{ ...COMPUTED_IMPORT, message, hint: "Use `import`, or a plain `require('name')`.", file, position }];
  });
}
