// The types with which the API's routes are declared, and with which extensions add routes of their own.
import type { HttpBindings } from '@hono/node-server';
import type { Context } from 'hono';
import type { JsonObject } from '../expr/value.ts';
import type { Right } from '../runtime/core/token.ts';
import type { ApiCaller } from './auth.ts';
import type { ServerContext } from './context.ts';
import type { HttpErrorCode } from './errors.ts';

export type HttpContext = Context<{ Bindings: HttpBindings }>;

export const METHODS = ['GET', 'POST', 'DELETE'] as const;

/** One operation of the API. The router, the request checks and the OpenAPI document are all built from these. */
export interface Route<Query = never, Body = never> {
  /** The operation's id in the OpenAPI document. */
  id: string;
  method: (typeof METHODS)[number];
  /** The path, with parameters written as `{name}`. Every path under /api and /v1 needs a token. */
  path: string;
  summary: string;
  /**
   * The right that the token must have. With a list, any one of the rights is enough. If this is absent, any token is
   * accepted and `handle` does its own checks.
   */
  requiredRight?: Right | Right[] | 'administrator';
  /** Whether the route acts for the user that the header `Tenon-User` names. Other routes refuse that header. */
  takesUser?: boolean;
  /** A schema for each query parameter. Other parameters are refused. If this is absent, the query is ignored. */
  query?: Record<string, JsonObject>;
  /** The schema of the JSON body. An empty body counts as `{}`. If this is absent, `handle` may call `readBody`. */
  body?: JsonObject;
  /** Raises the limit on the body's size, for a body of which only a part is kept. */
  maxBodyBytes?: number;
  /** The successful responses, by HTTP status. `schema` describes a JSON body, and `streams` offers server-sent events. */
  responses: Record<number, { description: string; schema?: JsonObject; streams?: boolean }>;
  /** The errors that `handle` may throw. Those for a bad token, query or body are added automatically. */
  errorCodes?: HttpErrorCode[];
  /**
   * Returns a whole `Response` or a value to send as JSON, unless it has called `sendEvents`. The status is 200 unless
   * `http.status` sets another.
   */
  handle(request: ApiRequest<Query, Body>): unknown;
}

export interface ApiRequest<Query, Body> {
  server: ServerContext;
  /** On a path that needs no token, this is `ANONYMOUS`. */
  caller: ApiCaller;
  /** Returns a path parameter, already URL-decoded. */
  param(name: string): string;
  query: Query;
  body: Body;
  http: HttpContext;
}

/** Starts background work that runs for as long as the server does, such as firing triggers or following a branch. */
export type ServerExtension = (context: ServerContext) => RunningExtension | Promise<RunningExtension>;

export interface RunningExtension {
  routes?: Route[];
  /** Returns extra fields for /healthz. That route needs no token, so anyone can read them. */
  health?(): JsonObject;
  /** The server calls this when it stops, before it closes the runtime. */
  stop?(): void | Promise<void>;
}

export const MCP_PATH = '/mcp';

export function needsToken(path: string): boolean {
  return path === MCP_PATH || path === '/api' || path.startsWith('/api/') || isOpenAiPath(path);
}

/** These paths speak OpenAI's protocol, errors included. */
export function isOpenAiPath(path: string): boolean {
  return path.startsWith('/v1/');
}
