import { hash } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { build, type Metafile } from 'esbuild';
import { GRAPH_CSS } from '../src/graph/theme.ts';

const ICON = `<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'><rect width='16' height='16' rx='4' fill='#4f46e5'/><path d='M3.5 4h9v3h-3v5.5h-3V7h-3z' fill='#fff'/></svg>`;

/** Builds the console as one compressed HTML file, with a Content Security Policy that allows only its own code. */
export async function consolePage(): Promise<{ define: Record<string, string>; metafile: Metafile }> {
  const { outputFiles, metafile } = await build({
    entryPoints: ['src/console/main.tsx', 'src/console/styles/index.css'],
    outdir: 'page',
    bundle: true,
    minify: true,
    format: 'esm',
    legalComments: 'none',
    logLevel: 'warning',
    write: false,
    metafile: true,
  });
  const output = (extension: string): string => outputFiles.find(({ path }) => path.endsWith(extension))?.text ?? '';
  const [script, style] = [output('.js'), GRAPH_CSS + output('.css')];
  const html = [
    '<!doctype html><html lang="en"><meta charset="utf-8"><title>Tenon</title>',
    '<meta name="viewport" content="width=device-width,initial-scale=1,viewport-fit=cover">',
    `<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}"><style>${style}</style>`,
    `<body><noscript>The console needs JavaScript.</noscript><script type="module">${script}</script>`,
  ].join('');
  const policy = [
    "default-src 'none'",
    `script-src 'sha256-${hash('sha256', script, 'base64')}'`,
    `style-src 'sha256-${hash('sha256', style, 'base64')}'`,
    "connect-src 'self'",
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ].join('; ');
  const compressed = gzipSync(html, { level: 9 });
  // This byte of the gzip header names the operating system. It is set to "unknown" to keep releases reproducible.
  compressed[9] = 255;
  const define = {
    CONSOLE_PAGE: JSON.stringify(compressed.toString('base64')),
    CONSOLE_POLICY: JSON.stringify(policy),
  };
  return { define, metafile };
}
