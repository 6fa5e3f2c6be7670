import { Execution } from '../../engine/execution.ts';
import type { Host, HostRequest, RequestOf } from '../../engine/host.ts';
import type { RunMetadata } from '../../engine/machine.ts';
import type { Ending, Outcome } from '../../engine/outcome.ts';
import type { Json, JsonObject } from '../../expr/value.ts';
import { parseActor } from '../../plan/actor.ts';
import { isRepeatable } from '../../plan/definition.ts';
import type { Ref } from '../../plan/reference.ts';
import { varsOf } from '../../plan/settings.ts';
import { validateWithDefaults } from '../../schema/validate.ts';
import type { WithReferences } from '../secrets/references.ts';
import { RunSecrets } from '../secrets/run-secrets.ts';
import type { Release } from './releases/release.ts';
import type { RunHead } from './run-record.ts';
import type { RecordedEvent } from './timeline.ts';

/** After about so many milliseconds of computing, the process commits and sees to its requests. */
export const TIME_SLICE = 20;

/** Marks the first entry of a journal that is not of format 1: the start, or a run's first input after an upgrade. */
export interface FormatMark {
  format?: 2;
}

/** In the journal, an input lists the calls that it withdrew before they began. */
export interface UnstartedMark {
  unbegun?: string[];
}

export type RequestChange<Open> = { type: 'opened' | 'withdrawn'; opened: Open } | { type: 'unlocked'; key: string };

/** What one input made the interpreter do. */
export interface InputEffects<Open> {
  changes: RequestChange<Open>[];
  notes: RecordedEvent[];
  digest: number;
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
  R extends Pick<Release, 'id' | 'plan'> = Pick<Release, 'id' | 'plan'>,
> implements Host
{
  readonly release: R;
  readonly target: Ref;
  readonly facts: RunMetadata;
  /** As recorded. `facts` has the person behind an MCP client. */
  readonly actor: string;
  readonly environment: string | null;
  readonly vars: JsonObject;
  readonly execution: Execution;
  readonly secrets: RunSecrets;
  readonly requests = new Map<string, Open>();
  /** The same requests by ordinal, apart, so that thousands of waits do not slow the work beside them. */
  readonly work = new Map<number, Open>();
  readonly waits = new Map<number, Open>();
  readonly conform = validateWithDefaults;
  /** The calls whose work is being stopped, until the host has seen to them. */
  stopped: Open[] = [];
  isCancelled = false;
  /** The length of its journal. */
  position = 0;
  #opened = 0;
  #unbegun: Set<string> | undefined;
  /** The paths of the calls that have been put to a person as interrupted. */
  #interrupted: Set<string> | undefined;
  #reaction: InputEffects<Open> = { changes: [], notes: [], digest: 0 };

  constructor(head: RunHead, release: R, input: Json) {
    const { plan } = release;
    const { id, kind, name, environment, started_at: now } = head;
    this.secrets = new RunSecrets(id);
    this.release = release;
    this.environment = environment;
    this.vars = varsOf(plan.settings, environment);
    this.actor = JSON.parse(head.actor);
    const { person, agent } = parseActor(this.actor);
    this.facts = {
      id,
      key: JSON.parse(head.key ?? 'null'),
      started_at: new Date(now).toISOString(),
      actor: person,
    };
    const target = { kind, name };
    this.target = target;
    const setting = { plan, host: this, vars: this.vars, run: this.facts, now, isFormat1: true };
    this.execution = new Execution({ ...setting, target, input, agent });
  }

  /** As it may be stored and shown. */
  get ending(): Ending | undefined {
    return this.secrets.scrubEnding(this.execution.ending);
  }

  /** Gives the interpreter its next input: the start, then an answer or, without a key, a cancellation. */
  feed(
    key: string | null,
    outcome: Outcome & FormatMark & UnstartedMark & WithReferences,
    at: number,
  ): InputEffects<Open> {
    this.#unbegun = outcome.unbegun && new Set(outcome.unbegun);
    if (outcome.format) this.execution.upgrade();
    if (this.position++ === 0) this.execution.start();
    else if (key === null) {
      this.isCancelled = true;
      this.execution.cancel(at);
    } else {
      const real = this.secrets.restore(outcome);
      this.#close(key);
      this.execution.settle(key, real, at);
    }
    const reaction = this.#reaction;
    if (!this.secrets.isEmpty) {
      for (const change of reaction.changes)
        if (change.type === 'opened') this.secrets.requireRealNames(change.opened.request);
    }
    this.#reaction = { changes: [], notes: [], digest: 0 };
    return reaction;
  }

  isOpen(opened: Open): boolean {
    return this.requests.get(opened.request.key) === opened;
  }

  /** A repeatable call is put to a person only if it keeps ending its process. */
  wasSetAside({ tool, site }: RequestOf<'call'>): boolean {
    return this.#interrupted?.has(site.path) === true && isRepeatable(tool);
  }

  open(asked: HostRequest): void {
    const request = this.secrets.scrubRequest(asked);
    const due = request.kind === 'timer' ? request.due : undefined;
    const opened = this.createOpenRequest(++this.#opened, request, due);
    if (request.kind === 'interrupted') this.#interrupted = (this.#interrupted ?? new Set()).add(request.site.path);
    this.requests.set(request.key, opened);
    (isWorkRequest(request) ? this.work : this.waits).set(opened.ordinal, opened);
    this.#reaction.changes.push({ type: 'opened', opened });
    this.#reaction.digest = fnv1a(fnv1a(this.#reaction.digest, request.key), digestTextOf(request, this.secrets));
  }

  withdraw(request: HostRequest): boolean {
    const opened = this.#close(request.key);
    const isUnbegun = this.abortRequest(opened) || this.#unbegun?.has(request.key) === true;
    this.#reaction.changes.push({ type: 'withdrawn', opened });
    if (isUnbegun) {
      this.#reaction.unbegun ??= [];
      this.#reaction.unbegun.push(request.key);
    }
    return isUnbegun;
  }

  stopping({ key }: RequestOf<'call'>): void {
    this.stopped.push(this.requests.get(key) as Open);
  }

  unlock({ key }: RequestOf<'lock'>): void {
    this.#reaction.changes.push({ type: 'unlocked', key });
  }

  emit(note: RecordedEvent): void {
    this.#reaction.notes.push(this.secrets.scrubData(note));
  }

  protected abstract createOpenRequest(ordinal: number, request: HostRequest, due: number | undefined): Open;

  /** Stops the work for a withdrawn request. Returns true if the request was a call that had not started. */
  protected abstract abortRequest(opened: Open): boolean;

  #close(key: string): Open {
    const opened = this.requests.get(key) as Open;
    this.requests.delete(key);
    (isWorkRequest(opened.request) ? this.work : this.waits).delete(opened.ordinal);
    return opened;
  }
}

/** Whether this process answers the request by itself. Any other is a wait, answered through the store. */
export function isWorkRequest(request: HostRequest): request is RequestOf<'call' | 'model' | 'timer' | 'rate'> {
  return request.kind === 'call' || request.kind === 'model' || request.kind === 'timer' || request.kind === 'rate';
}

/** What a replay must ask again to the letter. Secrets are left out, since it may have only a stand-in for one. */
function digestTextOf(request: HostRequest, { scrubber }: RunSecrets): string {
  if (request.kind === 'call') return request.tool.name + JSON.stringify(scrubber.json(request.input));
  return request.kind === 'lock' ? scrubber.text(request.name) : request.kind;
}

/** FNV-1a. It has to catch accidents, not attacks, and runs on every step. */
function fnv1a(digest: number, text: string): number {
  let folded = digest;
  for (let at = 0; at < text.length; at++) folded = Math.imul(folded ^ text.charCodeAt(at), 0x01000193);
  return folded;
}

export const MAX_ACTIVE_WAIT = 60_000;
/** How far off a timer may be for its run to stay at work. A timeout is no work by itself. */
const MAX_ACTIVE_DELAY = {
  sleep: 10_000,
  retry: MAX_ACTIVE_WAIT,
  rate: MAX_ACTIVE_WAIT,
  pause: Number.POSITIVE_INFINITY,
  timeout: Number.NEGATIVE_INFINITY,
};

/** Whether the request will be answered soon without outside help, so that its run counts as running and not as waiting. */
export function keepsRunActive({ request, due }: OpenRequest, now: number): boolean {
  if (request.kind === 'call' || request.kind === 'model') return true;
  const purpose = request.kind === 'timer' ? request.purpose : request.kind === 'rate' && 'rate';
  return purpose !== false && (due ?? now) - now <= MAX_ACTIVE_DELAY[purpose];
}
