import { type Failure, INTERRUPTED } from '../../engine/outcome.ts';
import type { CallCallback, CallContext, CallOutcome } from '../calls/context.ts';
import { timeoutFailure } from '../calls/failure.ts';
import { OUT_OF_MEMORY, WorkerConnection } from './connection.ts';
import { WorkerHealth } from './health.ts';
import { withSourcePosition } from './locate.ts';
import { type FromWorker, PROTOCOL_VERSION, type ToWorker, type WorkRequest } from './protocol.ts';

/** One call on its way through the pool. If its thread crashes or is terminated, the job may move to another. */
export interface WorkerJob {
  /** The thread that sends the request sets its `id`. */
  request: WorkRequest;
  isRepeatable: boolean;
  done: CallCallback;
  onText?: (delta: string) => void;
  thread?: WorkerThread;
  /** When the job times out, by `performance.now`. This is set when the job is sent. */
  deadline: number;
  timer?: NodeJS.Timeout;
  /** How often a thread crashed while this job was running in it, with no sign of which job caused the crash. */
  unexplainedCrashes: number;
  /** The job had already started in a thread that was lost, so it may have had an effect. */
  wasRestarted?: boolean;
}

/** What a thread needs from its pool. */
export interface ThreadOwner {
  /** Whether the pool has room for a thread to replace this one. */
  mayDrain(): boolean;
  resubmit(job: WorkerJob): void;
  ended(): void;
}

const CHECK_INTERVAL_MS = 250;
/** How long an aborted handler has to clean up. */
export const GRACE_MS = 500;
const MAX_UNEXPLAINED_CRASHES = 3;
/** Request ids are stored in 32 bits of shared memory, so a thread is replaced before they overflow. */
const LAST_ID = 2 ** 30;
/** `RESOLVED.then(f)` schedules a microtask, at a fraction of the cost of `queueMicrotask(f)`. */
const RESOLVED = Promise.resolve();

/**
 * Sends jobs to one worker thread, times them out, and checks the thread's health. A thread that stalls or ignores an
 * abort is drained: it takes no more jobs, and is terminated when its last job ends. It is terminated with jobs still
 * running only if it uses too much memory, or is blocked by code whose call has already ended.
 */
export class WorkerThread {
  private readonly context: CallContext;
  private readonly pool: ThreadOwner;
  private readonly connection: WorkerConnection;
  private state: 'starting' | 'serving' | 'draining' | 'ended' = 'starting';
  private readonly unsent = new Set<WorkerJob>();
  private readonly sent = new Map<number, WorkerJob>();
  /** The aborted jobs whose handlers are still running, with the time of each abort. */
  private readonly aborted = new Map<number, number>();
  private lastId = 0;
  private checkTimer: NodeJS.Timeout | undefined;
  private readonly health = new WorkerHealth();

  constructor(context: CallContext, pool: ThreadOwner) {
    this.context = context;
    this.pool = pool;
    this.connection = new WorkerConnection(context, {
      receive: (message) => this.receive(message),
      exited: (exitReason) => this.end(exitReason),
    });
  }

  get acceptsJobs(): boolean {
    return this.state === 'starting' || this.state === 'serving';
  }

  add(job: WorkerJob): void {
    job.thread = this;
    if (this.unsent.add(job).size === 1) void RESOLVED.then(() => this.send());
    this.checkTimer ??= setInterval(() => this.check(), CHECK_INTERVAL_MS);
    this.checkTimer.ref();
  }

  isQueued(job: WorkerJob): boolean {
    const { id } = job.request;
    return this.unsent.has(job) || (this.sent.get(id) === job && id > this.connection.lastStartedId);
  }

  /**
   * Removes a job that has not started, and returns whether it did. The worker can only skip all of its queued jobs, so
   * the others are sent again.
   */
  dequeue(job: WorkerJob): boolean {
    if (!this.unsent.has(job) && this.isQueued(job)) {
      const lastStartedId = this.connection.skipTo(this.lastId);
      for (const id of this.sent.keys()) if (id > lastStartedId) this.add(this.remove(id) as WorkerJob);
    }
    return this.unsent.delete(job);
  }

  abort(job: WorkerJob, timedOut: boolean): void {
    const { id } = job.request;
    if (this.dequeue(job) || this.sent.get(id) !== job) return;
    this.remove(id);
    this.aborted.set(id, performance.now());
    this.connection.post([{ kind: 'abort', id, timedOut }]);
  }

  /** Aborts the open calls, and gives their handlers a moment to clean up. */
  async close(): Promise<void> {
    for (const job of [...this.unsent, ...this.sent.values()]) this.abort(job, false);
    const isCleaningUp = (): boolean => [...this.aborted.values()].some((at) => performance.now() - at < GRACE_MS);
    while (this.state !== 'ended' && isCleaningUp()) await new Promise((resolve) => setTimeout(resolve, 5));
    this.end();
  }

  /** A job's timeout counts from here, so that it does not include the time that the thread took to start. */
  private send(): void {
    if (this.state !== 'serving' || this.unsent.size === 0) return;
    const batch: ToWorker[] = [];
    const now = performance.now();
    for (const job of this.unsent) {
      job.request.id = ++this.lastId;
      this.setDeadline(job, now);
      this.sent.set(job.request.id, job);
      batch.push(job.request);
    }
    this.unsent.clear();
    this.connection.post(batch);
  }

  private setDeadline(job: WorkerJob, now: number): void {
    job.deadline = now + job.request.timeout;
    job.timer = undefined;
    this.setTimerIfNear(job, now);
  }

  /** Most jobs end long before their deadline, so a timer is only created when the deadline is near. */
  private setTimerIfNear(job: WorkerJob, now: number): void {
    if (job.deadline - now < 2 * CHECK_INTERVAL_MS)
      job.timer ??= setTimeout(() => this.expire(job), Math.max(0, job.deadline - now));
  }

  private remove(id: number): WorkerJob | undefined {
    const job = this.sent.get(id);
    this.sent.delete(id);
    clearTimeout(job?.timer);
    // This timer is what keeps the process alive while a job is open.
    if (this.sent.size === 0 && this.unsent.size === 0) this.checkTimer?.unref();
    return job;
  }

  private receive(message: FromWorker): void {
    if (message.kind === 'value') this.settle(message.id, { value: JSON.parse(message.json) });
    else if (message.kind === 'text') this.passText(message.id, message.text);
    else if (message.kind === 'error')
      this.settle(message.id, { error: withSourcePosition(message, this.context.release) });
    else if (message.kind === 'stray') this.reportUncaught(message);
    else if (message.kind === 'log') this.context.log(message.entry);
    else if (message.kind === 'pong') this.health.onPong(message.bytes);
    else if (message.version > PROTOCOL_VERSION) this.end('was built by a newer version of Tenon');
    else if (this.state === 'starting') {
      this.state = 'serving';
      this.send();
    }
  }

  private passText(id: number, text: string): void {
    const job = this.sent.get(id);
    if (!job) return;
    // In another thread, the job would send its text again from the start.
    job.isRepeatable = false;
    job.onText?.(text);
  }

  private settle(id: number, outcome: CallOutcome): void {
    this.aborted.delete(id);
    this.remove(id)?.done(outcome);
  }

  private reportUncaught(message: Extract<FromWorker, { kind: 'stray' }>): void {
    const job = this.sent.get(message.id);
    const failure = withSourcePosition(message, this.context.release);
    if (job) this.abortWithError(job, { ...failure, uncertain: true });
    else this.context.log({ ...message.source, text: `Uncaught after the call had ended: ${failure.message}` });
  }

  private expire(job: WorkerJob): void {
    this.connection.deliverPending();
    if (this.sent.get(job.request.id) !== job) return;
    if (job.request.id > this.connection.lastStartedId) this.setDeadline(job, performance.now());
    else this.abortWithError(job, timeoutFailure(job.request.tool, job.request.timeout));
  }

  private abortWithError(job: WorkerJob, error: Failure): void {
    this.abort(job, error.code === 'timeout');
    job.done({ error });
  }

  private check(): void {
    this.connection.deliverPending();
    if (this.state === 'starting' || this.state === 'ended') return;
    const { connection, health } = this;
    const now = performance.now();
    for (const job of this.sent.values()) this.setTimerIfNear(job, now);
    const [oldestAbortAt = Number.POSITIVE_INFINITY] = this.aborted.values();
    const ignoresAbort = now - oldestAbortAt >= GRACE_MS;
    // A thread that keeps moving from job to job is only busy, and a second thread would just compete with it.
    const isStalled = !health.hasProgressed(connection.runningJobId, connection.lastStartedId);
    const delaysQueue = health.isAwaitingPong && isStalled && connection.lastStartedId < this.lastId;
    if (ignoresAbort || delaysQueue || this.lastId > LAST_ID) this.startDraining();

    const hasNoJobs = this.sent.size === 0 && this.unsent.size === 0;
    const isIdle = hasNoJobs && this.aborted.size === 0;
    const { runningJobId } = connection;
    if (health.usesTooMuchMemory) this.end(OUT_OF_MEMORY);
    else if (health.isStuck(runningJobId, this.sent.has(runningJobId))) this.end();
    else if (this.state === 'draining' && (isIdle || (hasNoJobs && ignoresAbort))) this.end();
    else if (health.isAwaitingPong) return;
    else if (isIdle) {
      clearInterval(this.checkTimer);
      this.checkTimer = undefined;
    } else {
      health.onPing();
      connection.post([{ kind: 'ping' }]);
    }
  }

  private startDraining(): void {
    if (this.state !== 'serving' || !this.pool.mayDrain()) return;
    this.state = 'draining';
    for (const job of this.takeQueued()) this.pool.resubmit(job);
  }

  private takeQueued(): WorkerJob[] {
    this.connection.stopStartingJobs();
    const { lastStartedId } = this.connection;
    const jobs = [...this.sent.values()].filter((job) => job.request.id > lastStartedId);
    for (const job of jobs) this.remove(job.request.id);
    const unsent = [...this.unsent];
    this.unsent.clear();
    return [...jobs, ...unsent];
  }

  /**
   * Terminates the thread. With an `exitReason`, the job whose code ran last fails with it, and the others are
   * restarted if safe.
   */
  private end(exitReason?: string): void {
    if (this.state === 'ended') return;
    const hadStarted = this.state !== 'starting';
    this.state = 'ended';
    this.pool.ended();
    this.connection.deliverPending();
    clearInterval(this.checkTimer);
    const queued = this.takeQueued();
    this.connection.terminate();
    const crashedJob = exitReason === undefined ? undefined : this.sent.get(this.connection.runningJobId);
    for (const job of queued) {
      if (hadStarted) this.pool.resubmit(job);
      else {
        const message = `The release's worker could not start: it ${exitReason}.`;
        job.done({ error: { code: 'crashed', message, uncertain: false } });
      }
    }
    for (const job of this.sent.values()) {
      this.remove(job.request.id);
      job.wasRestarted = true;
      if (exitReason !== undefined && !crashedJob) job.unexplainedCrashes++;
      if (job === crashedJob || job.unexplainedCrashes >= MAX_UNEXPLAINED_CRASHES) {
        const who = job === crashedJob ? 'handler' : 'worker';
        job.done({
          error: { code: 'crashed', message: `The ${who} of ${job.request.tool} ${exitReason}.`, uncertain: true },
        });
      } else if (job.isRepeatable) this.pool.resubmit(job);
      else job.done(INTERRUPTED);
    }
  }
}
