import { setTimeout as sleep } from 'node:timers/promises';
import { INTERRUPTED, NOT_STARTED, type Outcome } from '../../engine/outcome.ts';
import { checkActivePolicy } from '../../engine/policy/authorize.ts';
import type { Json } from '../../expr/value.ts';
import type { CallHandle, ToolRequest } from '../../runtime/calls/context.ts';
import { restoreInput } from '../../runtime/secrets/references.ts';
import { CallSlots, CRASH_THRESHOLDS, needsOwnProcess } from '../../runtime/tools/call-slots.ts';
import type { ToolRunner } from '../../runtime/tools/runner.ts';
import type { Cluster } from '../cluster/cluster.ts';
import {
  type CallContext,
  type CallOptions,
  OPEN_CALLS_QUERY,
  type OpenCalls,
  RUN_PREFIX,
  STOP_DELAY,
} from '../protocol.ts';
import type { ActivityContext } from '../sdk.ts';

/** How often a call that waits inside a handlers' worker is judged again. */
const RECHECK_INTERVAL = 250;
/** No call begins on older news of its run. With the time between polls, that makes up `STOP_DELAY`. */
const MAX_STATUS_AGE = STOP_DELAY - RECHECK_INTERVAL;

/** A tool call that has reached this worker. */
export interface IncomingCall {
  context: ActivityContext;
  errand: Required<CallContext> & CallOptions;
  call: ToolRequest;
  tools: ToolRunner;
  deaths: number;
}

/** Makes a worker's tool calls. One that has had to wait anywhere begins only if it is still wanted and allowed. */
export class ToolDispatcher {
  readonly #cluster: Cluster;
  readonly #stopping: AbortSignal;
  readonly #slots = new CallSlots<() => void>();
  /** The latest answer of each run that was asked a moment ago. */
  readonly #looks = new Map<string, { at: number; calls: Promise<OpenCalls> }>();

  constructor(cluster: Cluster, stopping: AbortSignal) {
    this.#cluster = cluster;
    this.#stopping = stopping;
  }

  /** Undefined if the call has not begun, and should go back to Temporal's queue. */
  async call(arrived: IncomingCall): Promise<Outcome | undefined> {
    const { context, errand, call, tools, deaths } = arrived;
    if (deaths >= CRASH_THRESHOLDS.setAside) return INTERRUPTED;
    const candidate = { tool: call.tool, run: call.run.id, deaths, wasSetAside: errand.call.wasSetAside === true };
    const scheduledAt = performance.now() - Math.max(0, Date.now() - context.info.currentAttemptScheduledTimestampMs);
    const unwanted = AbortSignal.any([context.cancellationSignal, this.#stopping]);
    let leave: (() => void) | undefined;
    try {
      await new Promise<void>((proceed) => {
        leave = this.#slots.join(proceed, candidate);
        if (!leave || unwanted.aborted) proceed();
        else unwanted.addEventListener('abort', () => proceed());
        this.#admit();
      });
      const refusal = unwanted.aborted ? 'later' : await this.#judge(arrived, scheduledAt);
      if (refusal || unwanted.aborted) return typeof refusal === 'object' ? refusal : undefined;
      return await runCancellable<Outcome | undefined>(context, (done) => {
        const sent = tools.call({ ...call, isolated: needsOwnProcess(candidate) }, done);
        if (sent.isQueued) void this.#judgeWhileQueued(arrived, scheduledAt, sent, unwanted, done);
        return sent;
      });
    } finally {
      leave?.();
      this.#admit();
    }
  }

  #admit(): void {
    for (let proceed = this.#slots.next(); proceed; proceed = this.#slots.next()) proceed();
  }

  async #judgeWhileQueued(
    arrived: IncomingCall,
    scheduledAt: number,
    sent: CallHandle,
    unwanted: AbortSignal,
    done: (outcome: Outcome | undefined) => void,
  ): Promise<void> {
    for (;;) {
      await sleep(RECHECK_INTERVAL, undefined, { ref: false, signal: unwanted }).catch(() => {});
      if (!sent.isQueued?.()) return;
      const refusal = unwanted.aborted ? 'later' : await this.#judge(arrived, scheduledAt);
      if (!refusal) continue;
      if (sent.dequeue?.()) done(refusal === 'later' ? undefined : refusal);
      return;
    }
  }

  /** What the call is answered with in place of its tool. `later`: Temporal could not say whether it may begin. */
  async #judge({ context, errand, call }: IncomingCall, scheduledAt: number): Promise<Outcome | 'later' | undefined> {
    const { run, release, environment, ordinal } = errand;
    const isRepeat = context.info.attempt > 1;
    try {
      if (ordinal !== undefined && (isRepeat || performance.now() - scheduledAt > MAX_STATUS_AGE)) {
        const { open, stopped } = await this.#look(run.id, ordinal);
        if (!open.includes(ordinal)) return NOT_STARTED;
        if (stopped?.calls.includes(ordinal) && !isRepeat) return NOT_STARTED;
        // After a sibling's failure a call that was cut off is still repeated, so that its effect can be undone.
        if (stopped?.calls.includes(ordinal) && stopped.isCancelled) return INTERRUPTED;
      }
      const active = await this.#cluster.deployments.active(MAX_STATUS_AGE);
      if (!active || active.release === release) return undefined;
      return checkActivePolicy(
        { ...errand.call, ...call, input: inputForPolicies(call) },
        active.plan.settings,
        run,
        environment,
      );
    } catch {
      return 'later';
    }
  }

  /** The calls of one run share a look, so a run is asked a few times a second at most. */
  async #look(run: string, ordinal: number): Promise<OpenCalls> {
    const { line } = this.#cluster;
    for (const since = performance.now(); ; ) {
      let look = this.#looks.get(run);
      if (!look || look.at < since - MAX_STATUS_AGE) {
        const handle = line.client.workflow.getHandle(RUN_PREFIX + run);
        const made = { at: performance.now(), calls: line.fromWorker(() => handle.query<OpenCalls>(OPEN_CALLS_QUERY)) };
        setTimeout(() => this.#looks.get(run) === made && this.#looks.delete(run), MAX_STATUS_AGE).unref();
        this.#looks.set(run, made);
        look = made;
      }
      const calls = await look.calls;
      if (!calls.isHearingCancel && (calls.open.includes(ordinal) || look.at >= since)) return calls;
      if (this.#looks.get(run) === look) this.#looks.delete(run);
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
