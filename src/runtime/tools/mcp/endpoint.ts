import { join } from 'node:path';
import type { JsonObject } from '../../../expr/value.ts';
import type { McpServerSettings } from '../../../plan/settings.ts';
import type { CallContext } from '../../calls/context.ts';
import { settingReader } from '../setting.ts';
import type { McpEndpoint } from './protocol.ts';

/** Throws `ToolError` if something that the server reads is not set. */
export function resolveMcpEndpoint(
  name: string,
  server: McpServerSettings,
  vars: JsonObject,
  { environment, files, limits }: Pick<CallContext, 'environment' | 'files' | 'limits'>,
): McpEndpoint {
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
