// Builds the package into lib/.

import { hash } from 'node:crypto';
import { copyFileSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { parse } from 'node:path';
import { type BuildOptions, type BuildResult, build, type Metafile } from 'esbuild';
import { buildCommandScript } from './build-command.ts';
import { buildTemplates } from './build-templates.ts';
import { consolePage } from './console-page.ts';
import { licenceNotices } from './licence-notices.ts';
import { packed } from './packed.ts';
import { precompiled } from './precompile.ts';
import { trimmedProxyAgents } from './proxy-agents.ts';

/** Defines `require` in an ES module, for the CommonJS packages that are bundled into it. */
const REQUIRE =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);";

/** Each file here goes into a release only if its catalog uses that client. */
const CLIENTS = 'src/runtime/clients';

/** The browser build of `yaml`. The Node build reads process.env for each token, which takes a sixth of its time. */
const YAML = './node_modules/yaml/browser/index.js';

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  logLevel: 'warning',
  legalComments: 'none',
  metafile: true,
  plugins: [precompiled, trimmedProxyAgents],
} satisfies BuildOptions;

/** The options for the scripts that `tenon build` joins into runtime.mjs. They are stored in lib/ as text files. */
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
// The worker thread that sends traces. The command and the engine each contain its code as a string.
const exporter = await build({
  ...script,
  entryPoints: ['src/runtime/observe/traces/exporter.ts'],
  // esbuild can remove unused code only from the packages' ES module builds.
  mainFields: ['module', 'main'],
  supported: { 'dynamic-import': false },
});
const page = await consolePage();
const define = { ...page.define, EXPORTER_SCRIPT: JSON.stringify(exporter.outputFiles[0]?.text) };

const packedInEngine: Metafile[] = [];
const packedInCommand: Metafile[] = [];

// TypeScript looks up `__filename` with its case swapped, to learn whether file names are case-sensitive. A packed
// module is not a file, so it is given the name of one that exists.
const packedOptions = { ...script, define: { ...define, __filename: 'process.execPath' } };

/** The options for the `tenon` command and the library, which are not part of a release. */
const toolchain = {
  ...common,
  // sql.js reads sql-wasm.wasm from `__dirname`.
  define: { ...define, __dirname: 'import.meta.dirname' },
  external: ['esbuild'],
  minify: true,
  // Node prints the whole source line of an uncaught error.
  lineLimit: 200,
  plugins: [...common.plugins, packed(packedOptions, packedInCommand)],
  // The `$ref` resolver is only given documents that are already parsed, so its own YAML parser is left out.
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
  // The engine is the first part of every runtime.mjs. It is a script rather than a module, so that each of Node's
  // modules is loaded only when the code that needs it runs.
  build({
    ...script,
    entryPoints: ['src/bundle/entry.ts'],
    globalName: '__engine',
    plugins: [...script.plugins, packed({ ...script, define }, packedInEngine)],
    banner: { js: `${REQUIRE}const __meta=import.meta;` },
  }),
  buildCommandScript(toolchain),
]);

// The workflow code for Temporal. `tenon worker` bundles it again, together with @temporalio/workflow.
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

writeScript('lib/engine.txt', engine, exporter.metafile, page.metafile, ...packedInEngine);
writeFileSync(
  'lib/THIRD-PARTY-NOTICES.txt',
  licenceNotices(
    command.metafile,
    engine.metafile,
    exporter.metafile,
    page.metafile,
    ...clients,
    ...packedInCommand,
    ...packedInEngine,
  ),
);
writeFileSync('lib/templates.json', JSON.stringify(await buildTemplates()));
copyFileSync('node_modules/sql.js/dist/sql-wasm.wasm', 'lib/sql-wasm.wasm');
copyFileSync('src/library/api.ts', 'lib/index.d.ts');
copyFileSync('src/runtime/core/library-types.ts', 'lib/client.d.ts');
copyFileSync('src/runtime/workers/handler-context.ts', 'lib/handler-context.d.ts');

// Cache entries carry this id, so that no build of Tenon reads what another has cached.
const built = [...readdirSync('lib').map((name) => `lib/${name}`), 'package.json'].sort();
writeFileSync('lib/build-id', hash('sha256', built.map((file) => hash('sha256', readFileSync(file))).join()));
