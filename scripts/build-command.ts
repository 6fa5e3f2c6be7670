// The parts of lib/ that make the command start quickly: see src/cli/script.ts.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type BuildOptions, build, type Plugin } from 'esbuild';
import { LONG_COMMANDS } from '../src/cli/script.ts';
import { unicodeEscape } from '../src/plan/wording.ts';

const withoutLongCommands: Plugin = {
  name: 'without long commands',
  setup({ onResolve }) {
    const filter = new RegExp(`/(commands|actions)/(${LONG_COMMANDS.join('|')})(-\\w+)?\\.ts$`);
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
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    supported: { 'dynamic-import': false },
    define: { ...options.define, 'import.meta': '__meta' },
    plugins: [...(options.plugins ?? []), withoutLongCommands],
    banner: { js: '(function(require,__meta){"use strict";' },
    footer: { js: 'return __main})' },
  });
  // ASCII is read four times as fast, and esbuild leaves other characters in regular expressions.
  writeFileSync('lib/command.txt', outputFiles[0]?.text.replace(/[\u0080-\uffff]/g, unicodeEscape) ?? '');
}

/** V8 compiles a function when it is first called, so the bytecode is taken after a check of the root catalog. */
export function saveBytecode(): void {
  const empty = mkdtempSync(join(tmpdir(), 'tenon-'));
  const env = { ...process.env, XDG_CACHE_HOME: empty };
  execFileSync(process.execPath, ['--import', 'tsx', 'scripts/save-bytecode.ts', 'validate'], { env });
  rmSync(empty, { recursive: true });
}
