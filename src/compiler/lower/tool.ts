// Lowers a tool and its implementation: a handler, a command, an HTTP request or a tool of an MCP server.
import { type Expr, fieldsRead } from '../../expr/tree.ts';
import { byCodeUnit } from '../../expr/value.ts';
import { expressionsOfRequest, type Implementation, type Tool } from '../../plan/definition.ts';
import { parseRate } from '../../plan/duration.ts';
import type { RawHttp, RawTool } from '../../plan/format/files.ts';
import { listChoices } from '../../schema/messages.ts';
import { childPlace, type Place } from '../diagnostics/diagnostic.ts';
import { type Lowering, omitUndefined } from './lowering.ts';
import { lowerRetry } from './step.ts';

const IMPLEMENTATIONS = ['handler', 'command', 'http', 'mcp'] as const;
const DEFAULT_TIMEOUT = 30_000;

type ToolParts = Pick<
  Tool,
  'effect' | 'idempotent' | 'audience' | 'implementation' | 'secrets' | 'files' | 'timeout' | 'retry' | 'lock' | 'rate'
>;

export function lowerTool(raw: RawTool, place: Place, lowering: Lowering): ToolParts {
  const implementation =
    lowerImplementation(raw, place, lowering) ?? lowering.placeholder({ via: 'handler', path: '' }, place);
  const secretsRead = implementation.via === 'http' ? fieldsRead('secrets', expressionsOfRequest(implementation)) : [];
  const rate = raw.rate === undefined ? undefined : parseRate(raw.rate);
  return {
    effect: raw.effect ?? 'write',
    idempotent: raw.idempotent ?? false,
    audience: raw.audience === 'public' ? 'public' : undefined,
    implementation,
    secrets: [...new Set([...(raw.secrets?.flat() ?? []), ...secretsRead])].sort(byCodeUnit),
    files: lowerFiles(raw, childPlace(place, 'files'), lowering),
    timeout: lowering.duration(raw.timeout, childPlace(place, 'timeout')) ?? DEFAULT_TIMEOUT,
    retry: lowerRetry(raw.retry, childPlace(place, 'retry'), lowering),
    lock: lowering.expression(raw.lock, childPlace(place, 'lock')),
    rate: rate && lowering.origins.set(rate, childPlace(place, 'rate')),
  };
}

function lowerImplementation(raw: RawTool, top: Place, lowering: Lowering): Implementation | undefined {
  const [via, ...others] = Object.keys(raw).filter((key) => IMPLEMENTATIONS.some((one) => one === key));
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
  if (via === undefined || others.length > 0) return undefined;

  const place = childPlace(top, via);
  if (raw.http) return lowering.origins.set(lowerHttp(raw.http, place, lowering), place);
  if (lowering.hasErrorWithin(place)) return undefined;
  if (raw.mcp) return lowerMcp(raw, raw.mcp, top, lowering);
  if (raw.command) return lowerCommand(raw.command, place, lowering);
  const path = lowering.path(raw.handler ?? '', place);
  return path === undefined ? undefined : lowering.origins.set({ via: 'handler', path }, place);
}

function lowerCommand(command: string[], place: Place, lowering: Lowering): Implementation | undefined {
  const argv = lowerArguments(command, place, lowering, (word, at) => lowering.literalText(word, at));
  return argv && lowering.origins.set({ via: 'command', argv }, place);
}

function lowerMcp(raw: RawTool, mcp: Required<RawTool>['mcp'], top: Place, lowering: Lowering): Implementation {
  for (const key of (['secrets', 'files'] as const).filter((one) => raw[one])) {
    const hint = 'Give them to its server, in tenon.yaml.';
    lowering.reportMisplaced(childPlace(top, key), `An \`mcp\` tool has no \`${key}\` of its own.`, hint);
  }
  const place = childPlace(top, 'mcp');
  const tool = lowering.literalText(mcp.tool, childPlace(place, 'tool'));
  return lowering.origins.set({ via: 'mcp', server: mcp.server, tool }, place);
}

function lowerHttp(raw: RawHttp, place: Place, lowering: Lowering): Implementation {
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
  return omitUndefined({
    via: 'http',
    method,
    url: part('url') as Expr,
    query: part('query'),
    headers: part('headers'),
    json: part('json'),
    form: part('form'),
  });
}

function lowerFiles(raw: RawTool, place: Place, lowering: Lowering): string[] {
  if (raw.http && raw.files) {
    lowering.reportMisplaced(place, 'An `http` tool runs no code that could read `files`.');
    return lowering.placeholder([], place);
  }
  return raw.mcp && raw.files ? lowering.placeholder([], place) : lowerPaths(raw.files, place, lowering);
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
