// Converts one OpenAPI operation to the keys of a tool definition.

import { quote } from '../../expr/show.ts';
import { canonicalJson, type JsonObject, type Value } from '../../expr/value.ts';
import type { Effect } from '../../plan/definition.ts';
import type { Schema } from '../../plan/reference.ts';
import { childOf } from '../../schema/pointer.ts';
import { catchUnsupported, UnsupportedError } from '../omission.ts';
import { addBody } from './body.ts';
import { entriesOf, textOf } from './document.ts';
import type { Operation } from './operations.ts';
import { addParameters, parameterKey, parametersOf } from './parameters.ts';
import { isJson, type MediaType, mediaTypesOf, type RequestParts } from './request.ts';
import { addCredentials, type Credential, type Security } from './security.ts';
import type { Servers } from './servers.ts';
import { embed, mappingOf } from './styles.ts';

const EFFECTS: Record<string, Effect> = {
  GET: 'read',
  HEAD: 'read',
  OPTIONS: 'read',
  POST: 'write',
  PUT: 'write',
  PATCH: 'write',
  DELETE: 'destructive',
};

export interface Api {
  security: Security;
  servers: Servers;
  /** The parameters, by `parameterKey`, in which any security scheme sends a credential. */
  credentialKeys: Set<string>;
}

export function toolOf(
  { method, path, route, tags, own, pathItem }: Operation,
  { security, servers, credentialKeys }: Api,
  helpers: Pick<RequestParts, 'document' | 'convert' | 'omit'>,
): { content: object; credentials: Credential[] } {
  const effect = EFFECTS[method];
  if (!effect) throw new UnsupportedError(`${method} requests are not sent`);
  const request: RequestParts = {
    ...helpers,
    fields: new Map(),
    segments: new Map(),
    query: [],
    headers: [],
    form: [],
  };
  const parameters = parametersOf(request, path, [pathItem.parameters, own.parameters]);
  const credentials = security.choose(own.security);
  if (credentials.length === 0 && parameters.some((one) => parameterKey(one) === 'header authorization'))
    credentials.push(security.authorization());

  addParameters(request, parameters, credentials, credentialKeys);
  if (own.requestBody) addBody(request, request.document.object(own.requestBody, 'requestBody'), method);
  addCredentials(request, credentials);
  const output = outputOf(request, own.responses, method);
  if (own.callbacks) request.omit('its callbacks');
  const base = embed(`vars.${servers.variableFor(own.servers ?? pathItem.servers)}`);
  const texts = [textOf(own.summary) ?? textOf(pathItem.summary), textOf(own.description)];

  const content = {
    description: [...new Set(texts)].filter(Boolean).join('\n\n') || route,
    category: tags[0]?.replaceAll('${{', '{{'),
    deprecated: own.deprecated === true || undefined,
    effect,
    idempotent: method === 'PUT' || method === 'DELETE' || undefined,
    input: inputOf(request),
    output,
    http: {
      method,
      url: base + urlPathOf(path, request),
      query: mappingOf(request.query),
      headers: mappingOf(request.headers),
      json: request.json,
      form: mappingOf(request.form),
    },
  };
  return { content, credentials };
}

function inputOf({ fields }: RequestParts): JsonObject {
  const required = [...fields].flatMap(([name, field]) => (field.required ? [name] : []));
  const properties = Object.fromEntries([...fields].map(([name, { schema }]) => [name, schema]));
  return { type: 'object', ...(required.length > 0 && { required }), properties, additionalProperties: false };
}

/** Replaces the parameters in a path. Any other text that could be read as an expression is percent-encoded. */
function urlPathOf(path: string, { segments }: RequestParts): string {
  return path.replace(
    /\{([^{}]+)\}|\$(?=\{)|[{}]/g,
    (whole, name: string) => segments.get(name) ?? encodeURIComponent(whole),
  );
}

const TEXT = /^text\/|[/+](xml|ya?ml|x-yaml|x-ndjson|jsonl|jwt|javascript|x-www-form-urlencoded)$/;

/**
 * The schema of a successful response, or undefined unless the document describes every one. It also adds an Accept
 * header for the media types that the schema describes.
 */
function outputOf(request: RequestParts, responses: Value, method: string): Schema | undefined {
  if (method === 'HEAD') return undefined;
  const accepted = new Set<string>();
  const schemas = entriesOf(responses, 'responses')
    .filter(([status]) => status.startsWith('2'))
    .map(([status, response]): Schema | undefined => {
      if (status === '204' || status === '205') return { type: 'null' };
      const mediaType = readableMediaType(mediaTypesOf(request.document.object(response, 'a response').content));
      if (mediaType) accepted.add(mediaType.type);
      if (!mediaType || !isJson(mediaType)) return mediaType && { type: 'string' };
      const omit = (reason: string): void => request.omit(`the schema of its reply, since ${reason}`);
      return mediaType.schema ? catchUnsupported(() => request.convert(mediaType.schema, 'response'), omit) : undefined;
    });
  if ([...accepted].some((type) => type !== 'application/json' && !type.includes('*')))
    request.headers.push({ name: 'Accept', code: quote([...accepted].join(', ')) });
  if (schemas.includes(undefined)) return undefined;
  const distinct = [...new Map(schemas.map((schema) => [canonicalJson(schema), schema as Schema])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : distinct[0];
}

function readableMediaType(media: MediaType[]): MediaType | undefined {
  const found =
    media.find((one) => isJson(one) && childOf(one.schema, 'format') !== 'binary') ??
    media.find(({ type }) => TEXT.test(type));
  if (found || media.length === 0) return found;
  throw new UnsupportedError(`its reply is ${media.map(({ type }) => type).join(' or ')}, not JSON or text`);
}
