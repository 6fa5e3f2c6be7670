import { Execution } from '../../../engine/execution.ts';
import type { Host, HostRequest, RequestOf } from '../../../engine/host.ts';
import type { RunMetadata } from '../../../engine/machine.ts';
import type { Ending, Outcome } from '../../../engine/outcome.ts';
import type { Json, JsonObject } from '../../../expr/value.ts';
import { parseActor } from '../../../plan/actor.ts';
import { isRepeatable } from '../../../plan/definition.ts';
import type { Ref } from '../../../plan/reference.ts';
import { varsOf } from '../../../plan/settings.ts';
import { validateWithDefaults } from '../../../schema/validate.ts';
import type { Release } from '../../core/releases/release.ts';
import type { RecordedEvent } from '../../observe/timeline-encoding.ts';
import type { WithReferences } from '../../secrets/references.ts';
import { RunSecrets } from '../../secrets/run-secrets.ts';
import type { RunHead } from '../store/runs.ts';
import type { RequestId } from '../store/waits.ts';

/** A request that the interpreter has opened. */
export interface LiveRequest<R extends HostRequest = HostRequest> extends RequestId {
  request: R;
  /** Whether it has a row in `waits`. */
  stored: boolean;
  /** For a timer, and for a rate that has no room yet. */
  due: number | undefined;
  /** Aborts the call or clears the timer. */
  stop: (() => void) | undefined;
  /** For a call that has not been answered: keeps it from beginning, and says whether that was in time. */
  recall: (() => boolean) | undefined;
  /** How often a call's process has died while it was in flight. */
  deaths: number;
  /** For a rate: so many runs are ahead that this one need not stay in memory. */
  isFarBack?: boolean;
}

/** An answer on its way to the interpreter. Without `to`, it is a cancellation. */
export interface PendingInput {
  to: LiveRequest | undefined;
  outcome: Outcome;
  due: number;
}

/** Marks the first entry of a journal that is not of format 1: the start, or a run's first input after an upgrade. */
export interface FormatMark {
  format?: 2;
}

/** In the journal, an input lists the calls that it withdrew before they began. */
export interface UnstartedMark {
  unbegun?: string[];
}

export type RequestChange = { type: 'opened' | 'withdrawn'; opened: LiveRequest } | { type: 'unlocked'; key: string };

/** What one input made the interpreter do. */
export interface InputEffects {
  changes: RequestChange[];
  notes: RecordedEvent[];
  digest: number;
  unbegun?: string[];
}

/** A run in memory. As the interpreter's host it only takes down what is asked; the driver stores it, then acts. */
export class LiveRun<R extends Pick<Release, 'plan'> = Release> implements Host {
  readonly seq: number;
  readonly release: R;
  readonly target: Ref;
  readonly facts: RunMetadata;
  /** As recorded. `facts` has the person behind an MCP client. */
  readonly actor: string;
  readonly environment: string | null;
  readonly vars: JsonObject;
  readonly execution: Execution;
  readonly secrets: RunSecrets;
  readonly requests = new Map<string, LiveRequest>();
  /** The same requests by ordinal, apart, so that thousands of waits do not slow the work beside them. */
  readonly work = new Map<number, LiveRequest>();
  readonly waits = new Map<number, LiveRequest>();
  readonly conform = validateWithDefaults;
  inputs: PendingInput[] = [];
  /** Requests to act on once the transaction is committed. */
  unsent: LiveRequest[] = [];
  /** The calls whose work is being stopped, until the host has seen to them. */
  stopped: LiveRequest[] = [];
  isCancelled = false;
  /** Its last owner died, and it has not moved on since. */
  isSuspect = false;
  /** The length of its journal. */
  position = 0;
  /** How much of it was there when this process took the run up. */
  replayed = 0;
  /** `queued`: it waits only for locks that are being worked through. `lingering`: it waits, and will leave memory. */
  phase: 'working' | 'queued' | 'lingering' = 'working';
  /** Told when it ends, waits or is let go. */
  followers: ((error?: Error) => void)[] = [];
  #opened = 0;
  #unbegun: Set<string> | undefined;
  /** The paths of the calls that have been put to a person as interrupted. */
  #interrupted: Set<string> | undefined;
  #reaction: InputEffects = { changes: [], notes: [], digest: 0 };

  constructor(seq: number, head: RunHead, release: R, input: Json) {
    const { plan } = release;
    const { id, kind, name, environment, started_at: now } = head;
    this.seq = seq;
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
  feed(key: string | null, outcome: Outcome & FormatMark & UnstartedMark & WithReferences, at: number): InputEffects {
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

  isOpen(opened: LiveRequest): boolean {
    return this.requests.get(opened.request.key) === opened;
  }

  /** A repeatable call is put to a person only if it keeps ending its process. */
  wasSetAside({ tool, site }: RequestOf<'call'>): boolean {
    return this.#interrupted?.has(site.path) === true && isRepeatable(tool);
  }

  open(asked: HostRequest): void {
    const request = this.secrets.scrubRequest(asked);
    const due = request.kind === 'timer' ? request.due : undefined;
    const opened: LiveRequest = {
      run: this.seq,
      ordinal: ++this.#opened,
      request,
      stored: false,
      due,
      stop: undefined,
      recall: undefined,
      deaths: 0,
    };
    if (request.kind === 'interrupted') this.#interrupted = (this.#interrupted ?? new Set()).add(request.site.path);
    this.requests.set(request.key, opened);
    (isWorkRequest(request) ? this.work : this.waits).set(opened.ordinal, opened);
    this.#reaction.changes.push({ type: 'opened', opened });
    this.#reaction.digest = fnv1a(fnv1a(this.#reaction.digest, request.key), digestTextOf(request, this.secrets));
  }

  withdraw(request: HostRequest): boolean {
    const opened = this.#close(request.key);
    const isUnbegun = this.#unbegun?.has(request.key) || (opened.deaths === 0 && opened.recall?.() === true);
    opened.stop?.();
    this.#reaction.changes.push({ type: 'withdrawn', opened });
    if (isUnbegun) {
      this.#reaction.unbegun ??= [];
      this.#reaction.unbegun.push(request.key);
    }
    return isUnbegun;
  }

  stopping({ key }: RequestOf<'call'>): void {
    this.stopped.push(this.requests.get(key) as LiveRequest);
  }

  unlock({ key }: RequestOf<'lock'>): void {
    this.#reaction.changes.push({ type: 'unlocked', key });
  }

  emit(note: RecordedEvent): void {
    this.#reaction.notes.push(this.secrets.scrubData(note));
  }

  tell(error?: Error): void {
    for (const follower of this.followers.splice(0)) follower(error);
  }

  #close(key: string): LiveRequest {
    const opened = this.requests.get(key) as LiveRequest;
    this.requests.delete(key);
    (isWorkRequest(opened.request) ? this.work : this.waits).delete(opened.ordinal);
    return opened;
  }
}

/** For what is the same whichever host keeps the run. */
export type AnyRun = LiveRun<Pick<Release, 'plan'>>;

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
