// Sends agents' requests to models. Each provider's client is part of the release, and runs in a worker thread.
import type { ModelRequest } from '../../engine/agent/messages.ts';
import type { Failure } from '../../engine/outcome.ts';
import { showDuration } from '../../plan/duration.ts';
import type { ModelSettings } from '../../plan/model.ts';
import { clientPath } from '../../plan/settings.ts';
import type { CallCallback, CallContext, CallHandle, CallOrigin, OutcomeCallback } from '../calls/context.ts';
import { settingReader } from '../calls/environment.ts';
import { type CallFailure, toCallFailure } from '../calls/failure.ts';
import type { WorkerPool } from '../workers/pool.ts';

/** What a provider's client receives. The client may be much older than the engine, so no field may change its meaning. */
export interface ModelClientRequest extends ModelRequest {
  endpoint: { model: string; url?: string; apiKey?: string; headers?: Record<string, string> };
}

/** No secret reaches a model, and one that comes back in a reply leaves the runner only as a reference. */
export class ModelRunner {
  readonly #context: CallContext;
  readonly #workers: WorkerPool;
  #isClosed = false;

  constructor(context: CallContext, workers: WorkerPool) {
    this.#context = context;
    this.#workers = workers;
  }

  /** `done` is called once, asynchronously, unless the request is aborted or the runner is closed first. */
  send(
    model: ModelSettings,
    request: ModelRequest,
    { vars, run, site }: CallOrigin,
    done: OutcomeCallback,
  ): CallHandle {
    const { scrubber } = this.#context.environment;
    let isPending = !this.#isClosed;
    let handle: CallHandle | undefined;
    const finish: CallCallback = (outcome) => {
      if (!isPending || this.#isClosed) return;
      isPending = false;
      const result = outcome.error ? { error: modelFailure(outcome.error, request.model, model) } : outcome;
      done(scrubber.outcomeWithReferences(result));
    };
    try {
      const job = {
        path: clientPath(model.provider),
        name: `model ${request.model}`,
        input: this.#clientRequest(model, request, vars),
        timeout: model.timeout,
        isRepeatable: true,
        run: run.id,
        site,
      };
      if (isPending) handle = this.#workers.run(job, finish);
    } catch (error) {
      setImmediate(finish, { error: toCallFailure(error) });
    }
    return {
      abort(): void {
        if (isPending) handle?.abort();
        isPending = false;
      },
    };
  }

  close(): void {
    this.#isClosed = true;
  }

  #clientRequest(model: ModelSettings, request: ModelRequest, vars: CallOrigin['vars']): ModelClientRequest {
    const { environment } = this.#context;
    const { value, url } = settingReader(`models.${request.model}`, vars, environment);
    return {
      ...environment.scrubber.modelRequest(request),
      options: { ...model.options, ...request.options },
      endpoint: {
        model: value('model', model.model),
        url: url(model.url)?.replace(/\/+(chat\/completions|messages)?\/*$/, ''),
        apiKey: value<string | undefined>('api_key', model.apiKey)?.trim(),
        headers: value('headers', model.headers),
      },
    };
  }
}

/** A request to a model changes nothing in the outside world, so its failure is never uncertain. */
function modelFailure({ uncertain: _, ...failure }: CallFailure, name: string, model: ModelSettings): Failure {
  if (failure.code === 'crashed') return { ...failure, code: 'model_unavailable' };
  return failure.code === 'timeout' ? modelTimedOut(name, model.timeout) : failure;
}

export function modelTimedOut(name: string, timeout: number): Failure {
  const message = `The model ${name} gave no reply within ${showDuration(timeout)}, which is models.${name}.timeout.`;
  return { code: 'timeout', message };
}
