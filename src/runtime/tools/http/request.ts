import { type EvaluationScope, evaluate } from '../../../expr/evaluate.ts';
import type { Expr } from '../../../expr/tree.ts';
import { asText, isObject, type JsonObject, type Value } from '../../../expr/value.ts';
import { expressionsOfRequest, type HttpImplementation } from '../../../plan/definition.ts';
import type { CallContext, PreparedCall } from '../../calls/context.ts';
import { CallError, checkSize } from '../../calls/failure.ts';
import { buildUrl } from './url.ts';

export interface HttpRequest {
  method: string;
  url: URL;
  headers: Headers;
  body?: string;
}

export function buildRequest(call: PreparedCall, { environment, limits }: CallContext): HttpRequest {
  const { tool, input, vars, run, secrets } = call;
  const http = tool.implementation as HttpImplementation;
  const { env } = environment.readBy(`The tool ${tool.name}`, expressionsOfRequest(http));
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
  byDefault('user-agent', 'tenon');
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

/** A list repeats its name. Null is left out, as an absent value is. */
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
