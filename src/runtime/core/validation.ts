// Checks what callers pass to a runtime. Each function throws a `Refusal` that says what is wrong.
import { HISTORY_FIELD } from '../../engine/chat/conversation.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import { chatOf, type Definition } from '../../plan/definition.ts';
import type { Plan } from '../../plan/plan.ts';
import { KINDS, type Kind, type Schema } from '../../plan/reference.ts';
import { suggest } from '../../plan/suggest.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import { CallError } from '../calls/failure.ts';
import { toJsonText } from '../workers/inside/to-json.ts';
import { whyCannotStart } from './authorization.ts';
import { MESSAGE_KEY_PREFIX } from './conversations.ts';
import { Refusal } from './refusal.ts';
import { RUN_STATUSES, type RunFilter, type SentEvent, type StartRequest } from './runtime.ts';

const MAX_LABEL_LENGTH = 1_000;
const DEFAULT_PAGE_SIZE = 50;
const MAX_MESSAGE_LENGTH = 100_000;
const CHAT_KINDS = ['workflow', 'agent'] as const;

/** Checks a request to start a run against the plan. */
export function validateStart(plan: Plan, request: StartRequest): { target: Definition; input: Json } {
  const { environment, key, actor } = request;
  const target = findStartTarget(plan, request);
  const forbidden = whyCannotStart(plan, target, request.authority ?? actor);
  if (forbidden) throw new Refusal('forbidden', forbidden);
  validateEnvironment(plan, environment);
  if (key !== undefined) validateLabel("A run's key", key);
  if (actor.user !== undefined) validateLabel("A user's name", actor.user);
  const input = validateValue(plan, 'The input', request.input);
  requireSchemaMatch(target.input ?? true, input, `Invalid input for ${target.kind} ${target.name}`);
  return { target, input: chatOf(target) ? validateMessage(plan, target, input as JsonObject, request) : input };
}

export function findStartTarget(plan: Plan, { name, kind, chat }: StartRequest): Definition {
  return chat ? findChat(plan, name) : findRunTarget(plan, name, kind);
}

/** Finds the workflow, or else the agent, that has this name and `chat`. */
export function findChat(plan: Plan, name: string): Definition {
  const found = CHAT_KINDS.map((kind) => plan.find({ kind, name: String(name) })).find((one) => one && chatOf(one));
  if (found) return found;
  throw new Refusal('unknown', `There is no workflow or agent named ${JSON.stringify(name)} that has \`chat\`.`);
}

/** Checks the input of a chat, and returns it with the history that its client gave. */
function validateMessage(plan: Plan, target: Definition, input: JsonObject, { chat, key }: StartRequest): Json {
  const message = input.message as string;
  if (message.trim() === '') throw new Refusal('invalid', 'The message is empty.');
  if (message.length > MAX_MESSAGE_LENGTH)
    throw new Refusal('too-large', `A message may have at most ${MAX_MESSAGE_LENGTH} characters.`);
  if (Object.hasOwn(input, HISTORY_FIELD)) throw new Refusal('invalid', `The input may not have ${HISTORY_FIELD}.`);
  if (!chat && key?.startsWith(MESSAGE_KEY_PREFIX))
    throw new Refusal('invalid', `Keys that begin with ${MESSAGE_KEY_PREFIX} belong to conversations.`);
  if (!chat?.history) return input;
  if (chatOf(target)?.state !== undefined)
    throw new Refusal('invalid', `${target.name} has a state, so it needs a conversation that Tenon stores.`);
  return validateValue(plan, 'The message with its history', { ...input, [HISTORY_FIELD]: chat.history });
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
export function validateLabel(what: string, label: unknown): void {
  if (typeof label === 'string' && label !== '' && label.length <= MAX_LABEL_LENGTH) return;
  throw new Refusal('invalid', `${what} must be text of 1 to ${MAX_LABEL_LENGTH} characters.`);
}

/** Returns the value with the schema's defaults filled in. `context` begins the error message. */
export function requireSchemaMatch(schema: Schema, value: Json, context: string): Json {
  const validated = validateWithDefaults(schema, value);
  if (validated.ok) return validated.value;
  throw new Refusal('invalid', `${context}: ${validated.problem}`);
}
