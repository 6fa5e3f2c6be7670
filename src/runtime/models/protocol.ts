import type { ModelRequest } from '../../engine/agent/messages.ts';

/** What a model's client is given. The client may be much older than the engine, so fields keep their meaning. */
export interface ModelClientRequest extends ModelRequest {
  endpoint: { model: string; url?: string; apiKey?: string; headers?: Record<string, string> };
}
