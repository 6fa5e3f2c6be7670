import type { ModelRequest } from '../../engine/agent/messages.ts';
import type { Failure, Outcome } from '../../engine/outcome.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import type { Tool } from '../../plan/definition.ts';
import { showDuration } from '../../plan/duration.ts';
import { clientPath, type ModelSettings } from '../../plan/settings.ts';
import type { CallContext, ToolRequest } from '../calls/context.ts';
import { settingReader } from '../tools/setting.ts';
import type { ModelClientRequest } from './protocol.ts';

/** A question as a call of the provider's client, which the release's worker runs as it does a handler. */
export function modelCall(
  model: ModelSettings,
  question: ModelRequest,
  vars: JsonObject,
  surroundings: CallContext,
): Pick<ToolRequest, 'tool' | 'input'> {
  const tool: Tool = {
    kind: 'tool',
    name: `model ${question.model}`,
    effect: 'read',
    idempotent: true,
    implementation: { via: 'handler', path: clientPath(model.provider) },
    secrets: [],
    files: [],
    timeout: model.timeout,
  };
  const errand: ModelClientRequest = {
    ...surroundings.environment.scrubber.modelRequest(question),
    options: { ...model.options, ...question.options },
    endpoint: endpointOf(model, `models.${question.model}`, vars, surroundings),
  };
  return { tool, input: errand as unknown as Json };
}

/** Asking has no effect, so no failure of it leaves anything in doubt. */
export function modelOutcome(outcome: Outcome, name: string, model: ModelSettings): Outcome {
  if (!outcome.error) return outcome;
  const { uncertain: _, ...error } = outcome.error;
  if (error.code === 'crashed') return { error: { ...error, code: 'model_unavailable' } };
  return { error: error.code === 'timeout' ? modelTimedOut(name, model) : error };
}

export function modelTimedOut(name: string, { timeout }: ModelSettings): Failure {
  const message = `The model ${name} gave no reply within ${showDuration(timeout)}, which is models.${name}.timeout.`;
  return { code: 'timeout', message };
}

function endpointOf(
  model: ModelSettings,
  owner: string,
  vars: JsonObject,
  { environment }: CallContext,
): ModelClientRequest['endpoint'] {
  const { value: compute, url } = settingReader(owner, vars, environment);
  return {
    model: compute('model', model.model),
    url: url(model.url)?.replace(/\/+(chat\/completions|messages)?\/*$/, ''),
    apiKey: compute<string | undefined>('api_key', model.apiKey)?.trim(),
    headers: compute('headers', model.headers),
  };
}
