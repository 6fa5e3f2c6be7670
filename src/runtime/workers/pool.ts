import type { CallCallback, CallContext, CallHandle, CallSite } from '../calls/context.ts';
import { checkSize } from '../calls/failure.ts';
import { runIsolated } from './isolated.ts';
import type { HandlerRequest } from './protocol.ts';
import { type WorkerJob, WorkerThread } from './thread.ts';

/** One thread takes new jobs. The others are draining: they only finish the jobs that they have started. */
const MAX_THREADS = 5;

/** A call of one module in a release's bundle: a tool's handler, a model's client or the MCP client. */
export interface ModuleCall {
  /** The key of the module in the bundle's table of handlers. */
  path: string;
  /** What messages and logs call it, such as the tool's name. */
  name: string;
  input: unknown;
  timeout: number;
  /** Whether the call may be started again if its thread is lost. */
  isRepeatable: boolean;
  run: string;
  site?: CallSite;
  attempt?: number;
  idempotencyKey?: string;
  secrets?: Record<string, string>;
  files?: string[];
  /** Runs the call in a process of its own. */
  isolated?: boolean;
  /** Receives a model's answer as it is written. */
  onText?: (delta: string) => void;
}

/** Runs the modules of one release in a worker thread, and replaces the thread when it exits or stops responding. */
export class WorkerPool {
  private readonly context: CallContext;
  private readonly threads = new Set<WorkerThread>();
  private current: WorkerThread | undefined;

  constructor(context: CallContext) {
    this.context = context;
  }

  /** Throws `CallError` if the input is too large. */
  run(call: ModuleCall, done: CallCallback): CallHandle {
    const request: HandlerRequest = {
      kind: 'handler',
      id: 0,
      path: call.path,
      input: checkSize(`The input of ${call.name}`, JSON.stringify(call.input), this.context.limits.valueBytes),
      tool: call.name,
      run: call.run,
      site: call.site,
      attempt: call.attempt ?? 1,
      key: call.idempotencyKey ?? '',
      timeout: call.timeout,
    };
    if (call.secrets) request.secrets = call.secrets;
    if (call.files) request.files = call.files;
    if (call.isolated) return runIsolated(request, done, this.context);
    const job: WorkerJob = { request, isRepeatable: call.isRepeatable, done, deadline: 0, unexplainedCrashes: 0 };
    if (call.onText) {
      request.streamsText = true;
      job.onText = call.onText;
    }
    this.warm().add(job);
    return {
      abort: () => job.thread?.abort(job, false),
      isQueued: () => !job.wasRestarted && job.thread?.isQueued(job) === true,
      dequeue: () => !job.wasRestarted && job.thread?.dequeue(job) === true,
    };
  }

  /** Returns the thread that takes new jobs, and starts one if there is none. */
  warm(): WorkerThread {
    if (this.current?.acceptsJobs) return this.current;
    const thread: WorkerThread = new WorkerThread(this.context, {
      mayDrain: () => this.threads.size < MAX_THREADS,
      resubmit: (job) => this.warm().add(job),
      ended: () => this.threads.delete(thread),
    });
    this.threads.add(thread);
    this.current = thread;
    return thread;
  }

  async close(): Promise<void> {
    await Promise.all([...this.threads].map((thread) => thread.close()));
  }
}
