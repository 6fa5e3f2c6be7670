import { hash } from 'node:crypto';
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
  /** Names the secret and says what to set, in words that continue "… holds". */
  readonly remedy: string;

  constructor(trouble: string, remedy: string) {
    super(`${trouble}, since its data holds ${remedy}`);
    this.remedy = remedy;
  }
}

const NO_SECRETS = new Scrubber([]);
/** The fields of notes and waits that hold data. */
const DATA_FIELDS = ['input', 'result', 'message', 'text', 'proposals', 'problem', 'reason', 'rationale', 'lock'];

/**
 * The secrets that have turned up in one run's data. The interpreter gets their values, and they are taken out of all
 * that comes from it. Which secrets those are follows from the journal, so every replay takes out the same.
 */
export class RunSecrets {
  /** The run is only looked at, so a stand-in can do no harm. */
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

  /** An outcome as the tool gave it. Throws if the run cannot go on without a value that this process lacks. */
  restore(stored: Outcome & WithReferences): Outcome {
    if (!stored.references) return stored;
    const { references, ...outcome } = stored;
    return resolveReferences(outcome, references, (reference) => referencedText(this.#secretOf(reference), reference));
  }

  /** Call it where a replay goes astray. It throws if a stand-in may be the cause. */
  throwIfPlaceholderUsed(): void {
    const missing = this.#secrets.find(({ standsFor }) => standsFor)?.standsFor;
    if (missing) throw this.#lack(missing);
  }

  /** A request as it may leave the run. A lock's name and an event's key must match those of others, so they stay. */
  scrubRequest(request: HostRequest): HostRequest {
    if (this.isEmpty) return request;
    const { scrubber } = this;
    switch (request.kind) {
      case 'call':
        return request.tool.audience === 'public' ? { ...request, input: scrubber.json(request.input) } : request;
      case 'model':
        return { ...request, question: scrubber.modelRequest(request.question) };
      default:
        return request;
    }
  }

  /** Throws if the request would wait under another name than the real one. */
  requireRealNames(request: HostRequest): void {
    if (this.isReadOnly) return;
    const names =
      request.kind === 'lock' ? [request.name] : request.kind === 'event' ? request.events.map(({ key }) => key) : [];
    for (const { value, standsFor } of this.#secrets) {
      if (standsFor && names.some((name) => name.includes(value))) throw this.#lack(standsFor);
    }
  }

  /** A note or a wait with the secrets taken out of its data. The names of steps, roles and tools stay. */
  scrubData<T extends object>(holder: T): T {
    if (this.isEmpty) return holder;
    const shown = { ...holder } as Record<string, unknown>;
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
    const standIn = { name, value: placeholderValue(identity), standsFor: identity };
    const secret = findSecret(identity) ?? standIn;
    // Steps compute on names and addresses. A key they only pass on, and a call that would get its stand-in fails.
    if (secret === standIn && !isKey && !this.isReadOnly) throw this.#lack(identity);
    if (!this.#secrets.some(({ value }) => value === secret.value)) {
      this.#secrets.push(secret);
      this.scrubber = new Scrubber(this.#secrets, { withParts: true });
    }
    return secret;
  }

  #lack(identity: SecretIdentity): UserError {
    const trouble = this.isReadOnly ? 'cannot be replayed here' : 'was left as it is';
    return new MissingSecretError(`Run ${this.#run} ${trouble}`, describeMissingSecret(identity));
  }
}

/** Letters and digits, or digits alone, which most schemas take wherever the real value stood. */
function placeholderValue({ name, fingerprint, isKey }: SecretIdentity): string {
  const digest = hash('sha256', `${name} ${fingerprint}`);
  return isKey ? `k0${digest.slice(0, 30)}` : String(10 ** 14 + Number.parseInt(digest.slice(0, 11), 16));
}
