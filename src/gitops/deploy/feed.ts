import type { JsonObject } from '../../expr/value.ts';

/** Where a server's releases come from. */
export interface ChangeSource {
  /** Deploys whatever is new. It never rejects. */
  look(): Promise<void>;
  /** Resolves when it is worth looking again, and rejects once the server stops. */
  next(): Promise<unknown>;
  /** For /healthz. */
  health(): JsonObject;
  close?(): Promise<void>;
}
