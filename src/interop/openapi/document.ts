// Loads an OpenAPI document and the local files that it refers to, and resolves its `$ref`s.
import { existsSync, realpathSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { unescape as percentDecode } from 'node:querystring';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { $RefParser, type FileInfo } from '@apidevtools/json-schema-ref-parser';
import { parseYaml } from '../../compiler/index.ts';
import { isObject, type Json, type JsonObject, type Value } from '../../expr/value.ts';
import { UserError } from '../../plan/user-error.ts';
import { showJsonPath } from '../../schema/messages.ts';
import { childOf, type JsonPath, pointerKeys } from '../../schema/pointer.ts';
import { isInside } from '../../source/paths.ts';
import { type Omission, UnsupportedError } from '../omission.ts';
import { readSource, refuseOtherKind, throwYamlProblem } from '../source-file.ts';

const KIND = 'an OpenAPI document';
/** The `$ref` parser rewrites `file:` URLs, so files are given to it under a scheme that it leaves alone. */
const SCHEME = 'source:';

export interface OpenApiDocument {
  root: JsonObject;
  /** The value that a `$ref` points to. */
  target(ref: string): Json;
  /** Resolves an object that may be given as a `$ref`. `what` names it in errors. */
  object(value: Value, what: string): JsonObject;
}

export async function openDocument(
  path: string,
  within: string | undefined,
  omissions: Omission[],
): Promise<OpenApiDocument> {
  const root = readRoot(path, omissions);
  const real = realpathSync(path);
  const base = pathToFileURL(real).href.replace('file:', SCHEME);
  if (within !== undefined && !existsSync(within)) throw new UserError(`There is no folder ${within}.`);
  const folder = within === undefined ? dirname(real) : realpathSync(within);

  // The error for an unreadable file is kept, so that only the operations that need the file fail.
  const files = new Map<string, Json | Error>([[base, root]]);
  const read = ({ url }: FileInfo): JsonObject => {
    try {
      const file = permittedFile(url, folder);
      const value = parseFile(file, readSource(file), omissions);
      makeRefsAbsolute(value, url, false);
      files.set(url, value);
      return { value };
    } catch (error) {
      files.set(url, error as Error);
      return {};
    }
  };
  makeRefsAbsolute(root, base, true);
  await new $RefParser().resolve(base, root, {
    resolve: { file: false, http: false, folder: { order: 1, canRead: true, read } },
    parse: { json: false, yaml: false, text: false, binary: false, parsed: PASS_THROUGH_PARSER },
  });

  const targets = new Map<string, Json>();
  const target = (ref: string): Json => {
    if (!targets.has(ref)) targets.set(ref, lookUp(files, ref, base));
    return targets.get(ref) as Json;
  };
  const object = (value: Value, what: string, hops = 0): JsonObject => {
    if (!isObject(value)) throw new UnsupportedError(`${what} is not a mapping`);
    const { $ref, ...own } = value;
    if (typeof $ref !== 'string') return value;
    if (hops > 20) throw new UnsupportedError(`${what} refers to itself`);
    return { ...object(target($ref), what, hops + 1), ...own };
  };
  return { root, target, object };
}

const PASS_THROUGH_PARSER = {
  order: 1,
  canParse: true,
  allowEmpty: true,
  parse: ({ data }: FileInfo): unknown => data,
};

function readRoot(path: string, omissions: Omission[]): JsonObject {
  const text = readSource(path);
  if (!/(^ *|["'])openapi["']?\s*:/m.test(text)) refuseOtherKind(path, text, KIND);
  const root = parseFile(path, text, omissions);
  if (!isObject(root) || root.openapi === undefined) {
    refuseOtherKind(path, text, KIND);
    throw new UserError(`${path} is not ${KIND}: it has no \`openapi\` key at its top.`);
  }
  if (!/^3($|\.[01]($|\.))/.test(String(root.openapi)))
    throw new UserError(`${path} is OpenAPI ${JSON.stringify(root.openapi)}, and only 3.0 and 3.1 are read.`);
  return root;
}

function permittedFile(url: string, folder: string): string {
  if (!url.startsWith(`${SCHEME}///`)) throw new Error('it is a URL, and nothing is fetched');
  const file = resolve(fileURLToPath(url.replace(SCHEME, 'file:')));
  const real = existsSync(file) ? realpathSync(file) : file;
  if (!isInside(folder, real)) throw new Error("it is outside the document's folder, which --root can widen");
  if (/(^|[\\/])\./.test(relative(folder, real)) || !/\.(ya?ml|json)$/i.test(real))
    throw new Error('only .yaml, .yml and .json files that are not hidden are read');
  return relative('.', real);
}

/**
 * Makes a file's references absolute, so that a part of it means the same wherever it is used. References within the
 * main file stay relative. One that is not a valid URL is replaced by one that resolves to nothing.
 */
function makeRefsAbsolute(value: Json, url: string, isMain: boolean): void {
  if (typeof value !== 'object' || value === null) return;
  if (isObject(value) && typeof value.$ref === 'string' && !(isMain && value.$ref.startsWith('#')))
    value.$ref = URL.canParse(value.$ref, url) ? new URL(value.$ref, url).href : `#${encodeURIComponent(value.$ref)}`;
  for (const inner of Object.values(value)) makeRefsAbsolute(inner, url, isMain);
}

function lookUp(files: Map<string, Json | Error>, ref: string, base: string): Json {
  const url = new URL(ref, base);
  const file = files.get(url.href.replace(/#.*/, ''));
  // A URL may hold a credential before its host or after its path.
  const shown =
    url.protocol === SCHEME
      ? percentDecode(ref.replace(new URL('.', base).href, '').replace(`${SCHEME}//`, ''))
      : `${url.protocol}//${url.host}${url.pathname}`;
  if (file instanceof Error) throw new UnsupportedError(`${shown} is not read: ${file.message.replace(/\.$/, '')}`);
  const pointer = percentDecode(url.hash.slice(1));
  const found = /^(\/|$)/.test(pointer) ? pointerKeys(pointer).reduce(childOf, file) : undefined;
  if (found == null) throw new UnsupportedError(`there is nothing at ${shown}`);
  return found;
}

export function textOf(value: Value): string | undefined {
  return typeof value === 'string' && value.trim() !== '' ? value.trim() : undefined;
}

export function itemsOf(value: Value, what: string): Json[] {
  if (value != null && !Array.isArray(value)) throw new UnsupportedError(`${what} is not a list`);
  return value ?? [];
}

/** A mapping's entries, without its `x-` extensions. */
export function entriesOf(value: Value, what: string): [string, Json][] {
  if (value != null && !isObject(value)) throw new UnsupportedError(`${what} is not a mapping`);
  return Object.entries(value ?? {}).filter(([key]) => !key.startsWith('x-'));
}

/** Keys that can be dropped without a warning. A bound that cannot be read exactly is beyond any possible value. */
const DROPPABLE_KEY = /^(examples?|default|info|x-.*|(exclusiveM|m)(in|ax)imum)$/;

function parseFile(path: string, text: string, omissions: Omission[]): Json {
  const json = tryParseJson(text);
  if (json !== undefined) return json;
  const { value, problems, invalidPaths } = parseYaml(text);
  const fatal = problems.find(({ code }) => value === undefined || code !== 'ambiguous-yaml');
  if (fatal) throwYamlProblem(path, text, fatal);
  // OpenAPI documents often have values such as 9223372036854775807 and 007, which are errors in a catalog. Their keys
  // are dropped.
  for (const place of invalidPaths) {
    const keyed: JsonPath = place.slice(0, place.findLastIndex((step) => typeof step === 'string') + 1);
    const holder = keyed.slice(0, -1).reduce(childOf, value);
    const key = String(keyed.at(-1));
    if (!isObject(holder) || !Object.hasOwn(holder, key)) continue;
    delete holder[key];
    if (keyed.some((step, at) => DROPPABLE_KEY.test(String(step)) && keyed[at - 1] !== 'properties')) continue;
    omissions.push({
      at: `${path}: ${showJsonPath(keyed)}`,
      reason: 'YAML does not read it as it is written; quote it',
    });
  }
  return value ?? null;
}

/** Large documents tend to be JSON, which Node parses far faster. If that fails, the YAML parser locates the error. */
function tryParseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
