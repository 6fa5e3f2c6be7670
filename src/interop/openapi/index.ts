// Imports an OpenAPI document as tools, one for each operation.
import { parse, posix } from 'node:path';
import type { Value } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { childOf } from '../../schema/pointer.ts';
import { definitionText, filterByOnly, type ImportedDefinition } from '../definitions.ts';
import { safeName } from '../names.ts';
import { catchUnsupported, type Omission } from '../omission.ts';
import type { Direction } from './direction.ts';
import { openDocument, textOf } from './document.ts';
import { type Operation, operationsOf } from './operations.ts';
import { parameterKey } from './parameters.ts';
import { convertSchema } from './schema.ts';
import { Security } from './security.ts';
import { Servers } from './servers.ts';
import { SharedSchemas } from './shared-schemas.ts';
import { toolOf } from './tool.ts';

export interface OpenApiOptions {
  name?: string;
  prefix?: string;
  server?: string;
  auth?: string;
  root?: string;
  only?: string[];
}

export interface OpenApiImport {
  tools: ImportedDefinition[];
  /** The name of every operation's tool, including those that `--only` left out. */
  allToolNames: string[];
  /** The text of the shared schemas, by their paths from the catalog's root. */
  schemas: Record<string, string>;
  vars: Record<string, string>;
  /** What each secret must hold. */
  secrets: Record<string, string>;
  omissions: Omission[];
}

/** `fileOf` gives the path of a tool's file, which its `$ref`s are relative to. */
export async function importOpenApi(
  path: string,
  options: OpenApiOptions,
  fileOf: (tool: Omit<ImportedDefinition, 'content'>) => string,
): Promise<OpenApiImport> {
  const omissions: Omission[] = [];
  const document = await openDocument(path, options.root, omissions);
  const group = safeName(options.name ?? shortName(textOf(childOf(document.root.info, 'title')) ?? parse(path).name));
  const security = new Security(document, group, options.auth);
  if (options.auth !== undefined && !security.schemes.includes(options.auth))
    throw new UserError(
      `${path} has no security scheme ${options.auth}. It has: ${security.schemes.join(', ') || 'none'}.`,
    );
  const servers = new Servers(group, document.root.servers, options.server);
  const api = { security, servers, credentialKeys: new Set(security.all().map(parameterKey)) };
  const shared = new SharedSchemas(document);
  const folder = `schemas/${group}`;
  const used = new Set<string>();
  const secrets: Record<string, string> = {};

  const importOne = (operation: Operation): ImportedDefinition => {
    const tool = { kind: 'tool' as const, name: operation.name, group };
    const toSchemas = posix.relative(posix.dirname(fileOf(tool)), folder);
    // These are collected separately, so that nothing is kept if the operation turns out to be unsupported.
    const [files, reasons]: [string[], string[]] = [[], []];
    const omit = (reason: string): void => void reasons.push(reason);
    const convert = (schema: Value, direction: Direction, name?: string): Schema => {
      const refer = (ref: string): string => {
        files.push(shared.fileOf(ref, direction));
        return `${toSchemas}/${files.at(-1)}`;
      };
      return convertSchema(schema, { document, direction, refer, omit }, name);
    };
    const { content, credentials } = toolOf(operation, api, { document, convert, omit });
    for (const file of files) used.add(file);
    for (const { secret, description } of credentials) secrets[secret] = description;
    omissions.push(...reasons.map((reason) => ({ at: operation.route, reason })));
    return { ...tool, content };
  };

  const operations = operationsOf(document, options.prefix ?? '', omissions);
  const tools = filterByOnly(operations, options.only, ({ id, name, route, tags }) => [
    id,
    name,
    route,
    ...tags,
  ]).flatMap(
    (operation) =>
      catchUnsupported(
        () => importOne(operation),
        (reason) => omissions.push({ at: operation.route, reason: `the whole operation, since ${reason}` }),
      ) ?? [],
  );
  if (!options.only) {
    for (const name of Object.keys(document.root.webhooks ?? {}))
      omissions.push({
        at: `webhook ${name}`,
        reason: 'all of it, since it is a call to you: give a workflow a trigger',
      });
  }
  const schemas = [...shared.files(used, omissions)].map(([file, schema]) => [
    `${folder}/${file}`,
    definitionText(schema),
  ]);
  const distinct = new Map(omissions.map((one) => [`${one.at} ${one.reason}`, one]));
  return {
    tools,
    allToolNames: operations.map(({ name }) => name),
    schemas: Object.fromEntries(schemas),
    vars: servers.vars(),
    secrets,
    omissions: [...distinct.values()],
  };
}

/** "Swagger Petstore - OpenAPI 3.0" is `swagger_petstore`. */
function shortName(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const significant = words.filter((word) => !/^(the|api|apis|openapi|rest|v?\d+)$/.test(word));
  return significant.slice(0, 3).join('_') || 'api';
}
