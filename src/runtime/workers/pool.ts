import type { CallCallback, CallContext, CallHandle, PreparedCall, ToolCaller } from '../calls/context.ts';
import { checkSize } from '../calls/failure.ts';
import { callIsolated } from './isolated.ts';
import type { WorkerJob } from './job.ts';
import type { HandlerRequest } from './protocol.ts';
import { WorkerThread } from './thread.ts';

/** One takes new calls. The others are in trouble, and only finish what they have begun. */
const MOST_THREADS = 5;

/** Runs a release's handlers in a worker thread, and replaces the thread when it is lost or in trouble. */
export class HandlerCaller implements ToolCaller {
  private readonly surroundings: CallContext;
  private readonly threads = new Set<WorkerThread>();
  private current: WorkerThread | undefined;

  constructor(surroundings: CallContext) {
    this.surroundings = surroundings;
  }

  call(
    { tool, input, run, site, attempt, idempotencyKey, secrets, isolated }: PreparedCall,
    done: CallCallback,
  ): CallHandle {
    const request: HandlerRequest = {
      kind: 'handler',
      id: 0,
      path: (tool.implementation as { path: string }).path,
      input: checkSize(`The input of ${tool.name}`, JSON.stringify(input), this.surroundings.limits.valueBytes),
      tool: tool.name,
      run: run.id,
      site,
      attempt,
      key: idempotencyKey,
      timeout: tool.timeout,
    };
    if (tool.secrets.length > 0) request.secrets = secrets;
    if (tool.files.length > 0) request.files = tool.files;
    const job: WorkerJob = { tool, request, done, due: 0, losses: 0 };
    if (isolated) return callIsolated(job, this.surroundings);
    this.warm().add(job);
    return {
      abort: () => job.thread?.abandon(job, false),
      isQueued: () => !job.isRepeat && job.thread?.isUnbegun(job) === true,
      dequeue: () => !job.isRepeat && job.thread?.takeBack(job) === true,
    };
  }

  warm(): WorkerThread {
    if (this.current?.takesJobs) return this.current;
    const thread: WorkerThread = new WorkerThread(this.surroundings, {
      mayRetire: () => this.threads.size < MOST_THREADS,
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
