// An OpenAPI description as tools: one an operation.
import { parse, posix } from 'node:path';
import type { Value } from '../../expr/value.ts';
import type { Schema } from '../../plan/reference.ts';
import { UserError } from '../../plan/user-error.ts';
import { childOf } from '../../schema/pointer.ts';
import { chosenOf, definitionText, type Imported } from '../imported.ts';
import { safeName } from '../names.ts';
import { type Omission, unlessInexpressible } from '../omission.ts';
import { openDocument, textOf } from './document.ts';
import { type Operation, operationsOf } from './operations.ts';
import { placeOf } from './parameters.ts';
import { convertSchema } from './schema.ts';
import { Security } from './security.ts';
import { Servers } from './servers.ts';
import { SharedSchemas } from './shared-schemas.ts';
import type { Side } from './sides.ts';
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
  tools: Imported[];
  /** The name of each operation's tool, chosen or not. */
  offered: string[];
  /** The text of the shared schemas, by their paths from the catalog's root. */
  schemas: Record<string, string>;
  vars: Record<string, string>;
  /** What each secret must hold. */
  secrets: Record<string, string>;
  omissions: Omission[];
}

/** `fileOf` tells where a tool's file goes, since its references are relative to that. */
export async function importOpenApi(
  path: string,
  options: OpenApiOptions,
  fileOf: (tool: Omit<Imported, 'content'>) => string,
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
  const api = { security, servers, guarded: new Set(security.all().map(placeOf)) };
  const shared = new SharedSchemas(document);
  const folder = `schemas/${group}`;
  const used = new Set<string>();
  const secrets: Record<string, string> = {};

  const importOne = (operation: Operation): Imported => {
    const tool = { kind: 'tool' as const, name: operation.name, group };
    const toSchemas = posix.relative(posix.dirname(fileOf(tool)), folder);
    // Nothing is kept of an operation that turns out to be impossible.
    const [files, reasons]: [string[], string[]] = [[], []];
    const omit = (reason: string): void => void reasons.push(reason);
    const convert = (schema: Value, side: Side, name?: string): Schema => {
      const refer = (ref: string): string => {
        files.push(shared.fileOf(ref, side));
        return `${toSchemas}/${files.at(-1)}`;
      };
      return convertSchema(schema, { document, side, refer, omit }, name);
    };
    const { content, credentials } = toolOf(operation, api, { document, convert, omit });
    for (const file of files) used.add(file);
    for (const { secret, holds } of credentials) secrets[secret] = holds;
    omissions.push(...reasons.map((reason) => ({ at: operation.route, reason })));
    return { ...tool, content };
  };

  const offered = operationsOf(document, options.prefix ?? '', omissions);
  const tools = chosenOf(offered, options.only, ({ id, name, route, tags }) => [id, name, route, ...tags]).flatMap(
    (operation) =>
      unlessInexpressible(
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
    offered: offered.map(({ name }) => name),
    schemas: Object.fromEntries(schemas),
    vars: servers.vars(),
    secrets,
    omissions: [...distinct.values()],
  };
}

/** "Swagger Petstore - OpenAPI 3.0" is `swagger_petstore`. */
function shortName(title: string): string {
  const words = title.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  const telling = words.filter((word) => !/^(the|api|apis|openapi|rest|v?\d+)$/.test(word));
  return telling.slice(0, 3).join('_') || 'api';
}
