// Checks that imports run one way: a folder of src/ may import only from the rows above its own in LAYERS.
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';

const LAYERS: string[][] = [
  ['expr'],
  ['plan'],
  ['schema'],
  ['graph', 'sensitive'],
  ['engine'],
  ['runtime'],
  ['server', 'console'],
  ['commands'],
  ['bundle'],
  ['types'],
  ['source'],
  ['compiler'],
  ['yaml-edit'],
  ['testing', 'temporal'],
  ['evaluation'],
  ['review', 'interop', 'editor'],
  ['migrate'],
  ['gitops'],
  ['library'],
  ['cli'],
];
/** These folders may not import Node's modules, because they also run in a browser or in Temporal's sandbox. */
const WITHOUT_NODE = new Set(['expr', 'plan', 'graph', 'sensitive', 'engine', 'console']);
/** The only files of src/compiler/ that other folders may import. */
const COMPILER_ENTRIES = ['index.ts', 'lazy.ts'];
/** The sub-folders of src/runtime/ that only some of their siblings may import, each with those siblings. */
const RUNTIME_IMPORTERS: Record<string, string[]> = {
  embedded: ['embedded'],
  observe: ['observe', 'embedded'],
};
const IMPORT = /^(?:import|export|\})[^'\n]*\bfrom '([^']+)';|^import '([^']+)';|\bimport\('([^']+)'\)/gm;

const root = process.argv[2] ?? 'src';
const folderOf = (file: string): string => relative(root, file).split(sep)[0] ?? '';
const subfolderOf = (file: string): string => relative(root, file).split(sep)[1] ?? '';
const rankOf = (folder: string): number => LAYERS.findIndex((layer) => layer.includes(folder));

function problemsIn(file: string): string[] {
  const folder = folderOf(file);
  if (rankOf(folder) < 0) return [`${file}: ${folder}/ has no layer`];
  return [...readFileSync(file, 'utf8').matchAll(IMPORT)].flatMap((match) => {
    const specifier = match[1] ?? match[2] ?? match[3] ?? '';
    if (specifier.startsWith('node:') && WITHOUT_NODE.has(folder)) return [`${file}: may not import ${specifier}`];
    if (!specifier.startsWith('.')) return [];
    const path = join(dirname(file), specifier);
    const target = folderOf(path);
    if (
      target === 'compiler' &&
      folder !== target &&
      !COMPILER_ENTRIES.some((entry) => path === join(root, target, entry))
    )
      return [`${file}: may import the compiler only through compiler/index.ts or compiler/lazy.ts`];
    const importers = folder === 'runtime' && target === folder ? RUNTIME_IMPORTERS[subfolderOf(path)] : undefined;
    if (importers && !importers.includes(subfolderOf(file)))
      return [`${file}: may not import from runtime/${subfolderOf(path)}/`];
    return target === folder || rankOf(target) < rankOf(folder) ? [] : [`${file}: may not import from ${target}/`];
  });
}

const problems = readdirSync(root, { recursive: true, encoding: 'utf8' })
  .filter((name) => /\.tsx?$/.test(name))
  .flatMap((name) => problemsIn(join(root, name)));
for (const problem of problems) console.error(problem);
process.exitCode = problems.length > 0 ? 1 : 0;
