import type { Json, JsonObject } from '../expr/value.ts';
import { HTTP_ERRORS, type HttpErrorCode } from './errors.ts';
import { isOpenAiPath, needsToken, type Route } from './route.ts';
import { enumOf, named, object, STRING } from './schemas/builders.ts';

const JSON_TYPE = 'application/json';
const ERROR_FIELDS = { code: enumOf(Object.keys(HTTP_ERRORS)), message: STRING };
const ERROR_SCHEMA = named('Problem', object({ error: object(ERROR_FIELDS) }));
const OPENAI_ERROR_SCHEMA = named(
  'OpenAiProblem',
  object({ error: object({ ...ERROR_FIELDS, type: STRING, param: { type: 'null' } }) }),
);
const USER_HEADER = {
  name: 'Tenon-User',
  in: 'header',
  description: 'The end user to act for. It needs the right `delegate`, and is refused from a browser.',
  schema: STRING,
};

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
  for (const [status, { description, schema, streams }] of Object.entries(successes)) {
    const content = {
      ...(schema && { [JSON_TYPE]: { schema } }),
      ...(streams && { 'text/event-stream': { schema: STRING } }),
    };
    responses[status] = { description, ...((schema || streams) && { content }) };
  }
  const errorSchema = isOpenAiPath(path) ? OPENAI_ERROR_SCHEMA : ERROR_SCHEMA;
  for (const { status, meaning } of [...new Set(errorCodesOf(route))].map((code) => HTTP_ERRORS[code])) {
    const description = [(responses[status] as JsonObject | undefined)?.description, meaning].filter(Boolean).join(' ');
    responses[status] = { description, content: { [JSON_TYPE]: { schema: errorSchema } } };
  }
  const isRequired = Array.isArray(body?.required) && body.required.length > 0;
  return {
    operationId: id,
    summary,
    ...(requiredRight && {
      description: `Needs ${requiredRight === 'administrator' ? 'an administrator' : `the right \`${[requiredRight].flat().join('` or `')}\``}.`,
    }),
    ...(!needsToken(path) && { security: [] }),
    parameters: [...inPath, ...inQuery, ...(route.takesUser ? [USER_HEADER] : [])],
    ...(body && { requestBody: { required: isRequired, content: { [JSON_TYPE]: { schema: body } } } }),
    responses,
  };
}

function errorCodesOf({ path, query, body, errorCodes = [] }: Route): HttpErrorCode[] {
  const codes: HttpErrorCode[] = [...errorCodes, 'internal', 'stopping'];
  if (needsToken(path)) codes.push('unauthorized', 'forbidden', 'invalid');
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
