import { basename, join, relative } from 'node:path';
import { brotliCompressSync, constants } from 'node:zlib';
import { type BuildOptions, build, type Metafile, type Plugin } from 'esbuild';

export function packedText(code: string): string {
  return brotliCompressSync(code, { params: { [constants.BROTLI_PARAM_QUALITY]: 6 } }).toString('base64');
}

/**
 * Bundles each `*.packed.ts` module separately, and stores it as compressed text that is compiled on its first import.
 * The bundle is then smaller, and quicker to read, hash and parse. A packed module has its own copy of everything that
 * it imports, so it shares no class and no state with the code that imports it.
 */
export function packed(options: BuildOptions, metafiles: Metafile[]): Plugin {
  const plugin: Plugin = {
    name: 'packed',
    setup({ onResolve, onLoad }) {
      // In its own namespace, esbuild treats the module as CommonJS, whose exports need not be known before it runs.
      onResolve({ filter: /\.packed\.ts$/ }, ({ path, resolveDir, kind }) =>
        kind === 'entry-point' ? undefined : { path: relative('.', join(resolveDir, path)), namespace: 'packed' },
      );
      onLoad({ filter: /./, namespace: 'packed' }, async ({ path }) => {
        const { outputFiles, metafile } = await build({
          ...options,
          plugins: [...(options.plugins ?? []), plugin],
          entryPoints: [path],
          format: 'cjs',
          write: false,
          metafile: true,
          supported: { 'dynamic-import': false },
        });
        metafiles.push(metafile);
        const text = packedText(outputFiles[0]?.text ?? '');
        const source = `require('node:zlib').brotliDecompressSync(Buffer.from('${text}','base64')).toString()`;
        const contents = `require('node:vm').compileFunction(${source},['module','require'],{filename:'tenon:${basename(path)}'})(module,require);`;
        return { contents, loader: 'js' };
      });
    },
  };
  return plugin;
}
