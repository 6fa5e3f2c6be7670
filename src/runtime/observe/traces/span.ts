// Spans as plain data, and everything that a trace says about a run: names from the catalog, codes and numbers, but
// never a value.
import type { ModelSettings, Provider } from '../../../plan/model.ts';
import { kindOfStep } from '../../../plan/step.ts';
import type { Run, TimelineEntry } from '../../core/runtime.ts';
import { calledName, type StepLocation } from '../step-locations.ts';

export type SpanAttributes = Record<string, string | number | boolean | undefined>;

/** A finished span as plain data. Times are milliseconds since 1970. */
export interface TraceSpan {
  trace: string;
  id: string;
  parent: string | undefined;
  name: string;
  /** True for a request to a model. Every other span is internal. */
  isClient?: true;
  start: number;
  end: number;
  /** A failure's code. Its message may quote data, so it is never sent. */
  error?: string;
  attributes: SpanAttributes;
  events: { name: string; at: number; attributes: SpanAttributes }[];
  droppedEvents: number;
}

export type TracedRun = Pick<Run, 'id' | 'kind' | 'name' | 'release' | 'environment' | 'started_at'>;
export type SpanLabel = Pick<TraceSpan, 'name' | 'attributes'>;
/** Returns the model that a name stands for in the run's environment. */
export type ModelLookup = (name: string) => ModelSettings;
type Entry<Type> = Extract<TimelineEntry, { type: Type }>;

/** OpenTelemetry's names for the providers. */
const PROVIDER_NAMES: Record<Provider, string> = {
  openai: 'openai',
  'openai-compatible': 'openai',
  anthropic: 'anthropic',
  google: 'gcp.gemini',
};

export function runLabel({ kind, name, release, environment }: TracedRun): SpanLabel {
  return {
    name: `${kind} ${name}`,
    attributes: {
      'tenon.run.kind': kind,
      'tenon.run.name': name,
      'tenon.release': release,
      'tenon.environment': environment ?? undefined,
    },
  };
}

export function attemptLabel(
  models: ModelLookup,
  location: StepLocation,
  { path, attempt }: Entry<'started'>,
): SpanLabel {
  const { address, step, definition, parent } = location;
  const target = calledName(step);
  const attributes = {
    'tenon.step': address,
    'tenon.step.path': path,
    'tenon.step.kind': kindOfStep(step),
    'tenon.step.target': target,
    'tenon.step.attempt': attempt,
  };
  if (step.action.kind === 'agent') {
    const agent = definition.kind === 'agent' && parent?.definition !== definition ? definition.name : step.id;
    const modelAttributes = { ...modelOf(models, step.action.model), 'gen_ai.agent.name': agent };
    return operation('invoke_agent', agent, { ...attributes, ...modelAttributes });
  }
  if (parent?.step.action.kind !== 'agent' || kindOfStep(step) !== 'tool') return { name: address, attributes };
  return operation('execute_tool', target, { ...attributes, 'gen_ai.tool.name': target });
}

export function turnLabel(models: ModelLookup, { step, turn, model, tokens, cost }: Entry<'replied'>): SpanLabel {
  const modelAttributes = modelOf(models, model);
  return operation('chat', modelAttributes['gen_ai.request.model'], {
    ...modelAttributes,
    'gen_ai.response.model': modelAttributes['gen_ai.request.model'],
    'gen_ai.usage.input_tokens': tokens.input,
    'gen_ai.usage.output_tokens': tokens.output,
    'gen_ai.usage.cache_read.input_tokens': tokens.cached,
    'gen_ai.usage.cache_creation.input_tokens': tokens.cacheWrite,
    'tenon.cost': cost,
    'tenon.step': step,
    'tenon.turn': turn,
  });
}

function operation(name: string, subject: SpanAttributes[string], attributes: SpanAttributes): SpanLabel {
  return { name: `${name} ${subject}`, attributes: { 'gen_ai.operation.name': name, ...attributes } };
}

/** A computed model id may come from a secret, so the model's name under `models` is reported in its place. */
function modelOf(models: ModelLookup, name: string): SpanAttributes {
  const { provider, model } = models(name);
  return {
    'gen_ai.provider.name': PROVIDER_NAMES[provider],
    'gen_ai.request.model': model.t === 'literal' ? String(model.value) : name,
  };
}

/** Returns the attributes for a timeline entry that becomes an event on the enclosing span. */
export function eventAttributes(entry: TimelineEntry): SpanAttributes {
  const pathAttribute = entry.path === '' ? {} : { 'tenon.step.path': entry.path };
  switch (entry.type) {
    case 'faulted':
    case 'retrying':
    case 'recovering':
      return { ...pathAttribute, 'error.type': entry.error.code };
    case 'chose':
      return { ...pathAttribute, 'tenon.arm': entry.arm ?? undefined };
    case 'moved':
      return { ...pathAttribute, 'tenon.state': entry.to, 'tenon.visit': entry.visit };
    case 'ruled':
      return { ...pathAttribute, 'tenon.policy': entry.policy ?? undefined, 'tenon.decision': entry.decision };
    case 'unanswered':
      return { ...pathAttribute, 'tenon.turn': entry.turn, 'tenon.cost': entry.cost };
    case 'waiting':
      return { ...pathAttribute, 'tenon.wait': entry.wait.kind };
    case 'decided':
      return { ...pathAttribute, 'tenon.approved': entry.approved };
    default:
      return pathAttribute;
  }
}
