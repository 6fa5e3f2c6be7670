// `serve --cors`. The headers are set on Node's response and not by Hono's middleware, because event streams write to
// that response directly.
import type { RequestListener } from 'node:http';
import { METHODS } from './route.ts';

const PREFLIGHT_MAX_AGE_SECONDS = 600;

/** Lets pages of these origins send requests and read the responses. They still need a token, and cookies play no part. */
export function allowOrigins(origins: string[], handle: RequestListener): RequestListener {
  return (request, response) => {
    const { origin = '', 'access-control-request-headers': headers = '' } = request.headers;
    response.setHeader('vary', 'origin');
    if (!origins.includes(origin)) return handle(request, response);
    response.setHeader('access-control-allow-origin', origin);
    response.setHeader('access-control-expose-headers', '*');
    if (request.method !== 'OPTIONS') return handle(request, response);
    response.writeHead(204, {
      'access-control-allow-methods': METHODS.join(', '),
      'access-control-allow-headers': headers,
      'access-control-max-age': String(PREFLIGHT_MAX_AGE_SECONDS),
    });
    response.end();
  };
}
