// Builds the package into lib/.

import { hash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { parse } from 'node:path';
import { type BuildOptions, type BuildResult, build, type Metafile } from 'esbuild';
import { buildCommandScript, saveBytecode } from './build-command.ts';
import { buildTemplates } from './build-templates.ts';
import { consolePage } from './console-page.ts';
import { licenceNotices } from './licence-notices.ts';
import { packed } from './packed.ts';
import { precompiled } from './precompile.ts';

const REQUIRE =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);";

/** Each file here goes into a release only if its catalog uses that client. */
const CLIENTS = 'src/runtime/clients';

/** The same parser, less a look at process.env for each token, which takes a sixth of its time. */
const YAML = './node_modules/yaml/browser/index.js';

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  legalComments: 'none',
  metafile: true,
  plugins: [precompiled],
} satisfies BuildOptions;

/** A part of runtime.mjs, kept as text. */
const script = {
  ...common,
  write: false,
  format: 'iife',
  minify: true,
  define: { 'import.meta': '__meta' },
} satisfies BuildOptions;

function writeScript(file: string, { outputFiles, metafile }: BuildResult<typeof script>, ...inside: Metafile[]): void {
  writeFileSync(file, `${outputFiles[0]?.text}/*!\n${licenceNotices(metafile, ...inside).replaceAll('*/', '* /')}*/\n`);
}

rmSync('lib', { recursive: true, force: true });
// The thread that sends traces. Both bundles hold it as a string.
const exporter = await build({
  ...script,
  entryPoints: ['src/runtime/observe/traces/exporter.ts'],
  // Only as ES modules can the packages be cut down to what is used.
  mainFields: ['module', 'main'],
  supported: { 'dynamic-import': false },
});
const page = await consolePage();
const define = { ...page.define, EXPORTER_SCRIPT: JSON.stringify(exporter.outputFiles[0]?.text) };

const packedModules: Metafile[] = [];

const toolchain = {
  ...common,
  define,
  external: ['esbuild', 'sql.js', 'ts-morph'],
  // The reference parser is only given files that are parsed already, so its own YAML parser stays out.
  alias: { yaml: YAML, 'js-yaml': YAML },
} satisfies BuildOptions;

const [command, engine] = await Promise.all([
  build({
    ...toolchain,
    entryPoints: { main: 'src/cli/main.ts', gate: 'src/gitops/deploy/gate.ts', index: 'src/library/index.ts' },
    outdir: 'lib',
    format: 'esm',
    splitting: true,
    banner: { js: REQUIRE },
  }),
  // The start of every runtime.mjs. As a script it loads each of Node's modules only when the code that needs it runs.
  build({
    ...script,
    entryPoints: ['src/bundle/entry.ts'],
    globalName: '__engine',
    plugins: [...script.plugins, packed({ ...script, define }, packedModules)],
    banner: { js: `${REQUIRE}const __meta=import.meta;` },
  }),
  buildCommandScript(toolchain),
]);

// A worker bundles it once more, with Temporal's own package, for the sandbox.
await build({
  ...common,
  entryPoints: { 'temporal-workflows': 'src/temporal/workflow/index.ts' },
  outdir: 'lib',
  format: 'esm',
  platform: 'neutral',
  external: ['@temporalio/workflow'],
});

const clients = await Promise.all(
  readdirSync(CLIENTS).map(async (file) => {
    const client = await build({ ...script, entryPoints: [`${CLIENTS}/${file}`], globalName: '__client' });
    writeScript(`lib/client-${parse(file).name}.txt`, client);
    return client.metafile;
  }),
);

writeScript('lib/engine.txt', engine, exporter.metafile, page.metafile, ...packedModules);
writeFileSync(
  'lib/THIRD-PARTY-NOTICES.txt',
  licenceNotices(command.metafile, engine.metafile, exporter.metafile, page.metafile, ...clients),
);
writeFileSync('lib/templates.json', JSON.stringify(await buildTemplates()));
copyFileSync('src/library/api.ts', 'lib/index.d.ts');
copyFileSync('src/runtime/core/library-types.ts', 'lib/client.d.ts');
copyFileSync('src/runtime/workers/handler-context.ts', 'lib/handler-context.d.ts');

// The compiler's cache holds only for the very build that filled it.
const built = [...readdirSync('lib').map((name) => `lib/${name}`), 'package.json'].sort();
writeFileSync('lib/build-id', hash('sha256', built.map((file) => hash('sha256', readFileSync(file))).join()));

saveBytecode();
