import type { JsonObject } from '../../expr/value.ts';

/** Where a server's new releases come from: a branch (`follow.ts`) or the working tree (`watch.ts`). */
export interface ChangeSource {
  /** Deploys the latest version if it is new. The promise never rejects. */
  look(): Promise<void>;
  /** Resolves when there may be a new version, and rejects once the server stops. */
  next(): Promise<unknown>;
  /** Returns the fields that this source adds to /healthz. */
  health(): JsonObject;
  close?(): Promise<void>;
}
