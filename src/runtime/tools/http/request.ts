// Builds the HTTP request of a tool from the expressions under its `http` key.

import { type EvaluationScope, evaluate } from '../../../expr/evaluate.ts';
import type { Expr } from '../../../expr/tree.ts';
import { childrenOf } from '../../../expr/tree.ts';
import { asText, isObject, type JsonObject, type Value } from '../../../expr/value.ts';
import { expressionsOfRequest, type HttpImplementation } from '../../../plan/definition.ts';
import type { CallContext } from '../../calls/context.ts';
import { CallError, checkSize } from '../../calls/failure.ts';
import type { PreparedCall } from '../caller.ts';

export interface HttpRequest {
  method: string;
  url: URL;
  headers: Headers;
  body?: string;
}

export function buildRequest(call: PreparedCall, { environment, limits }: CallContext): HttpRequest {
  const { tool, input, vars, run, secrets } = call;
  const http = tool.implementation as HttpImplementation;
  const { env } = environment.variablesFor(`The tool ${tool.name}`, expressionsOfRequest(http));
  const roots: JsonObject = { input, vars, run, secrets, env };
  const scope: EvaluationScope = { name: (name) => roots[name], step: () => undefined };
  const compute = (expr: Expr | undefined): Value =>
    expr && evaluate(expr, scope, limits.expressionWork, limits.valueBytes);

  const url = buildUrl(http.url, compute);
  const query = pairsOf('query', compute(http.query)).map((pair) => pair.map(encodeURIComponent).join('='));
  if (query.length > 0) url.search = [url.search.slice(1), ...query].filter(Boolean).join('&');

  const headers = new Headers();
  for (const [name, value] of pairsOf('headers', compute(http.headers))) addHeader(headers, name, value);
  const byDefault = (name: string, value: string): void => {
    if (!headers.has(name)) headers.set(name, value);
  };
  byDefault('accept', 'application/json, */*;q=0.8');
  if (tool.idempotent && tool.effect !== 'read') byDefault('idempotency-key', call.idempotencyKey);
  if (url.username || url.password) {
    const credentials = decodeURIComponent(`${url.username}:${url.password}`);
    byDefault('authorization', `Basic ${Buffer.from(credentials).toString('base64')}`);
    url.username = url.password = '';
  }

  const body: string | undefined = http.form
    ? new URLSearchParams(pairsOf('form', compute(http.form))).toString()
    : JSON.stringify(compute(http.json));
  if (body !== undefined) {
    checkSize(`The request of ${tool.name}`, body, limits.valueBytes);
    byDefault('content-type', http.form ? 'application/x-www-form-urlencoded' : 'application/json');
  }
  return { method: http.method.toUpperCase(), url, headers, body };
}

/** Turns an object into name and value pairs. A list gives one pair for each item, and null is left out. */
function pairsOf(key: string, fields: Value): [string, string][] {
  if (fields == null) return [];
  if (!isObject(fields)) throw new CallError('invalid_request', `\`${key}\` must be an object.`);
  return Object.entries(fields).flatMap(([name, field]) =>
    (Array.isArray(field) ? field : [field])
      .filter((value) => value !== null)
      .map((value): [string, string] => [name, asText(value)]),
  );
}

function addHeader(headers: Headers, name: string, value: string): void {
  if (!/^[\w!#$%&'*+.^`|~-]+$/.test(name) || /[^\t\x20-\x7e\xa0-\xff]/.test(value.trim())) {
    const cause = 'a line break, a control character or a letter outside Latin-1';
    throw new CallError('invalid_request', `The header ${JSON.stringify(name)} has a bad name, or holds ${cause}.`);
  }
  headers.append(name, value.trim());
}

const BASE_ROOTS = new Set(['vars', 'env', 'secrets']);

/** Builds a URL from its template. Values are percent-encoded, so that an input cannot change the host or the path. */
export function buildUrl(expr: Expr, compute: (expr: Expr) => Value): URL {
  let text = '';
  let baseEnd = 0;
  const valueStarts: number[] = [];
  for (const part of partsOf(expr)) {
    if (typeof part === 'string') {
      text += text.length === baseEnd && text.endsWith('/') ? part.replace(/^\//, '') : part;
    } else if (text === '' && isBase(part)) {
      text = asText(compute(part)).trim();
      baseEnd = text.length;
    } else {
      const value = asText(compute(part));
      if (text.length === baseEnd && /^[^/]*\/\/[^/?#]+$/.test(text)) text += '/';
      valueStarts.push(text.length);
      text += encodeURIComponent(value);
    }
  }
  for (const start of valueStarts) checkSegment(text, start);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol === 'http:' || url?.protocol === 'https:') return url;
  const hint = valueStarts[0] === 0 ? ' Only a base from `vars`, `env` or `secrets` is not percent-encoded.' : '';
  throw new CallError('invalid_request', `"${text}" is not an http or https URL.${hint}`);
}

function partsOf(expr: Expr): (string | Expr)[] {
  if (expr.t === 'literal' && typeof expr.value === 'string') return [expr.value];
  if (expr.t !== 'template') return [expr];
  return expr.parts.flatMap((part) => (typeof part === 'object' && part.t === 'template' ? partsOf(part) : [part]));
}

/** Whether an expression can only give text from the catalog or the environment, which is trusted as a base URL. */
function isBase(expr: Expr): boolean {
  if (expr.t === 'name') return BASE_ROOTS.has(expr.name);
  if (expr.t === 'index') return isBase(expr.object);
  if (expr.t === 'conditional') return isBase(expr.yes) && isBase(expr.no);
  return childrenOf(expr).every(isBase);
}

/** Refuses path segments that encoding cannot make safe: `/users/%2E%2E` means `/`, and `/users/` means all users. */
function checkSegment(text: string, at: number): void {
  const before = text.slice(0, at);
  if (/[?#]/.test(before) || !/\/\/.*\//.test(before)) return;
  const [segment = ''] = text.slice(before.lastIndexOf('/') + 1).split(/[/?#]/, 1);
  if (/^(\.|%2e){0,2}$/i.test(segment)) {
    throw new CallError(
      'invalid_request',
      `The value "${segment}" cannot be a part of a URL's path: it would change it.`,
    );
  }
}
