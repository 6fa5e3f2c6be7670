import type { ReleaseLocation } from '../calls/context.ts';
import type { CallFailure } from '../calls/failure.ts';
import { mapStack } from '../tools/source-positions.ts';

/** A frame in the catalog or in a package. Those of Node and of the engine have a scheme. */
const SOURCE_FRAME = /^\s+at (?:.*? \(|async )?([^:(\n][^:\n]*:\d+:\d+)\)?$/gm;

/** Adds to a handler's error the place in the catalog that it came from. */
export function withSourcePosition(
  { failure, stack = '' }: { failure: CallFailure; stack?: string },
  release: ReleaseLocation,
): CallFailure {
  const places = [...mapStack(stack, String(release.url)).matchAll(SOURCE_FRAME)].map((frame) => frame[1]);
  const place = places.find((place) => !place?.includes('node_modules/')) ?? places[0];
  return place ? { ...failure, message: `${failure.message} (${place})` } : failure;
}
