// Builds the launcher, lib/tenon.js, and the script that it runs, lib/command.txt. src/cli/script.ts explains why.
import { writeFileSync } from 'node:fs';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { MODULE_COMMANDS } from '../src/cli/script.ts';
import { unicodeEscape } from '../src/plan/wording.ts';

const withoutModuleCommands: Plugin = {
  name: 'without-module-commands',
  setup({ onResolve }) {
    const filter = new RegExp(`/(commands|actions)/(${MODULE_COMMANDS.join('|')})(-\\w+)?\\.ts$`);
    onResolve({ filter }, ({ kind }) => (kind === 'dynamic-import' ? { external: true } : undefined));
  },
};

export async function buildCommandScript(options: BuildOptions): Promise<void> {
  await build({ ...options, entryPoints: { tenon: 'src/cli/launch.ts' }, outdir: 'lib', format: 'esm' });
  const { outputFiles } = await build({
    ...options,
    entryPoints: ['src/cli/main.ts'],
    write: false,
    format: 'iife',
    globalName: '__main',
    supported: { 'dynamic-import': false },
    define: { ...options.define, 'import.meta': '__meta', __dirname: '__meta.dirname' },
    plugins: [...(options.plugins ?? []), withoutModuleCommands],
    banner: { js: '(function(require,__meta){"use strict";' },
    footer: { js: 'return __main})' },
  });
  // Node reads ASCII four times as fast as UTF-8. esbuild escapes other characters, except in regular expressions.
  writeFileSync('lib/command.txt', outputFiles[0]?.text.replace(/[\u0080-\uffff]/g, unicodeEscape) ?? '');
}
