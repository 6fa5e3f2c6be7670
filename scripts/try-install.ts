// Installs the package outside the checkout as a user would, then uses it: tsx scripts/try-install.ts pack|git
// `pack` takes the working tree and `git` takes HEAD. It prints the install's time, its size and the results as JSON.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import manifest from '../package.json' with { type: 'json' };

const ROOT = resolve(import.meta.dirname, '..');
const scratch = mkdtempSync(join(tmpdir(), 'tenon-install-'));
// `npm run` sets this variable, which would make the npm that is started here work in the checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_config_local_prefix$/i.test(name)),
);

function run(cwd: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' });
}

/** Packs a copy, since packing builds lib/ afresh and something else may be using the checkout's. */
function packCopy(): string {
  const copy = join(scratch, 'source');
  const shipped = manifest.files.filter((path) => path !== 'lib');
  const catalog = ['tenon.yaml', 'agents', 'schemas', 'skills', 'tools', 'workflows'];
  for (const path of ['package.json', 'tsconfig.json', 'src', 'scripts', ...catalog, ...shipped]) {
    cpSync(join(ROOT, path), join(copy, path), { recursive: true });
  }
  symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'));
  run(copy, 'npm', 'pack', '--pack-destination', scratch);
  return join(scratch, `${manifest.name}-${manifest.version}.tgz`);
}

/** Compiles a program that imports the package and a release, then runs it. */
function useFromTypeScript(project: string): object {
  cpSync(join(ROOT, 'test/fixtures/library'), project, { recursive: true });
  run(project, join(project, 'node_modules/.bin/tenon'), '-C', 'catalog', 'build');
  execFileSync(join(ROOT, 'node_modules/.bin/tsc'), { cwd: project, stdio: ['ignore', 2, 2] });
  return { fromTypeScript: JSON.parse(run(project, process.execPath, 'program.mjs')) };
}

/** Imports a typed function as a tool, which needs the bundled TypeScript and its standard library's types. */
function importHandler(project: string): string {
  const code = 'export default async (input: Record<"text", string>) => input.text.split(" ").length;';
  writeFileSync(join(project, 'tools/count.ts'), code);
  run(project, join(project, 'node_modules/.bin/tenon'), 'import', 'handler', 'tools/count.ts');
  return readFileSync(join(project, 'tools/count.yaml'), 'utf8');
}

function tryInstall(source: string): object {
  const project = join(scratch, 'project');
  mkdirSync(project);
  writeFileSync(join(project, 'package.json'), '{}');
  const start = performance.now();
  run(project, 'npm', 'install', '--save-dev', '--no-audit', '--no-fund', '--prefer-offline', source);
  const installSeconds = Math.round((performance.now() - start) / 100) / 10;
  const installBytes = Number.parseInt(run(project, 'du', '-sk', 'node_modules'), 10) * 1024;

  const tenon = (...args: string[]): string => run(project, join(project, 'node_modules/.bin/tenon'), ...args);
  const release = join(scratch, 'release');
  // Each template has a folder of its own, with no node_modules in or above it.
  const names = Object.keys(JSON.parse(readFileSync(join(project, 'node_modules/tenon/lib/templates.json'), 'utf8')));
  const templates = names.map((name) => {
    const where = ['-C', join(scratch, name)];
    tenon('init', join(scratch, name), '--template', name);
    tenon(...where, 'validate');
    tenon(...where, 'test', '--min-coverage', '100');
    tenon(...where, 'build');
    return name;
  });
  tenon('init');
  tenon('validate');
  const built = JSON.parse(tenon('build', '--out', release, '--json'));
  return {
    installSeconds,
    installBytes,
    ...useFromTypeScript(project),
    templates,
    release: built.release,
    shipped: readdirSync(join(project, 'node_modules', manifest.name, 'lib')).filter((name) => name.endsWith('.txt')),
    fromCommand: JSON.parse(tenon('run', 'hello', '--json')).output,
    fromRelease: JSON.parse(run(release, process.execPath, 'runtime.mjs', 'run', 'hello', '--json')).output,
    importedTool: importHandler(project),
  };
}

try {
  const how = process.argv[2];
  if (how !== 'pack' && how !== 'git') throw new Error('Usage: tsx scripts/try-install.ts pack|git');
  const head = (): string => `git+${pathToFileURL(ROOT)}#${run(ROOT, 'git', 'rev-parse', 'HEAD').trim()}`;
  console.log(JSON.stringify(tryInstall(how === 'pack' ? packCopy() : head()), null, 2));
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
