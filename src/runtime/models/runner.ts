// Sends agents' requests to models. Each provider's client is part of the release, and runs in a worker thread.
import type { ModelRequest, Reply } from '../../engine/agent/messages.ts';
import type { Failure } from '../../engine/outcome.ts';
import { showDuration } from '../../plan/duration.ts';
import type { ModelSettings } from '../../plan/model.ts';
import { clientPath } from '../../plan/settings.ts';
import type { CallCallback, CallContext, CallHandle, CallOrigin, OutcomeCallback } from '../calls/context.ts';
import { settingReader } from '../calls/environment.ts';
import { type CallFailure, toCallFailure } from '../calls/failure.ts';
import type { WorkerPool } from '../workers/pool.ts';
import { mergeBodies } from './options.ts';

/** What a provider's client receives. The client may be much older than the engine, so no field may change its meaning. */
export interface ModelClientRequest extends ModelRequest {
  endpoint: { model: string; url?: string; apiKey?: string; headers?: Record<string, string> };
  /** How long the model may send nothing. */
  idleTimeout: number;
  maxContext?: number;
}

/** No secret reaches a model, and one that comes back in a reply leaves the runner only as a reference. */
export class ModelRunner {
  readonly #context: Pick<CallContext, 'environment'>;
  readonly #workers: Pick<WorkerPool, 'run'>;
  #isClosed = false;

  constructor(context: Pick<CallContext, 'environment'>, workers: Pick<WorkerPool, 'run'>) {
    this.#context = context;
    this.#workers = workers;
  }

  /**
   * `done` is called once, asynchronously, unless the request is aborted or the runner is closed first. Before that,
   * `onText` gets the answer as it is written, without reasoning. If the request succeeds, the pieces add up to the
   * reply's `text` with secrets replaced, but without an end that could have been the beginning of one.
   */
  send(
    model: ModelSettings,
    request: ModelRequest,
    { vars, run, site }: CallOrigin,
    done: OutcomeCallback,
    onText?: (delta: string) => void,
  ): CallHandle {
    const { scrubber } = this.#context.environment;
    let isPending = !this.#isClosed;
    let handle: CallHandle | undefined;
    let hasSentText = false;
    const scrubText = onText && scrubber.stream(onText);
    const passText = (delta: string): void => {
      hasSentText = true;
      if (isPending && !this.#isClosed) scrubText?.(delta);
    };
    const finish: CallCallback = (outcome) => {
      // The client of an older release gives its text only with the whole reply.
      const unsent = !outcome.error && !hasSentText && (outcome.value as Reply).text;
      if (unsent) passText(unsent);
      if (!isPending || this.#isClosed) return;
      isPending = false;
      const result = outcome.error ? { error: modelFailure(outcome.error, request.model, model) } : outcome;
      done(scrubber.outcomeWithReferences(result));
    };
    try {
      const job = {
        path: clientPath(model.provider),
        name: `model ${request.model}`,
        input: this.clientRequest(model, request, vars),
        timeout: model.timeout,
        isRepeatable: true,
        run: run.id,
        site,
        onText: onText && passText,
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

  /** All that a client is given. Throws if a setting cannot be read. */
  clientRequest(model: ModelSettings, request: ModelRequest, vars: CallOrigin['vars']): ModelClientRequest {
    const { environment } = this.#context;
    const { value, url } = settingReader(`models.${request.model}`, vars, environment);
    const address = url(model.url);
    return {
      ...environment.scrubber.modelRequest(request),
      options: mergeBodies(model.options ?? {}, request.options ?? {}),
      idleTimeout: model.idleTimeout ?? model.timeout,
      maxContext: model.maxContext,
      endpoint: {
        model: value('model', model.model),
        // A client that cannot stream takes only the base of a URL.
        url: model.idleTimeout ? address : address?.replace(/\/+(chat\/completions|messages)?\/*$/, ''),
        apiKey: value<string | undefined>('api_key', model.apiKey)?.trim(),
        headers: value('headers', model.headers),
      },
    };
  }
}

/** A request to a model changes nothing in the outside world, so its failure is never uncertain. */
function modelFailure({ uncertain: _, ...failure }: CallFailure, name: string, model: ModelSettings): Failure {
  if (failure.code === 'crashed' || failure.code === 'interrupted') return { ...failure, code: 'model_unavailable' };
  // A timeout without data is the worker pool's, which limits the whole request.
  if (failure.code !== 'timeout' || failure.data !== undefined) return failure;
  if (!model.idleTimeout) return modelTimedOut(name, model.timeout);
  return { code: 'timeout', message: `The model ${name} did not end its reply within ${showDuration(model.timeout)}.` };
}

export function modelTimedOut(name: string, timeout: number): Failure {
  const message = `The model ${name} gave no reply within ${showDuration(timeout)}, which is models.${name}.timeout.`;
  return { code: 'timeout', message };
}
