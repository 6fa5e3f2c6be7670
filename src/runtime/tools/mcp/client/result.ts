import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import type { Json, JsonObject } from '../../../../expr/value.ts';
import { CallError } from '../../../calls/failure.ts';
import type { McpCall } from '../protocol.ts';
import { parseExactJson } from './transport.ts';

/** A step's result: the structured content, or else the text, or else the content by its kind. */
export function valueOfResult(result: CallToolResult, { endpoint, tool, structured }: McpCall): Json {
  const { content = [], isError } = result;
  const data = result.structuredContent as Json | undefined;
  const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  if (isError) {
    const message = `The tool ${tool} of the server ${endpoint.name} failed${text ? `: ${text}` : '.'}`;
    throw new CallError('tool_error', message, data === undefined ? undefined : { data });
  }
  if (data !== undefined && data !== null) return data;
  if (content.every((block) => block.type === 'text')) {
    if (!structured) return content.length === 0 ? null : text;
    const parsed = /^\s*[[{]/.test(text) ? parseExactJson(text) : undefined;
    if (parsed !== undefined) return parsed;
  }
  const urlsOf = (type: 'image' | 'audio'): string[] =>
    content.flatMap((block) => (block.type === type ? `data:${block.mimeType};base64,${block.data}` : []));
  return { text, images: urlsOf('image'), audio: urlsOf('audio'), resources: content.flatMap(resourcesOf) };
}

function resourcesOf(block: ContentBlock): JsonObject[] {
  const resource = block.type === 'resource' ? block.resource : block.type === 'resource_link' ? block : undefined;
  if (!resource) return [];
  const { type: _, _meta, ...fields } = resource as JsonObject;
  return [fields];
}
