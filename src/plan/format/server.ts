import { type Static, Type } from '@sinclair/typebox';
import { Command, mapOf, mapping, optional, required, Text } from './parts.ts';

export const ServerFormat = mapping('a server', {
  command: optional(
    Command,
    'A process that speaks MCP on its standard streams. Arguments that start with ./ are files of the catalog.',
  ),
  env: optional(mapOf(Type.String()), 'Its environment, beside HOME, PATH and the like. It inherits nothing else.'),
  files: optional(Type.Array(Text), 'Further files that the command needs. They are locked and shipped.'),
  url: optional(Text, 'An endpoint that speaks Streamable HTTP.'),
  headers: optional(mapOf(Text), 'Headers by name, sent to the `url`.'),
});

export const McpFormat = mapping('mcp', {
  server: required(Text, 'A name under `servers` in tenon.yaml.'),
  tool: required(Text, "The server's name for the tool."),
});

export type RawServer = Static<typeof ServerFormat>;
