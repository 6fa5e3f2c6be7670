import type { HandlerError } from '../tenon.d.ts';

/** Its `code` becomes the step's error code, which `retry.errors` and `fallback.errors` can name. */
export class ToolError extends Error implements HandlerError {
  readonly code: string;
  readonly uncertain: boolean;

  /** `uncertain: false` says that the call had no effect, so that a `retry` may make it again. */
  constructor(code: string, message: string, { uncertain = true } = {}) {
    super(message);
    this.code = code;
    this.uncertain = uncertain;
  }
}
