import type { Json, JsonObject } from '../expr/value.ts';
import { HTTP_ERRORS, type HttpErrorCode } from './errors.ts';
import { needsToken, type Route } from './route.ts';
import { enumOf, named, object, STRING } from './schemas/builders.ts';

const JSON_TYPE = 'application/json';
const ERROR_SCHEMA = named(
  'Problem',
  object({ error: object({ code: enumOf(Object.keys(HTTP_ERRORS)), message: STRING }) }),
);

/** Builds the OpenAPI document from the same route records as the router, so that the two cannot disagree. */
export function buildOpenApiDocument(routes: Route[]): JsonObject {
  const paths: Record<string, JsonObject> = {};
  for (const route of routes)
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route) };
  const schemas: JsonObject = {};
  return {
    openapi: '3.1.0',
    info: { title: 'Tenon', version: '1', description: 'Starts, follows and decides the runs of a Tenon release.' },
    security: [{ token: [] }],
    paths: withReferences(paths, schemas),
    components: { schemas, securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
  };
}

function operationOf(route: Route): JsonObject {
  const { id, path, summary, requiredRight, query = {}, body, responses: successes } = route;
  const inPath = [...path.matchAll(/\{(\w+)\}/g)].map(([, name = '']) => ({
    name,
    in: 'path',
    required: true,
    schema: STRING,
  }));
  const inQuery = Object.entries(query).map(([name, { description, ...schema }]) => ({
    name,
    in: 'query',
    ...(description && { description }),
    schema,
  }));
  const responses: JsonObject = {};
  for (const [status, { description, schema, type = JSON_TYPE }] of Object.entries(successes)) {
    responses[status] = { description, content: { [type]: { schema } } };
  }
  for (const { status, meaning } of [...new Set(errorCodesOf(route))].map((code) => HTTP_ERRORS[code])) {
    const description = [(responses[status] as JsonObject | undefined)?.description, meaning].filter(Boolean).join(' ');
    responses[status] = { description, content: { [JSON_TYPE]: { schema: ERROR_SCHEMA } } };
  }
  const isRequired = Array.isArray(body?.required) && body.required.length > 0;
  return {
    operationId: id,
    summary,
    ...(requiredRight && {
      description: `Needs ${requiredRight === 'administrator' ? 'an administrator' : `the right \`${[requiredRight].flat().join('` or `')}\``}.`,
    }),
    ...(!needsToken(path) && { security: [] }),
    parameters: [...inPath, ...inQuery],
    ...(body && { requestBody: { required: isRequired, content: { [JSON_TYPE]: { schema: body } } } }),
    responses,
  };
}

function errorCodesOf({ path, requiredRight, query, body, errorCodes = [] }: Route): HttpErrorCode[] {
  const codes: HttpErrorCode[] = [...errorCodes, 'internal', 'stopping'];
  if (needsToken(path)) codes.push('unauthorized');
  if (requiredRight) codes.push('forbidden');
  if (query || body) codes.push('invalid');
  if (body) codes.push('too-large');
  return codes;
}

/** Moves each schema that has a title to `schemas`, so that a generated client has one type for it. */
function withReferences(value: Json, schemas: JsonObject): Json {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map((item) => withReferences(item, schemas));
  const copy = Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, withReferences(inner, schemas)]));
  if (typeof copy.title !== 'string') return copy;
  schemas[copy.title] = copy;
  return { $ref: `#/components/schemas/${copy.title}` };
}
