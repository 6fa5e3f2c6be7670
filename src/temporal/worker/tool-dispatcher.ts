import { setTimeout as sleep } from 'node:timers/promises';
import { INTERRUPTED, NOT_STARTED, type Outcome } from '../../engine/outcome.ts';
import { checkActivePolicy } from '../../engine/policy/authorize.ts';
import type { Json } from '../../expr/value.ts';
import type { Plan } from '../../plan/plan.ts';
import type { CallHandle } from '../../runtime/calls/context.ts';
import { CallSlots, CRASH_THRESHOLDS, needsOwnProcess } from '../../runtime/tools/call-slots.ts';
import type { ToolRequest } from '../../runtime/tools/caller.ts';
import type { ToolRunner } from '../../runtime/tools/runner.ts';
import { restoreInput } from '../../runtime/tools/runner.ts';
import type { Cluster } from '../cluster/cluster.ts';
import {
  type ActivityCallContext,
  type CallOptions,
  OPEN_CALLS_QUERY,
  type OpenCalls,
  RUN_PREFIX,
  STOP_DELAY,
} from '../protocol.ts';
import type { ActivityContext } from '../sdk.ts';

/** How often a call that is queued inside a handler worker is checked again. */
const RECHECK_INTERVAL = 250;
/**
 * A call starts only if its run's status was read at most this long ago. This and `RECHECK_INTERVAL` add up to
 * `STOP_DELAY`.
 */
const MAX_STATUS_AGE = STOP_DELAY - RECHECK_INTERVAL;

/** A tool call that has reached this worker. */
export interface IncomingCall {
  context: ActivityContext;
  callContext: Required<Omit<ActivityCallContext, 'isSpoken'>> & CallOptions;
  call: ToolRequest;
  tools: ToolRunner;
  /** How many earlier attempts of the call lost their worker. */
  deaths: number;
}

/**
 * Makes a worker's tool calls. A call that has been delayed starts only if its run still wants it and the policies
 * still allow it.
 */
export class ToolDispatcher {
  readonly #cluster: Cluster;
  readonly #stopping: AbortSignal;
  readonly #slots = new CallSlots<() => void>();
  /** The latest query of each run that was queried a moment ago. */
  readonly #queries = new Map<string, { at: number; calls: Promise<OpenCalls> }>();

  constructor(cluster: Cluster, stopping: AbortSignal) {
    this.#cluster = cluster;
    this.#stopping = stopping;
  }

  /** Returns undefined if the call was not started, and should go back to Temporal's queue. */
  async call(incoming: IncomingCall): Promise<Outcome | undefined> {
    const { context, callContext, call, tools, deaths } = incoming;
    if (deaths >= CRASH_THRESHOLDS.setAside) return INTERRUPTED;
    const candidate = { tool: call.tool, run: call.run.id, deaths, wasSetAside: callContext.call.wasSetAside === true };
    const scheduledAt = performance.now() - Math.max(0, Date.now() - context.info.currentAttemptScheduledTimestampMs);
    const abortSignal = AbortSignal.any([context.cancellationSignal, this.#stopping]);
    let freeSlot: (() => void) | undefined;
    try {
      await new Promise<void>((proceed) => {
        freeSlot = this.#slots.join(proceed, candidate);
        if (!freeSlot || abortSignal.aborted) proceed();
        else abortSignal.addEventListener('abort', () => proceed());
        this.#assignSlots();
      });
      const refusal = abortSignal.aborted ? 'later' : await this.#check(incoming, scheduledAt);
      if (refusal || abortSignal.aborted) return typeof refusal === 'object' ? refusal : undefined;
      return await runCancellable<Outcome | undefined>(context, (done) => {
        const callHandle = tools.call({ ...call, isolated: needsOwnProcess(candidate) }, done);
        if (callHandle.isQueued) void this.#recheckWhileQueued(incoming, scheduledAt, callHandle, abortSignal, done);
        return callHandle;
      });
    } finally {
      freeSlot?.();
      this.#assignSlots();
    }
  }

  #assignSlots(): void {
    for (let proceed = this.#slots.next(); proceed; proceed = this.#slots.next()) proceed();
  }

  async #recheckWhileQueued(
    incoming: IncomingCall,
    scheduledAt: number,
    callHandle: CallHandle,
    abortSignal: AbortSignal,
    done: (outcome: Outcome | undefined) => void,
  ): Promise<void> {
    for (;;) {
      await sleep(RECHECK_INTERVAL, undefined, { ref: false, signal: abortSignal }).catch(() => {});
      if (!callHandle.isQueued?.()) return;
      const refusal = abortSignal.aborted ? 'later' : await this.#check(incoming, scheduledAt);
      if (!refusal) continue;
      if (callHandle.dequeue?.()) done(refusal === 'later' ? undefined : refusal);
      return;
    }
  }

  /**
   * Returns the outcome to give in place of running the tool, or undefined if the call may start. `later` means that
   * Temporal could not be asked.
   */
  async #check(
    { context, callContext, call }: IncomingCall,
    scheduledAt: number,
  ): Promise<Outcome | 'later' | undefined> {
    const { run, release, environment, ordinal } = callContext;
    const isRepeat = context.info.attempt > 1;
    try {
      if (ordinal !== undefined && (isRepeat || performance.now() - scheduledAt > MAX_STATUS_AGE)) {
        const { open, stopped } = await this.#queryOpenCalls(run.id, ordinal);
        if (!open.includes(ordinal)) return NOT_STARTED;
        if (stopped?.calls.includes(ordinal) && !isRepeat) return NOT_STARTED;
        // If a sibling step failed, an interrupted call is still repeated, so that its effect can be undone.
        if (stopped?.calls.includes(ordinal) && stopped.isCancelled) return INTERRUPTED;
      }
      const active = await this.#cluster.deployments.active(MAX_STATUS_AGE);
      const check = (deployed: { release: string; plan: Plan } | undefined): Outcome | undefined => {
        if (!deployed || deployed.release === release) return undefined;
        const request = { ...callContext.call, ...call, input: inputForPolicies(call) };
        return checkActivePolicy(request, deployed.plan.settings, run, environment);
      };
      return check(active) ?? check(active?.candidate);
    } catch {
      return 'later';
    }
  }

  /** The calls of one run share a query, so a run is queried a few times a second at most. */
  async #queryOpenCalls(run: string, ordinal: number): Promise<OpenCalls> {
    const { connection } = this.#cluster;
    for (const since = performance.now(); ; ) {
      let query = this.#queries.get(run);
      if (!query || query.at < since - MAX_STATUS_AGE) {
        const handle = connection.client.workflow.getHandle(RUN_PREFIX + run);
        const created = {
          at: performance.now(),
          calls: connection.withWorkerTimeout(() => handle.query<OpenCalls>(OPEN_CALLS_QUERY)),
        };
        setTimeout(() => this.#queries.get(run) === created && this.#queries.delete(run), MAX_STATUS_AGE).unref();
        this.#queries.set(run, created);
        query = created;
      }
      const calls = await query.calls;
      if (!calls.isHearingCancel && (calls.open.includes(ordinal) || query.at >= since)) return calls;
      if (this.#queries.get(run) === query) this.#queries.delete(run);
      if (calls.isHearingCancel) await sleep(RECHECK_INTERVAL);
    }
  }
}

function inputForPolicies(call: ToolRequest): Json {
  try {
    return restoreInput(call);
  } catch {
    // The runner fails such a call before it starts.
    return call.input;
  }
}

/** Starts a call, and aborts it if the activity is cancelled. */
export function runCancellable<T>(
  { cancellationSignal: signal }: ActivityContext,
  start: (done: (answer: T) => void) => CallHandle,
): Promise<T> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const { abort } = start(resolve);
    signal.addEventListener('abort', () => {
      abort();
      reject(signal.reason);
    });
  });
}
