// The part of running a run that the embedded host and Temporal share.
import { costOfOutcome } from '../../engine/agent/spending.ts';
import { Execution } from '../../engine/execution.ts';
import type { Host, HostRequest, RequestOf } from '../../engine/host.ts';
import type { RunMetadata } from '../../engine/machine.ts';
import type { Ending, Outcome } from '../../engine/outcome.ts';
import { MAX_ACTIVE_DELAY } from '../../engine/requests.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import { parseActor } from '../../plan/actor.ts';
import { isRepeatable } from '../../plan/definition.ts';
import { type ModelSettings, modelIn } from '../../plan/model.ts';
import type { Ref } from '../../plan/reference.ts';
import { varsOf } from '../../plan/settings.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import type { WithReferences } from '../secrets/references.ts';
import { RunSecrets } from '../secrets/run-secrets.ts';
import { type ConversationAddress, conversationKey, conversationOf } from './conversations.ts';
import type { LoadedRelease } from './releases/release.ts';
import type { RunHeader } from './run-record.ts';
import type { RecordedEvent } from './runtime.ts';

/** A process computes for about this many milliseconds before it commits and serves other requests. */
export const TIME_SLICE = 20;

/**
 * Marks the first journal entry in format 2: the start of a new run, or an older run's first input after an upgrade.
 */
export interface FormatField {
  format?: 2;
}

/** Lists, in a journal entry, the keys of the calls that the entry's input withdrew before they had started. */
export interface UnstartedCallsField {
  unbegun?: string[];
}

export type RequestChange<Open> =
  { type: 'opened' | 'withdrawn'; openRequest: Open } | { type: 'unlocked'; key: string };

/** What the interpreter did in response to one input. `digest` is a hash of the requests that it opened. */
export interface InputEffects<Open> {
  changes: RequestChange<Open>[];
  events: RecordedEvent[];
  digest: number;
  /** What the input cost, if it is the answer of a model that has a price. */
  cost?: number;
  /** The keys of the calls that were withdrawn before they had started. The journal stores them under this name. */
  unbegun?: string[];
}

/** A request that the interpreter has made, and that has not yet been answered or withdrawn. */
export interface OpenRequest<R extends HostRequest = HostRequest> {
  /** Numbers the run's requests from 1. A replay gives each request the same number again. */
  ordinal: number;
  request: R;
  /** When a timer fires, or when a rate limit is expected to let the call through. */
  due: number | undefined;
}

/**
 * One run's interpreter and its open requests, in memory. This class is the interpreter's `Host`, but it only records
 * what the interpreter asks for and returns that from `feed`. Storing those effects and acting on them is left to the
 * embedded host or to Temporal. A host that tracks more about each request supplies its own `Open` type.
 */
export abstract class RunInstance<
  Open extends OpenRequest = OpenRequest,
  R extends Pick<LoadedRelease, 'id' | 'plan'> = Pick<LoadedRelease, 'id' | 'plan'>,
> implements Host
{
  readonly release: R;
  readonly target: Ref;
  /** What an expression reads as `run`. */
  readonly metadata: RunMetadata;
  /** The actor as it was recorded. For an MCP client, `metadata.actor` is the person behind the client. */
  readonly actor: string;
  /** The end user, who is the actor unless the run was started for someone else. */
  readonly user: string;
  readonly environment: string | null;
  readonly conversation: ConversationAddress | undefined;
  readonly vars: JsonObject;
  readonly execution: Execution;
  readonly secrets: RunSecrets;
  /** Every open request, by its key. Each is also in either `workRequests` or `waits`. */
  readonly requests = new Map<string, Open>();
  /**
   * The open requests that the host answers by itself (such as calls, model requests and timers), by ordinal. They
   * are kept apart from `waits`, so that going through them stays fast in a run with thousands of waits.
   */
  readonly workRequests = new Map<number, Open>();
  /** The open requests that a person, an event or another run answers, by ordinal. */
  readonly waits = new Map<number, Open>();
  /** Validates a value against a schema for the interpreter, and fills in its defaults. */
  readonly conform = validateWithDefaults;
  /** The open calls whose step is being stopped. The host removes each one when it has dealt with it. */
  stoppingCalls: Open[] = [];
  isCancelled = false;
  /** The number of inputs that the interpreter has been given, which is the length of the journal. */
  position = 0;
  /** What the run's models have cost so far. It is undefined until a model that has a price has counted tokens. */
  cost: number | undefined;
  #lastOrdinal = 0;
  #unstarted: Set<string> | undefined;
  /** The paths of the interrupted calls that a person has been asked to decide. */
  #interrupted: Set<string> | undefined;
  #effects: InputEffects<Open> = { changes: [], events: [], digest: 0 };

  constructor(header: RunHeader, release: R, input: Json) {
    const { plan } = release;
    const { id, kind, name, environment, started_at: now } = header;
    this.secrets = new RunSecrets(id);
    this.release = release;
    this.environment = environment;
    this.vars = varsOf(plan.settings, environment);
    this.actor = JSON.parse(header.actor);
    const { person, agent } = parseActor(this.actor);
    this.metadata = {
      id,
      key: JSON.parse(header.key ?? 'null'),
      started_at: new Date(now).toISOString(),
      actor: person,
    };
    this.user = header.user ? JSON.parse(header.user) : person;
    this.conversation = conversationOf(header);
    const target = { kind, name };
    this.target = target;
    const options = {
      plan,
      host: this,
      vars: this.vars,
      environment: this.environment,
      run: this.metadata,
      conversation: this.conversation && { id: this.conversation.id, key: conversationKey(this.conversation) },
      now,
      isFormat1: true,
    };
    this.execution = new Execution({ ...options, target, input, agent });
  }

  /** How the run ended, with secrets removed so that it can be stored and shown. */
  get ending(): Ending | undefined {
    return this.secrets.scrubEnding(this.execution.ending);
  }

  /**
   * Gives the interpreter its next input. The first input is the start. A later one is the answer to the request with
   * that key, or a cancellation if the key is null.
   */
  feed(
    key: string | null,
    outcome: Outcome & FormatField & UnstartedCallsField & WithReferences,
    at: number,
  ): InputEffects<Open> {
    this.#unstarted = outcome.unbegun && new Set(outcome.unbegun);
    if (outcome.format) this.execution.upgrade();
    if (this.position++ === 0) {
      if (!this.execution.isFormat1) this.metadata.user = this.user;
      this.execution.start();
    } else if (key === null) {
      this.isCancelled = true;
      this.execution.cancel(at);
    } else {
      const restored = this.secrets.restore(outcome);
      const { request } = this.#close(key);
      this.execution.settle(key, restored, at);
      if (request.kind === 'model') this.#effects.cost = costOfOutcome(this.modelOf(request), restored);
      if (this.#effects.cost !== undefined) this.cost = this.execution.cost;
    }
    const effects = this.#effects;
    if (!this.secrets.isEmpty) {
      for (const change of effects.changes)
        if (change.type === 'opened') this.secrets.requireRealNames(change.openRequest.request);
    }
    this.#effects = { changes: [], events: [], digest: 0 };
    return effects;
  }

  modelOf({ modelRequest }: RequestOf<'model'>): ModelSettings {
    return modelIn(this.release.plan.settings.models, modelRequest.model, this.environment);
  }

  isOpen(openRequest: Open): boolean {
    return this.requests.get(openRequest.request.key) === openRequest;
  }

  /**
   * Whether the call was set aside (held for a decision because it kept crashing its process) and then retried by a
   * person. That is the only reason why a person is asked about a repeatable call.
   */
  wasSetAside({ tool, site }: RequestOf<'call'>): boolean {
    return this.#interrupted?.has(site.path) === true && isRepeatable(tool);
  }

  open(original: HostRequest): void {
    const request = this.secrets.scrubRequest(original);
    const due = request.kind === 'timer' ? request.due : undefined;
    const openRequest = this.createOpenRequest(++this.#lastOrdinal, request, due);
    if (request.kind === 'interrupted') this.#interrupted = (this.#interrupted ?? new Set()).add(request.site.path);
    this.requests.set(request.key, openRequest);
    (isWorkRequest(request) ? this.workRequests : this.waits).set(openRequest.ordinal, openRequest);
    this.#effects.changes.push({ type: 'opened', openRequest });
    this.#effects.digest = fnv1a(fnv1a(this.#effects.digest, request.key), digestTextOf(request, this.secrets));
  }

  withdraw(request: HostRequest): boolean {
    const openRequest = this.#close(request.key);
    const isUnstarted = this.abortRequest(openRequest) || this.#unstarted?.has(request.key) === true;
    this.#effects.changes.push({ type: 'withdrawn', openRequest });
    if (isUnstarted) {
      this.#effects.unbegun ??= [];
      this.#effects.unbegun.push(request.key);
    }
    return isUnstarted;
  }

  stopping({ key }: RequestOf<'call'>): void {
    this.stoppingCalls.push(this.requests.get(key) as Open);
  }

  unlock({ key }: RequestOf<'lock'>): void {
    this.#effects.changes.push({ type: 'unlocked', key });
  }

  emit(event: RecordedEvent): void {
    this.#effects.events.push(this.secrets.scrubData(event));
  }

  protected abstract createOpenRequest(ordinal: number, request: HostRequest, due: number | undefined): Open;

  /** Stops the work for a withdrawn request. Returns true if the request was a call that had not started. */
  protected abstract abortRequest(openRequest: Open): boolean;

  #close(key: string): Open {
    const openRequest = this.requests.get(key) as Open;
    this.requests.delete(key);
    (isWorkRequest(openRequest.request) ? this.workRequests : this.waits).delete(openRequest.ordinal);
    return openRequest;
  }
}

/**
 * Whether the host answers the request by itself. Any other request is a wait, which a person or another run answers.
 */
export function isWorkRequest(
  request: HostRequest,
): request is RequestOf<'call' | 'model' | 'conversation' | 'timer' | 'rate'> {
  const { kind } = request;
  return kind === 'call' || kind === 'model' || kind === 'conversation' || kind === 'timer' || kind === 'rate';
}

/**
 * The part of a request that a replay must repeat exactly. Secrets are left out, since a replay may have placeholders
 * for them.
 */
function digestTextOf(request: HostRequest, { scrubber }: RunSecrets): string {
  if (request.kind === 'call') return request.tool.name + JSON.stringify(scrubber.json(request.input));
  return request.kind === 'lock' ? scrubber.text(request.name) : request.kind;
}

/** The FNV-1a hash. It only has to catch accidents, not attacks, and it runs on every step. */
function fnv1a(digest: number, text: string): number {
  let result = digest;
  for (let at = 0; at < text.length; at++) result = Math.imul(result ^ text.charCodeAt(at), 0x01000193);
  return result;
}

/** Whether the request will be answered soon without outside help, so that its run counts as running and not as waiting. */
export function keepsRunActive({ request, due }: OpenRequest, now: number): boolean {
  if (request.kind === 'call' || request.kind === 'model' || request.kind === 'conversation') return true;
  const purpose = request.kind === 'timer' ? request.purpose : request.kind === 'rate' && 'rate';
  return purpose !== false && (due ?? now) - now <= MAX_ACTIVE_DELAY[purpose];
}
