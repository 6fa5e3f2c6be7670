import { CallError, networkCause } from '../../calls/failure.ts';
import { type Reply, send } from '../../network/send.ts';
import type { Scrubber } from '../../secrets/scrubber.ts';
import type { HttpRequest } from './request.ts';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const MAX_REDIRECTS = 10;
/** Sends a request and follows the redirects that are safe to follow. */
export async function sendRequest(
  first: HttpRequest,
  scrubber: Scrubber,
  signal: AbortSignal,
): Promise<{ response: Reply; isRedirected: boolean }> {
  let request = first;
  for (let redirects = 0; ; redirects++) {
    const { url, method, headers, body } = request;
    const response = await send(url, { method, headers: Object.fromEntries(headers), body, signal }).catch((error) => {
      if (error instanceof CallError)
        throw new CallError(error.failure.code, error.message, { uncertain: redirects > 0 });
      throw connectionFailure(request, error, redirects > 0);
    });
    const { status } = response;
    if (!REDIRECTS.has(status)) return { response, isRedirected: redirects > 0 };
    response.body.destroy();
    const next = redirects < MAX_REDIRECTS ? redirected(request, response, scrubber) : 'there are too many';
    if (typeof next === 'string') {
      const data = { location: response.headers.location ?? null };
      const message = `${showRequest(first)} gave a redirect (${status}) that is not followed: ${next}.`;
      throw new CallError(`http_${status}`, message, { data });
    }
    request = next;
  }
}

/** Returns the request that follows a redirect, or the reason why the redirect is not followed. */
function redirected(request: HttpRequest, { status, headers }: Reply, scrubber: Scrubber): HttpRequest | string {
  const { location } = headers;
  const url = location && URL.canParse(location, request.url.href) ? new URL(location, request.url) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) return 'it names no http or https URL';
  const reads = request.method === 'GET' || request.method === 'HEAD';
  // Browsers turn these into a GET, which would pass off a write that never happened as a success.
  if (!reads && status < 303) return `it would turn the ${request.method} into a GET`;
  const next = status === 303 && !reads ? { method: 'GET', url, headers: request.headers } : { ...request, url };
  if (url.origin === request.url.origin) return next;
  if (!reads && status !== 303) return `it would send the ${request.method} to another origin, ${url.origin}`;
  if (scrubber.text(url.href) !== url.href) return `it would send a secret to another origin, ${url.origin}`;
  return { method: next.method, url, headers: new Headers() };
}

/** Describes a network error. `reached` says that a server has already seen the request, so it may have acted. */
export function connectionFailure(request: HttpRequest, error: Error, reached: boolean): CallError {
  const cause = networkCause(error);
  if (!reached && cause.isBeforeSending)
    return new CallError('unreachable', `${showRequest(request)} could not connect: ${cause.message}`);
  const message = `${showRequest(request)} lost its connection: ${cause.message}`;
  return new CallError('connection_lost', message, { uncertain: true });
}

/** Names a request in an error message. The path and the query are left out, since they may hold sensitive data. */
export function showRequest({ method, url }: HttpRequest): string {
  return `The ${method} to ${url.origin}`;
}
