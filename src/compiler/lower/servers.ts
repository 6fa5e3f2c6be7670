import { type Expr, fieldsRead } from '../../expr/tree.ts';
import { byCodeUnit } from '../../expr/value.ts';
import type { RawServer } from '../../plan/format/settings.ts';
import { expressionsOfServer, type McpServerSettings } from '../../plan/settings.ts';
import { childPlace, type Place } from '../diagnostics/finding.ts';
import { lowerArguments, lowerPaths } from './command.ts';
import { type Lowering, omitUndefined } from './lowering.ts';

/** The keys that go with each way to reach a server. */
const TRANSPORT_KEYS = { command: ['env', 'files'], url: ['headers'] } as const;

export function lowerServer(raw: RawServer, place: Place, lowering: Lowering): McpServerSettings {
  if (lowering.isDamaged(place) || !hasOneTransport(raw, place, lowering)) {
    return lowering.placeholder({ files: [], secrets: [] }, place);
  }
  const part = (key: 'env' | 'url' | 'headers'): Expr | undefined =>
    lowering.expression(raw[key], childPlace(place, key));
  const word = (text: string, at: Place): Expr => lowering.expression(text, at) as Expr;
  const parts = {
    command: raw.command && lowerArguments(raw.command, childPlace(place, 'command'), lowering, word),
    env: part('env'),
    url: part('url'),
    headers: part('headers'),
    files: lowerPaths(raw.files, childPlace(place, 'files'), lowering),
  };
  const server = omitUndefined({
    ...parts,
    secrets: fieldsRead('secrets', expressionsOfServer(parts)).sort(byCodeUnit),
  });
  const isBroken = (raw.command && !parts.command) || lowering.origins.isBroken(parts.files);
  return isBroken ? lowering.placeholder(server, place) : lowering.origins.set(server, place);
}

function hasOneTransport(raw: RawServer, place: Place, lowering: Lowering): boolean {
  const [way, second] = Object.keys(raw).filter((key) => key === 'command' || key === 'url');
  if (!way) lowering.report({ code: 'missing-key', at: place, message: 'A server needs `command` or `url`.' });
  else if (second) lowering.reportMisplaced(childPlace(place, second), 'A server has `command` or `url`, not both.');
  else {
    const other = way === 'url' ? 'command' : 'url';
    for (const key of TRANSPORT_KEYS[other].filter((one) => raw[one])) {
      lowering.reportMisplaced(
        childPlace(place, key),
        `\`${key}\` goes with \`${other}\`, but this server has \`${way}\`.`,
      );
    }
  }
  return way !== undefined && second === undefined;
}
