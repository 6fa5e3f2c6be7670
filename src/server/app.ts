// Builds the HTTP application from the route records. For each request it authenticates the caller, checks the rights,
// the query and the body, calls the route, and turns any error into a JSON response.
import { hash } from 'node:crypto';
import { gunzipSync } from 'node:zlib';
import type { HttpBindings } from '@hono/node-server';
import { RESPONSE_ALREADY_SENT } from '@hono/node-server/utils/response';
import { Hono } from 'hono/tiny';
import type { Json } from '../expr/value.ts';
import { requireSchemaMatch } from '../runtime/core/validation.ts';
import { ANONYMOUS, type ApiCaller, createAuthenticator } from './auth.ts';
import type { ServerContext } from './context.ts';
import { errorBody, HTTP_ERRORS, HttpError, isClientFacingError, serverStoppingError } from './errors.ts';
import { maxMessageBytes, parseBody, readBody, readQuery } from './request.ts';
import { type HttpContext, isOpenAiPath, MCP_PATH, METHODS, needsToken, type Route } from './route.ts';

type App = Hono<{ Bindings: HttpBindings }>;

export function createApp(server: ServerContext, routes: Route[], administratorToken: string | undefined): App {
  const app: App = new Hono();
  const authenticate = createAuthenticator(server, administratorToken);
  const callerOf = ({ env: { incoming } }: HttpContext, path: string, takesUser = false): ApiCaller => {
    if (!needsToken(path)) return ANONYMOUS;
    const caller = authenticate(incoming.headers.authorization).forUserOf(incoming);
    if (caller.actor.user === undefined || takesUser) return caller;
    throw new HttpError('invalid', `${incoming.method} ${path} does not act for a user. Leave out Tenon-User.`);
  };

  for (const route of routes) {
    app.on(route.method, routerPath(route.path), (http) =>
      handleRoute(server, route, callerOf(http, route.path, route.takesUser), http),
    );
  }
  // MCP is a protocol of its own, so this path is not a `Route` and is not in the OpenAPI document.
  app.post(MCP_PATH, async (http) => {
    const caller = callerOf(http, MCP_PATH);
    return (await import('./mcp/http.ts')).handleMcpRequest(server, caller, http);
  });
  app.get('/', consolePage);
  app.notFound((http) => {
    // Without a valid token, a caller gets a 401 and does not learn which paths exist.
    callerOf(http, http.req.path, true);
    const { method, path } = http.req;
    const allowed = METHODS.filter((other) => app.router.match(other, path)[0].length > 0).join(', ');
    if (!allowed) throw new HttpError('unknown', `There is nothing at ${path}. /api/openapi.json lists the routes.`);
    http.header('allow', allowed);
    throw new HttpError('wrong-method', `${path} takes ${allowed}, not ${method}.`);
  });
  app.onError((error, http) => errorResponse(server, error, http));
  return app;
}

function routerPath(path: string): string {
  return path.replace(/\{(\w+)\}/g, ':$1');
}

async function handleRoute(
  server: ServerContext,
  route: Route,
  caller: ApiCaller,
  http: HttpContext,
): Promise<Response> {
  if (server.stopping.aborted) throw serverStoppingError();
  const rights = [route.requiredRight ?? []].flat();
  if (rights[0] && !rights.some((right) => caller.can(right))) caller.require(rights[0]);
  const query = route.query ? readQuery(route.query, http.req.queries()) : {};
  const body = route.body && (await readJson(server, route, caller, http));
  const param = (name: string): string => http.req.param(name) as string;
  const result = await route.handle({ server, caller, param, query: query as never, body: body as never, http });
  if (http.env.outgoing.headersSent) return RESPONSE_ALREADY_SENT;
  return result instanceof Response ? result : http.json(result);
}

async function readJson(
  server: ServerContext,
  { body: schema = {}, maxBodyBytes = 0 }: Route,
  caller: ApiCaller,
  http: HttpContext,
): Promise<Json> {
  const bytes = await readBody(http.env, Math.max(maxBodyBytes, maxMessageBytes(server.active().plan)));
  caller.requireValidToken();
  return requireSchemaMatch(schema, bytes.length === 0 ? {} : parseBody(bytes, 'refuse'), 'Invalid body');
}

function errorResponse(server: ServerContext, error: Error, http: HttpContext): Response {
  const shown = toClientError(server, error, http);
  const { reason: code } = shown;
  if (code === 'unauthorized') http.header('www-authenticate', 'Bearer');
  if (code === 'stopping') http.header('retry-after', '1');
  // OpenAI's SDKs would otherwise send the request again after a 409 or a 5xx.
  if (isOpenAiPath(http.req.path)) http.header('x-should-retry', String(code === 'stopping' || code === 'too-many'));
  return http.json(errorBody(shown, http.req.path), HTTP_ERRORS[code].status);
}

function toClientError(
  server: ServerContext,
  error: Error,
  { req }: HttpContext,
): Pick<HttpError, 'reason' | 'message'> {
  // A closing runtime reports a conflict, which a client would not retry. A `stopping` error tells it to retry.
  if (isClientFacingError(error))
    return error.reason === 'conflict' && server.stopping.aborted ? serverStoppingError() : error;
  server.log(`${req.method} ${req.path} failed: ${process.env.TENON_DEBUG ? error.stack : error.message}`);
  return new HttpError('internal', HTTP_ERRORS.internal.meaning);
}

/**
 * The build defines these two constants: all of src/console as one gzipped page in base64, and the page's content
 * security policy.
 */
declare const CONSOLE_PAGE: string;
declare const CONSOLE_POLICY: string;

/** Serves the console. The page has no data about the catalog or the runs, so it needs no token. */
function consolePage({ req }: HttpContext): Response {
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
