import { join } from 'node:path';
import type { JsonObject } from '../../expr/value.ts';
import type { Server } from '../../plan/server.ts';
import type { ToolContext } from '../tools/call.ts';
import { settingReader } from '../tools/setting.ts';
import type { Endpoint } from './errand.ts';

/** Throws `ToolError` if something that the server reads is not set. */
export function endpointOf(
  name: string,
  server: Server,
  vars: JsonObject,
  { environment, files, limits }: Pick<ToolContext, 'environment' | 'files' | 'limits'>,
): Endpoint {
  const { value, url } = settingReader(`servers.${name}`, vars, environment);
  return {
    name,
    argv: server.command?.map((word) => ('file' in word ? join(files, word.file) : value('command', word))),
    env: value('env', server.env),
    url: url(server.url),
    headers: value('headers', server.headers),
    valueBytes: limits.valueBytes,
  };
}
