// One operation as the keys of a tool.
import type { JsonObject } from '../../expr/value.ts';
import type { Effect } from '../../plan/definition.ts';
import { Inexpressible } from '../omission.ts';
import { addBody } from './body.ts';
import { textOf } from './document.ts';
import type { Operation } from './operations.ts';
import { addParameters, parametersOf, placeOf } from './parameters.ts';
import { outputOf } from './reply.ts';
import type { Request } from './request.ts';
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
  /** The places where a scheme has a credential. */
  guarded: Set<string>;
}

export function toolOf(
  { method, path, route, tags, own, pathItem }: Operation,
  { security, servers, guarded }: Api,
  tools: Pick<Request, 'document' | 'convert' | 'omit'>,
): { content: object; credentials: Credential[] } {
  const effect = EFFECTS[method];
  if (!effect) throw new Inexpressible(`${method} requests are not sent`);
  const request: Request = { ...tools, fields: new Map(), segments: new Map(), query: [], headers: [], form: [] };
  const parameters = parametersOf(request, path, [pathItem.parameters, own.parameters]);
  const credentials = security.choose(own.security);
  if (credentials.length === 0 && parameters.some((one) => placeOf(one) === 'header authorization'))
    credentials.push(security.authorization());

  addParameters(request, parameters, credentials, guarded);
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

function inputOf({ fields }: Request): JsonObject {
  const required = [...fields].flatMap(([name, field]) => (field.required ? [name] : []));
  const properties = Object.fromEntries([...fields].map(([name, { schema }]) => [name, schema]));
  return { type: 'object', ...(required.length > 0 && { required }), properties, additionalProperties: false };
}

/** Whatever could be taken for an expression is percent-encoded. */
function urlPathOf(path: string, { segments }: Request): string {
  return path.replace(
    /\{([^{}]+)\}|\$(?=\{)|[{}]/g,
    (whole, name: string) => segments.get(name) ?? encodeURIComponent(whole),
  );
}
