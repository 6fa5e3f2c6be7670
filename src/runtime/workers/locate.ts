import { readFileSync } from 'node:fs';
import { SourceMap, type SourceMapping } from 'node:module';
import { SOURCE_MAP_PREFIX } from '../../plan/release.ts';
import type { ReleaseLocation } from '../calls/context.ts';
import type { CallFailure } from '../calls/failure.ts';

/** Matches a stack frame in the catalog or in a package. Node's and the engine's frames have a scheme such as `node:`. */
const SOURCE_FRAME = /^\s+at (?:.*? \(|async )?([^:(\n][^:\n]*:\d+:\d+)\)?$/gm;

/** Appends to a handler's error message the file, line and column in the catalog where it was thrown. */
export function withSourcePosition(
  { failure, stack = '' }: { failure: CallFailure; stack?: string },
  release: ReleaseLocation,
): CallFailure {
  const places = [...mapStack(stack, String(release.url)).matchAll(SOURCE_FRAME)].map((frame) => frame[1]);
  const place = places.find((place) => !place?.includes('node_modules/')) ?? places[0];
  return place ? { ...failure, message: `${failure.message} (${place})` } : failure;
}

const maps = new Map<string, SourceMap | undefined>();

/** Rewrites the frames of a stack that lie in a release's handlers to the catalog's file, line and column. */
export function mapStack(stack: string, bundleUrl: string): string {
  const [beforeFrames, ...frames] = stack.split(`${bundleUrl}:`);
  return beforeFrames + frames.map((frame) => mapFrame(frame, bundleUrl)).join('');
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
