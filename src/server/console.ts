import { hash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import type { HttpContext } from './route.ts';

/** The whole of src/console as gzip in base64, and its content security policy. The build fills both in. */
declare const CONSOLE_PAGE: string;
declare const CONSOLE_POLICY: string;

/** It holds nothing of the catalog or the runs, so it needs no token. */
export function consolePage({ req }: HttpContext): Response {
  const page = Buffer.from(CONSOLE_PAGE, 'base64');
  const headers = {
    'content-type': 'text/html; charset=utf-8',
    'content-security-policy': CONSOLE_POLICY,
    'x-content-type-options': 'nosniff',
    'referrer-policy': 'no-referrer',
    'cache-control': 'no-cache',
    vary: 'accept-encoding',
    etag: `W/"${hash('sha256', page, 'base64url')}"`,
  };
  if (req.header('if-none-match') === headers.etag) return new Response(null, { status: 304, headers });
  if (!req.header('accept-encoding')?.includes('gzip')) return new Response(gunzipSync(page), { headers });
  return new Response(page, { headers: { ...headers, 'content-encoding': 'gzip' } });
}
