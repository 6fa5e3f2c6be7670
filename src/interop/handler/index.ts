// Imports a typed function as a tool, with schemas derived from its parameter and return types.
import { realpathSync } from 'node:fs';
import { basename, dirname, parse, posix, relative, sep } from 'node:path';
import { quote } from '../../expr/show.ts';
import type { JsonObject } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { isInside } from '../../source/paths.ts';
import type { SourceTree } from '../../source/tree.ts';
import { definitionFileResolver, type ImportedDefinition } from '../definitions.ts';
import { safeName } from '../names.ts';
import type { Omission } from '../omission.ts';
import { readSource, refuseOtherKind } from '../source-file.ts';
import { commentOf, type DocComment, reportMisspelledTag, valueOfTag } from './comments.ts';
import { findHandler, type HandlerFunction } from './program.ts';
import { SchemaWriter } from './schema.ts';
import { ts } from './typescript.packed.ts';

const TOOL_TAGS = ['category', 'owner', 'deprecated', 'effect', 'idempotent', 'audience', 'timeout', 'rate', 'secrets'];

export interface HandlerOptions {
  name?: string;
  export?: string;
}

export function importHandler(
  tree: SourceTree,
  path: string,
  options: HandlerOptions,
): { tool: ImportedDefinition; omissions: Omission[] } {
  const text = readSource(path);
  if (!/\.[cm]?[jt]sx?$/.test(path) || /\.d\.[cm]?ts$/.test(path)) {
    refuseOtherKind(path, text, 'TypeScript or JavaScript');
    throw new UserError(
      `${path} is not a TypeScript or JavaScript module with code: its name ends in ${/\..*/.exec(basename(path))?.[0] ?? 'nothing'}.`,
    );
  }
  const file = realpathSync.native(path);
  if (!isInside(tree.directory, file))
    throw new UserError(
      `${path} is outside the catalog. A handler is locked and shipped with it, so move it in first, such as into tools/.`,
    );
  const handler = findHandler(file, tree.directory, options.export);
  const { exported, symbol, signature, checker } = handler;
  const stem = parse(file).name === 'index' ? basename(dirname(file)) : parse(file).name;
  const name = options.name?.normalize('NFC') ?? safeName(exported === 'default' ? stem : exported);

  const inCatalog = relative(tree.directory, file).split(sep).join('/');
  const folder = posix.dirname(definitionFileResolver(tree)({ kind: 'tool', name }));
  const module = posix.relative(folder, inCatalog).replace(/^(?!\.\.\/)/, './');
  const omissions: Omission[] = [];
  const comments = [commentOf(symbol, checker), commentOf(signature, checker)];
  const comment = comments.find(({ text, tags }) => text || tags.length > 0) ?? { text: '', tags: [] };
  const contract = contractOf(path, handler, omissions);
  const content = {
    description: comment.text || undefined,
    ...keysOf(comment, omissions),
    ...contract,
    handler: module,
  };
  if (exported === 'default') return { tool: { kind: 'tool', name, content }, omissions };
  // A tool runs a module's default export, so a named export needs a module that re-exports it.
  const reexportFile = `${name}.handler.ts`;
  const files = { [reexportFile]: `export { ${exported} as default } from ${quote(module)};\n` };
  return { tool: { kind: 'tool', name, content: { ...content, handler: `./${reexportFile}` }, files }, omissions };
}

function keysOf({ tags }: DocComment, omissions: Omission[]): JsonObject {
  const keys: JsonObject = {};
  for (const [tag, text] of tags) {
    if (!TOOL_TAGS.includes(tag))
      reportMisspelledTag(tag, TOOL_TAGS, (reason) => omissions.push({ at: 'the function', reason }));
    else if (tag === 'secrets') keys.secrets = [...((keys.secrets ?? []) as string[]), ...text.split(/[\s,]+/)];
    else if (tag === 'deprecated') keys.deprecated = text ? { reason: text } : true;
    else keys[tag] = tag === 'idempotent' ? valueOfTag(text) : text;
  }
  return keys;
}

function contractOf(
  path: string,
  handler: HandlerFunction,
  omissions: Omission[],
): { input?: JsonObject; output?: JsonObject } {
  const { checker, signature } = handler;
  const [input, context, third] = signature.parameters.map((parameter) => checker.getTypeOfSymbol(parameter));
  const isPlain = (type: ts.Type): boolean => {
    const core = checker.getNonNullableType(type);
    return (
      (core.flags & (ts.TypeFlags.StringLike | ts.TypeFlags.NumberLike | ts.TypeFlags.BooleanLike)) !== 0 ||
      checker.isArrayType(core)
    );
  };
  if (third || (context && isPlain(context)))
    throw new UserError(`${path}: a handler is called as (input, ctx). Gather its parameters into one object.`);
  const schemaOf = (side: 'input' | 'output', type: ts.Type | undefined): JsonObject | undefined => {
    try {
      const schema = type && new SchemaWriter(handler, side, omissions).write(type);
      if (!schema || Object.keys(schema).length > 0) return schema;
      omissions.push({ at: side, reason: 'its schema, since the function gives it no type' });
      return undefined;
    } catch (error) {
      throw error instanceof UserError ? new UserError(`${path}: ${error.message}`) : error;
    }
  };
  const result = signature.getReturnType();
  return { input: schemaOf('input', input), output: schemaOf('output', checker.getAwaitedType(result) ?? result) };
}
