// Lowers a tool and its implementation: a handler, a command, an HTTP request or a tool of an MCP server.
import { type Expr, fieldsRead } from '../../expr/tree.ts';
import { assertNever, byCodeUnit } from '../../expr/value.ts';
import { expressionsOfRequest, type Implementation, type Tool, type ToolKind } from '../../plan/definition.ts';
import { parseRate } from '../../plan/duration.ts';
import type { RawContract, RawHttp, RawTool } from '../../plan/format/files.ts';
import { listChoices } from '../../schema/messages.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import { type Lowering, type OnlyKeys, omitUndefined } from './lowering.ts';
import { lowerRetry } from './step.ts';

/** Returns undefined if the value is invalid. `top` is the place of the tool's file. */
type LowerImplementation = (raw: RawTool, top: Place, lowering: Lowering) => Implementation | undefined;

/** How each kind of tool is lowered. The kind is also the YAML key that holds the implementation. */
const LOWER_IMPLEMENTATION: Record<ToolKind, LowerImplementation> = {
  handler: lowerHandler,
  command: lowerCommand,
  http: lowerHttp,
  mcp: lowerMcp,
};
const IMPLEMENTATIONS = Object.keys(LOWER_IMPLEMENTATION) as ToolKind[];
const DEFAULT_TIMEOUT = 30_000;

type ToolParts = Pick<
  Tool,
  'effect' | 'idempotent' | 'audience' | 'implementation' | 'secrets' | 'files' | 'timeout' | 'retry' | 'lock' | 'rate'
>;

export function lowerTool(raw: RawTool, place: Place, lowering: Lowering): ToolParts {
  const { effect, idempotent, audience, secrets, files, timeout, retry, lock, rate, ...rest } = raw;
  // The keys that all definitions have are lowered in catalog.ts.
  rest satisfies OnlyKeys<typeof rest, ToolKind | keyof RawContract>;

  const implementation =
    lowerImplementation(raw, place, lowering) ?? lowering.placeholder({ via: 'handler', path: '' }, place);
  const secretsRead = fieldsRead('secrets', expressionsOfImplementation(implementation));
  const parsedRate = rate === undefined ? undefined : parseRate(rate);
  return {
    effect: effect ?? 'write',
    idempotent: idempotent ?? false,
    audience: audience === 'public' ? 'public' : undefined,
    implementation,
    secrets: [...new Set([...(secrets?.flat() ?? []), ...secretsRead])].sort(byCodeUnit),
    files: lowerFiles(files, raw, childPlace(place, 'files'), lowering),
    timeout: lowering.duration(timeout, childPlace(place, 'timeout')) ?? DEFAULT_TIMEOUT,
    retry: lowerRetry(retry, childPlace(place, 'retry'), lowering),
    lock: lowering.expression(lock, childPlace(place, 'lock')),
    rate: parsedRate && lowering.origins.set(parsedRate, childPlace(place, 'rate')),
  };
}

/** Returns the expressions in a tool's implementation. These may read `env` and `secrets`. */
export function expressionsOfImplementation(implementation: Implementation): (Expr | undefined)[] {
  switch (implementation.via) {
    case 'http':
      return expressionsOfRequest(implementation);
    case 'handler':
    case 'command':
    case 'mcp':
      return [];
    default:
      return assertNever(implementation);
  }
}

function lowerImplementation(raw: RawTool, top: Place, lowering: Lowering): Implementation | undefined {
  const [via, ...others] = Object.keys(raw).filter((key): key is ToolKind => Object.hasOwn(LOWER_IMPLEMENTATION, key));
  for (const other of others) {
    lowering.reportMisplaced(
      childPlace(top, other),
      `A tool has one implementation, but this has both \`${via}\` and \`${other}\`.`,
    );
  }
  if (
    via === undefined &&
    ![[], ...IMPLEMENTATIONS.map((key) => [key])].some((path) => lowering.hasErrorAt(childPlace(top, ...path)))
  ) {
    const hint = 'Every .yaml file in tools/ is a tool. Keep schemas and data in another folder.';
    lowering.report({
      code: 'missing-key',
      at: top,
      message: `A tool needs ${listChoices(IMPLEMENTATIONS.map((key) => `\`${key}\``))}.`,
      hint,
    });
  }
  return via === undefined || others.length > 0 ? undefined : LOWER_IMPLEMENTATION[via](raw, top, lowering);
}

function lowerHandler({ handler = '' }: RawTool, top: Place, lowering: Lowering): Implementation | undefined {
  const place = childPlace(top, 'handler');
  const path = lowering.hasErrorWithin(place) ? undefined : lowering.path(handler, place);
  return path === undefined ? undefined : lowering.origins.set({ via: 'handler', path }, place);
}

function lowerCommand({ command = [] }: RawTool, top: Place, lowering: Lowering): Implementation | undefined {
  const place = childPlace(top, 'command');
  if (lowering.hasErrorWithin(place)) return undefined;
  const argv = lowerArguments(command, place, lowering, (word, at) => lowering.literalText(word, at));
  return argv && lowering.origins.set({ via: 'command', argv }, place);
}

function lowerMcp(raw: RawTool, top: Place, lowering: Lowering): Implementation | undefined {
  const { mcp } = raw;
  const place = childPlace(top, 'mcp');
  if (!mcp || lowering.hasErrorWithin(place)) return undefined;
  for (const key of (['secrets', 'files'] as const).filter((one) => raw[one])) {
    const hint = 'Give them to its server, in tenon.yaml.';
    lowering.reportMisplaced(childPlace(top, key), `An \`mcp\` tool has no \`${key}\` of its own.`, hint);
  }
  const tool = lowering.literalText(mcp.tool, childPlace(place, 'tool'));
  return lowering.origins.set({ via: 'mcp', server: mcp.server, tool }, place);
}

function lowerHttp({ http: raw }: RawTool, top: Place, lowering: Lowering): Implementation | undefined {
  if (!raw) return undefined;
  const place = childPlace(top, 'http');
  const [body, second] = Object.keys(raw).filter((key) => key === 'json' || key === 'form');
  const method = raw.method ?? (body ? 'POST' : 'GET');
  if (second) lowering.reportMisplaced(childPlace(place, second), 'A request has one body: `json` or `form`.');
  else if (body && (method === 'GET' || method === 'HEAD')) {
    lowering.reportMisplaced(
      childPlace(place, body),
      `A ${method} request has no body.`,
      'Use `query`, or another `method`.',
    );
  }
  const part = (key: keyof RawHttp): Expr | undefined => lowering.expression(raw[key], childPlace(place, key));
  const request = omitUndefined<Implementation>({
    via: 'http',
    method,
    url: part('url') as Expr,
    query: part('query'),
    headers: part('headers'),
    json: part('json'),
    form: part('form'),
  });
  return lowering.origins.set(request, place);
}

function lowerFiles(files: RawTool['files'], raw: RawTool, place: Place, lowering: Lowering): string[] {
  if (raw.http && files) {
    lowering.reportMisplaced(place, 'An `http` tool runs no code that could read `files`.');
    return lowering.placeholder([], place);
  }
  return raw.mcp && files ? lowering.placeholder([], place) : lowerPaths(files, place, lowering);
}

/**
 * Lowers a command line. An argument that starts with `./` or `../` is a file of the catalog, and `lowerWord` lowers
 * each other one. The result is undefined if a path is invalid.
 */
export function lowerArguments<Word>(
  command: string[],
  place: Place,
  lowering: Lowering,
  lowerWord: (word: string, place: Place) => Word,
): (Word | { file: string })[] | undefined {
  if (command[0] === '')
    lowering.report({ code: 'invalid-value', at: childPlace(place, 0), message: 'The name of the program is empty.' });
  const argv = command.map((argument, index) => {
    const at = childPlace(place, index);
    if (!/^\.\.?[/\\]/.test(argument)) return lowerWord(argument, at);
    const file = lowering.path(lowering.literalText(argument, at), at);
    return file === undefined || argument.includes('${{') ? undefined : lowering.origins.set({ file }, at);
  });
  return argv.includes(undefined) ? undefined : (argv as (Word | { file: string })[]);
}

export function lowerPaths(written: string[] = [], place: Place, lowering: Lowering): string[] {
  const files = written.flatMap((path, index) => lowering.path(path, childPlace(place, index)) ?? []);
  return files.length < written.length || lowering.hasErrorWithin(place)
    ? lowering.placeholder(files, place)
    : lowering.origins.set(files, place);
}
