import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { JsonObject } from '../expr/value.ts';
import type { Right } from '../runtime/token.ts';
import type { ApiCaller } from './auth.ts';
import type { ServerContext } from './context.ts';
import type { HttpErrorCode } from './errors.ts';

export type HttpContext = Context<{ Bindings: HttpBindings }>;

/** One operation. The router, the checks on a request and the OpenAPI document are all made from these. */
export interface Route<Query = never, Body = never> {
  /** Its name in the OpenAPI document. */
  id: string;
  method: 'GET' | 'POST';
  /** With parameters as `{name}`. Under /api a token is needed. */
  path: string;
  summary: string;
  /** What the token must allow, or a list of which one will do. Without it any token will do, and the route decides. */
  requiredRight?: Right | Right[] | 'administrator';
  /** A schema for each parameter of the query. Others are refused. Without this key the query is not looked at. */
  query?: Record<string, JsonObject>;
  /** The schema of a JSON body; an empty body counts as `{}`. Without it the route may call `readBody` itself. */
  body?: JsonObject;
  /** By status. */
  responses: Record<number, { description: string; schema: JsonObject; type?: string }>;
  /** Its own refusals. Those for a token, a query and a body go without saying. */
  errorCodes?: HttpErrorCode[];
  /** Gives a value to send as JSON, with status 200 unless `http.status` set another, or a whole `Response`. */
  handle(request: ApiRequest<Query, Body>): unknown;
}

export interface ApiRequest<Query, Body> {
  server: ServerContext;
  /** Outside /api, a caller with no name who may do nothing. */
  caller: ApiCaller;
  /** Decoded. */
  param(name: string): string;
  query: Query;
  body: Body;
  http: HttpContext;
}

export const MCP_PATH = '/mcp';

export function needsToken(path: string): boolean {
  return path === MCP_PATH || path === '/api' || path.startsWith('/api/');
}
