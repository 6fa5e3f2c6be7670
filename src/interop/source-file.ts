// Reads the file that an import is given. If the file is of the wrong kind, the error says what it seems to be.
import { readFileSync, statSync } from 'node:fs';
import type { YamlProblem } from '../compiler/index.ts';
import { decodeText, LineIndex } from '../compiler/index.ts';
import { UserError } from '../plan/user-error.ts';

export const MAX_BYTES = 32 * 1024 * 1024;
const ZIP_OR_GZIP = /^(504b0304|1f8b)/;

/** Patterns that identify kinds of file. The first match wins. */
const FILE_SIGNATURES: [RegExp, kind: string, advice?: string][] = [
  [/^\s*$/, 'empty'],
  [/^\s*<(!doctype html|html)/i, 'a web page', 'Download the raw file, not the page that shows it.'],
  [/^\s*</, 'XML'],
  [/"format":\s*"tenon-export"/, 'an export of Tenon', 'Use `tenon import json`.'],
  [/^version https:\/\/git-lfs/, 'a Git LFS pointer', 'Fetch its content with `git lfs pull`.'],
  [/(^|")swagger"?\s*:\s*["']?2/m, 'a Swagger 2.0 document', 'Convert it to OpenAPI 3 first, as swagger2openapi does.'],
  [/(^|")openapi"?\s*:\s*["']?3/m, 'an OpenAPI document', 'Use `tenon import openapi`.'],
  [/(^|")asyncapi"?\s*:/m, 'an AsyncAPI document'],
  [/"_postman_id"|schema\.getpostman\.com/, 'a Postman collection', 'Convert it to OpenAPI 3 first.'],
  [/"(mcpServers|inputSchema)"\s*:/, 'about an MCP server', 'Use `tenon import mcp`.'],
  [/^\s*---\n(.*\n){0,200}?description:.*\n(.*\n){0,200}?---/, 'a SKILL.md', 'Use `tenon import skill`.'],
  [/^(handler|command|http|steps):/m, 'a Tenon definition', 'Copy it into the catalog.'],
  [/(^|")\$schema"?\s*:/m, 'a JSON Schema'],
  [/^export (default|async|function|const)\b/m, 'TypeScript or JavaScript', 'Use `tenon import handler`.'],
  [/^\s*[{[]/, 'JSON of another kind'],
];

/** A file's text, with no byte order mark and with LF line ends. */
export function readSource(path: string): string {
  if (/^https?:\/\//i.test(path))
    throw new UserError('An import fetches nothing. Download the file and give its path.');
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats) throw new UserError(`There is no file ${path}.`);
  if (!stats.isFile()) throw new UserError(`${path} is ${stats.isDirectory() ? 'a folder, ' : ''}not a regular file.`);
  if (stats.size > MAX_BYTES) throw new UserError(`${path} has ${stats.size} bytes, and the limit is 32 MiB.`);
  const bytes = readFileSync(path);
  const text = decodeText(bytes);
  if (text !== undefined) return text;
  if (ZIP_OR_GZIP.test(bytes.toString('hex', 0, 4)))
    throw new UserError(`${path} seems to be an archive. Unpack it first.`);
  throw new UserError(`${path} is not UTF-8 text. If it is text in another encoding, save it as UTF-8.`);
}

/** Throws if the text looks like a known kind of file other than `wanted`. */
export function refuseOtherKind(path: string, text: string, wanted: string): void {
  const head = text.slice(0, 65_536);
  const [, kind, advice] = FILE_SIGNATURES.find(([signature]) => signature.test(head)) ?? [];
  if (kind && kind !== wanted)
    throw new UserError(`${path} is not ${wanted}: it seems to be ${kind}.${advice ? ` ${advice}` : ''}`);
}

export function throwYamlProblem(path: string, text: string, { range, message }: YamlProblem): never {
  const { line, column } = new LineIndex(text).positionOf(range);
  throw new UserError(`${path}:${line}:${column}: ${message}`);
}
