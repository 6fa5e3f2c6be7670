// Checks what callers pass to a runtime. Each function throws a `Refusal` that says what is wrong.
import type { Json } from '../../expr/value.ts';
import type { Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { KINDS, type Kind, type Schema } from '../../plan/reference.ts';
import { suggest } from '../../plan/suggest.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import { CallError } from '../calls/failure.ts';
import { toJsonText } from '../workers/inside/to-json.ts';
import { whyCannotStart } from './authorization.ts';
import { Refusal } from './refusal.ts';
import { RUN_STATUSES, type RunFilter, type SentEvent, type StartRequest } from './runtime.ts';

const MAX_LABEL_LENGTH = 1_000;
const DEFAULT_PAGE_SIZE = 50;

/** Checks a request to start a run against the plan. */
export function validateStart(plan: Plan, request: StartRequest): { target: Definition; input: Json } {
  const target = findRunTarget(plan, request.name, request.kind);
  const { environment, key } = request;
  const forbidden = whyCannotStart(plan, target, request.authority ?? request.actor);
  if (forbidden) throw new Refusal('forbidden', forbidden);
  validateEnvironment(plan, environment);
  if (key !== undefined) validateLabel("A run's key", key);
  const input = validateValue(plan, 'The input', request.input);
  requireSchemaMatch(target.input ?? true, input, `Invalid input for ${target.kind} ${target.name}`);
  return { target, input };
}

export function validateEnvironment(plan: Plan, environment: string | undefined): void {
  const { environments } = plan.settings;
  if (environment !== undefined && !Object.hasOwn(environments, environment)) {
    const known = Object.keys(environments).join(', ') || 'none';
    throw new Refusal('unknown', `There is no environment ${JSON.stringify(environment)}. The release has: ${known}.`);
  }
}

/**
 * Finds the definition to run. Without a kind, a workflow is preferred, and then the only definition with that name.
 */
export function findRunTarget(plan: Plan, name: string, kind: Kind | undefined): Definition {
  const exact = plan.find({ kind: kind ?? 'workflow', name: String(name) });
  if (exact) return exact;
  const [only, other] = kind ? [] : KINDS.flatMap((each) => plan.find({ kind: each, name: String(name) }) ?? []);
  if (only && other) throw new Refusal('invalid', `${name} is both a ${only.kind} and a ${other.kind}. Give the kind.`);
  if (only) return only;
  const names = plan.definitions().flatMap((each) => (each.kind === (kind ?? each.kind) ? each.name : []));
  const suggestion = suggest(String(name), names);
  const hint = suggestion ? ` Did you mean ${suggestion}?` : '';
  throw new Refusal('unknown', `There is no ${kind ?? 'workflow'} named ${JSON.stringify(name)}.${hint}`);
}

/** Returns a copy of a caller's value, exactly as it will be read back from the journal. */
export function validateValue(plan: Plan, what: string, value: unknown): Json {
  try {
    return JSON.parse(toJsonText(value, plan.settings.limits.valueBytes, what));
  } catch (error) {
    if (!(error instanceof CallError)) throw error;
    throw new Refusal(error.failure.code === 'limit' ? 'too-large' : 'invalid', error.message);
  }
}

export function validateFilter({ limit = DEFAULT_PAGE_SIZE, ...filter }: RunFilter): RunFilter & { limit: number } {
  if (!Number.isSafeInteger(limit) || limit < 1) throw new Refusal('invalid', 'The limit is a whole number from 1.');
  if (filter.status !== undefined && !RUN_STATUSES.includes(filter.status)) {
    throw new Refusal('invalid', `The status is one of: ${RUN_STATUSES.join(', ')}.`);
  }
  return { ...filter, limit };
}

export function validateEventNames({ event, key, id }: SentEvent): void {
  validateLabel("An event's name", event);
  validateLabel("An event's key", key);
  if (id !== undefined) validateLabel("An event's id", id);
}

/** An empty label is refused, because it most often comes from a shell variable that nobody set. */
function validateLabel(what: string, label: unknown): void {
  if (typeof label === 'string' && label !== '' && label.length <= MAX_LABEL_LENGTH) return;
  throw new Refusal('invalid', `${what} must be text of 1 to ${MAX_LABEL_LENGTH} characters.`);
}

/** Returns the value with the schema's defaults filled in. `context` begins the error message. */
export function requireSchemaMatch(schema: Schema, value: Json, context: string): Json {
  const validated = validateWithDefaults(schema, value);
  if (validated.ok) return validated.value;
  throw new Refusal('invalid', `${context}: ${validated.problem}`);
}
