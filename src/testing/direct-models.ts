// Asks real models from this process, for evaluations and to check a model. No release has to be built for that.
import type { ModelRequest } from '../engine/agent/messages.ts';
import type { Outcome } from '../engine/outcome.ts';
import type { ModelSettings, Provider } from '../plan/model.ts';
import { clientPath } from '../plan/settings.ts';
import {
  type CallCallback,
  type CallHandle,
  type CallOrigin,
  type LogEntry,
  startDeadline,
} from '../runtime/calls/context.ts';
import { type ProcessEnvironment, readEnvironment } from '../runtime/calls/environment.ts';
import { toCallFailure } from '../runtime/calls/failure.ts';
import type { ModelClient } from '../runtime/models/client/client.ts';
import { ModelError } from '../runtime/models/client/failure.ts';
import { type ModelClientRequest, ModelRunner } from '../runtime/models/runner.ts';
import type { ModuleCall } from '../runtime/workers/pool.ts';

const CLIENTS: Record<Provider, () => Promise<{ default: ModelClient }>> = {
  openai: () => import('../runtime/clients/openai.ts'),
  anthropic: () => import('../runtime/clients/anthropic.ts'),
  google: () => import('../runtime/clients/google.ts'),
  'openai-compatible': () => import('../runtime/clients/openai-compatible.ts'),
};

/** Uses the clients that a release would, and keeps secrets from models in the same way. */
export class DirectModels {
  readonly environment: ProcessEnvironment;
  readonly #runner: ModelRunner;
  readonly #log: (entry: LogEntry) => void;
  readonly #clients = new Map<string, Promise<{ default: ModelClient }>>();

  /** `secrets` names the environment variables that are secrets. */
  constructor(secrets: string[], log: (entry: LogEntry) => void) {
    this.environment = readEnvironment(secrets);
    this.#log = log;
    this.#runner = new ModelRunner(this, { run: (call, done) => this.#run(call, done) });
  }

  /** What `ask` would give the provider's client. Throws if a setting cannot be read. */
  requestFor(model: ModelSettings, request: ModelRequest, { vars }: CallOrigin): ModelClientRequest {
    return this.#runner.clientRequest(model, request, vars);
  }

  /** Makes one attempt. */
  ask(model: ModelSettings, request: ModelRequest, origin: CallOrigin): Promise<Outcome> {
    const path = clientPath(model.provider);
    if (!this.#clients.has(path)) this.#clients.set(path, CLIENTS[model.provider]());
    return new Promise((done) => this.#runner.send(model, request, origin, done));
  }

  #run({ path, name, input, timeout }: ModuleCall, done: CallCallback): CallHandle {
    const controller = new AbortController();
    const deadline = startDeadline(timeout, () => {
      done({ error: { code: 'timeout', message: 'The request timed out.' } });
      controller.abort();
    });
    const log = (text: unknown): void => this.#log({ tool: name, text: this.environment.scrubber.text(`${text}`) });
    (this.#clients.get(path) as Promise<{ default: ModelClient }>)
      .then(({ default: client }) => client(input as ModelClientRequest, { signal: controller.signal, log }))
      .then(
        // The copy leaves out undefined fields, as the way from a worker thread does.
        (reply) => done({ value: JSON.parse(JSON.stringify(reply)) }),
        (error) => {
          if (!(error instanceof ModelError)) return done({ error: toCallFailure(error) });
          const { code, message, data } = error;
          done({ error: JSON.parse(JSON.stringify({ code, message, data })) });
        },
      )
      .finally(() => clearTimeout(deadline));
    return { abort: () => controller.abort() };
  }
}
