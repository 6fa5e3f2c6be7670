import { hash } from 'node:crypto';
import type { ConversationUpdate, ReplyPart } from '../../engine/chat/conversation.ts';
import type { HostRequest } from '../../engine/host.ts';
import type { Ending, Failure, Outcome } from '../../engine/outcome.ts';
import { UserError } from '../../plan/user-error.ts';
import {
  describeMissingSecret,
  findSecret,
  referencedText,
  resolveReferences,
  type Secret,
  type SecretIdentity,
  type WithReferences,
} from './references.ts';
import { Scrubber } from './scrubber.ts';

/** A run needs the value of a secret that this process lacks. */
export class MissingSecretError extends UserError {
  /** Names the secret and says what to set, in words that complete a sentence ending in "holds". */
  readonly secretDescription: string;

  constructor(problem: string, secretDescription: string) {
    super(`${problem}, since its data holds ${secretDescription}`);
    this.secretDescription = secretDescription;
  }
}

const NO_SECRETS = new Scrubber([]);
/** The fields of run events and waits that can hold a run's data. */
const DATA_FIELDS = ['input', 'result', 'message', 'text', 'proposals', 'problem', 'reason', 'rationale', 'lock'];

/**
 * Tracks the secrets that have appeared in one run's data. The interpreter works with their real values, so they are
 * removed from everything that it emits. The journal determines which secrets these are, so every replay removes the same.
 */
export class RunSecrets {
  /** The run is replayed only to be shown, so a placeholder for a missing secret can do no harm. */
  isReadOnly = false;
  scrubber = NO_SECRETS;
  readonly #run: string;
  #secrets: Secret[] = [];

  constructor(run: string) {
    this.#run = run;
  }

  get isEmpty(): boolean {
    return this.#secrets.length === 0;
  }

  /** Restores a stored outcome to what the tool returned. Throws if the run cannot go on without a value that this process lacks. */
  restore(stored: Outcome & WithReferences): Outcome {
    if (!stored.references) return stored;
    const { references, ...outcome } = stored;
    return resolveReferences(outcome, references, (reference) => referencedText(this.#secretOf(reference), reference));
  }

  /** Call this when a replay differs from the journal. It throws if a placeholder may be the cause. */
  throwIfPlaceholderUsed(): void {
    const missing = this.#secrets.find(({ placeholderFor }) => placeholderFor)?.placeholderFor;
    if (missing) throw this.#missingError(missing);
  }

  /** Removes secrets from a request to a model, a public tool or a conversation. Lock names and event keys must match other runs', so they stay. */
  scrubRequest(request: HostRequest): HostRequest {
    if (this.isEmpty) return request;
    const { scrubber } = this;
    switch (request.kind) {
      case 'call':
        return request.tool.audience === 'public' ? { ...request, input: scrubber.json(request.input) } : request;
      case 'model':
        return { ...request, modelRequest: scrubber.modelRequest(request.modelRequest) };
      case 'conversation':
        return { ...request, update: scrubbedUpdate(scrubber, request.update) };
      default:
        return request;
    }
  }

  /** Throws if the name of a lock or the key of an event contains a placeholder, since it would not match the real one. */
  requireRealNames(request: HostRequest): void {
    if (this.isReadOnly) return;
    const names =
      request.kind === 'lock' ? [request.name] : request.kind === 'event' ? request.events.map(({ key }) => key) : [];
    for (const { value, placeholderFor } of this.#secrets) {
      if (placeholderFor && names.some((name) => name.includes(value))) throw this.#missingError(placeholderFor);
    }
  }

  /** Removes secrets from the data of a run event or a wait. The names of steps, roles and tools stay. */
  scrubData<T extends object>(record: T): T {
    if (this.isEmpty) return record;
    const shown = { ...record } as Record<string, unknown>;
    for (const field of DATA_FIELDS) if (field in shown) shown[field] = this.scrubber.json(shown[field]);
    if (shown.error) shown.error = this.scrubber.failure(shown.error as Failure);
    return shown as T;
  }

  scrubEnding(ending: Ending | undefined): Ending | undefined {
    if (!ending || this.isEmpty) return ending;
    if (ending.status === 'completed') return { ...ending, output: this.scrubber.json(ending.output) };
    return { ...ending, error: this.scrubber.failure(ending.error) };
  }

  #secretOf({ name, fingerprint, isKey }: SecretIdentity): Secret {
    const identity = { name, fingerprint, isKey };
    const placeholder = { name, value: placeholderValue(identity), placeholderFor: identity };
    const secret = findSecret(identity) ?? placeholder;
    // Steps may compute with a secret such as a user name, so a placeholder could change the result. A random key is
    // only passed along, and a call that would receive its placeholder fails.
    if (secret === placeholder && !isKey && !this.isReadOnly) throw this.#missingError(identity);
    if (!this.#secrets.some(({ value }) => value === secret.value)) {
      this.#secrets.push(secret);
      this.scrubber = new Scrubber(this.#secrets, { withParts: true });
    }
    return secret;
  }

  #missingError(identity: SecretIdentity): UserError {
    const problem = this.isReadOnly ? 'cannot be replayed here' : 'was left as it is';
    return new MissingSecretError(`Run ${this.#run} ${problem}`, describeMissingSecret(identity));
  }
}

/** A conversation outlasts its secrets' values, so it holds their names and never a reference. */
function scrubbedUpdate(scrubber: Scrubber, { entry, state, unsettled }: ConversationUpdate): ConversationUpdate {
  const scrubPart = (part: ReplyPart): ReplyPart =>
    'text' in part
      ? { text: scrubber.text(part.text) }
      : { ...part, arguments: scrubber.text(part.arguments), result: part.result && scrubber.text(part.result) };
  return {
    entry: entry?.role === 'assistant' ? { ...entry, parts: entry.parts.map(scrubPart) } : entry,
    state: state && scrubber.json(state),
    unsettled,
  };
}

/** A placeholder consists of letters and digits, or of digits alone, so that most schemas accept it as they did the real value. */
function placeholderValue({ name, fingerprint, isKey }: SecretIdentity): string {
  const digest = hash('sha256', `${name} ${fingerprint}`);
  return isKey ? `k0${digest.slice(0, 30)}` : String(10 ** 14 + Number.parseInt(digest.slice(0, 11), 16));
}
