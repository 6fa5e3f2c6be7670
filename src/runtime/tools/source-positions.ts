import { readFileSync } from 'node:fs';
import { SourceMap, type SourceMapping } from 'node:module';
import { SOURCE_MAP_PREFIX } from '../../plan/release.ts';

const maps = new Map<string, SourceMap | undefined>();

/** Rewrites the frames of a stack that lie in a release's handlers to the catalog's file, line and column. */
export function mapStack(stack: string, bundleUrl: string): string {
  const [head, ...frames] = stack.split(`${bundleUrl}:`);
  return head + frames.map((frame) => mapFrame(frame, bundleUrl)).join('');
}

/** `frame` is what follows the bundle's URL: the line, the column and the text up to the next frame in it. */
function mapFrame(frame: string, bundleUrl: string): string {
  const [position = '', line, column] = /^(\d+):(\d+)/.exec(frame) ?? [];
  const entry = (position && sourceMapOf(bundleUrl)?.findEntry(Number(line) - 1, Number(column) - 1)) as SourceMapping;
  // The nearest entry may lie on an earlier line, and then the frame is in the engine.
  if (!entry?.originalSource || entry.generatedLine !== Number(line) - 1) return `${bundleUrl}:${frame}`;
  return `${entry.originalSource}:${entry.originalLine + 1}:${entry.originalColumn + 1}${frame.slice(position.length)}`;
}

function sourceMapOf(bundleUrl: string): SourceMap | undefined {
  if (!maps.has(bundleUrl)) maps.set(bundleUrl, readSourceMap(bundleUrl));
  return maps.get(bundleUrl);
}

function readSourceMap(bundleUrl: string): SourceMap | undefined {
  try {
    const bundle = readFileSync(new URL(bundleUrl), 'latin1');
    const encoded = bundle.slice(bundle.lastIndexOf(SOURCE_MAP_PREFIX) + SOURCE_MAP_PREFIX.length);
    return new SourceMap(JSON.parse(Buffer.from(encoded, 'base64').toString()));
  } catch {
    // The handler's own error matters more than its position.
    return undefined;
  }
}
