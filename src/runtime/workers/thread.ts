import { type Failure, INTERRUPTED } from '../../engine/outcome.ts';
import { isRepeatable } from '../../plan/definition.ts';
import type { CallContext, CallOutcome } from '../calls/context.ts';
import { timeoutFailure } from '../calls/failure.ts';
import { OUT_OF_MEMORY, WorkerConnection } from './connection.ts';
import { WorkerHealth } from './health.ts';
import type { WorkerJob } from './job.ts';
import { withSourcePosition } from './locate.ts';
import { type FromWorker, PROTOCOL_VERSION, type ToWorker } from './protocol.ts';

export interface ThreadOwner {
  mayRetire(): boolean;
  resubmit(job: WorkerJob): void;
  ended(): void;
}

const CHECK_MS = 250;
/** How long an aborted handler has to clean up. */
export const GRACE_MS = 500;
const MOST_LOSSES = 3;
/** Ids are kept in 32 bits. */
const LAST_ID = 2 ** 30;
/** What waits for it runs as a microtask, for a fraction of what `queueMicrotask` costs. */
const NOW = Promise.resolve();

/**
 * The calls in one worker. A worker in trouble is retired where that is enough: it takes no more calls, and is ended
 * when its last is answered. Only when it is blocked by code that nobody waits for is it ended with calls in flight.
 */
export class WorkerThread {
  private readonly surroundings: CallContext;
  private readonly pool: ThreadOwner;
  private readonly connection: WorkerConnection;
  private state: 'starting' | 'serving' | 'retired' | 'ended' = 'starting';
  private readonly unsent = new Set<WorkerJob>();
  private readonly sent = new Map<number, WorkerJob>();
  /** When each call was aborted whose handler has not yet ended. */
  private readonly abandoned = new Map<number, number>();
  private lastId = 0;
  private watch: NodeJS.Timeout | undefined;
  private readonly pulse = new WorkerHealth();

  constructor(surroundings: CallContext, pool: ThreadOwner) {
    this.surroundings = surroundings;
    this.pool = pool;
    this.connection = new WorkerConnection(surroundings, {
      receive: (message) => this.receive(message),
      exited: (cause) => this.end(cause),
    });
  }

  get takesJobs(): boolean {
    return this.state === 'starting' || this.state === 'serving';
  }

  add(job: WorkerJob): void {
    job.thread = this;
    if (this.unsent.add(job).size === 1) void NOW.then(() => this.send());
    this.watch ??= setInterval(() => this.check(), CHECK_MS);
    this.watch.ref();
  }

  isUnbegun(job: WorkerJob): boolean {
    const { id } = job.request;
    return this.unsent.has(job) || (this.sent.get(id) === job && id > this.connection.lastStarted);
  }

  /** Says whether the job will never begin. The worker begins jobs in order, so the others that wait are sent anew. */
  takeBack(job: WorkerJob): boolean {
    if (!this.unsent.has(job) && this.isUnbegun(job)) {
      const lastBegun = this.connection.skipTo(this.lastId);
      for (const id of this.sent.keys()) if (id > lastBegun) this.add(this.take(id) as WorkerJob);
    }
    return this.unsent.delete(job);
  }

  abandon(job: WorkerJob, timedOut: boolean): void {
    const { id } = job.request;
    if (this.takeBack(job) || this.sent.get(id) !== job) return;
    this.take(id);
    this.abandoned.set(id, performance.now());
    this.connection.post([{ kind: 'abort', id, timedOut }]);
  }

  /** Aborts the open calls, and gives their handlers a moment to clean up. */
  async close(): Promise<void> {
    for (const job of [...this.unsent, ...this.sent.values()]) this.abandon(job, false);
    const isCleaningUp = (): boolean => [...this.abandoned.values()].some((at) => performance.now() - at < GRACE_MS);
    while (this.state !== 'ended' && isCleaningUp()) await new Promise((resolve) => setTimeout(resolve, 5));
    this.end();
  }

  /** A call's time counts from here, so that the worker's start is not charged to it. */
  private send(): void {
    if (this.state !== 'serving' || this.unsent.size === 0) return;
    const batch: ToWorker[] = [];
    const now = performance.now();
    for (const job of this.unsent) {
      job.request.id = ++this.lastId;
      this.startClock(job, now);
      this.sent.set(job.request.id, job);
      batch.push(job.request);
    }
    this.unsent.clear();
    this.connection.post(batch);
  }

  private startClock(job: WorkerJob, now: number): void {
    job.due = now + job.tool.timeout;
    job.timer = undefined;
    this.setTimerIfNear(job, now);
  }

  /** Most calls end long before their time is up, and so never pay for a timer. */
  private setTimerIfNear(job: WorkerJob, now: number): void {
    if (job.due - now < 2 * CHECK_MS) job.timer ??= setTimeout(() => this.expire(job), Math.max(0, job.due - now));
  }

  private take(id: number): WorkerJob | undefined {
    const job = this.sent.get(id);
    this.sent.delete(id);
    clearTimeout(job?.timer);
    // It is what keeps the process alive for an open call.
    if (this.sent.size === 0 && this.unsent.size === 0) this.watch?.unref();
    return job;
  }

  private receive(message: FromWorker): void {
    if (message.kind === 'value') this.settle(message.id, { value: JSON.parse(message.json) });
    else if (message.kind === 'error')
      this.settle(message.id, { error: withSourcePosition(message, this.surroundings.release) });
    else if (message.kind === 'stray') this.reportStray(message);
    else if (message.kind === 'log') this.surroundings.log(message.entry);
    else if (message.kind === 'pong') this.pulse.answered(message.bytes);
    else if (message.version > PROTOCOL_VERSION) this.end('was built by a newer version of Tenon');
    else if (this.state === 'starting') {
      this.state = 'serving';
      this.send();
    }
  }

  private settle(id: number, outcome: CallOutcome): void {
    this.abandoned.delete(id);
    this.take(id)?.done(outcome);
  }

  private reportStray(message: Extract<FromWorker, { kind: 'stray' }>): void {
    const job = this.sent.get(message.id);
    const failure = withSourcePosition(message, this.surroundings.release);
    if (job) this.cutShort(job, { ...failure, uncertain: true });
    else this.surroundings.log({ ...message.source, text: `Uncaught after the call had ended: ${failure.message}` });
  }

  private expire(job: WorkerJob): void {
    this.connection.drain();
    if (this.sent.get(job.request.id) !== job) return;
    if (job.request.id > this.connection.lastStarted) this.startClock(job, performance.now());
    else this.cutShort(job, timeoutFailure(job.tool));
  }

  private cutShort(job: WorkerJob, error: Failure): void {
    this.abandon(job, error.code === 'timeout');
    job.done({ error });
  }

  private check(): void {
    this.connection.drain();
    if (this.state === 'starting' || this.state === 'ended') return;
    const { connection, pulse } = this;
    const now = performance.now();
    for (const job of this.sent.values()) this.setTimerIfNear(job, now);
    const [oldest = Number.POSITIVE_INFINITY] = this.abandoned.values();
    const ignoresAbort = now - oldest >= GRACE_MS;
    // A worker that goes from call to call is only busy, and one more would compete with it.
    const isStalled = !pulse.hasMoved(connection.running, connection.lastStarted);
    const holdsUpCalls = pulse.isSilent && isStalled && connection.lastStarted < this.lastId;
    if (ignoresAbort || holdsUpCalls || this.lastId > LAST_ID) this.retire();

    const unneeded = this.sent.size === 0 && this.unsent.size === 0;
    const idle = unneeded && this.abandoned.size === 0;
    const { running } = connection;
    if (pulse.holdsTooMuch) this.end(OUT_OF_MEMORY);
    else if (pulse.isStuck(running, this.sent.has(running))) this.end();
    else if (this.state === 'retired' && (idle || (unneeded && ignoresAbort))) this.end();
    else if (pulse.isSilent) return;
    else if (idle) {
      clearInterval(this.watch);
      this.watch = undefined;
    } else {
      pulse.asked();
      connection.post([{ kind: 'ping' }]);
    }
  }

  private retire(): void {
    if (this.state !== 'serving' || !this.pool.mayRetire()) return;
    this.state = 'retired';
    for (const job of this.takeUnbegun()) this.pool.resubmit(job);
  }

  private takeUnbegun(): WorkerJob[] {
    this.connection.seal();
    const { lastStarted: lastBegun } = this.connection;
    const jobs = [...this.sent.values()].filter((job) => job.request.id > lastBegun);
    for (const job of jobs) this.take(job.request.id);
    const unsent = [...this.unsent];
    this.unsent.clear();
    return [...jobs, ...unsent];
  }

  /** With a `cause`, the call whose code ran last is to blame. */
  private end(cause?: string): void {
    if (this.state === 'ended') return;
    const started = this.state !== 'starting';
    this.state = 'ended';
    this.pool.ended();
    this.connection.drain();
    clearInterval(this.watch);
    const unbegun = this.takeUnbegun();
    this.connection.terminate();
    const culprit = cause === undefined ? undefined : this.sent.get(this.connection.running);
    for (const job of unbegun) {
      if (started) this.pool.resubmit(job);
      else {
        const message = `The release's worker could not start: it ${cause}.`;
        job.done({ error: { code: 'crashed', message, uncertain: false } });
      }
    }
    for (const job of this.sent.values()) {
      this.take(job.request.id);
      job.isRepeat = true;
      if (cause !== undefined && !culprit) job.losses++;
      if (job === culprit || job.losses >= MOST_LOSSES) {
        const who = job === culprit ? 'handler' : 'worker';
        job.done({ error: { code: 'crashed', message: `The ${who} of ${job.tool.name} ${cause}.`, uncertain: true } });
      } else if (isRepeatable(job.tool)) this.pool.resubmit(job);
      else job.done(INTERRUPTED);
    }
  }
}
